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
from castle_agents.planning.expert.tolls import dice_to_fell, usual_odds
from castle_agents.planning.expert.vocabulary import TOKENS, USUAL_HITS, Record, add_token
from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.bits import count, deck_size, has, lowest
from castle_env.engine.fight import standing
from castle_env.engine.health import blow_to
from castle_env.engine.items import holds, strength, traits_held
from castle_env.engine.state import HANDS, Game, Phase, everyone, is_tallying, is_trading
from castle_env.packs.codes import BETWEEN_CARDS, FAILURE, SHORTFALL, TRAIT_COUNT, Effect, Kind, Who
from castle_env.packs.limits import MAX_DRAW, MAX_PLAYERS

# Health and depth are measured in those of the standard game, so that they mean the same in every game.
_USUAL_HEALTH = (0, 18, 18, 14, 12)  # by party size
_USUAL_LENGTH = 17

FEATURES = np.dtype(
    [
        ("situation", TOKENS),
        ("seats", TOKENS, MAX_PLAYERS),
        ("condition", TOKENS),
        ("chapter_weight", "f4"),  # of each card left in a deck
        ("item_weight", "f4"),
        ("hits", "f4", TRAIT_COUNT),  # what the party, or its fighters, roll in a round
        ("party_hits", "f4", TRAIT_COUNT),
        ("strikes", "f4", TRAIT_COUNT),  # what they hold, shared between the traits that it could strike
        # What one group hands on to the next.
        ("rounds", "f8"),  # about how many of the fight each fighter has yet to face
        ("toll", "f8"),  # about what the rest of the castle will cost each prisoner
        ("doubt", "f8"),
        ("reserves", "i4", MAX_PLAYERS),  # health and food
        ("blows_left", "i4", MAX_PLAYERS),  # that each fighter can live through
    ],
    align=True,
)


@inlined
def _add_count(tokens: Record, first_row: int, number: int, limit: int) -> None:
    add_token(tokens, first_row + min(number, limit - 1), 1.0)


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
def _has_champion(game: Game, pack: Record) -> bool:
    return game.fighters != 0 and pack.steps[game.step].who == Who.CHAMPION


@inlined
def _engaged(game: Game, pack: Record) -> int:
    """The seats that may have to fight this enemy."""
    return everyone(game) if _has_champion(game, pack) else np.int64(game.fighters)  # type: ignore[return-value]


@inlined
def _count_hits(game: Game, pack: Record, vocabulary: Record, features: Record) -> None:
    for trait in range(TRAIT_COUNT):
        features.hits[trait] = features.party_hits[trait] = features.strikes[trait] = 0
    for seat in range(game.size):
        takes_part = not game.fighters or has(_engaged(game, pack), seat)
        die = vocabulary.dice[game.character[seat]]
        echo, extra = holds(game, pack, seat, Effect.ECHO), holds(game, pack, seat, Effect.EXTRA_DIE)
        strikes = traits_held(game, pack, seat, Effect.STRIKE) & standing(game)
        for trait in range(TRAIT_COUNT):
            if takes_part and has(strikes, trait):
                features.strikes[trait] += 1 / count(strikes)
            hits = die.shows[trait] + (die.shows[trait] if echo else die.doubles[trait]) + extra * (1 / TRAIT_COUNT)
            features.party_hits[trait] += hits
            features.hits[trait] += hits * takes_part / (game.size if _has_champion(game, pack) else 1)


