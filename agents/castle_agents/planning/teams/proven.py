"""The built-in team `proven`: the solver's play, written out as a table from what one seat sees to what it answers.

A seat's symbol says which band its health is in. With a symbol for each point of health, that is the health itself. In
silence, a seat remembers the whole game instead. The table is filled by walking every game of such a team, as it plays
the solver's actions. If two situations that look the same to a seat get different answers, there is no such table.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.solver import Solver, TooLargeError
from castle_agents.planning.solver.tasks import TEAM_TASKS
from castle_agents.planning.teams.moves import Numbers
from castle_agents.planning.teams.walk import digests, walk
from castle_agents.policies.base import seats_of
from castle_agents.policies.heuristic.private import PrivateHeuristic
from castle_env.errors import CastleError
from castle_env.games import PASS, Batch, ObservedBatch, Settings
from castle_env.games.laps import answers_from_open
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.turns.private.record import SIGNAL
from castle_env.versions import PRIVATE_V0

Observations = NDArray[np.float32]
Masks = NDArray[np.bool_]

_LAYOUT = PRIVATE_V0.layout
_NOT_NEWS = [place for place, name in enumerate(_LAYOUT.names) if "news." not in name]


class TableTeam:
    """Looks up what it sees now. Where a stranger has led it off its table, it plays as `heuristic`."""

    version, taught_by = PRIVATE_V0, "solver"

    def __init__(self, table: dict[bytes, int]) -> None:
        self.table = table

    def __deepcopy__(self, memo: object) -> Self:
        return type(self)(self.table)

    def act(self, observations: Observations, masks: Masks) -> Numbers:
        """An action or a symbol for each of the private game's observations."""
        actions, is_signalling = masks.argmax(axis=1), masks[:, SIGNAL]
        actions[is_signalling] = _symbols(observations[is_signalling])
        rows, keys = self.situations(observations, masks)
        actions[rows] = [self.table.get(key, -1) for key in keys]
        if (is_unknown := (actions < 0) | ~masks[np.arange(len(masks)), actions]).any():
            actions[is_unknown] = PrivateHeuristic().act(observations[is_unknown], masks[is_unknown])
        return actions

    def situations(self, observations: Observations, masks: Masks) -> tuple[Numbers, list[bytes]]:
        """The rows that have a decision to make, and their keys in the table."""
        rows = np.flatnonzero((masks.sum(axis=1) > 1) & ~masks[:, SIGNAL])
        return rows, digests(observations[rows][:, _NOT_NEWS])


class RememberingTableTeam(TableTeam):
    """Looks up all that its seat has seen at its own choices in this game."""

    def __init__(self, table: dict[bytes, int]) -> None:
        super().__init__(table)
        self._histories = np.zeros((0, MAX_PLAYERS, 16), np.uint8)  # a digest for each game and seat

    def __deepcopy__(self, memo: object) -> Self:
        twin = super().__deepcopy__(memo)
        twin._histories = self._histories.copy()
        return twin

    def reset(self, done: Any) -> None:
        """Forget the games that are over. `done` has a flag for each row, or one for them all."""
        if np.all(done):
            self._histories = self._histories[:0]
        elif np.ndim(done) and len(self._histories):
            self._histories[np.asarray(done, bool)] = 0

    def situations(self, observations: Observations, masks: Masks) -> tuple[Numbers, list[bytes]]:
        if len(self._histories) != len(masks):
            self._histories = np.zeros((len(masks), *self._histories.shape[1:]), np.uint8)
        rows = np.flatnonzero(masks.sum(axis=1) > 1)
        seen = observations[rows]
        places = rows, seats_of(PRIVATE_V0, seen)
        keys = digests(np.hstack([self._histories[places], seen.view(np.uint8)]))
        self._histories[places] = np.frombuffer(b"".join(keys), np.uint8).reshape(-1, self._histories.shape[2])
        deciding = np.flatnonzero(~masks[rows, SIGNAL])
        return rows[deciding], [keys[place] for place in deciding]


class _LookAlikeError(Exception):
    """Two situations look the same to a seat, and the solver answers them differently."""


def proven_team(settings: Settings, solver: Solver | None = None) -> TableTeam:
    """A private team that plays this game as the solver plays the open one.

    Raises:
        CastleError: If no such team is found.
    """
    if settings.party is not None:
        team, solver = TableTeam({}) if settings.signals else RememberingTableTeam({}), solver or Solver()
        solver.solution(settings)  # a game that is too large to solve is refused as such
        with suppress(_LookAlikeError, TooLargeError):
            _fill(team, settings, solver)
            return team
    game = _in_words(repr(settings.pack.name), settings.signals)
    known = ", ".join(_in_words(task, symbols) for task, symbols in TEAM_TASKS.items())
    raise CastleError(f"proven: no private team is known to play {game} perfectly; there is one for {known}")


def _in_words(pack: str, symbols: int) -> str:
    return f"{pack} with {symbols} signals" if symbols else f"{pack} in silence"


def _fill(team: TableTeam, settings: Settings, solver: Solver) -> None:
    def answering(history: Sequence[Batch]) -> Numbers:
        answers = np.full((len(history[-1]), settings.sizes[0]), PASS)
        for seat, own in enumerate(answers.T):
            reader = type(team)({})  # with a fresh memory, if it has one
            for batch in history:
                observations, masks, _ = ObservedBatch.of(batch, PRIVATE_V0).observe(seat)
                rows, keys = reader.situations(observations, masks.view(bool))
            is_signalling = masks[:, SIGNAL] > 0
            own[is_signalling] = _symbols(observations[is_signalling])
            own[rows] = answers_from_open(
                batch.select(rows), np.full(len(rows), seat), lambda lap: solver.act_on_positions(lap.positions())
            )
            for key, action in zip(keys, own[rows].tolist(), strict=True):
                if team.table.setdefault(key, action) != action:
                    raise _LookAlikeError
        return answers

    walk(settings, solver.solution(settings), answering, has_memory=isinstance(team, RememberingTableTeam))


def _symbols(observations: Observations) -> Numbers:
    """The action that shows the band of the observer's health, among equal bands that start with the weakest."""
    health, full, symbols = (
        (observations[:, place] * _LAYOUT.units[place]).astype(np.int64)
        for place in map(_LAYOUT.names.index, ("health", "full_health", "signals"))
    )
    return SIGNAL + (health - 1) * np.minimum(symbols, full) // full
