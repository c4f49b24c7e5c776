"""Many games in one array, stepped by one compiled call."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_env.engine.episode import EPISODE
from castle_env.engine.events import LOG
from castle_env.games import kernels
from castle_env.games.positions import IS_OVER, Positions, as_masks, show
from castle_env.games.settings import Settings
from castle_env.games.threads import Threads

_UNWANTED_LOG = np.zeros(1, LOG)
_STEPS_WHILE_A_THREAD_WAKES = 160


class Views(NamedTuple):
    observations: NDArray[np.float32]
    masks: NDArray[np.int8]
    seats: NDArray[np.int64]


class Stepped(NamedTuple):
    """What one step of a batch gave. Every array but the last is new."""

    observations: NDArray[np.float32]
    masks: NDArray[np.int8]
    seats: NDArray[np.int64]
    rewards: NDArray[np.float64]
    progress: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    ended: NDArray[np.bool_]  # either of those
    success: NDArray[np.bool_]
    illegal_actions: NDArray[np.int64]  # so far in each game
    final_observations: NDArray[np.float32]  # of games that ended and were dealt again; good until the next step


class Batch:
    def __init__(self, settings: Settings, episodes: int | NDArray[Any], num_threads: int = 1) -> None:
        """Hold a number of games that are yet to be dealt, or wrap an array of EPISODE records."""
        self.settings = settings
        self.episodes: Any = np.zeros(episodes, EPISODE) if isinstance(episodes, int) else episodes
        self._threads = Threads(num_threads, _STEPS_WHILE_A_THREAD_WAKES)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_final_views"}

    @cached_property
    def _final_views(self) -> Any:
        # Kept, since freeing two large arrays on every step makes the allocator hand their pages back each time.
        return self.settings.version.layout.new_views(len(self))

    def __len__(self) -> int:
        return len(self.episodes)

    @property
    def games(self) -> Any:
        return self.episodes["game"]

    @property
    def finished(self) -> NDArray[np.bool_]:
        return IS_OVER[self.games["phase"]] | (self.episodes["steps"] >= self.settings.record["max_steps"])

    def select(self, rows: ArrayLike) -> Batch:
        """A copy of some of the games."""
        return Batch(self.settings, np.take(self.episodes, np.arange(len(self))[np.asarray(rows)]))

    def positions(self) -> Positions:
        return Positions(self.settings, self.games)

    def deal(self, seed: ArrayLike, index: ArrayLike, number: ArrayLike, where: ArrayLike = True) -> None:
        """Start the games with these names. Each argument is one value for all rows, or one for each."""
        wanted = np.array(np.broadcast_to(where, len(self)), bool)
        for field, values in (("seed", seed), ("index", index), ("number", number)):
            np.copyto(self.episodes[field], np.asarray(values, EPISODE[field]), where=wanted)
        kernels.deal_games(self.episodes, self.settings.tables.record, self.settings.record, wanted)

    def observe(self, seat: ArrayLike = kernels.WHOEVER_IS_ASKED) -> Views:
        """What a seat sees of each game. A game that has no such seat shows the seat that is asked."""
        return Views(*show(self.settings, self.episodes, seat))

    def masks(self) -> NDArray[np.bool_]:
        return as_masks(self.episodes["legal"], len(self.settings.version.actions))

    def step(self, actions: NDArray[np.int64], when_finished: int = kernels.LEAVE_IT) -> Stepped:
        """Take one action in each game. An illegal one is counted, and the first legal one is played instead."""
        settings, version, count = self.settings, self.settings.version, len(self)
        actions = np.array(actions, np.int64)  # a copy has the one type that the kernel is compiled for
        if actions.shape != (count,):
            raise ValueError(f"expected {count} actions, not shape {actions.shape}")
        views, masks = version.layout.new_views(count), np.empty((count, len(version.actions)), np.int8)
        final_views = self._final_views if when_finished == kernels.DEAL_SAME_STEP else views
        flags = np.empty((kernels.FLAG_COUNT, count), bool)
        numbers = np.empty((kernels.NUMBER_COUNT, count))
        counts = np.empty((kernels.COUNT_COUNT, count), np.int64)
        inputs = self.episodes, *settings.observed, settings.record, _UNWANTED_LOG, when_finished
        outputs = views, final_views, masks, flags, numbers, counts
        self._threads.run(kernels.kernels_of(version).step_games, (*inputs, actions, *outputs), count)
        return Stepped(
            views["values"],
            masks,
            counts[kernels.SEAT],
            numbers[kernels.REWARD],
            numbers[kernels.PROGRESS],
            flags[kernels.TERMINATED_FLAG],
            flags[kernels.TRUNCATED_FLAG],
            flags[kernels.ENDED_FLAG],
            flags[kernels.SUCCESS_FLAG],
            counts[kernels.ILLEGAL_ACTIONS],
            final_views["values"],
        )
