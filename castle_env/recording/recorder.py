"""Follows the games of a batch while they are played, and saves each as it ends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from castle_env.arguments import real_numbers
from castle_env.engine.actions import ACTION_COUNT
from castle_env.envs.common import Name
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings
from castle_env.recording.format import position_of
from castle_env.recording.making import checked_probabilities, record_game
from castle_env.recording.recording import Recording


@dataclass
class _Tape:
    name: Name
    arguments: dict[str, Any]  # as they were at the deal: a curriculum may change them in mid-game
    key: int
    actions: list[int] = field(default_factory=list)
    probabilities: list[Any] = field(default_factory=list)
    values: list[float | None] = field(default_factory=list)
    clonings: dict[int, int] = field(default_factory=dict)


@dataclass
class Tapes:
    rows: Sequence[int]
    folder: Path | None
    policy: str
    keep: Callable[[Recording], bool] | None
    saved: list[Path] = field(default_factory=list)
    _tapes: dict[int, _Tape] = field(default_factory=dict)
    _probabilities: dict[int, Any] = field(default_factory=dict)
    _values: dict[int, float] = field(default_factory=dict)

    def note(self, games: int, probabilities: Any, values: Any) -> None:
        """Keep what the policy thought, for the next step."""
        if probabilities is not None:
            odds = _per_game("probabilities", probabilities, (games, ACTION_COUNT))
            self._probabilities = {row: checked_probabilities(odds[row]) for row in self.rows}
        if values is not None:
            numbers = _per_game("value", values, (games,))
            self._values = {row: float(numbers[row]) for row in self.rows}

    def begin_new_games(self, batch: Batch) -> None:
        self._probabilities, self._values = {}, {}
        for row in self.rows:
            episode = batch.episodes[row]
            if episode["steps"] == 0 and episode["game"]["size"]:
                name = int(episode["seed"]), int(episode["index"]), int(episode["number"])
                self._tapes[row] = _Tape(name, batch.settings.arguments(), int(episode["streams"]["key"]))

    def before_step(self, batch: Batch) -> Batch:
        """A copy of the followed games, for `after_step`."""
        for row in self.rows:
            taped = len(self._tapes[row].actions) if row in self._tapes else -1
            if batch.games[row]["size"] and taped != batch.episodes["steps"][row] and not batch.finished[row]:
                raise CastleError("the recorder has not seen all of this game: call reset() on the recorder first")
        return batch.select(self.rows)

    def after_step(self, before: Batch, batch: Batch, actions: Any, stepped: Any, ended: Any) -> None:
        """The last three have an entry for each game of the batch."""
        finished = []
        for place in np.flatnonzero(~before.finished & np.asarray(stepped)[list(self.rows)]).tolist():
            row, episode = self.rows[place], before.episodes[place]
            tape, legal, action = self._tapes[row], int(episode["legal"]), int(actions[row])
            if (key := int(episode["streams"]["key"])) != tape.key:
                tape.key = tape.clonings[len(tape.actions)] = key
            # In place of an illegal action, the env has played the first legal one.
            tape.actions.append(action if legal >> action & 1 else (legal & -legal).bit_length() - 1)
            tape.probabilities.append(self._probabilities.get(row))
            tape.values.append(self._values.get(row))
            if ended[row] and self.folder is not None:
                finished.append((self.recording(batch, row), before.select([place])))
        self.begin_new_games(batch)
        for recording, last in finished:
            self._save(recording, last)

    def recording(self, batch: Batch, row: int) -> Recording:
        if row not in self._tapes:
            raise CastleError(f"nothing is recorded for env {row}: call reset() first, and list it in rows")
        tape = self._tapes[row]
        return record_game(
            Settings(pack=batch.settings.pack, **tape.arguments),
            tape.name,
            tape.actions,
            probabilities=tape.probabilities,
            values=tape.values,
            policy=self.policy,
            clonings=tape.clonings,
        )

    def _save(self, recording: Recording, last: Batch) -> None:
        if recording.steps[-1].position != position_of(last, 0, int(last.observe().seats[0])):
            raise CastleError("the recorded actions give another game: put the recorder inside the other wrappers")
        if self.folder is not None and (self.keep is None or self.keep(recording)):
            self.saved.append(recording.save_in(self.folder))


def _per_game(noun: str, given: Any, shape: tuple[int, ...]) -> np.ndarray:
    try:
        return real_numbers(noun, given).reshape(shape)
    except ValueError:
        raise CastleError(f"{noun} must be numbers of shape {shape}") from None
