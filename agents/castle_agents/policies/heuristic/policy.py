"""The heuristic behind the interface that all policies share."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.policies.heuristic.deciding import decide
from castle_agents.policies.heuristic.weights import as_record, tuned_weights
from castle_env.compiler.decorators import kernel
from castle_env.versions import V0
from castle_env.versions.v0.layout import UNITS, new_views
from castle_env.versions.v0.vocabulary import ACTION_COUNT


@kernel
def _decide_all(views: Any, legal: Any, weights: Any, chosen: Any) -> None:
    for row in range(len(views)):
        chosen[row] = decide(views[row], legal[row], weights[0])


def decide_all(views: Any, masks: ArrayLike, weights: Any) -> NDArray[np.int64]:
    """For views in plain units."""
    legal, chosen = (np.asarray(masks) != 0) @ (1 << np.arange(ACTION_COUNT)), np.empty(len(views), np.int64)
    _decide_all(views, legal, weights, chosen)
    return chosen


class HeuristicPolicy:
    version = V0

    def __init__(self, weights: dict[str, float] | None = None) -> None:
        self.weights = as_record(weights or tuned_weights())

    def act(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.int64]:
        views = new_views(len(allowed := np.atleast_2d(masks)))
        np.multiply(observations, UNITS, out=views["values"])
        return decide_all(views, allowed, self.weights)
