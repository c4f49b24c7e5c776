"""MaskablePPO as a run's trainer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.games.groups import AskedSeat, BesideTeammates, GroupKind
from castle_agents.algorithms.games.pettingzoo_group import PettingZooGroup
from castle_agents.algorithms.ppo.collector import ppo_games
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.ppo.maskable import FastMaskablePPO
from castle_agents.algorithms.ppo.workers import Workers, started_workers
from castle_agents.networks.network_policy import NetworkPolicy
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import Trainer, Update
from castle_env.packs.pools import Pool


@contextmanager
def start(config: PPOConfig, pool: Pool, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The trainer, for as long as a run lasts."""
    with started_workers(config) as workers:
        yield PPOTrainer(config, pool, saved, workers)


class PPOTrainer:
    """One policy for every seat, or for one seat beside teammates."""

    def __init__(
        self, config: PPOConfig, pool: Pool, saved: Checkpoint | None = None, workers: Workers | None = None
    ) -> None:
        self.config = config
        self.games = ppo_games(config, pool, saved, _kind_of_group(config))
        self.model = FastMaskablePPO(config, self.games, workers or Workers())
        self.network = self.model.policy.network
        self._kept = self.model.policy, self.model.policy.optimizer, self.model.collector.generator
        if saved:
            torch_setup.restore(saved, *self._kept)
        elif config.first_weights:
            start_from(config.first_weights, [self.network], config.teammates.fixed_seat if config.teammates else None)
        self.network.taught_by = self.games.taught_by or self.network.taught_by

    def update(self, steps_done: int) -> Update:
        """Collect one rollout and learn from it."""
        config = self.config
        left = config.steps - steps_done
        # Teammates take steps too, so the last rollouts are kept short enough for every seat to have its share.
        shares_steps = config.teammates and not config.steps_are_decisions
        decisions = min(config.ppo.rollout_size, -(-left // max(config.game.party_sizes)) if shares_steps else left)
        self.games.follow(steps_done)
        self.model.scheduled = config.scheduled(steps_done)
        self.model.learn(decisions, reset_num_timesteps=False)
        steps = min(self.games.take_steps(), left) if shares_steps else decisions
        return self.games.report(steps, self.model.statistics | self.model.scheduled)

    def weights(self) -> NetworkPolicy:
        return self.network.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(*self._kept)


def _kind_of_group(config: PPOConfig) -> GroupKind:
    if config.env.kind == "pettingzoo":
        return partial(PettingZooGroup, wrappers=config.env.wrappers)
    return partial(BesideTeammates, teammates=config.teammates) if config.teammates else AskedSeat
