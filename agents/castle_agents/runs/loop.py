"""The loop of a run: update, evaluate, log and save, from wherever its folder stands."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

from castle_agents.networks.weights_file import BEST_WEIGHTS, save_network
from castle_agents.runs.callbacks import Callbacks
from castle_agents.runs.checkpoint import Checkpoint, Counters, write_checkpoint
from castle_agents.runs.curve import CurveFile
from castle_agents.runs.evaluation import Evaluator
from castle_agents.runs.folder import CHECKPOINT_FILE, CURVE_FILE, EVENTS_FILE, Run, has_trained
from castle_agents.runs.generators import GlobalGenerators
from castle_agents.runs.logs import EventLog, ProgressTable
from castle_agents.runs.progress_bar import ProgressBar
from castle_agents.runs.resuming import stale_weights, standing_of, steps_of, weights_due
from castle_agents.runs.stopping import RunStopped, deferred_signals, in_main_thread
from castle_agents.runs.trainer import DivergedError, StartTrainer, Trainer
from castle_env.errors import CastleError
from castle_env.plain_text import printable

# torch raises a plain RuntimeError, in other words for each device and system.
_NO_MEMORY = re.compile(r"out of memory|allocate memory|not enough memory|bad_alloc")


class TrainingFailedError(CastleError):
    """These settings cannot be trained."""


def carry_out(
    run: Run,
    start_trainer: StartTrainer,
    more_callbacks: Sequence[Any] = (),
    *,
    among_others_as: str | None = None,
    on_save: Callable[[], None] | None = None,
) -> dict[str, float]:
    """Finish the run's budget. A run that has done so already starts no trainer, and imports no code.

    Args:
        run: One whose folder this process has locked.
        start_trainer: Starts its algorithm.
        more_callbacks: Objects to join the config's callbacks.
        among_others_as: The name on its lines, if other processes train runs beside it.
        on_save: Called whenever its files have changed, and belong together.

    Returns:
        The row of progress.csv that belongs to its best weights.
    """
    config, (table, saved, is_finished) = run.config, standing_of(run)
    counters = saved.counters if saved else Counters()
    if is_finished:
        table.cut_back(counters.steps)
        table.add(counters.latest)
        print(printable(f"{run.folder} has trained all {counters.steps:,} steps"), file=sys.stderr)
        return counters.best
    callbacks = Callbacks(config.callbacks if counters.steps < config.steps else (), more_callbacks)
    generators = GlobalGenerators(config.seed, counters.steps, config.device)
    own_chance: Any = generators.lent if config.uses_global_generators else nullcontext
    with _failures_explained(run, counters), ExitStack() as while_closing, ExitStack() as started:
        with own_chance():
            trainer = started.enter_context(start_trainer(config, run.pack, saved))
            started.callback(lambda: while_closing.enter_context(own_chance()))  # closing may draw from them too
            # Only now has all been accepted, and may the folder change.
            loop = _Loop(run, trainer, counters, table, callbacks, own_chance, on_save or (lambda: None))
        if counters.steps < config.steps:
            is_alone = in_main_thread() and not among_others_as
            loop.train(ProgressBar(among_others_as or str(run.folder), config.steps, counters.steps, alone=is_alone))
    return counters.best


def ran_out_of_memory(error: BaseException) -> bool:
    """Whether that is what Python, NumPy or torch means by this error."""
    return isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and bool(_NO_MEMORY.search(str(error))))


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
        if not ran_out_of_memory(error):
            raise
        raise failure("ran out of memory", run.config.costs_memory) from None


class _Loop:
    """The trainer and the evaluator work inside `own_chance()`. Callbacks are the caller's, and work outside it."""

    def __init__(
        self,
        run: Run,
        trainer: Trainer,
        counters: Counters,
        table: ProgressTable,
        callbacks: Callbacks,
        own_chance: Callable[[], AbstractContextManager[None]],
        on_save: Callable[[], None],
    ) -> None:
        self.run, self.trainer, self.counters, self.table = run, trainer, counters, table
        self.own_chance, self.on_save = own_chance, on_save
        self.curve, self.curve_is_stale = CurveFile(run.folder / CURVE_FILE, run.config.steps), False
        self.evaluator, self.callbacks = Evaluator(run.config, run.pack), callbacks
        counters.run = run.identity
        table.cut_back(counters.steps)
        self.events = EventLog(run.folder / EVENTS_FILE, counters.steps, run.config.flat())
        if counters.steps:
            self._copy_from_checkpoint(stale_weights(run.folder, counters))
        if counters.steps < run.config.steps and steps_of(run.folder / BEST_WEIGHTS) != counters.best.get("steps"):
            counters.best = {}  # those weights are gone, so their score must not keep others out

    def train(self, bar: ProgressBar) -> None:
        advice = f"{self.run.folder} is saved; mend the callback, and continue with --resume"
        self.callbacks.tell("on_start", self.run.folder, self.run.config.flat())
        try:
            self.callbacks.raise_fault(advice)
            self._train(bar)
        finally:
            self.callbacks.tell("on_end")
        self.callbacks.raise_fault(advice)

    def _train(self, bar: ProgressBar) -> None:
        config, counters = self.run.config, self.counters
        with deferred_signals() as signals, bar:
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
                    with self.own_chance():
                        self._save()
                    saved_at = counters.seconds
                if self.curve_is_stale and (self.curve.is_due or stopping or counters.steps >= config.steps):
                    self._draw_curve()
                if stopping:
                    break
            if signals:
                raise RunStopped(signals[0], f"{self.run.folder} at step {counters.steps:,}")

    def _update(self) -> dict[str, float]:
        counters = self.counters
        with self.own_chance():
            began = time.perf_counter()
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
        with self.own_chance():
            counters, scores = self.counters, self.evaluator.scores(self.trainer.weights())
            counters.heuristic = counters.heuristic or self.evaluator.heuristic_scores()
        self.events.add_scalars("evaluation", counters.steps, scores)
        self.callbacks.tell("on_evaluation", counters.steps, dict(scores))
        row = {"steps": counters.steps, "seconds": counters.seconds, **scores, "games": counters.games, **figures}
        counters.latest, self.curve_is_stale = row, True
        if self.evaluator.is_as_good(row, counters.best):
            counters.best = row

    def _save(self) -> None:
        self.events.sync()
        checkpoint = Checkpoint(self.run.folder / CHECKPOINT_FILE, self.counters, self.trainer.state())
        write_checkpoint(checkpoint, self.run.config.version)
        self._copy_from_checkpoint(weights_due(self.counters))

    def _draw_curve(self) -> None:
        self.curve.draw(self.table.evaluations(), self.counters.heuristic)
        self.curve_is_stale = False
        self.on_save()

    def _copy_from_checkpoint(self, weights_files: Sequence[str]) -> None:
        """The table and the weights files follow the checkpoint, so they are never ahead of it."""
        counters, weights = self.counters, self.trainer.weights()
        if counters.latest:
            self.table.add(counters.latest)
        for name in weights_files:
            save_network(weights, self.run.folder / name, {"steps": counters.steps, "seed": self.run.config.seed})
        self.on_save()
