"""What the value network is told of a position: a few tokens for the table, and a few for each seat.

A token is a row of the network's first layer, with a weight. Cards, items and characters have a row each, so a network
belongs to one pack. The decks' rows are added apart, since they seldom change.
"""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.bits import count, deck_size, has, lowest
from castle_env.engine.dice import is_double, meets, trait_of
from castle_env.engine.fight import standing
from castle_env.engine.health import blow_to
from castle_env.engine.items import holds, traits_held
from castle_env.engine.state import HANDS, Game, Phase, is_tallying
from castle_env.packs.codes import BETWEEN_CARDS, DIE_SIDES, NEEDS, TRAIT_COUNT, Effect, Kind
from castle_env.packs.encoding import EncodedPack
from castle_env.packs.limits import MAX_CHAPTERS, MAX_CHARACTERS, MAX_DRAW, MAX_ITEMS, MAX_NESTING, MAX_PLAYERS
from castle_env.packs.schema import STANDARD_CHARACTERS

Record = Any

_STEP_ROWS = 2048  # a pack with more steps shares rows between them
_CAST = len(STANDARD_CHARACTERS) + MAX_CHARACTERS
_DEPTHS, _HEALTHS, _DICE, _BLOWS, _RESTS, _FEW = 32, 32, 8, 12, 4, 10  # a count has a row for each value below this
_PHASES = int(Phase.TALLY_REROLL)  # the rarer ones, from here on, share the last row
_TALLY_ROWS = 2 * _FEW + 2  # only a pack with a tally has these, and one more for each seat


def _starts(*sizes: int) -> list[int]:
    return np.cumsum([0, *sizes]).tolist()


(_ALWAYS, _SIZE, _AHEAD, _PHASE, _TO_DRAW, _ATTEMPTS, _ENEMY, _WEAKEST, _TABLE_NUMBERS, _FIXED_TABLE_ROWS) = _starts(
    1, MAX_PLAYERS, _DEPTHS, _PHASES, 2 * _FEW, _FEW, TRAIT_COUNT * _DICE, 2 * _BLOWS, 21
)
(_HEALTH, _RESERVE, _BLOWS_LEFT, _RESTS_TO_A_BLOW, _ROLLER, _SEAT_NUMBERS, _FIXED_SEAT_ROWS) = _starts(
    _HEALTHS, _HEALTHS, _BLOWS, _RESTS, 2 * MAX_NESTING, 15
)
MOST_TABLE_ROWS = _FIXED_TABLE_ROWS + _STEP_ROWS + MAX_CHAPTERS + 2 * (MAX_ITEMS + 1) + _TALLY_ROWS
MOST_SEAT_ROWS = _FIXED_SEAT_ROWS + _CAST + MAX_ITEMS + 2

_DIE = np.dtype([("shows", "f4", TRAIT_COUNT), ("doubles", "f4", TRAIT_COUNT), ("odds", "f4", 1 << len(NEEDS))])
# Where a pack's own rows start, and the odds of its dice.
VOCABULARY = np.dtype(
    [
        *((name, "i4") for name in ("step", "drawn", "chapter_deck", "item_deck", "tally", "table_rows")),
        *((name, "i4") for name in ("character", "held", "tallying", "seat_rows")),
        ("dice", _DIE, _CAST),
        ("step_rows", "i2", _STEP_ROWS),
    ],
    align=True,
)
_TOKENS = np.dtype([("count", "i8"), ("rows", "i4", 48), ("weights", "f4", 48)], align=True)
FEATURES = np.dtype(
    [
        ("table", _TOKENS),
        ("seats", _TOKENS, MAX_PLAYERS),
        ("chapter_weight", "f4"),  # of each card left in a deck
        ("item_weight", "f4"),
        ("hits", "f4", TRAIT_COUNT),  # what the party, or its fighters, roll in a round
        ("strikes", "f4", TRAIT_COUNT),  # what they hold, shared between the traits that it could strike
        ("blows_left", "i4", MAX_PLAYERS),  # that each fighter can live through
    ],
    align=True,
)


def vocabulary_of(encoded: EncodedPack) -> Record:
    vocabulary = np.zeros(1, VOCABULARY)[0]
    pack, items = encoded.pack, len(encoded.items) + 1
    # The look-ahead never stops at the end of a card or the head of a branch, so they share the row of no card.
    is_met = ~np.isin(
        encoded.record[0]["steps"]["kind"][: min(len(encoded.sources), _STEP_ROWS)], (Kind.END, Kind.BRANCH)
    )
    vocabulary["step_rows"][: len(is_met)] = is_met.cumsum() * is_met
    has_tally = any(getattr(source, "tally", None) for source in encoded.sources)
    table = _starts(_FIXED_TABLE_ROWS, 1 + is_met.sum(), items, len(pack.chapters), items, _TALLY_ROWS * has_tally)
    seat = _starts(_FIXED_SEAT_ROWS, len(pack.cast), items, has_tally)
    for name, row in zip(VOCABULARY.names or (), table[1:] + seat[1:], strict=False):
        vocabulary[name] = row
    for die, faces in zip(vocabulary["dice"], encoded.record[0]["characters"]["die"][: len(pack.cast)], strict=False):
        for face in faces.tolist():
            die["shows"][trait_of(face)] += 1 / DIE_SIDES
            die["doubles"][trait_of(face)] += is_double(face) / DIE_SIDES
            die["odds"] += [meets(face, need) / DIE_SIDES for need in range(len(die["odds"]))]
    return vocabulary


