"""The imitation trainer: play, have the judge label the decisions, and learn from earlier labels meanwhile."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from castle_agents.policies.network_policy import Weights
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import DivergedError, Trainer, Update
from castle_agents.trainers.common import objective, torch_setup
from castle_agents.trainers.common.torch_network import TorchNetwork
from castle_agents.trainers.common.warm_start import start_from
from castle_agents.trainers.imitation.config import ImitationConfig
from castle_agents.trainers.imitation.dealing import Dealer
from castle_agents.trainers.imitation.examples import Decisions, ExampleBuffer, Examples, labelled
from castle_agents.trainers.imitation.loss import Terms, loss_terms
from castle_env.packs.schema import Pack

Array = NDArray[Any]

_DECISIONS_A_TASK = 384  # few enough to share out evenly, and enough that Python's part of a task is small
_SURE = 0.2  # a decision is always labelled where the policy leaves this much probability to its other actions


@contextmanager
def start(config: ImitationConfig, pack: Pack, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The trainer, for as long as a run lasts. One thread learns, and the others judge."""
    helpers = ThreadPoolExecutor(config.threads - 1) if config.threads > 1 else None
    try:
        with torch_setup.using_threads(1):
            yield ImitationTrainer(config, pack, saved, helpers)
    finally:
        if helpers:
            helpers.shutdown(cancel_futures=True)


