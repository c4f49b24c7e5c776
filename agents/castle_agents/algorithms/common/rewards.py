"""What a PPO run is paid: the game's own reward, or minus the regret that a judge sees in each decision."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.algorithms.common.config import BatchedRunConfig
from castle_agents.evaluation.threads import map_in_threads
from castle_agents.planning.judges import Judge, find_judge
from castle_agents.wrappers.with_regret import WithRegret
from castle_env.games import Positions
from castle_env.packs.schema import Pack

# A usual regret is a thousandth, which a value head's first guesses, of about a half, would drown for a long time.
REGRET_SCALE = 10.0
_FEWEST_ROWS = 128  # that are worth a thread


class _OnThreads:
    """A judge that shares the positions of one call among threads."""

    def __init__(self, judge: Judge, threads: int) -> None:
        self._judge, self._threads = judge, threads

    def __getattr__(self, name: str) -> Any:
        return getattr(self._judge, name)

    def action_values(self, positions: Positions) -> NDArray[np.float64]:
        parts = np.array_split(np.arange(len(positions)), max(len(positions) // _FEWEST_ROWS, 1))
        values = map_in_threads(lambda rows: self._judge.action_values(positions[rows]), parts, self._threads)
        return np.concatenate(values)


class Rewards:
    """One run's choice of reward. All of its envs share one judge."""

    def __init__(self, config: BatchedRunConfig, pack: Pack) -> None:
        self._judge: Any = None
        if config.reward == "regret":
            largest = config.game.settings(pack, max(config.game.party_sizes))
            judge = find_judge(largest, None if config.judge == "auto" else config.judge)
            self._judge = _OnThreads(judge, config.threads) if config.threads > 1 else judge
        self.scale = REGRET_SCALE if self._judge else 1.0  # what the env's reward is multiplied by
        self.taught_by: str | None = self._judge.name if self._judge else None

    def wrap(self, env: Any) -> Any:
        """An env of any form, as the learner is to be paid in it."""
        return WithRegret(env, self._judge) if self._judge else env
