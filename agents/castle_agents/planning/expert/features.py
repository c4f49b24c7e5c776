"""What the value network is told of a position: a few tokens for the party, and a few for each seat.

A token is a row of the network's first layer, with a weight. The tokens come in three groups, by what they depend on,
so that the network can keep the sums that a look-ahead meets again and again:

- the *situation* is all but the prisoners' health, YOU, and the items that make no hits;
- a *seat* depends on the situation and on its own prisoner;
- the party's *condition* depends on every seat.

The decks' rows are added apart, since they seldom change.
"""

import numpy as np

from castle_agents.planning.expert import vocabulary as rows
from castle_agents.planning.expert.vocabulary import Record
from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.bits import count, deck_size, has, lowest
from castle_env.engine.fight import standing
from castle_env.engine.health import blow_to
from castle_env.engine.items import holds, traits_held
from castle_env.engine.state import HANDS, Game, Phase, is_tallying
from castle_env.packs.codes import BETWEEN_CARDS, TRAIT_COUNT, Effect, Kind
from castle_env.packs.limits import MAX_DRAW, MAX_PLAYERS

_TOKENS = np.dtype([("count", "i8"), ("rows", "i4", 48), ("weights", "f4", 48)], align=True)
FEATURES = np.dtype(
    [
        ("situation", _TOKENS),
        ("seats", _TOKENS, MAX_PLAYERS),
        ("condition", _TOKENS),
        ("chapter_weight", "f4"),  # of each card left in a deck
        ("item_weight", "f4"),
        ("hits", "f4", TRAIT_COUNT),  # what the party, or its fighters, roll in a round
        ("strikes", "f4", TRAIT_COUNT),  # what they hold, shared between the traits that it could strike
        # What one group hands on to the next.
        ("rounds", "f8"),  # about how long the fight will last
        ("reserves", "i4", MAX_PLAYERS),  # health and food
        ("blows_left", "i4", MAX_PLAYERS),  # that each fighter can live through
    ],
    align=True,
)


@inlined
def _add(tokens: Record, row: int, weight: float) -> None:
    place = tokens.count
    tokens.rows[np.uint64(place)], tokens.weights[np.uint64(place)] = row, weight
    tokens.count = place + (weight != 0)


@inlined
def _add_count(tokens: Record, first_row: int, number: int, limit: int) -> None:
    _add(tokens, first_row + min(number, limit - 1), 1.0)


@inlined
def _step_ahead(game: Game, pack: Record) -> int:
    """The step that the card goes on with. A draw or a trade at its very end counts as between cards."""
    step = game.step
    if game.phase in (Phase.DRAW_ITEM, Phase.SHARE, Phase.TRADE, Phase.MAKE_ROOM):
        step = pack.steps[step].next
    return BETWEEN_CARDS if pack.steps[step].kind == Kind.END else step


@inlined
def you_matters(game: Game, pack: Record, vocabulary: Record) -> bool:
    """Whether the rest of the card can depend on who turned it."""
    return _step_ahead(game, pack) != BETWEEN_CARDS and vocabulary.names_you[pack.steps[game.step].card] != 0


@inlined
def is_in_situation(game: Game, pack: Record, item: int) -> bool:
    """Whether holding an item is part of the situation, as it is for those that `_count_hits` counts."""
    effect = pack.items[item].effect
    return effect == Effect.ECHO or effect == Effect.EXTRA_DIE or (effect == Effect.STRIKE and game.fighters != 0)


@inlined
def _count_hits(game: Game, pack: Record, vocabulary: Record, features: Record) -> None:
    for trait in range(TRAIT_COUNT):
        features.hits[trait] = features.strikes[trait] = 0
    for seat in range(game.size):
        if not game.fighters or has(game.fighters, seat):
            die = vocabulary.dice[game.character[seat]]
            echo, extra = holds(game, pack, seat, Effect.ECHO), holds(game, pack, seat, Effect.EXTRA_DIE)
            strikes = traits_held(game, pack, seat, Effect.STRIKE) & standing(game)
            for trait in range(TRAIT_COUNT):
                if has(strikes, trait):
                    features.strikes[trait] += 1 / count(strikes)
                second = die.shows[trait] if echo else die.doubles[trait]
                features.hits[trait] += die.shows[trait] + second + extra * (1 / TRAIT_COUNT)


