"""The heuristic as a policy for the open game."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.policies.base import Transcript
from castle_agents.policies.heuristic.deciding import decide
from castle_agents.policies.heuristic.weights import as_record, tuned_weights
from castle_agents.policies.heuristic.whole_games import play_whole_games
from castle_env.compiler.decorators import kernel
from castle_env.games import Batch
from castle_env.versions import V0
from castle_env.versions.v0.layout import OBSERVATION_SIZE, UNITS, new_views
from castle_env.versions.v0.vocabulary import ACTION_COUNT

PLAIN_UNITS = np.ones(OBSERVATION_SIZE, np.float32)


@kernel
def _decide_all(numbers: Any, units: Any, masks: Any, weights: Any, scratch: Any, chosen: Any) -> None:
    # Each row is put in plain units in one scratch view, which stays in the processor's cache.
    view = scratch[0]
    values = view.values
    for row in range(len(chosen)):
        for place in range(OBSERVATION_SIZE):
            values[place] = numbers[row, place] * units[place]
        legal = 0
        for action in range(ACTION_COUNT):
            legal |= masks[row, action] << action
        chosen[row] = decide(view, legal, weights[0])


def decide_all(numbers: ArrayLike, units: NDArray[np.float32], masks: ArrayLike, weights: Any) -> NDArray[np.int64]:
    """The heuristic's action for each row of v0's `numbers`, which `units` turn into plain values."""
    allowed = np.require(np.atleast_2d(masks), bool, ("C", "W"))
    rows = np.require(numbers, np.float32, ("C", "W")).reshape(len(allowed), OBSERVATION_SIZE)
    chosen = np.empty(len(rows), np.int64)
    _decide_all(rows, units, allowed.reshape(len(rows), ACTION_COUNT), weights, new_views(1), chosen)
    return chosen


class HeuristicPolicy:
    """The built-in policy `heuristic`. To it, an item whose effect v0 cannot show only takes up hands."""

    version, plays_any_pack = V0, True

    def __init__(self, weights: dict[str, float] | None = None) -> None:
        """`weights` replace the tuned ones, as they do while tuning."""
        self.weights = as_record(weights or tuned_weights())

    def act(self, observations: ArrayLike, masks: ArrayLike) -> NDArray[np.int64]:
        """The cheapest legal action for each of v0's observations."""
        return decide_all(observations, UNITS, masks, self.weights)

    def play_whole_games(self, batch: Batch) -> Transcript:
        """Play every seat of a batch's games to their ends, as `act` would, without leaving compiled code."""
        return play_whole_games(batch, self.weights)
