"""The judge of a run, and its use for a reward that is minus the regret of each decision."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.algorithms.common.config import BatchedRunConfig
from castle_agents.evaluation.threads import map_in_threads
from castle_agents.planning.judges import Judge, find_judge
from castle_agents.runs.config import RunConfig
from castle_env.games import Positions
from castle_env.packs.pools import Pool

# A usual regret is a thousandth, which a value head's first guesses, of about a half, would drown for a long time.
REGRET_SCALE = 10.0
_FEWEST_ROWS = 128  # that are worth a thread


class _OnThreads:
    """A judge that shares the positions of one call among threads."""

    def __init__(self, judge: Judge, threads: int) -> None:
        self._judge = judge
        self._threads = threads

    def __getattr__(self, name: str) -> Any:
        return getattr(self._judge, name)

    def action_values(self, positions: Positions) -> NDArray[np.float64]:
        parts = np.array_split(np.arange(len(positions)), max(len(positions) // _FEWEST_ROWS, 1))
        values = map_in_threads(lambda rows: self._judge.action_values(positions[rows]), parts, self._threads)
        return np.concatenate(values)


def judge_named(name: str, config: RunConfig, pool: Pool) -> Judge:
    """A config's `judge`, for its largest party."""
    return find_judge(config.game.settings(pool, max(config.game.party_sizes)), None if name == "auto" else name)


def judge_of_regret(config: BatchedRunConfig, pool: Pool) -> Any:
    """The one that all of a run's games share."""
    judge = judge_named(config.judge, config, pool)
    return _OnThreads(judge, config.threads) if config.threads > 1 else judge
