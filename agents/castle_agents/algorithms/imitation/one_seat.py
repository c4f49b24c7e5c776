"""Lessons in which the learner has one seat beside teammates, whose answers it must take as they come."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from castle_agents.algorithms.common import sampling
from castle_agents.algorithms.games.groups import Array, BesideTeammates
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.imitation.lessons import Lessons, Rollout, halved
from castle_agents.algorithms.imitation.loss import POINTS, Terms, distribution, staked_cross_entropy
from castle_agents.planning.step_values import step_values
from castle_agents.runs.checkpoint import Checkpoint
from castle_env.games import PASS, Batch
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.pools import Pool

NO_SYMBOL = -1
_HEALTH_UNIT = 4.0  # about how far a teammate's health is from a blind guess, which puts the squared error near 1


class SeatExamples(NamedTuple):
    """Each field has a row for each choice that the learner had."""

    games: Array  # a number that the choices of one game share
    is_first: Array  # of its game
    observations: Array  # float16
    masks: Array
    costs: Array  # of each action, with the teammates' answers held fixed; 0 where the judge was not asked
    weights: Array  # how many decisions its costs stand for, or 0
    symbols: Array  # in a step of signals, the action that a teammate would take in the learner's place
    healths: Array  # of the other seats, round the table from the learner's


class _WholeSteps(BesideTeammates):
    """A step is one of the whole game, whether or not the learner is asked in it, since the judge prices those.

    Attributes:
        answers: Each seat's, in the last step.
        symbols: What a teammate would have signalled there in the learner's place.
    """

    def is_signalling(self) -> Array:
        """Which games are at a step of signals."""
        batch = self.batch
        return batch.episodes["private"]["signalling"].copy() if batch.settings.signals else np.zeros(len(batch), bool)

    def _begin(self, dealt: Array) -> None:
        self._team.reset(dealt)

    def _play(self, actions: Array) -> None:
        batch = self.batch
        self._steps = batch.episodes["steps"].copy()
        self.answers = np.full((len(batch), batch.settings.sizes[-1]), PASS)
        self.symbols = np.full(len(batch), NO_SYMBOL)
        self._team.watch(batch)
        self._let_teammates_play()
        signalling = np.flatnonzero(self._in_play() & self.is_signalling())
        self.symbols[signalling] = self._team.advise(batch, signalling)
        asked = np.flatnonzero(self._in_play())
        self._answer(asked, actions[asked])

    def _in_play(self) -> Array:
        return super()._in_play() & (self.batch.episodes["steps"] == self._steps)

    def _advance(self, rows: Array, actions: Any) -> None:
        self.answers[rows, self.batch.seats[rows]] = actions
        super()._advance(rows, actions)


class OneSeatLessons(Lessons):
    """Every choice of the learner's is an example, so that a memory sees in training what it sees in play."""

    terms = (*Terms._fields, "symbol_loss", "health_loss")

    def _deal(self, pool: Pool, saved: Checkpoint | None) -> None:
        config = self.config
        network = self.network
        assert config.teammates
        (self._size,) = config.game.party_sizes
        kind = partial(_WholeSteps, teammates=config.teammates, stand_in=None)
        self.games = TrainingGames(config, pool, config.imitation.num_envs, saved, kind)
        (self._group,) = self.games.groups
        self.judge.action_values(self._group.batch.positions())  # so that no judging thread has to fit or solve
        self._guess = nn.utils.skip_init(nn.Linear, network.policy[-1].in_features, MAX_PLAYERS - 1)
        for parameter in self._guess.parameters():
            nn.init.zeros_(parameter)
        self.trained = nn.ModuleDict({"network": network, "health": self._guess.to(self.device)})
        self._memories = torch.zeros((self.games.num_envs, network.architecture.memory), device=self.device)
        self._has_chosen = np.zeros(self.games.num_envs, bool)  # in the game under way

    def play(self, steps: int) -> Rollout:
        group = self._group
        tasks: list[Callable[[], Any]] = []
        examples = labelled = 0
        for _ in range(steps):
            unlabelled, choosing, actions = self._choose()
            priced = choosing[unlabelled.weights > 0]
            before = group.batch.select(priced)
            seats = self.games.seats[priced]
            dones = self.games.step(actions).dones
            unlabelled.symbols[:] = group.symbols[choosing]
            tasks.append(partial(self._labelled, unlabelled, before, seats, group.answers[priced]))
            examples += len(choosing)
            labelled += len(priced)
            self._memories[self.tensor(dones)] = 0
            self._has_chosen[dones] = False
        return Rollout(tasks, examples, labelled)

    def losses(self, count: int, scheduled: Mapping[str, float]) -> Iterator[tuple[Tensor, dict[str, Tensor]]]:
        settings = self.config.imitation
        size = settings.batch_size
        singly = ((self.buffer.sample(size, self.generator), [size]) for _ in range(count))
        minibatches = self.buffer.whole_games(count, size, self.generator) if self.network.memory else singly
        for examples, batch_sizes in minibatches:
            observations, masks, costs, weights, symbols, healths = map(self.tensor, examples[2:])
            blank_memories = self._memories.new_zeros((batch_sizes[0], self._memories.shape[1]))
            outputs = self.network(observations.float(), blank_memories, batch_sizes)
            probs, log_probs = distribution(sampling.masked_logits(outputs.logits, masks))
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
    def _choose(self) -> tuple[SeatExamples, Array, Array]:
        """The learner's choices without their costs and symbols, their games, and its action in every game."""
        games = self.games
        batch = self._group.batch
        actions = games.masks.argmax(axis=1)
        rows = np.flatnonzero(games.masks.sum(axis=1, dtype=np.int8) > 1)
        observations = games.observations[rows]
        masks = games.masks[rows]
        chances = np.zeros(0)
        if len(rows):
            outputs = self.network(self.tensor(observations), self._memories[self.tensor(rows)])
            self._memories[self.tensor(rows)] = outputs.memory
            actions[rows], doubts = self.pick(outputs.logits, masks)
            chances = self.chances_of_a_label(np.where(self._group.is_signalling()[rows], np.nan, doubts))
        is_priced = self.generator.random(len(rows)) < chances
        others = (games.seats[rows, None] + np.arange(1, self._size)) % self._size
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

    def _labelled(self, examples: SeatExamples, before: Batch, seats: Array, answers: Array) -> SeatExamples:
        """Fill in the costs of the decisions that have a weight, which were taken in the games of `before`."""
        if len(before):
            values = step_values(self.judge, before).action_values(answers)[np.arange(len(before)), seats]
            examples.costs[examples.weights > 0] = np.nan_to_num(np.nanmax(values, axis=1, keepdims=True) - values)
        return examples
