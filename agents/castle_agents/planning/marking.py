"""Which costs to believe: an estimate's corrected regret, and the decisions that are marked as mistakes."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.judge import ROUNDING
from castle_env.compiler.decorators import inlined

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
