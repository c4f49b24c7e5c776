"""MaskablePPO with the same updates as the stock class, and none of its work for each env in Python."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from castle_agents.runs.trainer import DivergedError
from castle_agents.trainers.common import objective, torch_setup
from castle_agents.trainers.common.torch_network import TorchPolicy
from castle_agents.trainers.ppo.rollout import Minibatch, Rollout
from castle_agents.trainers.ppo.vec_env import CastleVecEnv
from castle_agents.trainers.ppo.workers import Workers


class FastMaskablePPO(MaskablePPO):
    """Needs a `CastleVecEnv`. With `dtype=torch.bfloat16` the layers run in it; weights and losses stay float32."""

    policy: TorchPolicy

    def __init__(
        self,
        *,
        env: CastleVecEnv,
        dtype: torch.dtype = torch.float32,
        threads: int = 1,
        keep: float = 1.0,
        value_lambda: float | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(
            env=env,
            rollout_buffer_class=cast(Any, Rollout),
            rollout_buffer_kwargs={"dtype": dtype, "value_lambda": value_lambda},
            **settings,
        )
        self.policy.set_training_mode(False)
        self.set_logger(Logger(None, []))
        self.games, self.dtype, self.keep = env, dtype, keep
        self._workers = Workers(threads, self.device)
        self.rollout = cast(Rollout, self.rollout_buffer)
        # All of training's chance after the first weights, so that a checkpoint has one state to keep.
        self.generator = np.random.default_rng(self.seed)
        self.statistics: dict[str, float] = {}

    def collect(self, decisions: int) -> None:
        """Play on from where the games stand, for `decisions` in all: at most one full rollout."""
        games, rollout = self.games, self.rollout
        steps, envs = -(-decisions // games.num_envs), np.arange(games.num_envs)
        draws = self._tensor(objective.draws(self.generator, steps, games.num_envs))
        for step in range(steps):
            for rows, observations in games.observations_by_group():
                rollout.observations[step, rows] = torch.from_numpy(observations)
            rollout.masks[step] = torch.from_numpy(games.masks)
            self._workers.map(partial(self._choose, step, draws[step]), games.num_envs)
            actions = rollout.actions[step].numpy(force=True)
            if not games.masks[envs, actions].all():
                raise DivergedError(objective.LOGITS_EXPLODED)
            outcome = games.advance(actions)
            rollout.rewards[step] = torch.from_numpy(outcome.rewards).float()  # not every device has float64
            rollout.continues[step] = torch.from_numpy(~outcome.done)
            if outcome.truncated.any():
                cut_short = self._values(np.stack(outcome.final_observations[outcome.truncated].tolist()))
                rollout.rewards[step, self._tensor(outcome.truncated)] += self.gamma * cut_short
        rollout.finish(steps, self._values(games.observations))
        rollout.size = decisions
        self.num_timesteps += decisions

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int, use_masking: bool = True
    ) -> bool:
        """For `learn`. A callback's `on_step` is called once a rollout."""
        callback.on_rollout_start()
        self.collect(n_rollout_steps * env.num_envs)
        carry_on = callback.on_step()
        callback.on_rollout_end()
        return carry_on

    def train(self) -> None:
        self._update_learning_rate(self.policy.optimizer)
        clip = cast(Any, self.clip_range)(self._current_progress_remaining)
        parameters = [each for each in self.policy.parameters() if each.requires_grad]
        size = self.batch_size or self.rollout.size
        minibatches = (rows for _ in range(self.n_epochs) for rows in self._tensor(self.shuffled()).split(size))
        history = []
        self.policy.set_training_mode(True)
        for rows in minibatches:
            statistics, *gradients = self._gradients(rows, clip, parameters)
            history.append(statistics)
            if (
                self.target_kl is not None
                and statistics[objective.STATISTICS.index("approx_kl")] > 1.5 * self.target_kl
            ):
                break
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.grad = gradient.contiguous()
            objective.take_step(self.policy.optimizer, parameters, self.max_grad_norm)
        self.policy.set_training_mode(False)
        self.statistics = dict(zip(objective.STATISTICS, torch.stack(history).mean(0).tolist(), strict=True))
        self.statistics["explained_variance"] = self.rollout.explained_variance()

    def shuffled(self) -> np.ndarray:
        """The order in which one epoch meets the rollout's decisions."""
        if self.keep < 1:
            return self.rollout.draw(math.ceil(self.keep * self.rollout.size), self.generator)
        return self.generator.permutation(self.rollout.size)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_workers"]

    @torch.no_grad()
    def _choose(self, step: int, draws: Tensor, envs: slice) -> None:
        rollout, here = self.rollout, (step, envs)
        logits, rollout.values[here] = self._forward(rollout.observations[here], rollout.masks[here])
        rollout.actions[here], rollout.log_probs[here] = objective.sample(logits, draws[envs])

    def _gradients(self, rows: Tensor, clip: float, parameters: Sequence[Tensor]) -> list[Tensor]:
        """One minibatch's statistics, and then each parameter's gradient."""
        advantages = self.rollout.advantages.flatten()[rows]
        # Drawn rows have larger advantages than the rest, so they are no guide to the usual size.
        usual = self.rollout.played(self.rollout.advantages) if self.keep < 1 else advantages
        if self.normalize_advantage and len(rows) > 1:
            advantages = (advantages - usual.mean()) / (usual.std() + 1e-8)

        def of_piece(piece: slice) -> list[Tensor]:
            loss, statistics = self._loss(self.rollout.select(rows[piece]), advantages[piece], clip)
            share = len(rows[piece]) / len(rows)
            return [statistics * share, *torch.autograd.grad(loss * share, parameters, materialize_grads=True)]

        totals, *others = self._workers.map(of_piece, len(rows))
        for other in others:
            totals = list(torch._foreach_add(totals, other))
        return totals

    def _loss(self, batch: Minibatch, advantages: Tensor, clip: float) -> tuple[Tensor, Tensor]:
        logits, values = self._forward(batch.observations, batch.masks)
        terms = objective.policy_terms(logits, batch.actions, batch.log_probs, advantages, clip)
        policy_loss, entropy, approx_kl, clipped = terms
        value_loss = (values - batch.returns).square()
        with torch.no_grad():
            statistics = (torch.stack((policy_loss, value_loss, entropy, approx_kl, clipped)) * batch.weights).mean(1)
        losses = policy_loss - self.ent_coef * entropy + self.vf_coef * value_loss
        return (losses * batch.weights).mean(), statistics

    def _forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Values, and masked logits as [action, env]."""
        with torch_setup.computing_in(self.dtype, self.device):
            actor, critic = self.policy.mlp_extractor(self.policy.features_extractor(observations))
            logits = self.policy.logits(actor)
        # Advantages are small differences between values, so the last value layer keeps full precision.
        values = self.policy.value_net(critic.float())[:, 0]
        return objective.masked_logits(logits, masks), values

    def _values(self, observations: np.ndarray) -> Tensor:
        seen, all_legal = self._tensor(observations), self._tensor(np.ones(1, dtype=bool))
        of_piece = torch.no_grad()(lambda piece: self._forward(seen[piece], all_legal)[1])
        return torch.cat(self._workers.map(of_piece, len(seen)))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)
