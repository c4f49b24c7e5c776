"""Follows the games of a batch while they are played, and saves each as it ends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from castle_env.arguments import real_numbers
from castle_env.envs.seeding import GameId
from castle_env.errors import CastleError
from castle_env.games import PASS, ObservedBatch, Settings
from castle_env.packs.schema import Pack
from castle_env.recording.format import snapshot_of
from castle_env.recording.making import checked_probabilities, record_game
from castle_env.recording.recording import Recording


@dataclass
class _GameSoFar:
    game_id: GameId
    pack: Pack
    arguments: dict[str, Any]  # as they were at the deal: a curriculum may change them in mid-game
    key: int
    actions: list[int] = field(default_factory=list)
    probabilities: list[Any] = field(default_factory=list)
    values: list[float | None] = field(default_factory=list)
    clonings: dict[int, int] = field(default_factory=dict)


@dataclass
class Recorder:
    rows: Sequence[int]
    folder: Path | None
    policy: str
    keep: Callable[[Recording], bool] | None
    saved: list[Path] = field(default_factory=list)
    _games: dict[int, _GameSoFar] = field(default_factory=dict)
    _probabilities: dict[int, Any] = field(default_factory=dict)
    _values: dict[int, Any] = field(default_factory=dict)

    def note(self, batch: ObservedBatch, probabilities: Any, values: Any) -> None:
        """Keep what the policy thought, for the next step."""
        games, seats, actions = len(batch), batch.settings.sizes[-1], len(batch.actions)
        if probabilities is not None:
            odds = _per_seat("probabilities", probabilities, games, seats, actions)
            self._probabilities = {row: [checked_probabilities(own, actions) for own in odds[row]] for row in self.rows}
        if values is not None:
            numbers = _per_seat("value", values, games, seats)
            self._values = {row: numbers[row].tolist() for row in self.rows}

    def begin_new_games(self, batch: ObservedBatch) -> None:
        self._probabilities, self._values = {}, {}
        for row in self.rows:
            episode = batch.episodes[row]
            if batch.actions_taken[row] == 0 and episode["game"]["size"]:
                game_id = int(episode["seed"]), int(episode["index"]), int(episode["number"])
                settings = batch.settings.of_pack(int(episode["game"]["pack"]))
                key = int(episode["streams"]["key"])
                self._games[row] = _GameSoFar(game_id, settings.pack, settings.arguments(), key)

    def before_step(self, batch: ObservedBatch) -> ObservedBatch:
        """A copy of the followed games, for `after_step`."""
        for row in self.rows:
            seen = len(self._games[row].actions) if row in self._games else -1
            if batch.games[row]["size"] and seen != batch.actions_taken[row] and not batch.finished[row]:
                raise CastleError("the recorder has not seen all of this game: call reset() on the recorder first")
        return batch.select(self.rows)

    def after_step(self, before: ObservedBatch, batch: ObservedBatch, actions: Any, stepped: Any, ended: Any) -> None:
        """The last three have an entry for each game of the batch. A wrapper may end a game before the rules do.

        A game's action is the next seat's, or a list with one for each seat.
        """
        finished = []
        for place in np.flatnonzero(~before.finished & np.asarray(stepped)[list(self.rows)]).tolist():
            row, key = self.rows[place], int(before.episodes["streams"]["key"][place])
            game, last = self._games[row], before.select([place])
            if key != game.key:
                game.key = game.clonings[len(game.actions)] = key
            seats = [int(last.seats[0])] if row in self._probabilities or row in self._values else [0]
            if together := np.ndim(actions[row]) > 0:
                seats = np.flatnonzero(last.legal_by_seat()[0] != 1 << PASS).tolist()
            for seat in seats:
                if seat != seats[0]:
                    last.advance(np.array(game.actions[-1:]))
                legal, action = int(last.episodes["legal"][0]), int(actions[row][seat] if together else actions[row])
                # In place of an illegal action, the env has played the first legal one.
                game.actions.append(action if legal >> action & 1 else (legal & -legal).bit_length() - 1)
                game.probabilities.append(self._probabilities[row][seat] if row in self._probabilities else None)
                game.values.append(self._values[row][seat] if row in self._values else None)
            if ended[row] and self.folder is not None:
                finished.append((self.recording(batch, row), last))
        self.begin_new_games(batch)
        for recording, last in finished:
            self._save(recording, last)

    def recording(self, batch: ObservedBatch, row: int) -> Recording:
        if row not in self._games:
            raise CastleError(f"nothing is recorded for env {row}: call reset() first, and list it in rows")
        game = self._games[row]
        return record_game(
            Settings(batch.settings.turns, pack=game.pack, **game.arguments),
            game.game_id,
            game.actions,
            probabilities=game.probabilities,
            values=game.values,
            policy=self.policy,
            version=batch.version,
            clonings=game.clonings,
        )

    def _save(self, recording: Recording, last: ObservedBatch) -> None:
        if recording.steps[-1].position != snapshot_of(last, 0, int(last.seats[0])):
            raise CastleError("the recorded actions give another game: put the recorder inside the other wrappers")
        if self.folder is not None and (self.keep is None or self.keep(recording)):
            self.saved.append(recording.save_in(self.folder))


def _per_seat(noun: str, given: Any, games: int, seats: int, *each: int) -> np.ndarray:
    """What is given once for a game stands for whichever seat is asked."""
    try:
        return np.broadcast_to(real_numbers(noun, given).reshape(games, -1, *each), (games, seats, *each))
    except ValueError:
        raise CastleError(f"{noun} must be numbers of shape {(games, *each)}, or {(games, seats, *each)}") from None
