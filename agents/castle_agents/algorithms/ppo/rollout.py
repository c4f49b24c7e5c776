"""What PPO keeps of one rollout. Its large tensors are reused, since fresh memory is slow to touch."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from castle_agents.networks.architecture import Architecture
from castle_env.packs.limits import MAX_PLAYERS


class Decisions(NamedTuple):
    """Each field has a row for each choice that a seat had."""

    observations: Tensor
    masks: Tensor
    memories: Tensor  # from before the decision
    seats: Tensor
    steps: Tensor  # counted env by env within each step of the rollout
    actions: Tensor
    log_probs: Tensor
    weights: Tensor  # what each counts for in the loss

    def select(self, rows: Tensor) -> Decisions:
        """A copy of some of them."""
        return Decisions(*(field.index_select(0, rows) for field in self))


class Rollout:
    """The actors learn from `decisions`. The other tensors begin [step, env], and the critics follow all their steps.

    Attributes:
        values: [step, env, critic], with one more step than the rest. There is a critic for each seat, or one for all.
        rewards: [step, env, critic]. The reward of a game that was cut short includes the value of what was to come.
        dones: Where a step ended its game.
        idle: Where a step changed nothing that PPO answers for, and so shortens no trace.
        advantages: [step, env, critic], once the rollout is complete.
        returns: Likewise.
        critic_inputs: If the critic is apart from the actor: what it read, for one seat picked at random.
        critic_seats: Which seat that was.
        states: Only for extra losses.
        next_observations: Likewise. They are [step, env, seat, number], with one seat unless every seat plays.
    """

    def __init__(
        self, architecture: Architecture, num_envs: int, critics: int, dtype: torch.dtype, device: torch.device
    ) -> None:
        def empty(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.empty((0, *shape), dtype=dtype, device=device)

        version = architecture.version
        self._table = Decisions(
            observations=empty(version.layout.size, dtype=dtype),
            masks=empty(len(version.actions), dtype=torch.bool),
            memories=empty(architecture.memory),
            seats=empty(dtype=torch.int64),
            steps=empty(dtype=torch.int64),
            actions=empty(dtype=torch.int64),
            log_probs=empty(),
            weights=empty(),
        )
        self._decided = 0
        self.critic_inputs = empty(dtype=dtype)
        self.states = empty(dtype=dtype)
        self.next_observations = empty(dtype=dtype)
        self._shape = num_envs, critics
        self.begin(0)

    @property
    def size(self) -> int:
        """The steps of all envs together."""
        return self.dones.numel()

    @property
    def decisions(self) -> Decisions:
        """In the order in which they were made."""
        return Decisions(*(field[: self._decided] for field in self._table))

    def begin(self, steps: int) -> None:
        """Forget the last rollout, and make room for so many steps of every env."""
        self._decided = 0
        self.values = self._table.log_probs.new_zeros((steps + 1, *self._shape))
        self.rewards = torch.zeros_like(self.values[1:])
        self.advantages = torch.zeros_like(self.rewards)
        self.returns = torch.zeros_like(self.rewards)
        self.dones = torch.zeros_like(self.rewards[..., 0], dtype=torch.bool)
        self.idle = torch.zeros_like(self.dones)
        self.critic_seats = torch.zeros_like(self.dones, dtype=torch.int64)

    def add_decisions(self, **fields: Any) -> Decisions:
        """Store more decisions, and give them as a view in which the caller fills in the other fields."""
        first = self._decided
        self._decided += len(fields["steps"])
        if self._decided > len(self._table.steps):
            more = max(self.size, self._decided - first)
            self._table = Decisions(*(torch.cat([each, each.new_empty(more, *each.shape[1:])]) for each in self._table))
        added = Decisions(*(field[first : self._decided] for field in self._table))
        for name, values in fields.items():
            getattr(added, name).copy_(torch.as_tensor(values))
        added.weights.fill_(1)
        return added

    def record(self, field: Tensor, step: int, values: Any) -> None:
        """Store one step of a tensor that only some runs need, which takes its shape from what it is given."""
        field.resize_(len(self.dones), *values.shape)[step] = torch.as_tensor(values)

    def at(self, by_seat: Tensor, decisions: Decisions) -> Tensor:
        """Each decision's entry in a tensor that begins [step, env, seat], and may have one seat for all."""
        seats = by_seat.shape[2]
        places = decisions.steps if seats == 1 else decisions.steps * seats + decisions.seats
        return by_seat.flatten(0, 2).index_select(0, places)

    def sequences(self) -> np.ndarray:
        """For each decision, a number that it shares with its seat's others in the same game."""
        decisions = self.decisions
        num_envs = self.dones.shape[1]
        episodes = self.dones.cumsum(0) - self.dones.long()
        games = episodes.flatten()[decisions.steps] * num_envs + decisions.steps % num_envs
        return (games * MAX_PLAYERS + decisions.seats).numpy(force=True)

    def explained_variance(self) -> float:
        """How much of the returns' variance the values foretold."""
        spread = float(self.returns.var(correction=0))
        return 1 - float((self.returns - self.values[:-1]).var(correction=0)) / spread if spread else 0.0
