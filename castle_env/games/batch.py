"""Many games in one array, played by one compiled call. Nothing here knows what a seat sees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_env.engine.episode import EPISODE
from castle_env.engine.events import LOG
from castle_env.games.positions import IS_OVER, Positions, as_masks, rows_by_pack
from castle_env.games.settings import Settings
from castle_env.games.turn_kernels import turn_kernels


class Batch:
    """Games with their own chance, a row for each. `ObservedBatch` adds the observations of an env version."""

    def __init__(self, settings: Settings, episodes: int | NDArray[Any]) -> None:
        """Hold a number of games that are yet to be dealt, or wrap an array of episode records without copying it."""
        self.settings = settings
        self.episodes: Any = np.zeros(episodes, settings.turns.episode) if isinstance(episodes, int) else episodes

    def __len__(self) -> int:
        return len(self.episodes)

    @property
    def games(self) -> Any:
        """The engine's records."""
        return self.episodes["game"]

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of the actions, one for each column of a mask."""
        return self.settings.actions

    @property
    def finished(self) -> NDArray[np.bool_]:
        """Which games are won, lost or cut short."""
        return IS_OVER[self.games["phase"]] | (self.episodes["steps"] >= self.settings.record["max_steps"][0])

    @property
    def seats(self) -> NDArray[np.int64]:
        """Who acts next in each game. In a simultaneous step, that is the first seat that has yet to answer."""
        seats = np.empty(len(self), np.int64)
        turn_kernels(self.settings.turns).find_seats(self.episodes, seats)
        return seats

    @property
    def actions_taken(self) -> NDArray[np.int64]:
        """In each game. A simultaneous step takes several."""
        return self.episodes["private"]["actions"] if self.settings.is_private else self.episodes["steps"]

    @property
    def pack_numbers(self) -> NDArray[np.int64]:
        """The pack that each game has drawn, as a place in `settings.pool.packs`."""
        return self.games["pack"].astype(np.int64)

    def holding(self, episodes: int | NDArray[Any], settings: Settings | None = None) -> Self:
        """A batch of the same kind with other games: so many that are yet to be dealt, or these records."""
        return type(self)(settings or self.settings, episodes)

    def select(self, rows: ArrayLike) -> Self:
        """A copy of some of the games."""
        return self.holding(np.take(self.episodes, np.arange(len(self))[np.asarray(rows)]))

    def by_pack(self) -> Iterator[tuple[NDArray[np.intp], Self]]:
        """The rows of each pack that is in play, and a copy of their games as that pack alone deals them.

        Where there is only one pack, the batch itself is given, and no copy.
        """
        if len(self.settings.pool) == 1:
            yield np.arange(len(self)), self
            return
        for rows in rows_by_pack(self.games):
            yield rows, self._of_one_pack(rows)

    def alone(self, row: int) -> Self:
        """A copy of one game, as its pack alone deals it."""
        return self._of_one_pack([row])

    def _of_one_pack(self, rows: list[int] | NDArray[np.intp]) -> Self:
        episodes = np.take(self.episodes, rows)
        packs = episodes["game"]["pack"]
        settings = self.settings.of_pack(int(packs[0]))
        packs[:] = 0
        return self.holding(episodes, settings)

    def positions(self) -> Positions:
        """The games without their chance to come. A private game's are the open one's, and hold what no seat sees."""
        return Positions(self.settings.open, self.games)

    def as_open(self) -> Batch:
        """A copy, as the open game with the same dice to come."""
        batch = Batch(self.settings.open, len(self))
        batch.episodes[:] = self.episodes[list(EPISODE.names or ())]
        if self.settings.is_private:
            batch.episodes["legal"] = self.episodes["private"]["open_legal"]
        return batch

    def deal(self, seed: ArrayLike, index: ArrayLike, number: ArrayLike, where: ArrayLike = True) -> None:
        """Start the games with these names. Each argument is one value for all rows, or one for each."""
        for field, values in (("seed", seed), ("index", index), ("number", number)):
            np.copyto(self.episodes[field], np.asarray(values, EPISODE[field]), where=np.asarray(where, bool))
        self._deal(where, go_on=False)

    def deal_next(self, where: ArrayLike) -> None:
        """In the rows that `where` marks, start the next game of the row's series."""
        self._deal(where, go_on=True)

    def _deal(self, where: ArrayLike, *, go_on: bool) -> None:
        settings, wanted = self.settings, np.array(np.broadcast_to(where, len(self)), bool)
        turn_kernels(settings.turns).deal_games(self.episodes, settings.pool.places, settings.record, wanted, go_on)

    def masks(self) -> NDArray[np.bool_]:
        """The legal actions of the seat that acts next in each game."""
        return as_masks(self.episodes["legal"], len(self.actions))

    def advance(self, actions: ArrayLike, logs: Any = None) -> NDArray[np.bool_]:
        """Take the next seat's action in each game, and return which games that ended.

        A finished game stays as it is, and so does one whose action is SIT_OUT. An illegal action is counted, and the
        first legal one is played. `logs` is an array of one LOG, for a caller who wants the events.
        """
        settings, ended = self.settings, np.empty(len(self), bool)
        game = self.episodes, settings.pool.places, settings.record, self._new_logs(1) if logs is None else logs
        turn_kernels(settings.turns).advance_games(*game, self._one_each(actions), ended)
        return ended

    def _one_each(self, actions: ArrayLike) -> NDArray[np.int64]:
        numbers = np.array(actions, np.int64)  # a copy has the one type that the kernels are compiled for
        if numbers.shape != (len(self),):
            raise ValueError(f"expected {len(self)} actions, not shape {numbers.shape}")
        return numbers

    def _new_logs(self, threads: int) -> Any:
        """The private game reads its news from the log, so each thread needs one."""
        logs = np.zeros(threads, LOG)
        logs["wanted"] = self.settings.is_private
        return logs

    def legal_by_seat(self) -> NDArray[np.int64]:
        """Each seat's legal actions as bits, with a column for each seat of the largest party."""
        legal = np.empty((len(self), self.settings.sizes[-1]), np.int64)
        turn_kernels(self.settings.turns).find_legal(self.episodes, legal)
        return legal

    def illegal_among(self, actions: NDArray[np.int64]) -> NDArray[np.bool_] | None:
        """Which of every seat's actions are illegal, or None if none is."""
        illegal = np.empty(actions.shape, bool)
        return illegal if turn_kernels(self.settings.turns).find_illegal(self.episodes, actions, illegal) else None
