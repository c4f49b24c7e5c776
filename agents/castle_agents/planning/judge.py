"""What a judge is: the solver, whose values are exact, or the expert, whose values are estimates."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from castle_env.games import Positions

ROUNDING = 1e-9  # below this, two win probabilities are equal

# One move, an action or a chance outcome, in win probabilities.
MOVE_VALUE = np.dtype(
    [
        ("before", "f8"),  # the best action's value, or the mean of the outcomes'
        ("after", "f8"),
    ]
)


class Judge(Protocol):
    """Values positions of the open game. Several threads may call one judge, and no result depends on its batch."""

    name: str
    exact: bool

    def action_values(self, positions: Positions) -> NDArray[np.float64]:
        """The win probability after each action, with the best play from then on. NaN for an illegal action."""

    def two_opinions(self, positions: Positions) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Action values that agree with `value_moves`, and a second estimate that shows how far to trust them."""

    def value_moves(self, positions: Positions, moves: NDArray[np.int64]) -> NDArray[Any]:
        """A MOVE_VALUE of a legal move in each position."""

    def act_on_positions(self, positions: Positions) -> NDArray[np.int64]:
        """The best action at each decision."""
