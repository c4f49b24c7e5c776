"""The record that holds one game, and the phases that it passes through.

Equal positions are equal bytes: a field is zeroed once it stops mattering, and lists of items are kept sorted.
Every field is signed, because Numba does arithmetic on unsigned ones without negative numbers.
"""

from enum import IntEnum
from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined
from castle_env.engine.bits import bit, has, lowest
from castle_env.packs.codes import TRAIT_COUNT
from castle_env.packs.encoding import CHAPTER_WORDS, ITEM_WORDS
from castle_env.packs.limits import MAX_DRAW, MAX_NESTING, MAX_PLAYERS

# Numba records, which type checkers cannot see into.
Game = Any  # GAME
PackRecord = Any  # encoding.PACK
Row = Any  # steps.STEP

HANDS = 2
INBOX_SIZE = MAX_DRAW + HANDS * (MAX_PLAYERS - 1)


class Phase(IntEnum):
    """What a game waits for."""

    # A decision by the first seat that is `waiting`.
    TURN = 0
    SHARE = 1
    TRADE = 2
    MAKE_ROOM = 3
    CHOOSE = 4
    PAY = 5
    DISCARD = 6
    STEP_FORWARD = 7
    TEST = 8
    TRANSMUTE = 9
    REST = 10
    REROLL = 11
    KEEP = 12
    STRIKE = 13
    MEND = 14
    BLOW = 15
    # Chance.
    DRAW_CARD = 16
    DRAW_ITEM = 17
    ENEMY_DIE = 18
    EXTRA_DIE = 19
    FIGHT_ROLL = 20
    FIGHT_REROLL = 21
    SECOND_ROLL = 22
    TEST_ROLL = 23
    # The rarer cards' phases: two decisions, and three of chance.
    TALLY_REROLL = 24
    TALLY_STRIKE = 25
    TALLY_ROLL = 26
    FALLEN_DIE = 27
    LOSE_ITEM = 28
    # Nothing: the engine moves on by itself.
    NEXT_STEP = 29
    # The end.
    WON = 30
    LOST = 31


TRADE_PHASES = (Phase.SHARE, Phase.TRADE, Phase.MAKE_ROOM)
DECISION_PHASES = (
    *(Phase.TURN, *TRADE_PHASES, Phase.CHOOSE, Phase.PAY, Phase.DISCARD, Phase.STEP_FORWARD, Phase.TEST),
    *(Phase.TRANSMUTE, Phase.REST, Phase.REROLL, Phase.KEEP, Phase.STRIKE, Phase.MEND, Phase.BLOW),
    *(Phase.TALLY_REROLL, Phase.TALLY_STRIKE),
)
END_PHASES = (Phase.WON, Phase.LOST)
_TRADES, _DECISIONS, _ENDS = (sum(map(bit, phases)) for phases in (TRADE_PHASES, DECISION_PHASES, END_PHASES))

GAME = np.dtype(
    [
        ("chapter_deck", "i8", CHAPTER_WORDS),
        ("item_deck", "i8", ITEM_WORDS),
        ("step", "i4"),  # a row of the step table
        ("length", "i2"),  # cards in the castle, start and boss included
        ("cleared", "i2"),
        ("hands", "i2", (MAX_PLAYERS, HANDS)),
        ("size", "i1"),
        ("full_health", "i1"),
        ("character", "i1", MAX_PLAYERS),
        ("health", "i1", MAX_PLAYERS),
        ("phase", "i1"),
        ("you", "i1"),
        ("waiting", "i1"),  # the seats that this phase has yet to deal with
        ("to_draw", "i1"),  # items; or the enemy's dice to roll, for each prisoner or to revive
        # A fight. The first four are sets of seats.
        ("fighters", "i1"),
        ("resting", "i1"),
        ("shielded", "i1"),
        ("mending", "i1"),
        ("enemy", "i1", TRAIT_COUNT),
        ("face", "i1", MAX_PLAYERS),  # a roll that its owner may still change
        ("new_face", "i1"),  # a second chance's roll
        ("chances_taken", "i1", MAX_PLAYERS),  # the traits whose second chance is gone for this round
        # Tests, one entry for each level of nesting.
        ("roller", "i1", MAX_NESTING),
        ("to_roll", "i1", MAX_NESTING),
        ("attempts", "i1"),
        # A tally, of which there is one at a time.
        ("tally_rollers", "i1"),
        ("tally_missing", "i1"),
        ("tally_attempts", "i1"),  # left, the one under way included
        ("spare", "i1", 4),  # in place of padding, which NumPy leaves unset in a copy
        ("pack", "i2"),  # its number in the pool. The rules never read it.
        # A trade.
        ("drawn", "i2", MAX_DRAW),
        ("inbox", "i2", (MAX_PLAYERS, INBOX_SIZE)),
    ],
    align=True,
)


@inlined
def is_decision(game: Game) -> bool:
    return has(_DECISIONS, game.phase)


@inlined
def is_over(game: Game) -> bool:
    return has(_ENDS, game.phase)


@inlined
def is_trading(game: Game) -> bool:
    return has(_TRADES, game.phase)


@inlined
def is_tallying(game: Game) -> bool:
    return game.phase == Phase.TALLY_ROLL or game.phase == Phase.TALLY_REROLL or game.phase == Phase.TALLY_STRIKE


@inlined
def rolls_chapter_die(game: Game) -> bool:
    return game.phase == Phase.ENEMY_DIE or game.phase == Phase.EXTRA_DIE or game.phase == Phase.FALLEN_DIE


@inlined
def everyone(game: Game) -> int:
    return bit(game.size) - 1


@inlined
def seat_after(game: Game, seat: int, places: int) -> int:
    later = seat + places
    return later - game.size if later >= game.size else later


@inlined
def asked(game: Game) -> int:
    """The seat whose decision or roll it is. A lap starts at YOU, but a discard step at the first seat."""
    from_you = game.waiting >> game.you << game.you
    if game.waiting == 0:
        return game.you
    return lowest(
        from_you if from_you and game.phase != Phase.DISCARD and game.phase != Phase.LOSE_ITEM else game.waiting
    )


@inlined
def is_last(game: Game, seat: int) -> bool:
    """Whether the lap ends with this seat."""
    return game.waiting == bit(seat)


@inlined
def is_hurt(game: Game, seat: int) -> bool:
    return game.health[seat] < game.full_health


@inlined
def hurt_among(game: Game, seats: int) -> int:
    hurt = 0
    for seat in range(game.size):
        if has(seats, seat) and is_hurt(game, seat):
            hurt |= bit(seat)
    return hurt


@inlined
def ask(game: Game, phase: Phase, seats: int) -> None:
    game.phase = phase
    game.waiting = seats


@inlined
def done_with(game: Game, seat: int) -> None:
    game.waiting &= ~bit(seat)


@inlined
def go_to(game: Game, step: int) -> None:
    game.step = step
    ask(game, Phase.NEXT_STEP, 0)
