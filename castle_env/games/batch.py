"""Many games in one array, stepped by one compiled call."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_env.engine.episode import EPISODE
from castle_env.engine.events import LOG
from castle_env.games import kernels
from castle_env.games.all_seats import all_seat_kernels
from castle_env.games.positions import IS_OVER, Positions, as_masks, show
from castle_env.games.settings import Settings
from castle_env.games.threads import Threads

_SCRATCH = "_final_views", "_final_games", "_logs"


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


class AllViews(NamedTuple):
    observations: NDArray[np.float32]  # these two have a column for each seat
    masks: NDArray[np.int8]
    states: NDArray[np.float32]


class AllStepped(NamedTuple):
    """What one step of every seat gave. Every array is new."""

    views: AllViews
    rewards: NDArray[np.float64]
    progress: NDArray[np.float64]
    terminated: NDArray[np.bool_]
    truncated: NDArray[np.bool_]
    success: NDArray[np.bool_]
    final: AllViews  # a row for each game that ended, in order


class Batch:
    def __init__(self, settings: Settings, episodes: int | NDArray[Any], num_threads: int = 1) -> None:
        """Hold a number of games that are yet to be dealt, or wrap an array of the version's episode records."""
        self.settings = settings
        self.episodes: Any = episodes
        if isinstance(episodes, int):
            self.episodes = np.zeros(episodes, settings.version.turns.episode)
        self._threads = Threads(num_threads)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _SCRATCH}

    @cached_property
    def _final_views(self) -> Any:
        # Kept, since freeing two large arrays on every step makes the allocator hand their pages back each time.
        return self.settings.version.layout.new_views(len(self))

    @cached_property
    def _final_games(self) -> Any:
        return np.zeros_like(self.episodes)

    @cached_property
    def _logs(self) -> Any:
        """The private game reads its news from the log, so each thread needs one."""
        logs = np.zeros(self._threads.count, LOG)
        logs["wanted"] = self.settings.version.is_private
        return logs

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
        """Of the open game, where this one is private: they hold what no seat sees."""
        return Positions(self.settings.open, self.games)

    @property
    def actions_taken(self) -> NDArray[np.int64]:
        """In each game. A simultaneous step takes several."""
        return self.episodes["table"]["actions"] if self.settings.version.is_private else self.episodes["steps"]

    def as_open(self) -> Batch:
        """A copy, as the open game with the same dice to come."""
        batch = Batch(self.settings.open, len(self))
        batch.episodes[:] = self.episodes[list(EPISODE.names or ())]
        if self.settings.version.is_private:
            batch.episodes["legal"] = self.episodes["table"]["open_legal"]
        return batch

    def deal(self, seed: ArrayLike, index: ArrayLike, number: ArrayLike, where: ArrayLike = True) -> None:
        """Start the games with these names. Each argument is one value for all rows, or one for each."""
        wanted = np.array(np.broadcast_to(where, len(self)), bool)
        for field, values in (("seed", seed), ("index", index), ("number", number)):
            np.copyto(self.episodes[field], np.asarray(values, EPISODE[field]), where=wanted)
        settings = self.settings
        kernels.kernels_of(settings.version).deal_games(self.episodes, settings.tables.record, settings.record, wanted)

    def observe(self, seat: ArrayLike = kernels.WHOEVER_IS_ASKED) -> Views:
        """What a seat sees of each game. A game that has no such seat shows the seat that is asked."""
        return Views(*show(self.settings, self.episodes, seat))

    def masks(self) -> NDArray[np.bool_]:
        return as_masks(self.episodes["legal"], len(self.settings.version.actions))

    def step(self, actions: NDArray[np.int64], when_finished: int = kernels.LEAVE_IT) -> Stepped:
        """Take the next seat's action in each game. An illegal one is counted, and the first legal one is played."""
        settings, version, count = self.settings, self.settings.version, len(self)
        actions = np.array(actions, np.int64)  # a copy has the one type that the kernel is compiled for
        if actions.shape != (count,):
            raise ValueError(f"expected {count} actions, not shape {actions.shape}")
        views, masks = version.layout.new_views(count), np.empty((count, len(version.actions)), np.int8)
        final_views = self._final_views if when_finished == kernels.DEAL_SAME_STEP else views
        flags = np.empty((kernels.FLAG_COUNT, count), bool)
        numbers = np.empty((kernels.NUMBER_COUNT, count))
        counts = np.empty((kernels.COUNT_COUNT, count), np.int64)
        inputs = self.episodes, *settings.observed, settings.record, when_finished
        outputs = views, final_views, masks, flags, numbers, counts
        self._run(kernels.kernels_of(version).step_games, *inputs, actions, *outputs)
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

    def states(self) -> NDArray[np.float32]:
        states = self.settings.version.observer.state.new_views(len(self))
        all_seat_kernels(self.settings.version).show_states(self.episodes, *self.settings.observed, states)
        return states["values"]

    # The rest are for games of one party size.

    def legal_by_seat(self) -> NDArray[np.int64]:
        legal = np.empty((len(self), self.settings.sizes[-1]), np.int64)
        all_seat_kernels(self.settings.version).find_legal(self.episodes, legal)
        return legal

    def illegal_among(self, actions: NDArray[np.int64]) -> NDArray[np.bool_] | None:
        """Which of every seat's actions are illegal, if any is."""
        illegal = np.empty(actions.shape, bool)
        return (
            illegal if all_seat_kernels(self.settings.version).find_illegal(self.episodes, actions, illegal) else None
        )

    def observe_all(self) -> AllViews:
        views, records = self._room_for_all()
        if len(self):
            all_seat_kernels(self.settings.version).show_all(self.episodes, *self.settings.observed, *records)
        return views

    def step_all(self, actions: NDArray[np.int64]) -> AllStepped:
        """One whole step of each game, from an action for each seat. A game that ends is dealt again."""
        settings, (views, records) = self.settings, self._room_for_all()
        flags, numbers = np.empty((kernels.FLAG_COUNT, len(self)), bool), np.empty((kernels.NUMBER_COUNT, len(self)))
        inputs = self.episodes, *settings.observed, settings.record, actions
        self._run(all_seat_kernels(settings.version).step_all, *inputs, *records, self._final_games, flags, numbers)
        return AllStepped(
            views,
            numbers[kernels.REWARD],
            numbers[kernels.PROGRESS],
            flags[kernels.TERMINATED_FLAG],
            flags[kernels.TRUNCATED_FLAG],
            flags[kernels.SUCCESS_FLAG],
            Batch(settings, self._final_games.compress(flags[kernels.ENDED_FLAG])).observe_all(),
        )

    def _room_for_all(self) -> tuple[AllViews, tuple[Any, ...]]:
        """As numbers, and as a kernel takes it. One block, since the allocator would hand back the pages of two."""
        version, shape = self.settings.version, (len(self), self.settings.sizes[-1])
        layout, state = version.layout, version.observer.state
        seen = shape[0] * shape[1] * layout.size
        room = np.empty(seen + len(self) * state.size, np.float32)
        observations, states = room[:seen].reshape(*shape, layout.size), room[seen:].reshape(len(self), state.size)
        masks = np.empty((*shape, len(version.actions)), np.int8)
        return AllViews(observations, masks, states), (layout.views_of(observations), masks, state.views_of(states))

    def _run(self, kernel: Callable[..., None], *arguments: Any) -> None:
        self._threads.run(kernel, (self._logs, *arguments), len(self))
