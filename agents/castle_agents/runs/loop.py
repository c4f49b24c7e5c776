"""The loop of a run: update, evaluate, log and save, from wherever its folder stands."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from castle_agents.policies.network import BEST_WEIGHTS, LAST_WEIGHTS, save_network
from castle_agents.runs.callbacks import Callbacks
from castle_agents.runs.checkpoint import Checkpoint, Counters, write_checkpoint
from castle_agents.runs.evaluation import Evaluator
from castle_agents.runs.folder import CHECKPOINT_FILE, EVENTS_FILE, PROGRESS_FILE, Run, has_trained
from castle_agents.runs.logs import EventLog, ProgressTable
from castle_agents.runs.progress_bar import ProgressBar
from castle_agents.runs.resuming import checkpoint_of, steps_of
from castle_agents.runs.stopping import RunStopped, deferred_signals
from castle_agents.runs.trainer import DivergedError, StartTrainer, Trainer
from castle_env.errors import CastleError
from castle_env.plain_text import printable

# torch raises a plain RuntimeError, in other words for each device and system.
_NO_MEMORY = re.compile(r"out of memory|allocate memory|not enough memory|bad_alloc")


class TrainingFailedError(CastleError):
    """These settings cannot be trained."""


def carry_out(run: Run, start_trainer: StartTrainer, more_callbacks: Sequence[Any] = ()) -> dict[str, float]:
    """Finish the run's budget, and give the row of progress.csv that belongs to its best weights."""
    table = ProgressTable(run.folder / PROGRESS_FILE)
    saved = checkpoint_of(run, table)
    counters = saved.counters if saved else Counters()
    callbacks = Callbacks(run.config.callbacks, more_callbacks)
    with _failures_explained(run, counters), start_trainer(run.config, run.pack, saved) as trainer:
        # Only now has all been accepted, and may the folder change.
        loop = _Loop(run, trainer, counters, table, callbacks)
        if counters.steps < run.config.steps:
            loop.train()
        else:
            print(printable(f"{run.folder} has trained all {counters.steps:,} steps"), file=sys.stderr)
    return counters.best


@contextmanager
def _failures_explained(run: Run, counters: Counters) -> Iterator[None]:
    def failure(what: str, settings: str) -> CastleError:
        kept = f", in a new run; `start_from: {run.folder}` takes this one's weights" if has_trained(run.folder) else ""
        return TrainingFailedError(f"training {what}. Lower {settings}{kept}")

    try:
        yield
    except DivergedError as error:
        raise failure(f"diverged after step {counters.steps:,}: {error}", run.config.causes_divergence) from None
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
            raise
        raise failure("ran out of memory", run.config.costs_memory) from None


class _Loop:
    def __init__(
        self, run: Run, trainer: Trainer, counters: Counters, table: ProgressTable, callbacks: Callbacks
    ) -> None:
        self.run, self.trainer, self.counters, self.table = run, trainer, counters, table
        self.evaluator, self.callbacks = Evaluator(run.config, run.pack), callbacks
        counters.run = run.identity
        table.cut_back(counters.steps)
        self.events = EventLog(run.folder / EVENTS_FILE, counters.steps, run.config.flat())
        if counters.steps:
            self._copy_from_checkpoint(only_if_stale=True)  # the run may have been killed just after it
        if counters.steps < run.config.steps and steps_of(run.folder / BEST_WEIGHTS) != counters.best.get("steps"):
            counters.best = {}  # those weights are gone, so their score must not keep others out

    def train(self) -> None:
        advice = f"{self.run.folder} is saved; mend the callback, and continue with --resume"
        self.callbacks.tell("on_start", self.run.folder, self.run.config.flat())
        try:
            self.callbacks.raise_fault(advice)
            self._train()
        finally:
            self.callbacks.tell("on_end")
        self.callbacks.raise_fault(advice)

    def _train(self) -> None:
        config, counters = self.run.config, self.counters
        with deferred_signals() as signals, ProgressBar(str(self.run.folder), config.steps, counters.steps) as bar:
            began, saved_at = time.monotonic() - counters.seconds, counters.seconds
            while counters.steps < config.steps:
                before = counters.steps
                figures = self._update()
                counters.seconds = time.monotonic() - began
                every = config.evaluation.every
                evaluating = counters.steps // every > before // every or counters.steps >= config.steps
                evaluating |= self.callbacks.want_to_stop  # so that the run has best weights
                if evaluating:
                    self._evaluate(figures)
                    bar.announce(counters.latest)
                bar.show(counters.steps, figures["steps_per_second"], counters.latest)
                stopping = bool(signals) or self.callbacks.want_to_stop
                if evaluating or stopping or not before or counters.seconds - saved_at >= config.checkpoint_seconds:
                    self._save()
                    saved_at = counters.seconds
                if stopping:
                    break
            if signals:
                raise RunStopped(signals[0], self.run.folder, counters.steps)

    def _update(self) -> dict[str, float]:
        counters, began = self.counters, time.perf_counter()
        update = self.trainer.update(counters.steps)
        figures = {**update.figures, "steps_per_second": update.steps / (time.perf_counter() - began)}
        counters.steps += update.steps
        counters.games += update.games
        counters.next_episode = update.next_episode
        wins = {"win_rate": update.wins / update.games} if update.games else {}
        self.events.add_scalars("train", counters.steps, figures | wins)
        self.callbacks.tell("on_update", counters.steps, figures | wins)
        return figures

    def _evaluate(self, figures: dict[str, float]) -> None:
        counters, scores = self.counters, self.evaluator.scores(self.trainer.weights())
        self.events.add_scalars("evaluation", counters.steps, scores)
        self.callbacks.tell("on_evaluation", counters.steps, dict(scores))
        row = {"steps": counters.steps, "seconds": counters.seconds, **scores, "games": counters.games, **figures}
        counters.latest = row
        if self.evaluator.is_as_good(row, counters.best):
            counters.best = row

    def _save(self) -> None:
        self.events.sync()
        checkpoint = Checkpoint(self.run.folder / CHECKPOINT_FILE, self.counters, self.trainer.state())
        write_checkpoint(checkpoint, self.run.config.version)
        self._copy_from_checkpoint()

    def _copy_from_checkpoint(self, *, only_if_stale: bool = False) -> None:
        """The table and the weights files follow the checkpoint, so they are never ahead of it."""
        counters, weights = self.counters, self.trainer.weights()
        if counters.latest:
            self.table.add(counters.latest)
        for name in (LAST_WEIGHTS, BEST_WEIGHTS) if counters.best.get("steps") == counters.steps else (LAST_WEIGHTS,):
            path = self.run.folder / name
            if not (only_if_stale and steps_of(path) == counters.steps):
                save_network(weights, path, {"steps": counters.steps, "seed": self.run.config.seed})
