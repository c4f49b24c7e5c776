"""Stable-Baselines3's MaskablePPO, with the same updates as the stock class and none of its work for each env."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.common.extra_losses import ExtraLosses
from castle_agents.algorithms.games.groups import Array
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.ppo.collector import Collector
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.ppo.learner import Learner
from castle_agents.algorithms.ppo.model import ActorCritic
from castle_agents.algorithms.ppo.vec_env import CastleVecEnv
from castle_agents.algorithms.ppo.workers import Workers
from castle_agents.networks.torch_network import TorchNetwork


class OnePolicyCollector(Collector):
    """One policy decides for whichever seat is asked. The game is valued from that seat's view, or from the state."""

    def act(self, step: int) -> Array:
        games = self.games
        envs = np.arange(games.num_envs)
        self._deciders = games.seats
        if self.model.critics:
            states = games.states()
            self.rollout.values[step] = self.values(envs, games.observations, states)
            self.rollout.record(self.rollout.critic_inputs, step, states)
        return self.decide(self.model.networks[0], step, envs, games.seats, games.observations, games.masks)

    def values(self, envs: Array, observations: Array, states: Array) -> Tensor:
        model = self.model
        if model.critics:
            with model.autocast():
                return model.critics[0].values(model.tensor(states).to(model.dtype))[:, None]
        # A game that was cut short has been dealt again, so its seat is the one that last decided.
        seats = np.where(self.games.starts, self._deciders, self.games.seats)[envs]
        memories = self.memories[model.tensor(envs), model.tensor(seats)]
        seen = model.tensor(observations)
        value = torch.no_grad()(lambda piece: model(model.networks[0], seen[piece], memories[piece])[1])
        return torch.cat(self.workers.map(value, self.workers.pieces(len(envs))))[:, None]


class FastMaskablePPO(MaskablePPO):
    """Unlike the stock class it can train a network with memory, and it adds the policy's extra losses to its own.

    Attributes:
        scheduled: The present values of the config's schedules.
        statistics: Those of the last update.
    """

    policy: NetworkAsSB3Policy

    def __init__(self, config: PPOConfig, games: TrainingGames, workers: Workers) -> None:
        no_buffer: Any = lambda *_, **__: None  # noqa: E731 (the collector keeps the rollout)
        super().__init__(env=CastleVecEnv(games), rollout_buffer_class=no_buffer, **ppo_arguments(config))
        self.set_logger(Logger(None, []))
        self._last_obs = games.observations  # or `learn` would deal the games again
        model = ActorCritic(config, [self.policy.network], self.policy.losses).eval()
        model.critics = [self.policy.network] if config.ppo.critic == "state" else []
        self.collector = OnePolicyCollector(config, games, model, workers)
        # Decisions that are drawn for their large advantages are no guide to the usual size.
        normalize_over: Any = "steps" if config.ppo.keep < 1 else "minibatch"
        self.learner = Learner(self.collector, self.policy.optimizer, normalize_over, self.target_kl)
        self.scheduled = config.scheduled(0)
        self.statistics: dict[str, float] = {}

    def set_random_seed(self, seed: int | None = None) -> None:
        """SB3 would reseed `random`, NumPy and torch for the whole process. Nothing here draws from those."""

    def collect_rollouts(
        self, env: Any, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int, use_masking: bool = True
    ) -> bool:
        """The last rollout is cut to end on the budget. A callback's `on_step` is called once a rollout."""
        callback.on_rollout_start()
        size = min(n_rollout_steps * env.num_envs, self._total_timesteps - self.num_timesteps)
        self.collector.collect(size)
        self.num_timesteps += size
        carry_on = callback.on_step()
        callback.on_rollout_end()
        return carry_on

    def train(self) -> None:
        self.statistics = self.learner.learn(self.scheduled)


class _Heads:
    """Stands where SB3 expects the hidden layers of both heads, and gives their logits and values outright."""

    def __init__(self, network: TorchNetwork) -> None:
        self._network = network

    def __call__(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self._network(observations)
        return outputs.logits, self._network.values(outputs.features)[:, None]

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self._network(observations).logits

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class NetworkAsSB3Policy(MaskableActorCriticPolicy):
    """The config's network. Stock MaskablePPO can train it too if it has no memory, but leaves extra losses out."""

    action_net: Any
    mlp_extractor: Any
    value_net: Any
    optimizer_class: Any

    def __init__(self, *arguments: Any, network: TorchNetwork, losses: ExtraLosses | None, **settings: Any) -> None:
        self._parts = network, losses  # a module can be given submodules only once it has been initialised
        super().__init__(*arguments, **settings)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network, self.losses = self._parts
        self.mlp_extractor = _Heads(self.network)
        self.action_net = self.value_net = nn.Identity()
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1))


def ppo_arguments(config: PPOConfig) -> dict[str, Any]:
    """A config as MaskablePPO takes it, with each schedule at its start."""
    ppo = config.ppo
    scheduled = config.scheduled(0)
    optimizer = torch_setup.optimizer_named(ppo.optimizer)
    network = TorchNetwork(config.architecture, config.seed)
    losses = ExtraLosses(config, network) if config.losses else None
    return {
        "policy": NetworkAsSB3Policy,
        "policy_kwargs": {"network": network, "losses": losses, "optimizer_class": optimizer},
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