@inlined
def _add(tokens: Record, row: int, weight: float) -> None:
    place = tokens.count
    tokens.rows[np.uint64(place)], tokens.weights[np.uint64(place)] = row, weight
    tokens.count = place + (weight != 0)


@inlined
def _add_count(tokens: Record, first_row: int, number: int, rows: int) -> None:
    _add(tokens, first_row + min(number, rows - 1), 1.0)


@inlined
def _step_ahead(game: Game, pack: Record) -> int:
    """The step that the card goes on with. A draw or a trade at its very end counts as between cards."""
    step = game.step
    if game.phase in (Phase.DRAW_ITEM, Phase.SHARE, Phase.TRADE, Phase.MAKE_ROOM):
        step = pack.steps[step].next
    return BETWEEN_CARDS if pack.steps[step].kind == Kind.END else step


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
    table, fight = features.table, pack.steps[game.step]
    longest = total = 0.0
    for trait in range(TRAIT_COUNT):
        dice = max(game.enemy[trait] + game.to_draw * (1 / TRAIT_COUNT) - 0.7 * features.strikes[trait], 0.0)
        rounds = min(dice / (features.hits[trait] + 0.02), 20.0)
        longest, total = max(longest, rounds), total + rounds
        _add_count(table, _ENEMY + trait * _DICE, game.enemy[trait], _DICE)
        _add(table, _TABLE_NUMBERS + trait, rounds * 0.25)
    rounds = 0.7 * longest + 0.3 * total
    _add(table, _TABLE_NUMBERS + 3, rounds * 0.25)
    _add(table, _TABLE_NUMBERS + 4, min(rounds * fight.amount * 0.1, 4.0))
    _add(table, _TABLE_NUMBERS + 5, min(fight.amount * 0.25, 4.0))
    _add(table, _TABLE_NUMBERS + 6, fight.rest and game.fighters & (game.fighters - 1) != 0)
    _add(table, _TABLE_NUMBERS + 7, fight.shields)
    _add(table, _TABLE_NUMBERS + 8, fight.draw * 0.5)
    return rounds


@inlined
def _describe_tally(game: Game, pack: Record, vocabulary: Record, table: Record) -> None:
    _add_count(table, vocabulary.tally, game.tally_missing, _FEW)
    _add_count(table, vocabulary.tally + _FEW, game.tally_attempts, _FEW)
    if is_tallying(game):
        pace, trait = 0.02, lowest(pack.steps[game.step].need)
        for seat in range(game.size):
            die = vocabulary.dice[game.character[seat]]
            pace += (die.shows[trait] + die.doubles[trait]) * has(game.tally_rollers, seat)
        _add(table, vocabulary.tally + 2 * _FEW, min(game.tally_missing / pace, game.tally_attempts) * 0.25)
        _add(table, vocabulary.tally + 2 * _FEW + 1, _peril(game.tally_missing / pace, game.tally_attempts - 1))


@inlined
def _peril(blows_to_come: float, blows_left: int) -> float:
    """From 0 to 2, and 1 where the two are about equal."""
    return 2 * blows_to_come**2 / (blows_to_come**2 + (blows_left + 1) ** 2)


