"""How often a team rests, gives and uses items."""

from __future__ import annotations

import threading
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.runner import Watcher
from castle_env.games import Batch

_ACTIONS_BEGINNING = {
    "rests": ("rest",),
    "gives": ("give_",),
    "uses": ("eat_", "ward", "reroll", "second_chance", "strike_", "transmute_"),
}
HABITS = tuple(_ACTIONS_BEGINNING)
_counting = threading.Lock()


class Habits(Watcher):
    """Counts each of HABITS over a series. Several threads may play it."""

    def __init__(self, actions: Sequence[str]) -> None:
        self._sets = [
            sum(1 << action for action, name in enumerate(actions) if name.startswith(beginnings))
            for beginnings in _ACTIONS_BEGINNING.values()
        ]
        self.taken = np.zeros(len(HABITS), np.int64)
        self.offered = np.zeros(len(HABITS), np.int64)  # decisions at which it was legal

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        self.count(actions, batch.episodes["legal"][rows])

    def count(self, actions: NDArray[np.int64], legal: NDArray[np.int64]) -> None:
        """Add some decisions: the action of each, and its legal actions as bits."""
        for total, bits in ((self.taken, 1 << actions), (self.offered, legal)):
            counts = [np.count_nonzero(bits & habit) for habit in self._sets]
            with _counting:
                total += counts
