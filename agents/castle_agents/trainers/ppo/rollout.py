"""One rollout, kept as tensors that are allocated once."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces

from castle_agents.trainers.common import objective

_VALUE_PART = 0.3
_FLOOR = 0.25  # of the mean size: it bounds the weights, and the entropy bonus needs every kind of decision


class Minibatch(NamedTuple):
    observations: torch.Tensor
    masks: torch.Tensor
    actions: torch.Tensor
    log_probs: torch.Tensor
    returns: torch.Tensor
    weights: torch.Tensor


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
        value_lambda: float | None,
    ) -> None:
        def table(*shape: Any, dtype: torch.dtype = torch.float32) -> torch.Tensor:
            return torch.zeros((steps, n_envs, *shape), dtype=dtype, device=device)

        self.gamma, self.gae_lambda, self.value_lambda = gamma, gae_lambda, value_lambda
        self.observations = table(*observation_space.shape, dtype=dtype)
        self.masks = table(int(action_space.n), dtype=torch.bool)
        self.actions = table(dtype=torch.int64)
        self.log_probs, self.values, self.rewards, self.continues = table(), table(), table(), table()
        self.advantages, self.returns = table(), table()
        self.weights = table() + 1  # what each decision counts for in the loss
        self.size = 0  # how many decisions the update learns from

    def finish(self, steps: int, last_values: torch.Tensor) -> None:
        """Work out the generalised advantage estimates of the first `steps` steps, and the value's targets."""
        values, discounts = torch.cat([self.values[:steps], last_values[None]]), self.gamma * self.continues[:steps]
        found = objective.estimates(values, self.rewards[:steps], discounts, self.gae_lambda, self.value_lambda)
        self.advantages[:steps], self.returns[:steps] = found

    def played(self, table: torch.Tensor) -> torch.Tensor:
        """A flat view of the part that the update learns from."""
        return table.flatten()[: self.size]

    def draw(self, count: int, generator: np.random.Generator) -> np.ndarray:
        """Pick `count` decisions, each with odds like the size of its gradient, and weigh them to undo the bias."""
        # A certain action teaches the policy nothing, but what follows it can still surprise the value.
        pull = self.advantages.abs() * (1 - self.log_probs.exp()) + _VALUE_PART * (self.returns - self.values).abs()
        sizes = self.played(pull).numpy(force=True).astype(np.float64)
        sizes += _FLOOR * sizes.mean() + np.finfo(np.float32).tiny
        self.played(self.weights)[:] = torch.from_numpy(sizes.mean() / sizes).float()
        # Evenly spaced marks, so that a decision is drawn as near to its expected number of times as can be.
        edges = sizes.cumsum()
        marks = (np.arange(count) + generator.random()) / count * edges[-1]
        return generator.permutation(edges[:-1].searchsorted(marks))

    def select(self, rows: torch.Tensor) -> Minibatch:
        return Minibatch(*(getattr(self, name).flatten(0, 1).index_select(0, rows) for name in Minibatch._fields))

    def explained_variance(self) -> float:
        return objective.explained_variance(self.played(self.returns), self.played(self.values))
