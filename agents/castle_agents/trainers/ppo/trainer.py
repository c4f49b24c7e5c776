"""PPO as a run's trainer: builds the model that a config describes, takes it through updates, and restores it."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from stable_baselines3.common.utils import ConstantSchedule

from castle_agents.policies.network import NetworkPolicy
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import Trainer, Update
from castle_agents.trainers.common import torch_network, torch_setup
from castle_agents.trainers.ppo.config import PPOConfig
from castle_agents.trainers.ppo.fast_ppo import FastMaskablePPO
from castle_agents.trainers.ppo.vec_env import CastleVecEnv
from castle_env.packs.schema import Pack


def start(config: PPOConfig, pack: Pack, saved: Checkpoint | None) -> AbstractContextManager[Trainer]:
    return nullcontext(PPOTrainer(config, pack, saved))


class PPOTrainer:
    def __init__(self, config: PPOConfig, pack: Pack, saved: Checkpoint | None = None) -> None:
        torch_setup.prepare(threads=1)  # `Workers` uses the others
        self.config, self.games, arguments = config, CastleVecEnv(config, pack), ppo_arguments(config)
        self.model = FastMaskablePPO(
            env=self.games,
            dtype=torch_setup.dtype_for(config.precision, arguments["device"]),
            threads=config.threads,
            keep=config.ppo.keep,
            value_lambda=config.ppo.value_lambda,
            **arguments,
        )
        if saved:
            torch_setup.restore(saved, self.model.policy, self.model.policy.optimizer, self.model.generator)
            self.games.follow_schedules(saved.counters.steps / config.steps)
        elif config.start_from:
            torch_network.start_from(config, self.model.policy)
        self.games.deal(saved.counters.next_episode if saved else 0)

    def update(self, steps_done: int) -> Update:
        """Collect one rollout and learn from it. The last is cut to end on the budget."""
        config, model, games = self.config, self.model, self.games
        renewals, updates_since = divmod(steps_done // config.ppo.rollout_size, config.variation.renew_every)
        if steps_done and not updates_since:
            games.renew_a_copy(renewals - 1)
        games.follow_schedules(steps_done / config.steps)
        games.games_played = games.games_won = 0
        scheduled = config.scheduled(steps_done)
        model.lr_schedule = ConstantSchedule(scheduled["learning_rate"])
        model.clip_range = ConstantSchedule(scheduled["clip"])
        model.ent_coef = scheduled["entropy_weight"]

        steps = min(config.ppo.rollout_size, config.steps - steps_done)
        model.collect(steps)
        model.train()
        model.policy.refuse_divergence()
        return Update(steps, games.games_played, games.games_won, games.next_episode, model.statistics | scheduled)

    def weights(self) -> NetworkPolicy:
        return torch_network.export(self.config, self.model.policy)

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.model.policy, self.model.policy.optimizer, self.model.generator)


def ppo_arguments(config: PPOConfig) -> dict[str, Any]:
    """What stock MaskablePPO and the fast subclass both take, with each schedule at its start."""
    ppo, scheduled = config.ppo, config.scheduled(0)
    kind, settings = torch_setup.optimizer_named(ppo.optimizer)
    optimizer = {"optimizer_class": kind, "optimizer_kwargs": settings}
    return {
        "policy": torch_network.TorchPolicy,
        "policy_kwargs": torch_network.policy_arguments(config) | optimizer,
        "n_steps": ppo.rollout_steps,
        "batch_size": ppo.batch_size,
        "n_epochs": ppo.epochs,
        "learning_rate": scheduled["learning_rate"],
        "ent_coef": scheduled["entropy_weight"],
        "clip_range": scheduled["clip"],
        "gamma": ppo.gamma,
        "gae_lambda": ppo.gae_lambda,
        "vf_coef": ppo.value_weight,
        "max_grad_norm": ppo.max_grad_norm,
        "target_kl": ppo.target_kl,
        "seed": config.seed,
        "device": torch_setup.device_named(config.device),
    }
