"""What one thread's look-ahead works in and remembers, for one network."""

from typing import Any

import numpy as np

from castle_agents.planning.expert.lanes import aligned_record
from castle_agents.planning.expert.vocabulary import Record
from castle_agents.planning.solver.graph import MOST_MOVES
from castle_agents.planning.solver.keys import RAW_GAME
from castle_env.compiler.decorators import inlined
from castle_env.engine.events import LOG
from castle_env.engine.state import HANDS
from castle_env.packs.limits import MAX_DRAW, MAX_PLAYERS

MOST_DEPTH = 256
MEMO_SIZE, LAP_MEMO_SIZE, TRIED_SIZE = 2**13, 2**17, 2**8
_MOST_ITEMS_IN_A_TRADE = MAX_DRAW + HANDS * MAX_PLAYERS

# What a position is worth.
WORTH = np.dtype(
    [
        ("mean", "f4"),  # of the members' win probabilities
        ("spread", "f4"),  # how far the first member's lies above that
        ("lines", "i8"),  # of play from it to a horizon, which is the work that it stands for
    ],
    align=True,
)
# A position on the line of play that is being tried.
_FRAME = np.dtype(
    [
        ("raw", RAW_GAME),
        ("worth", WORTH),
        ("key", "u8"),
        ("slot", "u8"),  # in the memo
        ("allowance", "i8"),
        ("first_member", "i8"),  # these two say who is asked, if it is at a horizon
        ("stop_member", "i8"),
        ("untried", "i8"),  # a set of actions, or a number of outcomes
        ("ways", "i8"),  # 0 at a decision
        ("alike", "i8"),  # four bits for each side of a die: how many sides it stands for. Or 0, for one each
        ("weight", "f4"),  # of the move being tried
    ],
    align=True,
)
_ENTRY = np.dtype([("key", "u8"), ("worth", WORTH)], align=True)
# The items that can still move in a trade.
_TRADE = np.dtype(
    [
        ("count", "i8"),
        ("items", "i8", _MOST_ITEMS_IN_A_TRADE),
        ("holders", "i8", _MOST_ITEMS_IN_A_TRADE),
        ("taken_hands", "i8", MAX_PLAYERS),  # by the items that cannot
        ("best", "i8"),  # an arrangement
        ("valued", "i8"),  # the set of the root's actions that have a value by now
        ("tried", "i8", TRIED_SIZE),
    ],
    align=True,
)
MIND = np.dtype(
    [
        ("visited", "i8"),  # positions, ever
        ("fresh_starts", "i8"),
        ("root", RAW_GAME),
        ("worth", WORTH),  # the root's
        ("moves", WORTH, MOST_MOVES),  # after each of the root's
        ("sensible", "i8"),  # the root's actions, less those that another is known to match or beat
        ("trade", _TRADE),
        ("start", RAW_GAME),
        ("frames", _FRAME, MOST_DEPTH),
        ("log", LOG),
        # The first part is small, and so quick. The second is for what a round of the table leads to, which must still
        # be there when the next seat is asked, though many other games came between.
        ("memo", _ENTRY, MEMO_SIZE + LAP_MEMO_SIZE),
    ],
    align=True,
)


def new_mind() -> Any:
    """An array of one MIND."""
    return aligned_record(MIND)


@inlined
def set_worth(worth: Record, mean: float, spread: float, lines: int) -> None:
    worth.mean, worth.spread, worth.lines = mean, spread, lines


@inlined
def copy_value(source: Record, target: Record) -> None:
    """All of a WORTH but its lines."""
    target.mean, target.spread = source.mean, source.spread
