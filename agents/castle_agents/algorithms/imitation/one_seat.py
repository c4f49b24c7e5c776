"""Lessons in which the learner has one seat beside teammates, whose answers it must take as they come."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from castle_agents.algorithms.common import objective
from castle_agents.algorithms.imitation.config import ImitationConfig
from castle_agents.algorithms.imitation.lessons import Array, Lessons, Rollout, halved
from castle_agents.algorithms.imitation.loss import POINTS, Terms, distribution, staked_cross_entropy
from castle_agents.algorithms.imitation.seat_examples import NO_SYMBOL, SeatBuffer, SeatExamples
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.planning.judges import find_judge
from castle_agents.planning.step_values import step_values
from castle_agents.teams.team import Team
from castle_agents.wrappers.teammates import learners_seats, warn_of_test_partners
from castle_env.games import PASS, SIT_OUT, Batch, ObservedBatch, Phase
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.schema import Pack

_HEALTH_UNIT = 4.0  # about how far a teammate's health is from a blind guess, which puts the squared error near 1


class OneSeatLessons(Lessons):
    """Every choice of the learner's is an example, so that a memory sees in training what it sees in play."""

    terms = (*Terms._fields, "symbol_loss", "health_loss")

    def __init__(
        self, config: ImitationConfig, network: TorchNetwork, generator: np.random.Generator, pack: Pack, episode: int
    ) -> None:
        """Deal each env's game of this `episode`."""
        super().__init__(config, network, generator)
        assert config.teammates
        (self._size,), envs, name = config.game.party_sizes, config.imitation.num_envs, config.imitation.judge
        settings, self._seat = config.game.settings(pack, self._size), config.teammates.seat
        warn_of_test_partners(config.teammates.policies, settings)
        self._team = Team(config.teammates.by_seat(self._size), config.seed, settings=settings, live=True)
        self._team.reset(np.ones(envs, bool))
        self._batch = ObservedBatch(config.version, settings, envs)
        self._batch.deal(config.seed, np.arange(envs), episode)
        self._judge = find_judge(settings, None if name == "auto" else name)
        self._judge.action_values(self._batch.positions())  # any fit or solve is done here, and not in a judging thread
        self.judge_name = self._judge.name
        self._guess = nn.utils.skip_init(nn.Linear, network.policy[-1].in_features, MAX_PLAYERS - 1)
        for parameter in self._guess.parameters():
            nn.init.zeros_(parameter)
        self.trained = nn.ModuleDict({"network": network, "health": self._guess.to(self.device)})
        self._memories = torch.zeros((envs, network.architecture.memory), device=self.device)
        self._has_chosen = np.zeros(envs, bool)  # in the game under way
        self._buffer = SeatBuffer(config.imitation.buffer_size)

    @property
    def num_envs(self) -> int:
        return len(self._batch)

    @property
    def next_episode(self) -> int:
        return int(self._batch.episodes["number"].max()) + 1

    def __len__(self) -> int:
        return len(self._buffer)

    def play(self, steps: int, steps_done: int) -> Rollout:
        batch, tasks = self._batch, list[Callable[[], Any]]()
        examples = labelled = games = wins = 0
        for _ in range(steps):
            seats = learners_seats(batch, self._seat)
            unlabelled, choosing, actions = self._choose(seats)
            priced = choosing[unlabelled.weights > 0]
            before = batch.select(priced)
            answers, teammates_symbols = self._play_step(seats, actions)
            unlabelled.symbols[:] = teammates_symbols[choosing]
            tasks.append(partial(self._labelled, unlabelled, before, seats[priced], answers[priced]))
            ended = batch.finished
            examples, labelled = examples + len(choosing), labelled + len(priced)
            games, wins = games + int(ended.sum()), wins + int((batch.games["phase"] == Phase.WON).sum())
            self._memories[self.tensor(ended)], self._has_chosen[ended] = 0, False
            self._team.reset(ended)
            batch.deal_next(ended)
        return Rollout(tasks, examples, labelled, games, wins)

    def keep(self, examples: SeatExamples) -> None:
        self._buffer.add(examples)

    def losses(self, count: int, scheduled: Mapping[str, float]) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        settings = self.config.imitation
        minibatches = self._buffer.whole_games if self.network.memory else self._buffer.single_decisions
        for examples, batch_sizes in minibatches(count, settings.batch_size, self.generator):
            observations, masks, costs, weights, symbols, healths = map(self.tensor, examples[2:])
            blank_memories = self._memories.new_zeros((batch_sizes[0], self._memories.shape[1]))
            outputs = self.network(observations.float(), blank_memories, batch_sizes)
            probs, log_probs = distribution(objective.masked_logits(outputs.logits, masks))
            weights = weights / weights.sum().clamp(min=1)
            terms = Terms(
                expected_cost=((probs * costs.T).sum(0) * weights).sum(),
                entropy=-((probs * log_probs).sum(0) * weights).sum(),
                cross_entropy=(staked_cross_entropy(log_probs, costs.T, masks) * weights).sum(),
            )
            is_signal = symbols != NO_SYMBOL
            surprise = -log_probs.gather(0, symbols.clamp(min=0)[None])[0]
            symbol_loss = (surprise * is_signal).sum() / is_signal.sum().clamp(min=1)
            errors = self._guess(outputs.last_hidden).float()[:, : self._size - 1] - healths / _HEALTH_UNIT
            health_loss = errors.square().sum() / max(errors.numel(), 1)
            extra = settings.copy_symbols * symbol_loss + settings.guess_health * health_loss
            figures = terms._asdict() | {"symbol_loss": symbol_loss, "health_loss": health_loss}
            yield terms.loss(scheduled) + POINTS * extra, figures

    @torch.no_grad()
    def _choose(self, seats: Array) -> tuple[SeatExamples, Array, Array]:
        """The learner's choices without their costs and symbols, their games, and its action in every game."""
        batch = self._batch
        observations, masks, _ = batch.observe(seats)
        actions, rows = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1, dtype=np.int8) > 1)
        observations, masks, chances = observations[rows], masks[rows].view(bool), np.zeros(0)
        if len(rows):
            outputs = self.network(self.tensor(observations), self._memories[self.tensor(rows)])
            self._memories[self.tensor(rows)] = outputs.memory
            actions[rows], doubts = self.pick(outputs.logits, masks)
            chances = self.chances_of_a_label(np.where(self._is_signalling()[rows], np.nan, doubts))
        is_priced = self.generator.random(len(rows)) < chances
        others = (seats[rows, None] + np.arange(1, self._size)) % self._size
        examples = SeatExamples(
            games=batch.episodes["number"][rows].astype(np.int64) * len(batch) + rows,
            is_first=~self._has_chosen[rows],
            observations=halved(observations),
            masks=masks,
            costs=np.zeros(masks.shape, np.float32),
            weights=np.divide(1, chances, where=is_priced, out=np.zeros(len(rows))).astype(np.float32),
            symbols=np.full(len(rows), NO_SYMBOL),
            healths=batch.games["health"][rows[:, None], others].astype(np.float32),
        )
        self._has_chosen[rows] = True
        return examples, rows, actions

    def _play_step(self, seats: Array, actions: Array) -> tuple[Array, Array]:
        """Play a whole step of every game. Returns each seat's answer, and what a teammate would have signalled."""
        batch, signalling = self._batch, self._is_signalling()
        answers, symbols = np.full((len(batch), self._size), PASS), np.full(len(batch), NO_SYMBOL)
        rows, steps = np.flatnonzero(~batch.finished), batch.episodes["steps"].copy()
        self._team.watch(batch)
        while len(rows):
            asked, played = batch.seats[rows], np.full(len(batch), SIT_OUT)
            is_own = asked == seats[rows]
            wanted = rows[~is_own | signalling[rows]]
            played[wanted] = self._team.advise(batch, wanted)
            own = rows[is_own]
            symbols[own], played[own] = np.where(signalling[own], played[own], NO_SYMBOL), actions[own]
            answers[rows, asked] = played[rows]
            self._team.witness(batch, rows, played[rows])
            batch.advance(played)
            rows = rows[batch.episodes["steps"][rows] == steps[rows]]
        return answers, symbols

    def _is_signalling(self) -> Array:
        batch = self._batch
        return batch.episodes["private"]["signalling"].copy() if self.config.symbols else np.zeros(len(batch), bool)

    def _labelled(self, examples: SeatExamples, before: Batch, seats: Array, answers: Array) -> SeatExamples:
        """Fill in the costs of the decisions that have a weight, which were taken in the games of `before`."""
        if len(before):
            values = step_values(self._judge, before).action_values(answers)[np.arange(len(before)), seats]
            examples.costs[examples.weights > 0] = np.nan_to_num(np.nanmax(values, axis=1, keepdims=True) - values)
        return examples
