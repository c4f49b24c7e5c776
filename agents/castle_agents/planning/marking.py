"""Which costs to believe: an estimate's corrected regret, and the decisions that are marked as mistakes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.judge import ROUNDING
from castle_env.compiler.decorators import inlined
from castle_env.engine.actions import GIVE, OFFERED, OTHER_SEATS, TAKE
from castle_env.games import Batch, Phase

Values = NDArray[np.float64]

# The two members of the expert's network share their data, and so some of their errors.
LEAST_ERROR, ERROR_PER_DISAGREEMENT = 0.005, 4.0


def corrected_costs(games: NDArray[np.int64], costs: Values, revisions: Values) -> Values:
    """The team's cost at each step, less what the judge revises from there until that game's next costly step.

    The largest of several noisy values is too large, so the others look worse than they are. But until it strays
    again, a game is a rollout of the action taken, and what the judge revises on the way corrects that action's value.
    """
    has_strayed = costs > ROUNDING
    strays, latest = np.flatnonzero(has_strayed), np.cumsum(has_strayed) - 1
    follows = games == np.append(games[strays], -1)[latest]
    corrected = np.zeros(len(costs))
    corrected[strays] = costs[strays] - np.bincount(latest[follows], revisions[follows], len(strays))
    return corrected


@inlined
def error_margin(chance: Any, disagreement: Any) -> Any:
    """How large a cost may be the expert's own error, by the chance of winning and how far its two opinions differ."""
    return LEAST_ERROR * (0.25 + 3 * chance * (1 - chance)) + ERROR_PER_DISAGREEMENT * disagreement


def already_charged(
    before: Batch,
    games: NDArray[np.int64],
    best_actions: NDArray[np.int64],
    costs: Values,
    is_mistake: NDArray[np.bool_],
) -> Values:
    """For each mistake that misses a gift: the most that missing it has cost before, in the same game. Otherwise 0.

    The expert's network values an item in the wrong hands much as if it stayed there. So the first trade that misses
    the gift is charged for the rest of the game, and each later one would be charged for it again.
    """
    charged, played = np.zeros(len(costs)), before.games
    sends = (best_actions == TAKE) | (best_actions >= GIVE)
    rows = np.flatnonzero(is_mistake & sends & np.isin(played["phase"], (Phase.SHARE, Phase.TRADE)))
    missed: dict[tuple[int, int, int], tuple[int, float]] = {}  # by game, item and recipient: the latest row, the cost
    for row, seat in zip(rows.tolist(), before.select(rows).seats.tolist(), strict=True):
        item, recipient = _gift(played[row], seat, int(best_actions[row]))
        gift = int(games[row]), item, recipient
        if gift in missed:
            latest, cost = missed[gift]
            copies_held = (played["hands"][latest : row + 1, recipient] == item).sum(axis=1)
            charged[row] = 0 if copies_held.max() > copies_held[0] else cost  # unless the gift was made in between
        missed[gift] = row, max(charged[row], costs[row])
    return charged


def _gift(game: Any, seat: int, action: int) -> tuple[int, int]:
    """The item that a seat's action sends, and the seat that gets it."""
    if action == TAKE:
        return int(game["drawn"][0]), seat
    place, others = divmod(action - GIVE, OTHER_SEATS)
    item = game["drawn"][0] if place == OFFERED else game["hands"][seat, place]
    return int(item), (seat + others + 1) % int(game["size"])
