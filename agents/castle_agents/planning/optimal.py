"""Perfect play, on any game that is small enough to solve."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.solver import Oracle
from castle_env.games import Batch


class OptimalPolicy:
    def __init__(self, oracle: Oracle | None = None) -> None:
        self.oracle = oracle or Oracle()

    def plan(self, batch: Batch) -> NDArray[np.int64]:
        # Rounded, so that among equal actions the first is taken and not the one with the larger rounding error.
        return np.nanargmax(self.oracle.action_values(batch).round(12), axis=1)
