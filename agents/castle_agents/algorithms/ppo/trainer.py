"""PPO as a run's trainer: builds the model that a config describes, takes it through updates, and restores it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from stable_baselines3.common.utils import ConstantSchedule

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.common.extra_losses import ExtraLosses
from castle_agents.algorithms.common.older_checkpoints import names_in_maskable_policy
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.ppo.fast_ppo import FastMaskablePPO
from castle_agents.algorithms.ppo.policy import NetworkAsSB3Policy
from castle_agents.algorithms.ppo.vec_env import CastleVecEnv
from castle_agents.networks.network_policy import NetworkPolicy
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import Trainer, Update
from castle_env.packs.schema import Pack


@contextmanager
def start(config: PPOConfig, pack: Pack, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The trainer, for as long as a run lasts. Torch gets one thread, since `Workers` uses the others."""
    with torch_setup.using_threads(1), closing(PPOTrainer(config, pack, saved)) as trainer:
        yield trainer


class PPOTrainer:
    def __init__(self, config: PPOConfig, pack: Pack, saved: Checkpoint | None = None) -> None:
        self.config, self.games, arguments = config, CastleVecEnv(config, pack), ppo_arguments(config)
        self.model = FastMaskablePPO(
            env=self.games,
            dtype=torch_setup.dtype_for(config.precision, arguments["device"]),
            threads=config.threads,
            keep=config.ppo.keep,
            value_lambda=config.ppo.value_lambda,
            **arguments,
        )
        policy = self.model.policy
        self.network = policy.network
        if saved:
            older_names = {f"network.{name}": old for name, old in names_in_maskable_policy(self.network).items()}
            torch_setup.restore(saved, policy, policy.optimizer, self.model.generator, older_names)
            self.games.follow_schedules(saved.counters.steps / config.steps)
        elif config.first_weights:
            start_from(config.first_weights, [self.network], config.teammates.fixed_seat if config.teammates else None)
        self.network.taught_by = self.games.rewards.taught_by or self.network.taught_by
        self.games.deal(saved.counters.next_episode if saved else 0)

    def close(self) -> None:
        self.model.workers.close()

    def update(self, steps_done: int) -> Update:
        """Collect one rollout and learn from it. The last is cut to end on the budget."""
        config, model, games = self.config, self.model, self.games
        renewals, updates_since = divmod(steps_done // config.ppo.rollout_size, config.variation.renew_every)
        if steps_done and not updates_since:
            games.renew_a_copy(renewals - 1)
        games.follow_schedules(steps_done / config.steps)
        games.games_played = games.games_won = 0
        model.scheduled = scheduled = config.scheduled(steps_done)
        model.lr_schedule = ConstantSchedule(scheduled["learning_rate"])
        model.clip_range = ConstantSchedule(scheduled["clip"])
        model.ent_coef = scheduled["entropy_weight"]

        steps = min(config.ppo.rollout_size, config.steps - steps_done)
        model.collect(steps)
        model.train()
        self.network.refuse_divergence()
        return Update(steps, games.games_played, games.games_won, games.next_episode, model.statistics | scheduled)

    def weights(self) -> NetworkPolicy:
        return self.network.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.model.policy, self.model.policy.optimizer, self.model.generator)


def ppo_arguments(config: PPOConfig) -> dict[str, Any]:
    """What stock MaskablePPO and the fast subclass both take, with each schedule at its start."""
    ppo, scheduled = config.ppo, config.scheduled(0)
    kind, settings = torch_setup.optimizer_named(ppo.optimizer)
    network = TorchNetwork(config.architecture, config.seed)
    losses = ExtraLosses(config, network.policy[-1].in_features) if config.losses else None
    return {
        "policy": NetworkAsSB3Policy,
        "policy_kwargs": {"network": network, "losses": losses, "optimizer_class": kind, "optimizer_kwargs": settings},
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