@inlined
def _describe_seat(game: Game, pack: Record, vocabulary: Record, seat: int, rounds: float, features: Record) -> Any:
    """Returns the seat's reserve: its health and its food."""
    health, step, die = game.health[seat], pack.steps[game.step], vocabulary.dice[game.character[seat]]
    tokens = features.seats[seat]
    reserve, wards, tokens.count = health + 0, 0, 0
    for hand in range(HANDS):
        item = pack.items[game.hands[seat, hand]]
        reserve += item.amount * (item.effect == Effect.HEAL)
        wards += item.effect == Effect.WARD
        _add(tokens, vocabulary.held + game.hands[seat, hand], game.hands[seat, hand] != 0)
    scale = 1 / game.full_health
    _add(tokens, vocabulary.character + game.character[seat], 1.0)
    _add_count(tokens, _HEALTH, health, _HEALTHS)
    _add_count(tokens, _RESERVE, reserve, _HEALTHS)
    _add(tokens, _SEAT_NUMBERS, health * scale)
    _add(tokens, _SEAT_NUMBERS + 1, min(reserve * 0.1, 10.0))
    _add(tokens, _SEAT_NUMBERS + 2, 3 / (2 + reserve))
    if game.step == BETWEEN_CARDS:
        return reserve
    is_asked = has(game.waiting, seat)
    _add(tokens, _SEAT_NUMBERS + 3, game.you == seat and _step_ahead(game, pack) != BETWEEN_CARDS)
    if has(game.tally_rollers, seat):
        _add(tokens, vocabulary.tallying, 1.0)
    if has(game.fighters, seat):
        blow, shield, useful = blow_to(game, pack, seat), 0.0, 0.0
        for trait in range(TRAIT_COUNT):
            shield += die.doubles[trait] * step.shields
            useful += (die.shows[trait] + die.doubles[trait]) * (game.enemy[trait] > 0)
        harm = max(0.0, (rounds - 0.5) * (1 - shield) - wards) * blow
        features.blows_left[seat] = blows_left = (reserve - 1) // blow + wards
        _add_count(tokens, _BLOWS_LEFT, blows_left, _BLOWS)
        _add_count(tokens, _RESTS_TO_A_BLOW, (blows_left - wards + 1) * blow - reserve, _RESTS)
        _add(tokens, _SEAT_NUMBERS + 14, _peril(rounds * (1 - shield), blows_left))
        _add(tokens, _SEAT_NUMBERS + 4, min(harm * 0.1, 4.0))
        _add(tokens, _SEAT_NUMBERS + 5, min(harm / reserve, 3.0))
        _add(tokens, _SEAT_NUMBERS + 6, useful)
        _add(tokens, _SEAT_NUMBERS + 7, min(blow * 0.25, 4.0))
        _add(tokens, _SEAT_NUMBERS + 8, has(game.resting | game.shielded, seat))
    elif game.fighters:
        _add(tokens, _SEAT_NUMBERS + 9, 1.0)
    elif step.kind == Kind.TEST or step.kind == Kind.TALLY:
        _add(tokens, _SEAT_NUMBERS + 10, die.odds[step.need])
        _add(tokens, _SEAT_NUMBERS + 11, die.odds[step.need] * is_asked)
        _add(tokens, _SEAT_NUMBERS + 12, is_asked)
    elif step.kind == Kind.DAMAGE:
        _add(tokens, _SEAT_NUMBERS + 13, min(blow_to(game, pack, seat) * 0.25, 4.0) * is_asked)
    for level in range(step.level + (step.kind == Kind.TEST)):
        _add(tokens, _ROLLER + 2 * level, game.roller[level] == seat)
        _add(tokens, _ROLLER + 2 * level + 1, has(game.to_roll[level], seat))
    return reserve


@inlined
def _describe_weakest(game: Game, rounds: float, features: Record) -> None:
    """Two of them, since resting can shelter only one."""
    fewest = next_fewest = _BLOWS
    for seat in range(game.size):
        if has(game.fighters, seat):
            blows = features.blows_left[seat]
            fewest, next_fewest = min(fewest, blows), min(next_fewest, max(fewest, blows))
    _add_count(features.table, _WEAKEST, fewest, _BLOWS)
    _add_count(features.table, _WEAKEST + _BLOWS, next_fewest, _BLOWS)
    _add(features.table, _TABLE_NUMBERS + 19, _peril(rounds, fewest))
    _add(features.table, _TABLE_NUMBERS + 20, _peril(rounds, next_fewest))


@compiled
def describe(game: Game, pack: Record, vocabulary: Record, features: Record) -> None:
    table = features.table
    table.count = 0
    ahead = game.length - game.cleared - (game.step != BETWEEN_CARDS)  # cards not yet turned
    features.chapter_weight = max(ahead - 1, 0) / max(deck_size(game.chapter_deck), 1)
    features.item_weight = 8 / (8 + deck_size(game.item_deck))
    _add(table, _ALWAYS, 1.0)
    _add(table, _SIZE + game.size - 1, 1.0)
    _add(table, _PHASE + min(game.phase, _PHASES - 1), 1.0)
    _add(table, vocabulary.step + vocabulary.step_rows[_step_ahead(game, pack) % _STEP_ROWS], 1.0)
    _add_count(table, _AHEAD, ahead, _DEPTHS)
    _add(table, _TABLE_NUMBERS + 9, ahead / game.length)
    _add(table, _TABLE_NUMBERS + 10, 2 / (2 + ahead))
    if game.to_draw:
        _add_count(table, _TO_DRAW + _FEW * (game.fighters != 0), game.to_draw, _FEW)
    _add(table, _ATTEMPTS + game.attempts, game.attempts != 0)
    for place in range(MAX_DRAW):
        _add(table, vocabulary.drawn + game.drawn[place], game.drawn[place] != 0)
    if game.tally_rollers:
        _describe_tally(game, pack, vocabulary, table)
    _count_hits(game, pack, vocabulary, features)
    rounds = _describe_enemy(game, pack, features) if game.fighters else 0.0
    least, total = 1000, 0
    for seat in range(game.size):
        reserve = _describe_seat(game, pack, vocabulary, seat, rounds, features)
        least, total = min(least, reserve), total + reserve
    if game.fighters:
        _describe_weakest(game, rounds, features)
    for trait in range(TRAIT_COUNT):
        _add(table, _TABLE_NUMBERS + 11 + trait + TRAIT_COUNT * (game.fighters != 0), features.hits[trait] * 0.5)
    _add(table, _TABLE_NUMBERS + 17, 3 / (2 + least))
    _add(table, _TABLE_NUMBERS + 18, total / (game.size * game.full_health))
