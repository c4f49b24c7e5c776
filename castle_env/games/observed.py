"""A batch of games as one env version shows them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import cycle
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_env.compiler.threads import Threads
from castle_env.games import kernels
from castle_env.games.all_seats import SeatsShown, all_seat_kernels
from castle_env.games.batch import Batch
from castle_env.games.kernels import Games, Outcomes, Shown, kernels_of
from castle_env.games.positions import Positions, show
from castle_env.games.seats_apart import apart_kernel
from castle_env.games.settings import Settings
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import EnvVersion

_SCRATCH = "_final_views", "_final_games", "_games", "_asked_rooms"


class Views(NamedTuple):
    """What one seat of each game sees."""

    observations: NDArray[np.float32]
    masks: NDArray[np.int8]
    seats: NDArray[np.int64]


class Stepped(NamedTuple):
    """What one step of a batch gave. Every array is new, but for the views in `final`."""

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
    final: Shown  # of games that were dealt again in the same step. Its views are good until the next one.


class AllViews(NamedTuple):
    """What every seat of each game sees, and the global state."""

    observations: NDArray[np.float32]  # these two have a column for each seat
    masks: NDArray[np.int8]
    states: NDArray[np.float32]


class AskedViews(NamedTuple):
    """What the seats that can do more than pass see, by game and then by seat. Every game has at least one such seat.

    The next call that shows a batch this way leaves these arrays alone. The one after that writes over them.
    """

    observations: NDArray[np.float32]  # these four have a row for each of those seats
    masks: NDArray[np.int8]
    games: NDArray[np.int64]
    seats: NDArray[np.int64]
    states: NDArray[np.float32]  # a row for each game, if they were wanted; otherwise no rows


class ObservedBatch(Batch):
    """Games that are stepped and shown in one compiled call, as the envs need."""

    def __init__(
        self, version: EnvVersion, settings: Settings, episodes: int | NDArray[Any], num_threads: int = 1
    ) -> None:
        """As `Batch`, shown by `version`. `num_threads` share the rows of a step."""
        if version.turns is not settings.turns:
            raise ValueError(f"{version.name} does not show the {settings.turns.name} game")
        super().__init__(settings, episodes)
        self.version, self._threads = version, Threads(num_threads)

    @classmethod
    def of(cls, batch: Batch, version: EnvVersion) -> ObservedBatch:
        """The very same games, not a copy, as a version shows them."""
        return cls(version, batch.settings, batch.episodes)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in _SCRATCH}

    def close(self) -> None:
        """End the threads. A later step starts them again."""
        self._threads.close()

    @cached_property
    def _final_views(self) -> Any:
        # Kept, since freeing two large arrays on every step makes the allocator hand their pages back each time.
        return self.version.layout.new_views(len(self))

    @cached_property
    def _final_games(self) -> Any:
        return np.zeros_like(self.episodes)

    @cached_property
    def _asked_rooms(self) -> Iterator[AskedViews]:
        """Two that take turns, so that a trainer can still store the views that it acted on after the step."""
        version = self.version
        most = len(self) * self.settings.sizes[-1]
        rooms = [
            AskedViews(
                observations=np.empty((most, version.layout.size), np.float32),
                masks=np.empty((most, len(version.actions)), np.int8),
                games=np.empty(most, np.int64),
                seats=np.empty(most, np.int64),
                states=np.empty((len(self), version.observer.state.size), np.float32),
            )
            for _ in range(2)
        ]
        return cycle(rooms)

    @cached_property
    def _games(self) -> Games:
        packs = self.version.places(self.settings.pool)
        return Games(self.episodes, packs, self.settings.record, self._new_logs(self._threads.count))

    @property
    def actions(self) -> tuple[str, ...]:
        return self.version.actions

    def holding(self, episodes: int | NDArray[Any], settings: Settings | None = None) -> Self:
        return type(self)(self.version, settings or self.settings, episodes)

    def positions(self) -> Positions:
        return Positions(self.settings.open, self.games, self.version.open)

    def as_open(self) -> ObservedBatch:
        return ObservedBatch.of(super().as_open(), self.version.open)

    def observe(self, seat: ArrayLike = kernels.WHOEVER_IS_ASKED) -> Views:
        """What a seat sees of each game. A game that has no such seat shows the seat that is asked."""
        return Views(*show(self.version, self.settings, self.episodes, seat))

    def step(self, actions: ArrayLike, when_finished: int = kernels.LEAVE_IT) -> Stepped:
        """As `advance`, and show each game to the seat that is asked next."""
        version = self.version
        count = len(self)
        views = version.layout.new_views(count)
        masks = np.empty((count, len(version.actions)), np.int8)
        shown = final = Shown(views, masks, np.empty(count, np.int64), np.empty(count, np.int64))
        if when_finished == kernels.DEAL_SAME_STEP:
            no_masks = np.zeros(masks.shape, np.int8)
            final = Shown(self._final_views, no_masks, np.zeros(count, np.int64), np.zeros(count, np.int64))
        outcomes = Outcomes.empty(count)
        arguments = self._games, self._one_each(actions), when_finished, outcomes, shown, final
        self._threads.run(kernels_of(version).step_games, arguments, count)
        return Stepped(views["values"], masks, shown.seats, *outcomes, shown.illegal_actions, final)

    def states(self) -> NDArray[np.float32]:
        """Each game's global state."""
        version, states = self.version, self.version.observer.state.new_views(len(self))
        all_seat_kernels(version).show_states(self.episodes, version.places(self.settings.pool), states)
        return states["values"]

    # The rest are for games of one party size.

    def observe_all(self) -> AllViews:
        """What every seat sees of each game."""
        version = self.version
        games, seats = len(self), self.settings.sizes[-1]
        seen = games * seats * version.layout.size
        # One block, since the allocator would hand back the pages of two.
        room = np.empty(seen + games * version.observer.state.size, np.float32)
        observations = room[:seen].reshape(games, seats, version.layout.size)
        states = room[seen:].reshape(games, version.observer.state.size)
        views = AllViews(observations, np.empty((games, seats, len(version.actions)), np.int8), states)
        if games:
            self._show_seats(np.full(games, (1 << seats) - 1), np.arange(0, games * seats, seats), views)
        return views

    def observe_asked(self, *, with_states: bool) -> AskedViews:
        """What is seen by the seats that have something to answer. No game may be finished."""
        room = next(self._asked_rooms)
        wanted, firsts = np.empty((2, len(self)), np.int64)
        count = all_seat_kernels(self.version).list_asked(self.episodes, wanted, firsts, room.games, room.seats)
        states = room.states if with_states else room.states[:0]
        views = AskedViews(
            room.observations[:count], room.masks[:count], room.games[:count], room.seats[:count], states
        )
        self._show_seats(wanted, firsts, views)
        return views

    def advance_all(self, actions: NDArray[np.int64], deals_again: bool) -> Outcomes:
        """Play a step of each game, from an action for each seat. Unless it `deals_again`, a finished game stays so."""
        outcomes = Outcomes.empty(len(self))
        arguments = self._games, actions, deals_again, outcomes, self._final_games
        self._threads.run(all_seat_kernels(self.version).advance_all, arguments, len(self))
        return outcomes

    def observe_ended(self, where: NDArray[np.bool_]) -> AllViews:
        """The last views of some of the games that the latest step has dealt again, with a row for each."""
        # As bytes, which NumPy picks out several times as fast as records.
        finished = self._final_games.view(np.uint8).reshape(len(self), -1).compress(where, axis=0)
        return self.holding(np.frombuffer(finished.ravel(), self.episodes.dtype)).observe_all()

    def observe_into(self, observations: Sequence[NDArray[np.float32]], states: NDArray[np.float32] | None) -> None:
        """Write each seat's views into its own array, and the global states if they are wanted. All are contiguous."""
        layout, state = self.version.layout, self.version.observer.state
        # Compiled code checks no index.
        seats, shapes = self.settings.sizes[-1], [each.shape for each in observations]
        if shapes != [(len(self), layout.size)] * seats or (states is not None and len(states) != len(self)):
            raise ValueError(f"each of the {seats} seats needs an array with a row for each of the {len(self)} games")
        views = [layout.views_of(each) for each in observations]
        views += views[:1] * (MAX_PLAYERS - seats)  # so that one kernel serves every party size
        drafts = layout.new_views(self._threads.count * seats).reshape(-1, seats)
        arguments = self._games, drafts, tuple(views), state.new_views(0) if states is None else state.views_of(states)
        self._threads.run(apart_kernel(self.version), arguments, len(self))

    def _show_seats(self, wanted: NDArray[np.int64], firsts: NDArray[np.int64], into: AllViews | AskedViews) -> None:
        version = self.version
        views = version.layout.views_of(into.observations.reshape(-1, version.layout.size))
        masks = into.masks.reshape(len(views), -1)
        shown = SeatsShown(wanted, firsts, views, masks, version.observer.state.views_of(into.states))
        arguments = self.episodes, version.places(self.settings.pool), shown
        self._threads.run(all_seat_kernels(version).show_seats, arguments, len(self))