@inlined
def _describe_enemy(game: Game, pack: Record, features: Record) -> float:
    """Returns about how many rounds the fight will last."""
    tokens, fight = features.situation, pack.steps[game.step]
    longest = total = 0.0
    for trait in range(TRAIT_COUNT):
        dice = max(game.enemy[trait] + game.to_draw * (1 / TRAIT_COUNT) - 0.7 * features.strikes[trait], 0.0)
        rounds = min(dice / (features.hits[trait] + 0.02), 20.0)
        longest, total = max(longest, rounds), total + rounds
        _add_count(tokens, rows.ENEMY_DICE + trait * rows.DICE, game.enemy[trait], rows.DICE)
        _add(tokens, rows.ROUNDS_BY_TRAIT + trait, rounds * 0.25)
    rounds = 0.7 * longest + 0.3 * total
    _add(tokens, rows.ROUNDS, rounds * 0.25)
    _add(tokens, rows.DAMAGE_TO_COME, min(rounds * fight.amount * 0.1, 4.0))
    _add(tokens, rows.ATTACK, min(fight.amount * 0.25, 4.0))
    _add(tokens, rows.MAY_REST, fight.rest and count(game.fighters) > 1)
    _add(tokens, rows.SHIELDS_WORK, fight.shields)
    _add(tokens, rows.LOOT, fight.draw * 0.5)
    return rounds


@inlined
def _describe_tally(game: Game, pack: Record, vocabulary: Record, tokens: Record) -> None:
    first = vocabulary.tally
    _add_count(tokens, first + rows.TALLY_MISSING, game.tally_missing, rows.FEW)
    _add_count(tokens, first + rows.TALLY_ATTEMPTS, game.tally_attempts, rows.FEW)
    if is_tallying(game):
        pace, trait = 0.02, lowest(pack.steps[game.step].need)
        for seat in range(game.size):
            die = vocabulary.dice[game.character[seat]]
            pace += (die.shows[trait] + die.doubles[trait]) * has(game.tally_rollers, seat)
        _add(tokens, first + rows.TALLY_ROUNDS, min(game.tally_missing / pace, game.tally_attempts) * 0.25)
        _add(tokens, first + rows.TALLY_PERIL, _peril(game.tally_missing / pace, game.tally_attempts - 1))


@inlined
def _peril(blows_to_come: float, blows_left: int) -> float:
    """From 0 to 2, and 1 where the two are about equal."""
    return 2 * blows_to_come**2 / (blows_to_come**2 + (blows_left + 1) ** 2)


@compiled
def describe_situation(game: Game, pack: Record, vocabulary: Record, features: Record) -> None:
    """Writes `situation`, the decks' weights and `rounds`."""
    tokens = features.situation
    tokens.count = 0
    ahead = game.length - game.cleared - (game.step != BETWEEN_CARDS)  # cards not yet turned
    features.chapter_weight = max(ahead - 1, 0) / max(deck_size(game.chapter_deck), 1)
    features.item_weight = 8 / (8 + deck_size(game.item_deck))
    _add(tokens, rows.ALWAYS, 1.0)
    _add(tokens, rows.SIZE + game.size - 1, 1.0)
    _add_count(tokens, rows.PHASE, game.phase, rows.PHASES)
    _add(tokens, vocabulary.step + vocabulary.step_rows[_step_ahead(game, pack) % rows.STEP_ROWS], 1.0)
    _add_count(tokens, rows.CARDS_AHEAD, ahead, rows.DEPTHS)
    _add(tokens, rows.SHARE_AHEAD, ahead / game.length)
    _add(tokens, rows.NEARNESS_OF_END, 2 / (2 + ahead))
    if game.to_draw:
        _add_count(tokens, rows.DICE_TO_ROLL if game.fighters else rows.ITEMS_TO_DRAW, game.to_draw, rows.FEW)
    _add(tokens, rows.ATTEMPTS + game.attempts, game.attempts != 0)
    for place in range(MAX_DRAW):
        _add(tokens, vocabulary.drawn + game.drawn[place], game.drawn[place] != 0)
    if game.tally_rollers:
        _describe_tally(game, pack, vocabulary, tokens)
    _count_hits(game, pack, vocabulary, features)
    features.rounds = _describe_enemy(game, pack, features) if game.fighters else 0.0
    for trait in range(TRAIT_COUNT):
        _add(tokens, (rows.FIGHTER_HITS if game.fighters else rows.PARTY_HITS) + trait, features.hits[trait] * 0.5)


