"""Decisions that a judge has priced, and the buffer that keeps the latest of them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from castle_agents.planning.judge import Judge
from castle_agents.planning.step_values import step_values
from castle_env.games import Batch

Array = NDArray[Any]


class Decisions(NamedTuple):
    """Steps that wait for their labels. Each field has a row for each, and the first three a column for each seat."""

    observations: Array  # float16, which halves the buffer and loses nothing that a network could use
    masks: Array
    at_last_signal: Array  # the observations from which the latest symbols were chosen; it is empty without signals
    weights: Array  # how many decisions each stands for
    episodes: Array  # the engine's records, as plain bytes: NumPy joins records a field at a time


class Examples(NamedTuple):
    """Steps with their labels, in win probability. The columns are those of `Decisions`."""

    observations: Tensor
    masks: Tensor
    at_last_signal: Tensor
    weights: Tensor
    sizes: Tensor  # of the party
    costs: Tensor  # if that seat's action is carried out
    is_team_decision: Tensor  # then a pass is not carried out: chance picks among those who volunteer
    nobody_costs: Tensor  # if nobody does


def labelled(judge: Judge, like: Batch, decisions: Decisions) -> Examples:
    """Ask the judge about decisions from the games of `like`."""
    batch = Batch(like.settings, decisions.episodes.view(like.episodes.dtype)[:, 0])
    step = step_values(judge, batch)
    values: Any = step.values
    if not batch.settings.is_private:  # whose one column is the seat that is asked
        values = np.take_along_axis(values, batch.seats[:, None, None], axis=1)
    costs: Any = np.zeros(decisions.masks.shape, np.float32)
    costs[:, : values.shape[1]] = np.nan_to_num(step.best[:, None, None] - values[..., : costs.shape[2]])
    nobody_costs = np.nan_to_num(step.best - step.nobody).astype(np.float32)
    labels = batch.games["size"].astype(np.int64), costs, step.is_team_decision, nobody_costs
    return Examples(*map(torch.from_numpy, (*decisions[:-1], *labels)))


class ExampleBuffer:
    """The latest examples. Its memory is taken only as it fills."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._fields: list[Tensor] = []

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, examples: Examples) -> None:
        """Put examples in the place of the oldest."""
        if not self._fields:
            self._fields = [field.new_empty((self._capacity, *field.shape[1:])) for field in examples]
        count = min(len(examples.weights), self._capacity)
        rows = (self._added + torch.arange(count)) % self._capacity
        for kept, new in zip(self._fields, examples, strict=True):
            kept.index_copy_(0, rows, new[:count])
        self._added += count

    def sample(self, count: int, generator: np.random.Generator, device: torch.device) -> Examples:
        """So many examples, drawn evenly and with replacement."""
        rows = torch.from_numpy(generator.integers(len(self), size=count))
        return Examples(*(field.index_select(0, rows).to(device) for field in self._fields))
