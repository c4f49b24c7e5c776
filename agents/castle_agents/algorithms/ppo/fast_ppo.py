"""MaskablePPO with the same updates as the stock class, and none of its work for each env in Python."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from castle_agents.algorithms.common import objective, torch_setup
from castle_agents.algorithms.common.extra_losses import LossBatch
from castle_agents.algorithms.ppo.policy import NetworkAsSB3Policy
from castle_agents.algorithms.ppo.rollout import Minibatch, Rollout
from castle_agents.algorithms.ppo.vec_env import CastleVecEnv
from castle_agents.algorithms.ppo.workers import Workers
from castle_agents.networks.torch_network import Outputs
from castle_agents.runs.trainer import DivergedError
from castle_env.packs.limits import MAX_PLAYERS


class FastMaskablePPO(MaskablePPO):
    """Needs a `CastleVecEnv`. With `dtype=torch.bfloat16` the layers run in it; weights and losses stay float32.

    Unlike the stock class it can train a network with memory, and it adds the policy's extra losses to its own.
    """

    policy: NetworkAsSB3Policy

    def __init__(
        self,
        *,
        env: CastleVecEnv,
        policy_kwargs: dict[str, Any],
        dtype: torch.dtype = torch.float32,
        threads: int = 1,
        keep: float = 1.0,
        value_lambda: float | None = None,
        **settings: Any,
    ) -> None:
        architecture = policy_kwargs["network"].architecture
        self.has_memory, self.has_extra_losses = bool(architecture.memory), bool(policy_kwargs["losses"])
        super().__init__(
            env=env,
            policy_kwargs=policy_kwargs,
            rollout_buffer_class=cast(Any, Rollout),
            rollout_buffer_kwargs={
                "dtype": dtype,
                "value_lambda": value_lambda,
                "memory_size": architecture.memory,
                "state_size": architecture.version.observer.state.size if self.has_extra_losses else 0,
            },
            **settings,
        )
        self.policy.set_training_mode(False)
        self.set_logger(Logger(None, []))
        self.games, self.dtype, self.keep = env, dtype, keep
        self.workers = Workers(threads, self.device)
        self.rollout = cast(Rollout, self.rollout_buffer)
        self.memories = torch.zeros((env.num_envs, MAX_PLAYERS, architecture.memory), device=self.device)
        # All of training's chance after the first weights, so that a checkpoint has one state to keep.
        self.generator = np.random.default_rng(self.seed)
        self.scheduled: Mapping[str, float] = {}  # has the extra losses' weights
        self.statistics: dict[str, float] = {}

    def set_random_seed(self, seed: int | None = None) -> None:
        """SB3 would reseed `random`, NumPy and torch for the whole process. Nothing here draws from those."""

    def collect(self, decisions: int) -> None:
        """Play on from where the games stand, for `decisions` in all: at most one full rollout."""
        games, rollout = self.games, self.rollout
        steps, envs = -(-decisions // games.num_envs), np.arange(games.num_envs)
        draws = self._tensor(objective.uniform_draws(self.generator, steps, games.num_envs))
        for step in range(steps):
            self._record_views(step)
            memories = torch.cat(self.workers.map(partial(self._choose, step, draws[step]), games.num_envs))
            if self.has_memory:
                self.memories[envs, rollout.seats[step]] = memories
            actions = rollout.actions[step].numpy(force=True)
            if not games.masks[envs, actions].all():
                raise DivergedError(objective.LOGITS_EXPLODED)
            outcome = games.advance(actions)
            rollout.rewards[step] = torch.from_numpy(outcome.rewards).float()  # not every device has float64
            rollout.continues[step] = torch.from_numpy(~outcome.done)
            if self.has_extra_losses:
                rollout.next_observations[step] = torch.from_numpy(games.observations)
            if outcome.truncated.any():
                cut_short, last_seen = self._tensor(outcome.truncated), outcome.final_observations[outcome.truncated]
                last_values = self._values(np.stack(last_seen.tolist()), memories[cut_short])
                rollout.rewards[step, cut_short] += self.gamma * last_values
        rollout.finish(steps, self._values(games.observations, self._recall()))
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
        history = []
        self.policy.set_training_mode(True)
        for rows, batch_sizes in self._minibatches():
            statistics, *gradients = self._gradients(rows, clip, parameters, batch_sizes)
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
        names = objective.STATISTICS + (self.policy.losses.statistics if self.policy.losses else ())
        self.statistics = dict(zip(names, torch.stack(history).mean(0).tolist(), strict=True))
        self.statistics["explained_variance"] = self.rollout.explained_variance()

    def shuffled(self) -> np.ndarray:
        """The order in which one epoch meets the rollout's decisions."""
        if self.keep < 1:
            return self.rollout.draw(math.ceil(self.keep * self.rollout.size), self.generator)
        return self.generator.permutation(self.rollout.size)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "workers"]

    def _record_views(self, step: int) -> None:
        games, rollout = self.games, self.rollout
        for rows, observations in games.observations_by_group():
            rollout.observations[step, rows] = torch.from_numpy(observations)
        rollout.masks[step] = torch.from_numpy(games.masks)
        if self.has_memory:
            rollout.seats[step], rollout.memories[step] = torch.from_numpy(games.seats), self._recall()
        if self.has_extra_losses:
            rollout.states[step] = torch.from_numpy(games.states())

    def _recall(self) -> Tensor:
        """The memory of the seat that is asked in each game. Each seat has its own, which a new game clears."""
        self.memories[self._tensor(self.games.episode_starts)] = 0
        return self.memories[np.arange(self.games.num_envs), self._tensor(self.games.seats)]

    @torch.no_grad()
    def _choose(self, step: int, draws: Tensor, envs: slice) -> Tensor:
        """Record these envs' actions in the rollout, and give their memories afterwards."""
        rollout, here = self.rollout, (step, envs)
        outputs, rollout.values[here] = self._forward(rollout.observations[here], rollout.memories[here])
        logits = objective.masked_logits(outputs.logits, rollout.masks[here])
        rollout.actions[here], rollout.log_probs[here] = objective.sample(logits, draws[envs])
        return outputs.memory

    def _minibatches(self) -> Iterator[tuple[Tensor, list[int] | None]]:
        """The rows of each, over all epochs. With memory they are packed sequences, and come with `batch_sizes`."""
        size = self.batch_size or self.rollout.size
        for _ in range(self.n_epochs):
            if self.has_memory:
                packed = self.rollout.sequences(size, self.generator)
                yield from ((self._tensor(rows), batch_sizes.tolist()) for rows, batch_sizes in packed)
            else:
                yield from ((rows, None) for rows in self._tensor(self.shuffled()).split(size))

    def _gradients(
        self, rows: Tensor, clip: float, parameters: Sequence[Tensor], batch_sizes: list[int] | None = None
    ) -> list[Tensor]:
        """One minibatch's statistics, and then each parameter's gradient."""
        advantages = self.rollout.advantages.flatten()[rows]
        # Drawn rows have larger advantages than the rest, so they are no guide to the usual size.
        usual = self.rollout.played(self.rollout.advantages) if self.keep < 1 else advantages
        if self.normalize_advantage and len(rows) > 1:
            advantages = (advantages - usual.mean()) / (usual.std() + 1e-8)

        def of_piece(piece: slice) -> list[Tensor]:
            loss, statistics = self._loss(rows[piece], advantages[piece], clip, batch_sizes)
            share = len(rows[piece]) / len(rows)
            return [statistics * share, *torch.autograd.grad(loss * share, parameters, materialize_grads=True)]

        if self.has_memory or self.has_extra_losses:  # each of those may relate one row to another
            return of_piece(slice(None))
        totals, *others = self.workers.map(of_piece, len(rows))
        for other in others:
            totals = list(torch._foreach_add(totals, other))
        return totals

    def _loss(
        self, rows: Tensor, advantages: Tensor, clip: float, batch_sizes: list[int] | None
    ) -> tuple[Tensor, Tensor]:
        batch = self.rollout.select(rows)
        outputs, values = self._forward(batch.observations, batch.memories, batch_sizes)
        logits = objective.masked_logits(outputs.logits, batch.masks)
        terms = objective.policy_terms(logits, batch.actions, batch.log_probs, advantages, clip)
        policy_loss, entropy, approx_kl, clipped = terms
        value_loss = (values - batch.returns).square()
        with torch.no_grad():
            statistics = (torch.stack((policy_loss, value_loss, entropy, approx_kl, clipped)) * batch.weights).mean(1)
        loss = ((policy_loss - self.ent_coef * entropy + self.vf_coef * value_loss) * batch.weights).mean()
        if not self.policy.losses:
            return loss, statistics
        shown = self._loss_batch(rows, batch, outputs.last_hidden, logits.T, advantages)
        extra_loss, extra_statistics = self.policy.losses(shown, self.scheduled, batch.weights)
        return loss + extra_loss, torch.cat([statistics, extra_statistics])

    def _loss_batch(
        self, rows: Tensor, batch: Minibatch, features: Tensor, logits: Tensor, advantages: Tensor
    ) -> LossBatch:
        rollout = self.rollout
        return LossBatch(
            features=features.float(),
            logits=logits,
            observations=batch.observations.float(),
            masks=batch.masks,
            actions=batch.actions,
            advantages=advantages,
            returns=batch.returns,
            rewards=rollout.rows_of(rollout.rewards, rows),
            states=rollout.rows_of(rollout.states, rows).float(),
            next_observations=rollout.rows_of(rollout.next_observations, rows).float(),
            dones=rollout.rows_of(rollout.continues, rows) == 0,
        )

    def _forward(
        self, observations: Tensor, memories: Tensor, batch_sizes: list[int] | None = None
    ) -> tuple[Outputs, Tensor]:
        """The network's outputs, and its values."""
        with torch_setup.computing_in(self.dtype, self.device):
            outputs = self.policy.network(observations, memories, batch_sizes)
            return outputs, self.policy.network.values(outputs.features)

    def _values(self, observations: np.ndarray, memories: Tensor) -> Tensor:
        seen = self._tensor(observations)
        of_piece = torch.no_grad()(lambda piece: self._forward(seen[piece], memories[piece])[1])
        return torch.cat(self.workers.map(of_piece, len(seen)))

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)
