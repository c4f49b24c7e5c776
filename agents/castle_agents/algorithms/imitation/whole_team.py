"""Lessons in which the learner plays every seat."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from castle_agents.algorithms.imitation.config import ImitationConfig
from castle_agents.algorithms.imitation.dealing import Dealer
from castle_agents.algorithms.imitation.examples import Decisions, ExampleBuffer, Examples, labelled
from castle_agents.algorithms.imitation.lessons import DECISIONS_A_TASK, Array, Lessons, Rollout, halved
from castle_agents.algorithms.imitation.loss import loss_terms
from castle_agents.networks.torch_network import TorchNetwork


class WholeTeamLessons(Lessons):
    """An example is one step, with every seat's view of it."""

    def __init__(
        self, config: ImitationConfig, network: TorchNetwork, generator: np.random.Generator, dealer: Dealer
    ) -> None:
        super().__init__(config, network, generator)
        self.dealer, self.groups, self.judge_name, self.trained = dealer, dealer.groups, dealer.judge.name, network
        self._bounds = np.cumsum([0, *(len(group.batch) for group in self.groups)])
        seats, numbers = self.groups[0].observations.shape[1:]
        self._at_last_signal = np.zeros((self._bounds[-1], seats, numbers if config.symbols else 0), np.float16)
        self.buffer = ExampleBuffer(config.imitation.buffer_size)

    @property
    def num_envs(self) -> int:
        return int(self._bounds[-1])

    @property
    def next_episode(self) -> int:
        return self.dealer.next_episode

    def __len__(self) -> int:
        return len(self.buffer)

    def play(self, steps: int, steps_done: int) -> Rollout:
        self.dealer.follow(steps_done)
        self.groups = self.dealer.groups
        noted: list[list[Decisions]] = [[] for _ in self.groups]
        games = wins = 0
        for _ in range(steps):
            observations = np.concatenate([group.observations for group in self.groups])
            masks = np.concatenate([group.masks for group in self.groups])
            actions, doubts = self._choose(observations, masks)
            chances = self.chances_of_a_label(np.fmax.reduce(doubts, axis=1))
            is_noted = self.generator.random(len(chances)) < chances
            for group, own, first, stop in zip(self.groups, noted, self._bounds, self._bounds[1:], strict=False):
                rows = first + np.flatnonzero(is_noted[first:stop])
                records = group.batch.episodes.view(np.uint8).reshape(stop - first, -1)[rows - first]
                seen, weights = halved(observations[rows]), (1 / chances[rows]).astype(np.float32)
                own.append(Decisions(seen, masks[rows], self._at_last_signal[rows], weights, records))
                ended = group.step(actions[first:stop])
                games, wins = games + ended.games, wins + ended.wins
            if self.config.symbols:
                signalling = self._is_signalling(masks)
                self._at_last_signal[signalling] = halved(observations[signalling])
        decisions = [Decisions(*map(np.concatenate, zip(*own, strict=True))) for own in noted]
        tasks: list[Callable[[], Any]] = [
            partial(
                labelled, group.judge, group.batch, Decisions(*(field[row : row + DECISIONS_A_TASK] for field in own))
            )
            for group, own in zip(self.groups, decisions, strict=True)
            for row in range(0, len(own.weights), DECISIONS_A_TASK)
        ]
        count = sum(len(own.weights) for own in decisions)
        return Rollout(tasks, count, count, games, wins)

    def keep(self, examples: Examples) -> None:
        self.buffer.add(examples)

    def losses(self, count: int, scheduled: Mapping[str, float]) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        for _ in range(count):
            examples = self.buffer.sample(self.config.imitation.batch_size, self.generator, self.device)
            terms = loss_terms(self.network, examples, self.config.symbols, self.generator)
            yield terms.loss(scheduled), terms._asdict()

    @torch.no_grad()
    def _choose(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """For each seat: an action, and the probability that the policy leaves to all but its likeliest."""
        actions, doubts = masks.argmax(axis=2), np.full(masks.shape[:2], np.nan)
        choosing, signalling = masks.sum(axis=2, dtype=np.int8) > 1, self._is_signalling(masks)
        if (speaking := choosing & signalling[:, None]).any():
            symbols = self.network.speak(self.tensor(observations[speaking]))[:, : self.config.symbols]
            actions[speaking] += symbols.argmax(dim=1).numpy(force=True)
        if (choosing := choosing & ~speaking).any():
            logits = self.network(self.tensor(observations[choosing]), speaking=False).logits
            actions[choosing], doubts[choosing] = self.pick(logits, masks[choosing])
        return actions, doubts

    def _is_signalling(self, masks: Array) -> NDArray[np.bool_]:
        if not self.config.symbols:
            return np.zeros(len(masks), bool)
        return masks[:, 0, self.network.architecture.signal_actions.start]
