"""What the imitation trainer learns from. There are two kinds: a whole team's games, and one seat's."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from castle_agents.algorithms.common import sampling
from castle_agents.algorithms.games.groups import Array
from castle_agents.algorithms.games.regret import judge_named
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.imitation.buffer import Buffer
from castle_agents.algorithms.imitation.config import ImitationConfig
from castle_agents.algorithms.imitation.loss import Terms
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.runs.checkpoint import Checkpoint
from castle_env.packs.pools import Pool

_SURE = 0.2  # a decision is always labelled where the policy leaves this much probability to its other actions


class Rollout(NamedTuple):
    """What some steps of every game gave."""

    labelling: list[Callable[[], Any]]  # each asks the judge on any thread, and gives examples for the buffer
    examples: int
    labelled: int


class Lessons(ABC):
    """Plays the learner's games, keeps their labelled decisions, and turns those into losses."""

    terms: tuple[str, ...] = Terms._fields  # of the loss, by the names that the logs give them
    games: TrainingGames

    def __init__(
        self,
        config: ImitationConfig,
        network: TorchNetwork,
        generator: np.random.Generator,
        pool: Pool,
        saved: Checkpoint | None,
    ) -> None:
        self.config = config
        self.network = network
        self.generator = generator
        self.device = network.policy[0].weight.device
        self.trained: torch.nn.Module = network  # with anything else that the losses train
        self.buffer = Buffer(config.imitation.buffer_size)
        self.judge = judge_named(config.imitation.judge, config, pool)
        self._deal(pool, saved)

    @abstractmethod
    def _deal(self, pool: Pool, saved: Checkpoint | None) -> None:
        """Make `games`, and whatever follows them."""

    @abstractmethod
    def play(self, steps: int) -> Rollout:
        """Play so many steps of every game."""

    @abstractmethod
    def losses(self, count: int, scheduled: Mapping[str, float]) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        """For each of so many minibatches: the loss, and each of `terms`."""

    def pick(self, logits: Tensor, masks: Array) -> tuple[Array, Array]:
        """For each row: an action, and the probability that the policy leaves to all but its likeliest."""
        logits = sampling.masked_logits(logits, self.tensor(masks))
        sampled = sampling.sample(logits, self.tensor(sampling.uniform_draws(self.generator, len(masks))))[0]
        certainty, likeliest = logits.softmax(0).max(0)
        exploring = self.tensor(self.generator.random(len(masks)) < self.config.imitation.explore)
        return sampling.legal_actions(torch.where(exploring, sampled, likeliest), masks), 1 - certainty.numpy(
            force=True
        )

    def chances_of_a_label(self, doubts: Array) -> Array:
        """0 where the doubt is NaN, as it is for signals and forced moves, in which there is nothing to price."""
        return np.nan_to_num((doubts / _SURE).clip(self.config.imitation.label_confident, 1))

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)


def halved(numbers: Array) -> Array:
    """As float16. Torch converts many times as fast as NumPy."""
    return torch.from_numpy(numbers).half().numpy()
