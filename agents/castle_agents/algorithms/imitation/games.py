"""Games of one pack that the learner plays, in one form for both ways of taking turns."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.judge import Judge
from castle_env.games import PASS, ObservedBatch, kernels

Array = NDArray[Any]


class Ended(NamedTuple):
    """How many games a step ended, and how many of those were won."""

    games: int
    wins: int


class OpenGames:
    """Open games. The arrays have a row for each game, and one column: the seat that is asked."""

    def __init__(self, batch: ObservedBatch, judge: Judge) -> None:
        self.batch, self.judge = batch, judge
        self._show(*batch.observe()[:2])

    def step(self, actions: Array) -> Ended:
        """Play an action for each column of each game. A game that ends is dealt again."""
        stepped = self.batch.step(actions[:, 0], kernels.DEAL_SAME_STEP)
        self._show(stepped.observations, stepped.masks)
        return Ended(int(stepped.ended.sum()), int(stepped.success.sum()))

    def _show(self, observations: Array, masks: Array) -> None:
        self.observations, self.masks = observations[:, None], masks[:, None].view(bool)


class PrivateGames:
    """Private games of one party size. The arrays have a column for each seat of the run's largest party."""

    def __init__(self, batch: ObservedBatch, judge: Judge, columns: int) -> None:
        self.batch, self.judge, self._size = batch, judge, batch.settings.sizes[0]
        self.observations = np.zeros((len(batch), columns, batch.version.layout.size), np.float32)
        self.masks = np.zeros((len(batch), columns, len(batch.actions)), bool)
        self.masks[..., PASS] = True
        self._show(*batch.observe_all()[:2])

    def step(self, actions: Array) -> Ended:
        """Play an action for each column of each game. A game that ends is dealt again."""
        stepped = self.batch.step_all(np.ascontiguousarray(actions[:, : self._size]))
        self._show(stepped.views.observations, stepped.views.masks)
        return Ended(len(stepped.final.states), int(stepped.success.sum()))

    def _show(self, observations: Array, masks: Array) -> None:
        self.observations[:, : self._size], self.masks[:, : self._size] = observations, masks


Games = OpenGames | PrivateGames
