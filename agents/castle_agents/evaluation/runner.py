"""Plays a team through a numbered series of games."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.loading import MAX_SEED
from castle_agents.evaluation.team import Team
from castle_agents.progress import Progress
from castle_env.arguments import whole_number
from castle_env.games import SIT_OUT, Batch, ObservedBatch, Phase, Settings, Views
from castle_env.packs.limits import MAX_PLAYERS

# A game is fixed by (seed, index, episode). Training keeps to the indices below these.
BENCHMARK_INDEX = 2**32
VALIDATION_INDEX = 2**32 + 1
MAX_EPISODES = 1_000_000
GAMES_AT_ONCE = 2048
NOBODY = -1

OUTCOME = np.dtype(
    [
        ("won", "?"),
        ("lost", "?"),  # a game that is neither ran into the step limit
        ("cleared", "i2"),
        ("length", "i2"),
        ("last_card", "i2"),  # in a lost game, the index in `Tables.cards` of the card that ended it
        ("party", "i1", MAX_PLAYERS),  # indices in `Pack.cast` by seat, then NOBODY
        ("steps", "i4"),
    ]
)


class Watcher(Protocol):
    """Sees a series being played. A game's place in the series is its episode number."""

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        """These rows are about to take these actions."""


def play_games(
    team: Team,
    settings: Settings,
    episodes: int,
    seed: int,
    *,
    index: int = BENCHMARK_INDEX,
    watchers: Sequence[Watcher] = (),
    at_once: int = GAMES_AT_ONCE,
    progress: Progress | None = None,
) -> np.ndarray:
    """The OUTCOME of each game from (seed, index, 0) on. A row whose game ends takes up the next one."""
    outcomes = np.zeros(whole_number("episodes", episodes, 1, MAX_EPISODES), OUTCOME)
    batch = ObservedBatch(team.version, settings, min(len(outcomes), at_once))
    batch.deal(whole_number("seed", seed, 0, MAX_SEED), index, np.arange(len(batch)))
    dealt, live, views = len(batch), np.ones(len(batch), bool), batch.observe()
    team.reset(live)
    while len(rows := np.flatnonzero(live)):
        chosen = team.act(batch, rows, views)
        for watcher in watchers:
            watcher.before_step(batch, rows, chosen)
        actions = np.full(len(batch), SIT_OUT)
        actions[rows] = chosen
        stepped = batch.step(actions)
        views = Views(stepped.observations, stepped.masks, stepped.seats)
        done = stepped.ended
        if progress:
            progress.advance(int(done.sum()))
        if not done.any():
            continue
        _note(outcomes, batch.select(done))
        team.reset(done)
        live &= ~done
        if len(refilled := np.flatnonzero(done)[: len(outcomes) - dealt]):
            fresh = batch.holding(len(refilled))
            fresh.deal(seed, index, dealt + np.arange(len(fresh)))
            batch.episodes[refilled], live[refilled] = fresh.episodes, True
            views.observations[refilled], views.masks[refilled], views.seats[refilled] = fresh.observe()
            dealt += len(fresh)
        elif not team.has_memory and 0 < live.sum() <= len(batch) * 3 // 4:
            batch, views, live = batch.select(live), Views._make(part[live] for part in views), live[live]
    return outcomes


def _note(outcomes: np.ndarray, finished: Batch) -> None:
    games, numbers = finished.games, finished.episodes["number"]
    outcomes["won"][numbers] = games["phase"] == Phase.WON
    outcomes["lost"][numbers] = games["phase"] == Phase.LOST
    outcomes["cleared"][numbers] = games["cleared"]
    outcomes["length"][numbers] = games["length"]
    outcomes["last_card"][numbers] = finished.settings.encoded.record[0]["steps"]["card"][games["step"]]
    outcomes["party"][numbers] = np.where(np.arange(MAX_PLAYERS) < games["size"][:, None], games["character"], NOBODY)
    outcomes["steps"][numbers] = finished.episodes["steps"]