@inlined
def _describe_enemy(game: Game, pack: Record, features: Record) -> float:
    """Returns about how many more rounds each fighter will face its blows."""
    tokens, fight = features.situation, pack.steps[game.step]
    longest = total = 0.0
    all_dice = game.enemy[0] + game.enemy[1] + game.enemy[2] + game.to_draw
    for trait in range(TRAIT_COUNT):
        dice = dice_to_fell(game.enemy[trait] + game.to_draw * (1 / TRAIT_COUNT), all_dice, fight, trait)
        dice = max(dice - 0.7 * features.strikes[trait], 0.0)
        rounds = min(dice / (features.hits[trait] + 0.02), 20.0)
        longest, total = max(longest, rounds), total + rounds
        _add_count(tokens, rows.ENEMY_DICE + trait * rows.DICE, game.enemy[trait], rows.DICE)
        add_token(tokens, rows.ROUNDS_BY_TRAIT + trait, rounds * 0.25)
    rounds = 0.7 * longest + 0.3 * total
    add_token(tokens, rows.ROUNDS, rounds * 0.25)
    add_token(tokens, rows.DAMAGE_TO_COME, min(rounds * fight.amount * 0.1, 4.0))
    add_token(tokens, rows.ATTACK, min(fight.amount * 0.25, 4.0))
    add_token(tokens, rows.MAY_REST, fight.rest and count(game.fighters) > 1)
    add_token(tokens, rows.SHIELDS_WORK, fight.shields)
    add_token(tokens, rows.LOOT, fight.draw * 0.5)
    return rounds / (count(_engaged(game, pack)) if fight.strikes_weakest or fight.who == Who.CHAMPION else 1)


@inlined
def _describe_tally(game: Game, pack: Record, vocabulary: Record, tokens: Record) -> None:
    _add_count(tokens, rows.TALLY_MISSING, game.tally_missing, rows.FEW)
    _add_count(tokens, rows.TALLY_ATTEMPTS, game.tally_attempts, rows.FEW)
    if is_tallying(game):
        pace, trait = 0.02, lowest(pack.steps[game.step].need)
        for seat in range(game.size):
            die = vocabulary.dice[game.character[seat]]
            pace += (die.shows[trait] + die.doubles[trait]) * has(game.tally_rollers, seat)
        rounds = min(game.tally_missing / pace, game.tally_attempts)
        peril = _peril(game.tally_missing / pace, game.tally_attempts - 1)
        add_token(tokens, rows.TALLY_ROUNDS, rounds * 0.25)
        add_token(tokens, rows.TALLY_PERIL, peril)
        add_token(tokens, rows.SHORTFALLS_TO_COME, min(rounds * _branch_toll(game, pack, vocabulary, SHORTFALL) / 4, 4))
        add_token(tokens, rows.FAILURE_TO_COME, min(peril * _branch_toll(game, pack, vocabulary, FAILURE) / 4, 4))


@inlined
def _branch_toll(game: Game, pack: Record, vocabulary: Record, branch: int) -> float:
    """Of an outcome of the test or tally under way."""
    return vocabulary.own[pack.steps[game.step].branches[branch] % rows.STEP_ROWS, rows.NET]


@inlined
def _cards_ahead(game: Game) -> int:
    """Those not yet turned."""
    return game.length - game.cleared - (game.step != BETWEEN_CARDS)


@inlined
def _in_store(game: Game, vocabulary: Record, column: int) -> float:
    """A column of the toll of all that comes after this step, taking each chapter to be the pack's mean one."""
    ahead = _cards_ahead(game)
    cards = max(ahead - 1, 0) * vocabulary.mean_chapter[column] + (ahead > 0) * vocabulary.mean_boss[column]
    return cards + vocabulary.later[game.step % rows.STEP_ROWS, column]


@inlined
def _is_step_to_come(game: Game, step: Record) -> bool:
    """Whether the toll of the game's own step is yet to be paid. A fight that has begun is described as it stands."""
    return _awaits_fighter(game, step) or (step.kind != Kind.FIGHT and not is_trading(game))


@inlined
def _awaits_fighter(game: Game, step: Record) -> bool:
    return step.kind == Kind.FIGHT and game.phase == Phase.STEP_FORWARD and not game.fighters


