"""One rollout, kept as tensors that are allocated once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces


class Minibatch(NamedTuple):
    observations: torch.Tensor
    masks: torch.Tensor
    actions: torch.Tensor
    log_probs: torch.Tensor
    advantages: torch.Tensor
    returns: torch.Tensor


class Rollout:
    """Takes the arguments of SB3's rollout buffers. Every tensor begins [step, env]."""

    def __init__(
        self,
        steps: int,
        observation_space: spaces.Box,
        action_space: spaces.Discrete,
        device: torch.device,
        *,
        gamma: float,
        gae_lambda: float,
        n_envs: int,
        dtype: torch.dtype,
    ) -> None:
        def table(*shape: Any, dtype: torch.dtype = torch.float32) -> torch.Tensor:
            return torch.zeros((steps, n_envs, *shape), dtype=dtype, device=device)

        self.gamma, self.gae_lambda = gamma, gae_lambda
        self.observations = table(*observation_space.shape, dtype=dtype)
        self.masks = table(int(action_space.n), dtype=torch.bool)
        self.actions = table(dtype=torch.int64)
        self.log_probs, self.values, self.rewards, self.continues = table(), table(), table(), table()
        self.advantages, self.returns = table(), table()
        self.size = 0  # how many decisions the update learns from

    def finish(self, steps: int, last_values: torch.Tensor) -> None:
        """Work out the generalised advantage estimates of the first `steps` steps."""
        next_values, advantage = last_values, torch.zeros_like(last_values)
        for step in reversed(range(steps)):
            discount = self.gamma * self.continues[step]
            surprise = self.rewards[step] + discount * next_values - self.values[step]
            advantage = surprise + discount * self.gae_lambda * advantage
            self.advantages[step], next_values = advantage, self.values[step]
        torch.add(self.advantages, self.values, out=self.returns)

    def minibatches(self, order: np.ndarray, size: int) -> Iterator[Minibatch]:
        columns = [getattr(self, name).flatten(0, 1) for name in Minibatch._fields]
        for rows in torch.as_tensor(order, device=self.values.device).split(size):
            yield Minibatch(*(column.index_select(0, rows) for column in columns))

    def explained_variance(self) -> float:
        returns, errors = self.returns.flatten()[: self.size], self.advantages.flatten()[: self.size]
        spread = float(returns.var(correction=0))
        return 1 - float(errors.var(correction=0)) / spread if spread else 0.0
