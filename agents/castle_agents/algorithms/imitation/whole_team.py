"""Lessons in which the learner plays every seat."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from castle_agents.algorithms.games.groups import Array, AskedSeat, BatchGroup, EverySeat, by_seat
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.imitation.examples import Decisions, Examples, labelled
from castle_agents.algorithms.imitation.lessons import Lessons, Rollout, halved
from castle_agents.algorithms.imitation.loss import loss_terms
from castle_agents.runs.checkpoint import Checkpoint
from castle_env.packs.pools import Pool

_DECISIONS_A_TASK = 384  # few enough to share out evenly, and enough that Python's part of a task is small


class WholeTeamLessons(Lessons):
    """An example is one step, with a column for each seat's view of it. The open game has one, for the seat asked."""

    def _deal(self, pool: Pool, saved: Checkpoint | None) -> None:
        config = self.config
        kind = EverySeat if config.version.is_private else AskedSeat
        self.games = TrainingGames(config, pool, config.imitation.num_envs, saved, kind)
        envs, seats, numbers = by_seat(self.games.observations).shape
        self._at_last_signal = np.zeros((envs, seats, numbers if config.symbols else 0), np.float16)
        for group in self.games.groups:  # so that any fit or solve is done here, and not in a judging thread
            self.judge.action_values(group.batch.positions())

    def play(self, steps: int) -> Rollout:
        games = self.games
        noted: dict[BatchGroup, list[Decisions]] = defaultdict(list)
        noted_envs: dict[BatchGroup, list[Array]] = defaultdict(list)
        for _ in range(steps):
            observations = by_seat(games.observations)
            masks = by_seat(games.masks)
            actions, doubts = self._choose(observations, masks)
            chances = self.chances_of_a_label(np.fmax.reduce(doubts, axis=1))
            is_noted = self.generator.random(len(chances)) < chances
            for group in games.groups:
                envs = group.deal.envs
                rows = envs.start + np.flatnonzero(is_noted[envs.start : envs.stop])
                records = group.batch.episodes.view(np.uint8).reshape(len(envs), -1)[rows - envs.start]
                weights = (1 / chances[rows]).astype(np.float32)
                seen = halved(observations[rows])
                noted[group].append(Decisions(seen, masks[rows], self._at_last_signal[rows], weights, records))
                noted_envs[group].append(rows)
            games.step(actions.reshape(games.masks.shape[:-1]))
            if self.config.symbols:
                signalling = self._is_signalling(masks)
                self._at_last_signal[signalling] = halved(observations[signalling])
        tasks: list[Callable[[], Any]] = []
        count = 0
        for group, by_step in noted.items():
            decisions = Decisions(*map(np.concatenate, zip(*by_step, strict=True)))
            count += len(decisions.weights)
            # The judge is faster on one game's decisions in a row, which share a pack and much of their look-ahead.
            order = np.concatenate(noted_envs[group]).argsort(kind="stable")
            for first in range(0, len(order), _DECISIONS_A_TASK):
                some = Decisions(*(field[order[first : first + _DECISIONS_A_TASK]] for field in decisions))
                tasks.append(partial(labelled, self.judge, group.batch, some))
        return Rollout(tasks, count, count)

    def losses(self, count: int, scheduled: Mapping[str, float]) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        for _ in range(count):
            examples = Examples(*map(self.tensor, self.buffer.sample(self.config.imitation.batch_size, self.generator)))
            terms = loss_terms(self.network, examples, self.config.symbols, self.generator)
            yield terms.loss(scheduled), terms._asdict()

    @torch.no_grad()
    def _choose(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """For each seat: an action, and the probability that the policy leaves to all but its likeliest."""
        actions = masks.argmax(axis=2)
        doubts = np.full(masks.shape[:2], np.nan)
        choosing = masks.sum(axis=2, dtype=np.int8) > 1
        if (speaking := choosing & self._is_signalling(masks)[:, None]).any():
            symbols = self.network.speak(self.tensor(observations[speaking]))[:, : self.config.symbols]
            actions[speaking] += symbols.argmax(dim=1).numpy(force=True)
        if (choosing := choosing & ~speaking).any():
            logits = self.network(self.tensor(observations[choosing]), speaking=False).logits
            actions[choosing], doubts[choosing] = self.pick(logits, masks[choosing])
        return actions, doubts

    def _is_signalling(self, masks: Array) -> Array:
        if not self.config.symbols:
            return np.zeros(len(masks), bool)
        return masks[:, 0, self.network.architecture.signal_actions.start]
