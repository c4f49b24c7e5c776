"""The open heuristic in every seat, playing whole games in compiled code, and noting all that a benchmark counts."""

from __future__ import annotations

from typing import Any

import numpy as np

from castle_agents.policies.base import Transcript
from castle_agents.policies.heuristic.deciding import decide
from castle_env.compiler.decorators import kernel
from castle_env.engine.episode import is_finished, play
from castle_env.engine.events import LOG
from castle_env.engine.state import asked
from castle_env.games import Batch
from castle_env.games.places import Places, estimates_of, pack_of
from castle_env.versions import V0
from castle_env.versions.v0.layout import OBSERVATION_SIZE, UNITS, new_views
from castle_env.versions.v0.observation import observe

_ROOM_FOR_A_GAME = 64  # actions, at a time. It also sets how soon Ctrl-C is heard.
_NOTE = np.dtype([("row", "i8"), ("action", "i8"), ("legal", "i8")])


@kernel
def _play_on(episodes: Any, packs: Places, setups: Any, weights: Any, views: Any, logs: Any, notes: Any) -> int:
    """Play the games one after another, until all are finished or `notes` is full. Returns how many were written."""
    written, view = 0, views[0]
    values = view.values
    for row in range(len(episodes)):
        episode = episodes[row]
        pack = pack_of(packs, episode.game)
        estimates = estimates_of(packs, episode.game)
        while not is_finished(episode, setups[0]):
            if written == len(notes):
                return written
            # By way of the env's own observation, whose bounds the heuristic meets everywhere else.
            observe(episode, pack, estimates, asked(episode.game), view)
            for place in range(OBSERVATION_SIZE):
                values[place] *= UNITS[place]
            note = notes[written]
            note.row, note.action, note.legal = row, decide(view, episode.legal, weights[0]), episode.legal
            play(episode, pack, logs[0], note.action)
            written += 1
    return written


def play_whole_games(batch: Batch, weights: Any) -> Transcript:
    """Play a batch of open games to their ends, with the heuristic's `weights` as a record."""
    settings, parts = batch.settings, list[Any]()
    game = batch.episodes, V0.places(settings.pool), settings.record
    while not parts or not batch.finished.all():
        notes = np.empty(len(batch) * _ROOM_FOR_A_GAME, _NOTE)
        parts.append(notes[: _play_on(*game, weights, new_views(1), np.zeros(1, LOG), notes)])
    return Transcript(*(np.concatenate([part[name] for part in parts]) for name in ("row", "action", "legal")))
