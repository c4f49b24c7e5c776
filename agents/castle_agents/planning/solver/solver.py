"""The solver as a judge, and as the policy `optimal`."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.judge import MOVE_VALUE
from castle_agents.planning.solver.budget import DEFAULT_MEMORY, TooLargeError, parse_memory
from castle_agents.planning.solver.solution import Solution
from castle_env.games import Batch, Positions, Settings


class Solver:
    """Exact values for any games, solving each party when it is first met. The solutions share one budget.

    Among several packs, those that were asked about longest ago make room, and are solved again if they come back.
    """

    name, exact = "solver", True
    plans_pools = True

    def __init__(self, memory: int | str = DEFAULT_MEMORY, progress: bool = True) -> None:
        self.memory, self._progress = parse_memory(memory), progress
        self._solutions: dict[tuple[Any, ...], Solution] = {}
        self._refusals: dict[tuple[Any, ...], TooLargeError] = {}
        self._solving = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_solving"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _solving=threading.Lock())

    def action_values(self, positions: Positions | Batch) -> NDArray[np.float64]:
        values = np.empty((len(positions), len(positions.actions)))
        for solution, rows, own in self._by_party(positions):
            values[rows] = solution.batch_values(own)
        return values

    def two_opinions(self, positions: Positions) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        values = self.action_values(positions)
        return values, values

    def value_moves(self, positions: Positions, moves: NDArray[np.int64]) -> NDArray[Any]:
        move_values = np.zeros(len(positions), MOVE_VALUE)
        for solution, rows, own in self._by_party(positions):
            move_values["before"][rows] = solution.position_values(own)
            move_values["after"][rows] = solution.position_values(own.children(moves[rows]))
        return move_values

    def act_on_positions(self, positions: Positions) -> NDArray[np.int64]:
        # Rounded, so that among equal actions the first is taken and not the one with the larger rounding error.
        return np.nanargmax(self.action_values(positions).round(12), axis=1)

    def solution(self, settings: Settings) -> Solution:
        """The solution of a game with a fixed party."""
        first = Batch(settings.open, 1)
        first.deal(0, 0, 0)
        return next(self._by_party(first))[0]

    def _by_party(self, positions: Positions | Batch) -> Iterator[tuple[Solution, NDArray[np.intp], Positions]]:
        for rows, part in positions.by_pack():
            games = part.games
            deals = np.column_stack([games[name] for name in ("full_health", "length", "size", "character")])
            for deal in deals[:1] if (deals == deals[:1]).all() else np.unique(deals, axis=0):
                is_own = (deals == deal).all(axis=1)
                yield (
                    self._solution(part.settings, *deal.tolist()),
                    rows[is_own],
                    Positions(part.settings, games[is_own]),
                )

    def _solution(self, settings: Settings, health: int, length: int, size: int, *characters: int) -> Solution:
        key = settings.encoded, health, length, tuple(characters[:size])
        with self._solving:
            if key in self._refusals:  # or each thread that waited here would fill the memory again
                raise self._refusals[key]
            if key not in self._solutions:
                names = [settings.pack.cast[number].name for number in characters[:size]]
                chapters = length - 1 - (settings.pack.start is not None)
                dealt = Settings(pack=settings.pack, characters=names, health=health, chapters=chapters)
                try:
                    self._solutions[key] = self._solve(dealt)
                except TooLargeError as error:
                    self._refusals[key] = TooLargeError(str(error))  # without the traceback, which holds the graph
                    raise
            self._solutions[key] = self._solutions.pop(key)  # the latest stands last
            return self._solutions[key]

    def _solve(self, dealt: Settings) -> Solution:
        """First in what is left once other packs hold at most three quarters of the memory, and then without them."""
        others = [key for key in self._solutions if key[0] is not dealt.encoded]
        while others and self._memory_left() < self.memory // 4:
            del self._solutions[others.pop(0)]
        if others:
            with suppress(TooLargeError):
                return Solution(dealt, self._memory_left(), self._progress)
        for key in others:
            del self._solutions[key]
        return Solution(dealt, self._memory_left(), self._progress)

    def _memory_left(self) -> int:
        return self.memory - sum(solution.nbytes for solution in self._solutions.values())
