"""The imitation trainer: play, have the judge label the decisions, and learn from earlier labels meanwhile."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.imitation.config import ImitationConfig
from castle_agents.algorithms.imitation.lessons import Lessons
from castle_agents.algorithms.imitation.one_seat import OneSeatLessons
from castle_agents.algorithms.imitation.whole_team import WholeTeamLessons
from castle_agents.networks.network_policy import Weights
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.trainer import Trainer, Update
from castle_env.packs.pools import Pool


@contextmanager
def start(config: ImitationConfig, pool: Pool, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The trainer, for as long as a run lasts. One thread learns, and the others judge."""
    helpers = ThreadPoolExecutor(config.threads - 1) if config.threads > 1 else None
    try:
        with torch_setup.using_threads(1):
            yield ImitationTrainer(config, pool, saved, helpers)
    finally:
        if helpers:
            helpers.shutdown(cancel_futures=True)


class ImitationTrainer:
    """Its results are the same with any number of threads. A checkpoint leaves out the buffer, which fills again."""

    def __init__(
        self, config: ImitationConfig, pool: Pool, saved: Checkpoint | None = None, helpers: Executor | None = None
    ) -> None:
        self.config = config
        self._helpers = helpers
        self.device = torch_setup.device_named(config.device)
        self.dtype = torch_setup.dtype_for(config.precision, self.device)
        self.network = TorchNetwork(config.architecture, config.seed).to(self.device)
        self.generator = np.random.default_rng(config.seed)
        if config.first_weights and not saved:
            start_from(config.first_weights, [self.network], config.teammates.fixed_seat if config.teammates else None)
        lessons = OneSeatLessons if config.teammates else WholeTeamLessons
        self.lessons: Lessons = lessons(config, self.network, self.generator, pool, saved)
        self.optimizer = torch_setup.optimizer_named(config.imitation.optimizer)(self.lessons.trained.parameters())
        if saved:
            torch_setup.restore(saved, self.lessons.trained, self.optimizer, self.generator)
        self.network.taught_by = self.lessons.judge.name

    def update(self, steps_done: int) -> Update:
        """Play one rollout, and learn while it is labelled. The last is cut to the step that reaches the budget."""
        games = self.lessons.games
        games.follow(steps_done)
        envs = games.num_envs
        scheduled = self.config.scheduled(steps_done)
        steps = min(envs * self.config.imitation.rollout_steps, self.config.steps - steps_done)
        self.network.eval()
        with torch_setup.computing_in(self.dtype, self.device):
            rollout = self.lessons.play(length := -(-steps // envs))
        labelling = self._start_labelling(rollout.labelling)
        if not len(self.lessons.buffer):  # at the start, and on resuming, there are no earlier labels to learn from
            self._keep(labelling)
            labelling = list
        figures = self._learn(rollout.examples, scheduled) | {"labelled_share": rollout.labelled / (length * envs)}
        self._keep(labelling)
        return games.report(steps, figures | scheduled)

    def weights(self) -> Weights:
        return self.network.export()

    def state(self) -> TrainerState:
        return torch_setup.state_of(self.lessons.trained, self.optimizer, self.generator)

    def _start_labelling(self, tasks: list[Callable[[], Any]]) -> Callable[[], list[Any]]:
        """Hand the work to the other threads. The result does what they have not begun, and gives all labels."""
        futures = [self._helpers.submit(task) if self._helpers else None for task in tasks]

        def finish() -> list[Any]:
            last_first = zip(reversed(tasks), reversed(futures), strict=True)
            found = [task() if future is None or future.cancel() else future.result() for task, future in last_first]
            return found[::-1]

        return finish

    def _keep(self, labelling: Callable[[], list[Any]]) -> None:
        for examples in labelling():
            self.lessons.buffer.add(examples)

    def _learn(self, new_examples: int, scheduled: dict[str, float]) -> dict[str, float]:
        """Take the steps that so many new examples pay for, and give the means of their terms."""
        settings = self.config.imitation
        history = []
        self.network.train()
        self.optimizer.param_groups[0]["lr"] = scheduled["learning_rate"]
        count = max(round(new_examples * settings.reuse / settings.batch_size), 1) if len(self.lessons.buffer) else 0
        losses = self.lessons.losses(count, scheduled)
        for _ in range(count):
            with torch_setup.computing_in(self.dtype, self.device):
                loss, terms = next(losses)
            self.optimizer.zero_grad()
            loss.backward()
            torch_setup.clip_gradients(list(self.lessons.trained.parameters()), settings.max_grad_norm)
            self.optimizer.step()
            history.append(torch.stack([terms[name] for name in self.lessons.terms]).detach())
        self.network.refuse_divergence()
        means = torch.stack(history).mean(dim=0).tolist() if history else [0.0] * len(self.lessons.terms)
        return dict(zip(self.lessons.terms, means, strict=True))
