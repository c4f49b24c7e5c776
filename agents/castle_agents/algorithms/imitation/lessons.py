"""What the imitation trainer learns from. There are two kinds: a whole team's games, and one seat's."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from castle_agents.algorithms.common import objective
from castle_agents.algorithms.imitation.config import ImitationConfig
from castle_agents.algorithms.imitation.loss import Terms
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.runs.trainer import DivergedError

Array = NDArray[Any]

DECISIONS_A_TASK = 384  # few enough to share out evenly, and enough that Python's part of a task is small
_SURE = 0.2  # a decision is always labelled where the policy leaves this much probability to its other actions


class Rollout(NamedTuple):
    """What some steps of every game gave."""

    labelling: list[Callable[[], Any]]  # each asks the judge on any thread, and gives what `Lessons.keep` takes
    examples: int
    labelled: int
    games: int  # that ended
    wins: int


class Lessons(ABC):
    """Plays the learner's games, keeps their labelled decisions, and turns those into losses."""

    terms: tuple[str, ...] = Terms._fields  # of the loss, by the names that the logs give them
    judge_name: str
    trained: torch.nn.Module  # the network, with anything else that the losses train

    def __init__(self, config: ImitationConfig, network: TorchNetwork, generator: np.random.Generator) -> None:
        self.config, self.network, self.generator = config, network, generator
        self.device = network.policy[0].weight.device

    @property
    @abstractmethod
    def num_envs(self) -> int:
        """The games that are under way."""

    @property
    @abstractmethod
    def next_episode(self) -> int:
        """One that no env has reached."""

    @abstractmethod
    def __len__(self) -> int:
        """The examples that are kept."""

    @abstractmethod
    def play(self, steps: int, steps_done: int) -> Rollout:
        """Play so many steps of every game. `steps_done` counts the run's earlier ones."""

    @abstractmethod
    def keep(self, examples: Any) -> None:
        """Take in the result of one of a rollout's tasks. They come in order."""

    @abstractmethod
    def losses(self, count: int, scheduled: Mapping[str, float]) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        """For each of so many minibatches: the loss, and each of `terms`."""

    def pick(self, logits: Tensor, masks: Array) -> tuple[Array, Array]:
        """For each row: an action, and the probability that the policy leaves to all but its likeliest."""
        logits = objective.masked_logits(logits, self.tensor(masks))
        sampled = objective.sample(logits, self.tensor(objective.uniform_draws(self.generator, len(masks))))[0]
        certainty, likeliest = logits.softmax(0).max(0)
        exploring = self.tensor(self.generator.random(len(masks)) < self.config.imitation.explore)
        actions = torch.where(exploring, sampled, likeliest).numpy(force=True)
        if not masks[np.arange(len(masks)), actions].all():
            raise DivergedError(objective.LOGITS_EXPLODED)
        return actions, 1 - certainty.numpy(force=True)

    def chances_of_a_label(self, doubts: Array) -> Array:
        """0 where the doubt is NaN, as it is for signals and forced moves, in which there is nothing to price."""
        return np.nan_to_num((doubts / _SURE).clip(self.config.imitation.label_confident, 1))

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def halved(numbers: Array) -> Array:
    """As float16. Torch converts many times as fast as NumPy."""
    return torch.from_numpy(numbers).half().numpy()