@inlined
def _toll_ahead(game: Game, pack: Record, vocabulary: Record, features: Record) -> float:
    """With the fights as long as this party's dice make them."""
    step = pack.steps[game.step]
    toll = _in_store(game, vocabulary, rows.NET)
    for trait in range(TRAIT_COUNT):
        slowness = (game.size * USUAL_HITS + 0.2) / (features.party_hits[trait] + 0.2)
        toll += _in_store(game, vocabulary, rows.BY_TRAIT + trait) * (slowness - 1)
    if game.fighters:
        toll += features.rounds * step.amount * (1 - step.shields / 3) * count(_engaged(game, pack)) / game.size
    elif _is_step_to_come(game, step):
        toll += vocabulary.own[game.step % rows.STEP_ROWS, rows.NET]
    return max(toll, 0.0)


@inlined
def _doubt_ahead(game: Game, pack: Record, vocabulary: Record, features: Record) -> float:
    """About the standard deviation of the toll ahead."""
    step = pack.steps[game.step]
    spread = _in_store(game, vocabulary, rows.SPREAD) + features.rounds * step.amount * step.amount / 6
    spread += vocabulary.own[game.step % rows.STEP_ROWS, rows.SPREAD] * _is_step_to_come(game, step)
    return np.sqrt(1 + 2 * spread + vocabulary.boss_variance * (_cards_ahead(game) > 0))


@inlined
def _safety(health: float, features: Record) -> float:
    """By how many standard deviations it should outlast the castle, softly bounded. Items take a part of the toll."""
    deviations = (health - 0.8 * features.toll) / features.doubt
    return 4 * deviations / (4 + abs(deviations))


@inlined
def _peril(blows_to_come: float, blows_left: int) -> float:
    """From 0 to 2, and 1 where the two are about equal."""
    return 2 * blows_to_come**2 / (blows_to_come**2 + (blows_left + 1) ** 2)


@inlined
def _margin(health: float, needed: float) -> float:
    """From -1 to 1, and 0 where the two are equal."""
    return (health - needed) / (health + needed + 2)


@compiled
def describe_situation(game: Game, pack: Record, vocabulary: Record, features: Record) -> None:
    """Writes `situation`, the decks' weights, `rounds`, `toll` and `doubt`."""
    tokens = features.situation
    tokens.count = 0
    ahead = _cards_ahead(game)
    features.chapter_weight = max(ahead - 1, 0) / max(deck_size(game.chapter_deck), 1)
    features.item_weight = 8 / (8 + deck_size(game.item_deck))
    add_token(tokens, rows.ALWAYS, 1.0)
    add_token(tokens, rows.SIZE + game.size - 1, 1.0)
    _add_count(tokens, rows.PHASE, game.phase, rows.PHASES)
    add_token(tokens, rows.STEPS + vocabulary.step_rows[_step_ahead(game, pack) % rows.STEP_ROWS], 1.0)
    _add_count(tokens, rows.CARDS_AHEAD, ahead, rows.DEPTHS)
    add_token(tokens, rows.SHARE_AHEAD, min(ahead / _USUAL_LENGTH, 4.0))
    add_token(tokens, rows.NEARNESS_OF_END, 2 / (2 + ahead))
    add_token(tokens, vocabulary.boss, ahead > 0)
    add_token(tokens, vocabulary.boss + 1, (ahead > 0) * 3 / (2 + ahead))
    add_token(tokens, rows.FULL_HEALTH, 2 * _margin(game.full_health, _USUAL_HEALTH[game.size]))
    if game.to_draw:
        _add_count(tokens, rows.DICE_TO_ROLL if game.fighters else rows.ITEMS_TO_DRAW, game.to_draw, rows.FEW)
    add_token(tokens, rows.ATTEMPTS + game.attempts, game.attempts != 0)
    for place in range(MAX_DRAW):
        add_token(tokens, vocabulary.drawn + game.drawn[place], game.drawn[place] != 0)
    if _awaits_fighter(game, pack.steps[game.step]):
        add_token(tokens, rows.DUEL_TO_COME, min(vocabulary.own[game.step % rows.STEP_ROWS, rows.TO_CHOSEN] / 3, 4.0))
    if game.tally_rollers:
        _describe_tally(game, pack, vocabulary, tokens)
    _count_hits(game, pack, vocabulary, features)
    features.rounds = _describe_enemy(game, pack, features) if game.fighters else 0.0
    features.toll = _toll_ahead(game, pack, vocabulary, features)
    features.doubt = _doubt_ahead(game, pack, vocabulary, features)
    add_token(tokens, rows.TOLL_IN_DOUBTS, min(features.toll / features.doubt / 2, 4.0))
    add_token(tokens, rows.CERTAINTY, 4 / (1 + features.doubt))
    add_token(tokens, rows.TOLL_AHEAD, min(np.sqrt(features.toll) / 3, 4.0))
    for trait in range(TRAIT_COUNT):
        add_token(tokens, (rows.FIGHTER_HITS if game.fighters else rows.PARTY_HITS) + trait, features.hits[trait] * 0.5)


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
    add_token(tokens, rows.PERIL, _peril(features.rounds * (1 - shield), blows_left))
    add_token(tokens, rows.HARM, min(harm * 0.1, 4.0))
    add_token(tokens, rows.HARM_SHARE, min(harm / reserve, 3.0))
    add_token(tokens, rows.USEFUL_HITS, useful)
    add_token(tokens, rows.BLOW, min(blow * 0.25, 4.0))
    add_token(tokens, rows.IS_SHELTERED, has(game.resting | game.shielded, seat))