class ImitationTrainer:
    """Its results are the same with any number of threads. A checkpoint leaves out the buffer, which fills again."""

    def __init__(
        self, config: ImitationConfig, pack: Pack, saved: Checkpoint | None = None, helpers: Executor | None = None
    ) -> None:
        self.config, self._helpers, self.device = config, helpers, torch_setup.device_named(config.device)
        self.dtype = torch_setup.dtype_for(config.precision, self.device)
        self.network = TorchNetwork(config.architecture, config.seed).to(self.device)
        kind, settings = torch_setup.optimizer_named(config.imitation.optimizer)
        self.optimizer = kind(self.network.parameters(), **settings)
        self.generator = np.random.default_rng(config.seed)
        if saved:
            torch_setup.restore(saved, self.network, self.optimizer, self.generator)
        elif config.start_from:
            start_from(config.start_from, [self.network])
        self.dealer = Dealer(config, pack, *((saved.counters.steps, saved.counters.next_episode) if saved else (0, 0)))
        self.groups, self.network.taught_by = self.dealer.groups, self.dealer.judge.name
        self._bounds = np.cumsum([0, *(len(group.batch) for group in self.groups)])
        seats, numbers = self.groups[0].observations.shape[1:]
        self._at_last_signal = np.zeros((self._bounds[-1], seats, numbers if config.symbols else 0), np.float16)
        self.buffer = ExampleBuffer(config.imitation.buffer_size)

    def update(self, steps_done: int) -> Update:
        """Play one rollout, and learn while it is labelled. The last is cut to the step that reaches the budget."""
        self.dealer.follow(steps_done)
        self.groups = self.dealer.groups
        envs, scheduled = int(self._bounds[-1]), self.config.scheduled(steps_done)
        steps = min(envs * self.config.imitation.rollout_steps, self.config.steps - steps_done)
        decisions, games, wins = self._play(length := -(-steps // envs))
        labelling = self._start_labelling(decisions)
        if not len(self.buffer):  # at the start, and on resuming, there are no earlier labels to learn from
            self._keep(labelling)
            labelling = list
        count = sum(len(each.weights) for each in decisions)
        figures = self._learn(count, scheduled) | {"labelled_share": count / (length * envs)} | scheduled
        self._keep(labelling)
        return Update(steps, games, wins, self.dealer.next_episode, figures)

    def weights(self) -> Weights:
        return self.network.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.network, self.optimizer, self.generator)

    def _play(self, steps: int) -> tuple[list[Decisions], int, int]:
        """Returns each group's decisions that are to be labelled, the games that ended, and those that were won."""
        self.network.eval()
        noted: list[list[Decisions]] = [[] for _ in self.groups]
        games = wins = 0
        for _ in range(steps):
            observations = np.concatenate([group.observations for group in self.groups])
            masks = np.concatenate([group.masks for group in self.groups])
            actions, doubts = self._choose(observations, masks)
            chances = self._chances_of_a_label(doubts)
            is_noted = self.generator.random(len(chances)) < chances
            for group, own, first, stop in zip(self.groups, noted, self._bounds, self._bounds[1:], strict=False):
                rows = first + np.flatnonzero(is_noted[first:stop])
                records = group.batch.episodes.view(np.uint8).reshape(stop - first, -1)[rows - first]
                seen, weights = _halved(observations[rows]), (1 / chances[rows]).astype(np.float32)
                own.append(Decisions(seen, masks[rows], self._at_last_signal[rows], weights, records))
                ended = group.step(actions[first:stop])
                games, wins = games + ended.games, wins + ended.wins
            if self.config.symbols:
                signalling = self._is_signalling(masks)
                self._at_last_signal[signalling] = _halved(observations[signalling])
        return [Decisions(*map(np.concatenate, zip(*own, strict=True))) for own in noted], games, wins

    @torch.no_grad()
    def _choose(self, observations: Array, masks: Array) -> tuple[Array, Array]:
        """For each seat: an action, and the probability that the policy leaves to all but its likeliest."""
        actions, doubts = masks.argmax(axis=2), np.full(masks.shape[:2], np.nan)
        choosing, signalling = masks.sum(axis=2, dtype=np.int8) > 1, self._is_signalling(masks)
        with torch_setup.computing_in(self.dtype, self.device):
            if (speaking := choosing & signalling[:, None]).any():
                symbols = self.network.speak(self._tensor(observations[speaking]))[:, : self.config.symbols]
                actions[speaking] += symbols.argmax(dim=1).numpy(force=True)
            if not (choosing := choosing & ~speaking).any():
                return actions, doubts
            outputs = self.network(self._tensor(observations[choosing]), speaking=False)
        logits, count = objective.masked_logits(outputs.logits, self._tensor(masks[choosing])), int(choosing.sum())
        sampled = objective.sample(logits, self._tensor(objective.uniform_draws(self.generator, count)))[0]
        certainty, likeliest = logits.softmax(0).max(0)
        exploring = self._tensor(self.generator.random(count) < self.config.imitation.explore)
        actions[choosing] = torch.where(exploring, sampled, likeliest).numpy(force=True)
        doubts[choosing] = 1 - certainty.numpy(force=True)
        if not np.take_along_axis(masks, actions[..., None], axis=2).all():
            raise DivergedError(objective.LOGITS_EXPLODED)
        return actions, doubts

    def _is_signalling(self, masks: Array) -> NDArray[np.bool_]:
        if not self.config.symbols:
            return np.zeros(len(masks), bool)
        return masks[:, 0, self.network.architecture.signal_actions.start]

    def _chances_of_a_label(self, doubts: Array) -> Array:
        """0 for signals and forced moves, in which there is nothing to price."""
        doubt = np.fmax.reduce(doubts, axis=1)
        return np.nan_to_num((doubt / _SURE).clip(self.config.imitation.label_confident, 1))

    def _start_labelling(self, decisions: list[Decisions]) -> Callable[[], list[Examples]]:
        """Hand the work to the other threads. The result does what they have not begun, and gives all labels."""
        tasks = [
            partial(
                labelled, group.judge, group.batch, Decisions(*(field[row : row + _DECISIONS_A_TASK] for field in own))
            )
            for group, own in zip(self.groups, decisions, strict=True)
            for row in range(0, len(own.weights), _DECISIONS_A_TASK)
        ]
        futures = [self._helpers.submit(task) if self._helpers else None for task in tasks]

        def finish() -> list[Examples]:
            last_first = zip(reversed(tasks), reversed(futures), strict=True)
            found = [task() if future is None or future.cancel() else future.result() for task, future in last_first]
            return found[::-1]

        return finish

    def _keep(self, labelling: Callable[[], list[Examples]]) -> None:
        for examples in labelling():
            self.buffer.add(examples)

    def _learn(self, new_examples: int, scheduled: dict[str, float]) -> dict[str, float]:
        """Take the steps that so many new examples pay for, and give the means of their terms."""
        settings, history = self.config.imitation, []
        self.network.train()
        self.optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        count = round(new_examples * settings.reuse / settings.batch_size)
        for _ in range(max(count, 1) if len(self.buffer) else 0):
            examples = self.buffer.sample(settings.batch_size, self.generator, self.device)
            with torch_setup.computing_in(self.dtype, self.device):
                terms = loss_terms(self.network, examples, self.config.symbols, self.generator)
            self.optimizer.zero_grad()
            terms.loss(scheduled).backward()
            objective.take_step(self.optimizer, list(self.network.parameters()), settings.max_grad_norm)
            history.append(torch.stack(terms).detach())
        self.network.refuse_divergence()
        means = torch.stack(history).mean(dim=0).tolist() if history else [0.0] * len(Terms._fields)
        return dict(zip(Terms._fields, means, strict=True))

    def _tensor(self, array: Array) -> torch.Tensor:
        return torch.from_numpy(array).to(self.device)


def _halved(numbers: Array) -> Array:
    """As float16. Torch converts many times as fast as NumPy."""
    return torch.from_numpy(numbers).half().numpy()
