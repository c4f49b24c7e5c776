"""Plays a team through a numbered series of games."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.threads import stop_if_abandoned
from castle_agents.progress import Progress
from castle_agents.teams.loading import MAX_SEED
from castle_agents.teams.team import Team
from castle_env.arguments import whole_number
from castle_env.games import SIT_OUT, Batch, Phase, Settings
from castle_env.packs.limits import MAX_PLAYERS

# A game is fixed by (seed, index, episode). Training keeps to the indices below these.
BENCHMARK_INDEX = 2**32
VALIDATION_INDEX = 2**32 + 1
PARTNERS_INDEX = 2**33  # and on, one for each partner and seat
MAX_EPISODES = 1_000_000
GAMES_AT_ONCE = 2048
NOBODY = -1

OUTCOME = np.dtype(
    [
        ("won", "?"),
        ("lost", "?"),  # a game that is neither ran into the step limit
        ("cleared", "i2"),
        ("length", "i2"),
        ("pack", "i2"),  # an index in `Pool.packs`
        ("last_card", "i2"),  # in a lost game, the index in `EncodedPack.cards` of the card that ended it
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
    first: int = 0,
    watchers: Sequence[Watcher] = (),
    at_once: int = GAMES_AT_ONCE,
    progress: Progress | None = None,
) -> np.ndarray:
    """Play games on the calling thread, and return the OUTCOME of each.

    They are those from (seed, index, first) on. At most `at_once` are under way, and a row whose game ends takes up the
    next one. Each of `watchers` is told of every action, and `progress` advances by one for each game that ends.
    """
    outcomes = np.zeros(whole_number("episodes", episodes, 1, MAX_EPISODES), OUTCOME)
    batch = Batch(settings, min(len(outcomes), at_once))
    batch.deal(whole_number("seed", seed, 0, MAX_SEED), index, first + np.arange(len(batch)))
    dealt, live = len(batch), np.ones(len(batch), bool)
    team.reset(live)
    while live.any():
        stop_if_abandoned()
        ended = _play_step(team, batch, np.flatnonzero(live), watchers)
        if not ended.any():
            continue
        if progress:
            progress.advance(int(ended.sum()))
        team.reset(ended)
        live &= ~ended
        if len(refilled := np.flatnonzero(ended)[: len(outcomes) - dealt]):
            games = batch.select(refilled)
            note_outcomes(outcomes, games, first)
            games.deal(seed, index, first + dealt + np.arange(len(games)))
            batch.episodes[refilled], live[refilled] = games.episodes, True
            dealt += len(games)
    note_outcomes(outcomes, batch, first)
    return outcomes


def _play_step(team: Team, batch: Batch, rows: NDArray[np.int64], watchers: Sequence[Watcher]) -> NDArray[np.bool_]:
    """Play one whole step in each of these rows, and return which games it ended.

    A simultaneous step takes an action from each seat in turn. The other games wait for it, so that a policy with
    memory is called once for each step of every game, as it would be in an env.
    """
    ended, steps = np.zeros(len(batch), bool), batch.episodes["steps"].copy()
    while len(rows):
        chosen = team.act(batch, rows)
        for watcher in watchers:
            watcher.before_step(batch, rows, chosen)
        actions = np.full(len(batch), SIT_OUT)
        actions[rows] = chosen
        ended |= batch.advance(actions)
        rows = rows[batch.episodes["steps"][rows] == steps[rows]]
    return ended


def note_outcomes(outcomes: np.ndarray, finished: Batch, first: int) -> None:
    """Write each finished game's OUTCOME into an array that begins with episode `first`."""
    games, places = finished.games, finished.episodes["number"].astype(np.int64) - first
    outcomes["won"][places] = games["phase"] == Phase.WON
    outcomes["lost"][places] = games["phase"] == Phase.LOST
    outcomes["cleared"][places] = games["cleared"]
    outcomes["length"][places] = games["length"]
    outcomes["pack"][places] = games["pack"]
    for pack in np.unique(games["pack"]):
        own = games["pack"] == pack
        outcomes["last_card"][places[own]] = finished.settings.pool.encoded[pack].steps["card"][games["step"][own]]
    outcomes["party"][places] = np.where(np.arange(MAX_PLAYERS) < games["size"][:, None], games["character"], NOBODY)
    outcomes["steps"][places] = finished.episodes["steps"]