@inlined
def _describe_part_in_card(game: Game, pack: Record, vocabulary: Record, seat: int, tokens: Record) -> None:
    """What the rest of the card holds for this seat alone, as YOU or as a roller."""
    step = pack.steps[game.step]
    die = vocabulary.dice[game.character[seat]]
    own = vocabulary.own[game.step % rows.STEP_ROWS]
    edge = 0.0
    if (game.you if you_matters(game, pack, vocabulary) else 0) == seat and _step_ahead(game, pack) != BETWEEN_CARDS:
        later = vocabulary.later[game.step % rows.STEP_ROWS]
        is_to_come = _is_step_to_come(game, step)
        harm = later[rows.TO_YOU] - later[rows.TO_OTHERS] + (own[rows.TO_YOU] - own[rows.TO_OTHERS]) * is_to_come
        add_token(tokens, rows.IS_YOU, 1.0)
        add_token(tokens, rows.YOUR_HARM, 4 * harm / (8 + abs(harm)))
        for trait in range(TRAIT_COUNT):
            stake = later[rows.YOUR_STAKES + trait] + own[rows.YOUR_STAKES + trait] * (step.kind == Kind.CHOICE)
            edge += stake * (die.shows[trait] + die.doubles[trait] - USUAL_HITS)
    if step.kind == Kind.TEST and (has(game.waiting, seat) or has(game.to_roll[step.level], seat)):
        stake = game.size * _branch_toll(game, pack, vocabulary, FAILURE) * (game.phase != Phase.STEP_FORWARD)
        edge += stake * (die.odds[step.need] - usual_odds(step.need))
    if _awaits_fighter(game, step):
        for trait in range(TRAIT_COUNT):
            edge += game.size * own[rows.BY_TRAIT + trait] * (die.shows[trait] + die.doubles[trait] - USUAL_HITS)
    add_token(tokens, rows.DIE_EDGE, 4 * edge / (4 + abs(edge)))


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
        add_token(tokens, vocabulary.held + game.hands[seat, hand], game.hands[seat, hand] != 0)
    features.reserves[seat] = reserve
    add_token(tokens, rows.CHARACTERS + game.character[seat], 1.0)
    _add_count(tokens, rows.HEALTH, health, rows.HEALTHS)
    _add_count(tokens, rows.RESERVE, reserve, rows.HEALTHS)  # type: ignore[arg-type]
    add_token(tokens, rows.HEALTH_SHARE, min(health / _USUAL_HEALTH[game.size], 4.0))
    _add_count(tokens, rows.HEALTH_LOST, game.full_health - health, rows.WOUNDS)
    add_token(tokens, rows.RESERVE_AMOUNT, min(reserve * 0.1, 10.0))
    add_token(tokens, rows.FRAILTY, 3 / (2 + reserve))
    armour = strength(game, pack, seat, Effect.ARMOUR)
    if armour:
        add_token(
            tokens, rows.ARMOUR_SAVES, min(np.sqrt(armour * _in_store(game, vocabulary, rows.BLOWS_TAKEN)) / 2, 4)
        )
    if game.step == BETWEEN_CARDS:
        return
    is_asked = has(game.waiting, seat)
    _describe_part_in_card(game, pack, vocabulary, seat, tokens)
    if has(game.tally_rollers, seat):
        add_token(tokens, rows.IS_TALLYING, 1.0)
    if game.fighters:
        add_token(tokens, rows.IS_BYSTANDER, not has(game.fighters, seat))
        if has(_engaged(game, pack), seat):
            _describe_fighter(game, pack, die, seat, wards, features)
    elif step.kind == Kind.TEST or step.kind == Kind.TALLY:
        add_token(tokens, rows.ODDS, die.odds[step.need])
        add_token(tokens, rows.ODDS_IF_ASKED, die.odds[step.need] * is_asked)
        add_token(tokens, rows.IS_ASKED, is_asked)
    elif step.kind == Kind.DAMAGE:
        add_token(tokens, rows.DAMAGE_IF_ASKED, min(blow_to(game, pack, seat) * 0.25, 4.0) * is_asked)
    for level in range(step.level + (step.kind == Kind.TEST)):
        add_token(tokens, rows.ROLLER + 2 * level, game.roller[level] == seat)
        add_token(tokens, rows.ROLLER + 2 * level + 1, has(game.to_roll[level], seat))


