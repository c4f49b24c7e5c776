"""One rollout, kept as tensors that are allocated once."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces

from castle_agents.algorithms.common import objective
from castle_agents.algorithms.common.minibatches import Rows, packed_minibatches
from castle_env.packs.limits import MAX_PLAYERS

_VALUE_PART = 0.3
_FLOOR = 0.25  # of the mean size: it bounds the weights, and the entropy bonus needs every kind of decision


class Minibatch(NamedTuple):
    observations: torch.Tensor
    masks: torch.Tensor
    actions: torch.Tensor
    log_probs: torch.Tensor
    returns: torch.Tensor
    weights: torch.Tensor
    memories: torch.Tensor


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
        memory_size: int = 0,
        state_size: int = 0,
    ) -> None:
        """With a `state_size` it keeps states and next observations too, which only extra losses read."""

        def zeros(*shape: Any, dtype: torch.dtype = torch.float32) -> torch.Tensor:
            return torch.zeros((steps, n_envs, *shape), dtype=dtype, device=device)

        self.gamma, self.gae_lambda, self.value_lambda = gamma, gae_lambda, value_lambda
        self.observations = zeros(*observation_space.shape, dtype=dtype)
        self.masks = zeros(int(action_space.n), dtype=torch.bool)
        self.actions = zeros(dtype=torch.int64)
        self.log_probs, self.values, self.rewards, self.continues = zeros(), zeros(), zeros(), zeros()
        self.advantages, self.returns = zeros(), zeros()
        self.weights = zeros() + 1  # what each decision counts for in the loss
        self.seats, self.memories = zeros(dtype=torch.int64), zeros(memory_size)  # who decided, and what it recalled
        self.states = zeros(state_size, dtype=dtype)
        self.next_observations = zeros(observation_space.shape[0] if state_size else 0, dtype=dtype)
        self.size = 0  # how many decisions the update learns from

    def finish(self, steps: int, last_values: torch.Tensor) -> None:
        """Work out the generalised advantage estimates of the first `steps` steps, and the value's targets."""
        values, discounts = torch.cat([self.values[:steps], last_values[None]]), self.gamma * self.continues[:steps]
        found = objective.advantages_and_returns(
            values, self.rewards[:steps], discounts, self.gae_lambda, self.value_lambda
        )
        self.advantages[:steps], self.returns[:steps] = found

    def played(self, field: torch.Tensor) -> torch.Tensor:
        """A flat view of the part that the update learns from."""
        return field.flatten()[: self.size]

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

    def sequences(self, batch_size: int, generator: np.random.Generator) -> Iterator[tuple[Rows, Rows]]:
        """One epoch's minibatches for a network with memory, as `packed_minibatches` gives them."""
        ended, envs = 1 - self.continues.long(), self.continues.shape[1]
        games = (ended.cumsum(0) - ended) * envs + torch.arange(envs, device=ended.device)
        sequences = self.played(games * MAX_PLAYERS + self.seats).numpy(force=True)
        minibatches = packed_minibatches(sequences, -(-self.size // batch_size), generator)
        return ((rows, batch_sizes) for rows, batch_sizes in minibatches if len(rows))

    def select(self, rows: torch.Tensor) -> Minibatch:
        return Minibatch(*(self.rows_of(getattr(self, name), rows) for name in Minibatch._fields))

    @staticmethod
    def rows_of(field: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        """Some decisions of one of the tensors here. They are numbered step by step, and env by env within a step."""
        return field.flatten(0, 1).index_select(0, rows)

    def explained_variance(self) -> float:
        return objective.explained_variance(self.played(self.returns), self.played(self.values))