@inlined
def _describe_fighter(game: Game, pack: Record, die: Record, seat: int, wards: int, features: Record) -> None:
    tokens, reserve = features.seats[seat], features.reserves[seat]
    blow, shield, useful = blow_to(game, pack, seat), 0.0, 0.0
    for trait in range(TRAIT_COUNT):
        shield += die.doubles[trait] * pack.steps[game.step].shields
        useful += (die.shows[trait] + die.doubles[trait]) * (game.enemy[trait] > 0)
    harm = max(0.0, (features.rounds - 0.5) * (1 - shield) - wards) * blow
    features.blows_left[seat] = blows_left = (reserve - 1) // blow + wards
    _add_count(tokens, rows.BLOWS_LEFT, blows_left, rows.BLOWS)
    _add_count(tokens, rows.RESTS_TO_A_BLOW, (blows_left - wards + 1) * blow - reserve, rows.RESTS)
    _add(tokens, rows.PERIL, _peril(features.rounds * (1 - shield), blows_left))
    _add(tokens, rows.HARM, min(harm * 0.1, 4.0))
    _add(tokens, rows.HARM_SHARE, min(harm / reserve, 3.0))
    _add(tokens, rows.USEFUL_HITS, useful)
    _add(tokens, rows.BLOW, min(blow * 0.25, 4.0))
    _add(tokens, rows.IS_SHELTERED, has(game.resting | game.shielded, seat))


@compiled
def describe_seat(game: Game, pack: Record, vocabulary: Record, seat: int, features: Record) -> None:
    """Writes the seat's tokens, `reserves` and `blows_left`. It needs `rounds`."""
    health, step, die = game.health[seat], pack.steps[game.step], vocabulary.dice[game.character[seat]]
    tokens = features.seats[seat]
    reserve, wards, tokens.count = np.int64(health), 0, 0
    for hand in range(HANDS):
        item = pack.items[game.hands[seat, hand]]
        reserve += item.amount * (item.effect == Effect.HEAL)
        wards += item.effect == Effect.WARD
        _add(tokens, vocabulary.held + game.hands[seat, hand], game.hands[seat, hand] != 0)
    features.reserves[seat] = reserve
    _add(tokens, vocabulary.character + game.character[seat], 1.0)
    _add_count(tokens, rows.HEALTH, health, rows.HEALTHS)
    _add_count(tokens, rows.RESERVE, reserve, rows.HEALTHS)  # type: ignore[arg-type]
    _add(tokens, rows.HEALTH_SHARE, health / game.full_health)
    _add(tokens, rows.RESERVE_AMOUNT, min(reserve * 0.1, 10.0))
    _add(tokens, rows.FRAILTY, 3 / (2 + reserve))
    if game.step == BETWEEN_CARDS:
        return
    is_asked = has(game.waiting, seat)
    _add(
        tokens,
        rows.IS_YOU,
        (game.you if you_matters(game, pack, vocabulary) else 0) == seat and _step_ahead(game, pack) != BETWEEN_CARDS,
    )
    if has(game.tally_rollers, seat):
        _add(tokens, vocabulary.tallying, 1.0)
    if has(game.fighters, seat):
        _describe_fighter(game, pack, die, seat, wards, features)
    elif game.fighters:
        _add(tokens, rows.IS_BYSTANDER, 1.0)
    elif step.kind == Kind.TEST or step.kind == Kind.TALLY:
        _add(tokens, rows.ODDS, die.odds[step.need])
        _add(tokens, rows.ODDS_IF_ASKED, die.odds[step.need] * is_asked)
        _add(tokens, rows.IS_ASKED, is_asked)
    elif step.kind == Kind.DAMAGE:
        _add(tokens, rows.DAMAGE_IF_ASKED, min(blow_to(game, pack, seat) * 0.25, 4.0) * is_asked)
    for level in range(step.level + (step.kind == Kind.TEST)):
        _add(tokens, rows.ROLLER + 2 * level, game.roller[level] == seat)
        _add(tokens, rows.ROLLER + 2 * level + 1, has(game.to_roll[level], seat))


@inlined
def describe_condition(game: Game, features: Record) -> None:
    """Writes `condition`, from what the situation and the seats hand on."""
    tokens = features.condition
    tokens.count = 0
    least, total = np.int64(features.reserves[0]), 0
    fewest = next_fewest = rows.BLOWS  # two of them, since resting can shelter only one
    for seat in range(game.size):
        least, total = min(least, features.reserves[seat]), total + features.reserves[seat]
        if has(game.fighters, seat):
            blows = features.blows_left[seat]
            fewest, next_fewest = min(fewest, blows), min(next_fewest, max(fewest, blows))
    _add(tokens, rows.LEAST_RESERVE, 3 / (2 + least))
    _add(tokens, rows.TOTAL_RESERVE, total / (game.size * game.full_health))
    if game.fighters:
        _add_count(tokens, rows.FEWEST_BLOWS_LEFT, fewest, rows.BLOWS)
        _add_count(tokens, rows.NEXT_FEWEST_BLOWS_LEFT, next_fewest, rows.BLOWS)
        _add(tokens, rows.GREATEST_PERIL, _peril(features.rounds, fewest))
        _add(tokens, rows.NEXT_GREATEST_PERIL, _peril(features.rounds, next_fewest))