@inlined
def describe_condition(game: Game, pack: Record, features: Record) -> None:
    """Writes `condition`, from what the situation and the seats hand on."""
    tokens = features.condition
    tokens.count = 0
    least, total = np.int64(features.reserves[0]), 0
    fewest = next_fewest = rows.BLOWS  # two of them, since resting can shelter only one
    for seat in range(game.size):
        least, total = min(least, features.reserves[seat]), total + features.reserves[seat]
        if has(_engaged(game, pack), seat):
            blows = features.blows_left[seat]
            fewest, next_fewest = min(fewest, blows), min(next_fewest, max(fewest, blows))
    add_token(tokens, rows.LEAST_RESERVE, 3 / (2 + least))
    add_token(tokens, rows.TOTAL_RESERVE, min(total / (game.size * _USUAL_HEALTH[game.size]), 4.0))
    add_token(tokens, rows.MEAN_MARGIN, 2 * _margin(total / game.size, features.toll))
    add_token(tokens, rows.LEAST_MARGIN, 2 * _margin(float(least), features.toll))
    add_token(tokens, rows.MEAN_SAFETY, _safety(total / game.size, features))
    add_token(tokens, rows.LEAST_SAFETY, _safety(float(least), features))
    if game.fighters:
        _add_count(tokens, rows.FEWEST_BLOWS_LEFT, fewest, rows.BLOWS)
        _add_count(tokens, rows.NEXT_FEWEST_BLOWS_LEFT, next_fewest, rows.BLOWS)
        add_token(tokens, rows.GREATEST_PERIL, _peril(features.rounds, fewest))
        add_token(tokens, rows.NEXT_GREATEST_PERIL, _peril(features.rounds, next_fewest))
