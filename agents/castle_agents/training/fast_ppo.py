"""MaskablePPO with the same updates as the stock class, and none of its work for each env in Python."""

from __future__ import annotations

from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from castle_agents.training.rollout import Minibatch, Rollout
from castle_agents.training.vec_env import CastleVecEnv

_ILLEGAL_LOGIT = -1e8
_STATISTICS = ("policy_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")


class FastMaskablePPO(MaskablePPO):
    """Needs a `CastleVecEnv`. With `dtype=torch.bfloat16` the layers run in it; weights and losses stay float32."""

    def __init__(
        self, env: CastleVecEnv, *, policy_kwargs: dict[str, Any], dtype: torch.dtype = torch.float32, **settings: Any
    ) -> None:
        super().__init__(
            "MlpPolicy",
            env,
            rollout_buffer_class=cast(Any, Rollout),
            rollout_buffer_kwargs={"dtype": dtype},
            policy_kwargs={**policy_kwargs, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
            **settings,
        )
        self.set_logger(Logger(None, []))
        self.games, self.dtype = env, dtype
        self.rollout = cast(Rollout, self.rollout_buffer)
        # All of training's chance after the first weights, so that a checkpoint has one state to keep.
        self.generator = np.random.default_rng(self.seed)
        self.statistics: dict[str, float] = {}

    def collect(self, decisions: int) -> None:
        """Play on from where the games stand, for `decisions` in all: at most one full rollout."""
        games, rollout = self.games, self.rollout
        steps = -(-decisions // games.num_envs)
        # In (0, 1], so that a draw never lands on an action whose probability is 0.
        draws = self._tensor(1 - self.generator.random((steps, games.num_envs, 1), dtype=np.float32))
        with torch.no_grad():
            for step in range(steps):
                for rows, observations in games.observations_by_group():
                    rollout.observations[step, rows] = torch.from_numpy(observations)
                rollout.masks[step] = torch.from_numpy(games.masks)
                logits, rollout.values[step] = self._forward(rollout.observations[step], rollout.masks[step])
                cumulative = logits.softmax(0).T.contiguous().cumsum(1)
                actions = torch.searchsorted(cumulative, draws[step] * cumulative[:, -1:])[:, 0]
                rollout.actions[step] = actions
                rollout.log_probs[step] = logits.log_softmax(0).gather(0, actions[None])[0]

                outcome = games.advance(actions.numpy(force=True))
                rollout.rewards[step] = torch.from_numpy(outcome.rewards)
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
        parameters = list(self.policy.parameters())
        minibatches = (
            minibatch
            for _ in range(self.n_epochs)
            for minibatch in self.rollout.minibatches(self.shuffled(), self.batch_size or self.rollout.size)
        )
        history = []
        for minibatch in minibatches:
            loss, statistics = self._loss(minibatch, clip)
            history.append(statistics)
            if self.target_kl is not None and statistics[_STATISTICS.index("approx_kl")] > 1.5 * self.target_kl:
                break
            self.policy.optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, self.max_grad_norm, foreach=True)
            self.policy.optimizer.step()
        self.statistics = dict(zip(_STATISTICS, torch.stack(history).mean(0).tolist(), strict=True))
        self.statistics["explained_variance"] = self.rollout.explained_variance()

    def shuffled(self) -> np.ndarray:
        """The order in which one epoch meets the rollout's decisions."""
        return self.generator.permutation(self.rollout.size)

    def _loss(self, batch: Minibatch, clip: float) -> tuple[Tensor, Tensor]:
        logits, values = self._forward(batch.observations, batch.masks)
        log_probs = logits.log_softmax(0)
        # A second softmax, because exp() is slow on the illegal actions' huge negative numbers.
        entropy = -(logits.softmax(0) * log_probs).sum(0).mean()
        log_ratio = log_probs.gather(0, batch.actions[None])[0] - batch.log_probs
        ratio = log_ratio.exp()
        advantages = batch.advantages
        if self.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        policy_loss = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        value_loss = torch.nn.functional.mse_loss(values, batch.returns)
        with torch.no_grad():
            approx_kl, clipped = (ratio - 1 - log_ratio).mean(), ((ratio - 1).abs() > clip).float().mean()
            statistics = torch.stack((policy_loss, value_loss, entropy, approx_kl, clipped))
        return policy_loss - self.ent_coef * entropy + self.vf_coef * value_loss, statistics

    def _forward(self, observations: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
        """Values, and masked logits as [action, env]: torch reduces along a short last axis slowly."""
        with torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32):
            actor, critic = self.policy.mlp_extractor(self.policy.features_extractor(observations))
            logits = self.policy.action_net(actor)
        # Advantages are small differences between values, so the last value layer keeps full precision.
        values = self.policy.value_net(critic.float())[:, 0]
        illegal = (~masks).view(torch.uint8).float()  # adding is several times as fast as torch.where
        return logits.float().add(illegal, alpha=_ILLEGAL_LOGIT).T.contiguous(), values

    def _values(self, observations: np.ndarray) -> Tensor:
        return self._forward(self._tensor(observations), self._tensor(np.ones(1, dtype=bool)))[1]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)
