"""The win probability that a team gives up at each decision, on a game that the solver can solve."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.loading import built_in_name
from castle_agents.evaluation.runner import BENCHMARK_INDEX, Watcher
from castle_agents.planning.solver import Oracle, TooLargeError
from castle_agents.planning.solver.kinds import KIND_OF_PHASE, KINDS
from castle_agents.planning.solver.tasks import TASKS
from castle_env.documents.words import fold_keyword
from castle_env.games import Batch, Settings

# What is spent on solving a game when nobody asked for that: a few seconds' worth.
UNASKED_MEMORY = 64 * 2**20


class Regret(Watcher):
    """Summed over a game, what its decisions give up is on average the optimum less the win rate."""

    def __init__(self, oracle: Oracle, episodes: int) -> None:
        self._oracle = oracle
        self.optimum = np.zeros(episodes)
        self.by_kind = np.zeros((len(KINDS), episodes))

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        asked = batch.select(rows)
        values = self._oracle.action_values(asked)
        best, games = np.nanmax(values, axis=1), asked.episodes["number"]
        self.by_kind[KIND_OF_PHASE[asked.games["phase"]], games] += best - values[np.arange(len(rows)), actions]
        first = asked.episodes["steps"] == 0
        self.optimum[games[first]] = best[first]


def find_oracle(
    settings: Settings, seed: int, pack: object, specs: Iterable[str], regret: bool | None, memory: int | str
) -> Oracle | None:
    """An oracle that has solved the first game, where one is needed or comes cheap. Raises if one is needed in vain."""
    needed = regret or any(built_in_name(spec) == "optimal" for spec in specs)
    if not needed and (regret is False or settings.party is None):
        return None
    is_task = isinstance(pack, str) and fold_keyword(pack) in map(fold_keyword, TASKS)
    oracle = Oracle(memory if needed or is_task else UNASKED_MEMORY)
    first = Batch(settings, 1)
    first.deal(seed, BENCHMARK_INDEX, 0)
    try:
        oracle.action_values(first)
    except TooLargeError:
        if needed:
            raise
        return None
    return oracle
