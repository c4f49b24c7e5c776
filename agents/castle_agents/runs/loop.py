"""The loop of a run: update, evaluate, log and save, from wherever its folder stands."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from castle_agents.networks.divergence import DivergedError
from castle_agents.networks.weights_file import BEST_WEIGHTS, save_network
from castle_agents.progress import Progress
from castle_agents.runs.callbacks import Callbacks
from castle_agents.runs.checkpoint import Checkpoint, Counters, write_checkpoint
from castle_agents.runs.curve import CurveFile
from castle_agents.runs.evaluation import Evaluator
from castle_agents.runs.folder import CHECKPOINT_FILE, CURVE_FILE, PROGRESS_FILE, Run, claimed, has_trained
from castle_agents.runs.generators import GlobalGenerators
from castle_agents.runs.logs import ADJUSTED_RATE, EventLog, ProgressTable
from castle_agents.runs.record import write_record
from castle_agents.runs.resuming import checkpoint_of, is_finished, stale_weights, steps_of, weights_due
from castle_agents.runs.stopping import RunStopped, deferred_signals, in_main_thread
from castle_agents.runs.trainer import StartTrainer, Trainer
from castle_env.errors import CastleError
from castle_env.plain_text import printable

# torch raises a plain RuntimeError, in other words for each device and system.
_NO_MEMORY = re.compile(r"out of memory|allocate memory|not enough memory|bad_alloc")


class TrainingFailedError(CastleError):
    """These settings cannot be trained."""


def carry_out(
    run: Run,
    start_trainer: StartTrainer,
    origin: Mapping[str, Any],
    more_callbacks: Sequence[Any] = (),
    *,
    among_others_as: str | None = None,
    on_save: Callable[[], None] = lambda: None,
) -> dict[str, float]:
    """Lock a run's folder, and finish its budget. A run that has done so starts no trainer, and imports no code.

    Args:
        run: One that has been started.
        start_trainer: Starts its algorithm.
        origin: What its weights files are to say of where they come from.
        more_callbacks: Objects to join the config's callbacks.
        among_others_as: The name on its lines, if other processes train runs beside it.
        on_save: Called whenever its files have changed, and belong together.

    Returns:
        The row of progress.csv that belongs to its best weights.
    """
    config = run.config
    with claimed(run):
        saved = checkpoint_of(run)
        table = ProgressTable(run.folder / PROGRESS_FILE)
        counters = saved.counters if saved else Counters()
        if is_finished(run, saved):
            table.cut_back(counters.steps)
            table.add(counters.latest)
            print(printable(f"{run.folder} has trained all {counters.steps:,} steps"), file=sys.stderr)
            return counters.best
        callbacks = Callbacks(config.callbacks if counters.steps < config.steps else (), more_callbacks)
        generators = GlobalGenerators(config.seed, counters.steps, config.device)
        own_chance: Any = generators.lent if config.uses_global_generators else nullcontext
        with _failures_explained(run, counters), ExitStack() as while_closing, ExitStack() as started:
            with own_chance():
                trainer = started.enter_context(start_trainer(config, config.game.pool, saved))
                started.callback(lambda: while_closing.enter_context(own_chance()))  # closing may draw from them too
                # Only now has all been accepted, and may the folder change.
                loop = _Loop(run, origin, trainer, counters, table, own_chance, on_save)
                started.callback(loop.events.close)
                loop.catch_up()
            if counters.steps < config.steps:
                loop.train(callbacks, among_others_as)
    return counters.best


def describe_rate(row: Mapping[str, float]) -> str:
    """The win rates in a row of progress.csv, with their intervals."""
    text = f"{row['win_rate']:.1%} ({row['ci_low']:.1%} to {row['ci_high']:.1%}, {row['episodes']:,.0f} games)"
    if "luck_adjusted" in row:
        rate, low, high = (row[column] for column in ADJUSTED_RATE)
        text += f", luck-adjusted {rate:.1%} ({low:.1%} to {high:.1%})"
    return text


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


@dataclass
class _Loop:
    """The trainer and the evaluator work inside `own_chance()`. Callbacks are the caller's, and work outside it."""

    run: Run
    origin: Mapping[str, Any]
    trainer: Trainer
    counters: Counters
    table: ProgressTable
    own_chance: Callable[[], AbstractContextManager[None]]
    on_save: Callable[[], None]

    def __post_init__(self) -> None:
        self.figures: dict[str, float] = {}  # the latest of each since the last evaluation; an update may skip some
        self.curve = CurveFile(self.run.folder / CURVE_FILE, self.run.config.steps)
        self.curve_is_stale = False
        self.evaluator = Evaluator(self.run.config)
        self.events = EventLog(self.run.folder, self.counters.steps, self.run.config.flat())

    def catch_up(self) -> None:
        """Bring the folder's other files to where its checkpoint stands."""
        folder = self.run.folder
        counters = self.counters
        counters.run = self.run.record.id
        self.table.cut_back(counters.steps)
        if counters.steps:
            self._copy_from_checkpoint(stale_weights(folder, counters))
        if counters.steps < self.run.config.steps and steps_of(folder / BEST_WEIGHTS) != counters.best.get("steps"):
            counters.best = {}  # those weights are gone, so their score must not keep others out

    def train(self, callbacks: Callbacks, among_others_as: str | None) -> None:
        name = among_others_as or str(self.run.folder)
        advice = f"{self.run.folder} is saved; mend the callback, and resume the run"
        # A run that shares stderr with others draws no bar, and names itself on every line.
        is_alone = in_main_thread() and not among_others_as
        bar = Progress("Training", self.run.config.steps, shown=is_alone, in_lines=False)
        bar.say(f"Training {name}: {self.counters.steps:,} of {self.run.config.steps:,} steps done")
        bar.update(self.counters.steps)
        callbacks.tell("on_start", self.run.folder, self.run.config.flat())
        try:
            callbacks.raise_fault(advice)
            with deferred_signals() as signals, bar:
                self._train(callbacks, signals, bar, "" if is_alone else f"{name}: ")
            if signals:
                raise RunStopped(signals[0], f"{self.run.folder} at step {self.counters.steps:,}")
        finally:
            callbacks.tell("on_end")
        callbacks.raise_fault(advice)

    def _train(self, callbacks: Callbacks, signals: list[int], bar: Progress, prefix: str) -> None:
        config = self.run.config
        counters = self.counters
        began = time.monotonic() - counters.seconds
        saved_at = counters.seconds
        is_ending = False
        while not is_ending:
            before = counters.steps
            speed = self._update(callbacks)
            counters.seconds = time.monotonic() - began
            is_spent = counters.steps >= config.steps
            # A run that a callback ends is evaluated too, so that it has best weights.
            evaluating = config.evaluation.is_due(before, counters.steps) or is_spent or callbacks.want_to_stop
            if evaluating:
                self._evaluate(callbacks)
                bar.say(prefix + _evaluation_line(counters.latest))
            win_rate = f", win rate {counters.latest['win_rate']:.1%}" if counters.latest else ""
            bar.update(counters.steps, f"{speed:,.0f} steps/s{win_rate}")
            is_ending = is_spent or bool(signals) or callbacks.want_to_stop
            if evaluating or is_ending or not before or counters.seconds - saved_at >= config.checkpoint_seconds:
                with self.own_chance():
                    self._save()
                saved_at = counters.seconds
            if self.curve_is_stale and (self.curve.is_due or is_ending):
                self.curve.draw(self.table.evaluations(), counters.heuristic)
                self.curve_is_stale = False
                self.on_save()

    def _update(self, callbacks: Callbacks) -> float:
        """Gives its steps a second."""
        counters = self.counters
        with self.own_chance():
            began = time.perf_counter()
            update = self.trainer.update(counters.steps)
        figures = {**update.figures, "steps_per_second": update.steps / (time.perf_counter() - began)}
        self.figures |= figures
        counters.steps += update.steps
        counters.games += update.games
        counters.next_episode = update.next_episode
        wins = {"win_rate": update.wins / update.games} if update.games else {}
        self.events.add_scalars("train", counters.steps, figures | wins)
        callbacks.tell("on_update", counters.steps, figures | wins)
        return figures["steps_per_second"]

    def _evaluate(self, callbacks: Callbacks) -> None:
        counters = self.counters
        with self.own_chance():
            scores = self.evaluator.scores(self.trainer.weights())
            counters.heuristic = counters.heuristic or self.evaluator.heuristic_scores()
        self.events.add_scalars("evaluation", counters.steps, scores)
        callbacks.tell("on_evaluation", counters.steps, dict(scores))
        row = {"steps": counters.steps, "seconds": counters.seconds, **scores, "games": counters.games, **self.figures}
        counters.latest = row
        if self.evaluator.is_as_good(row, counters.best):
            counters.best = row
        self.figures = {}
        self.curve_is_stale = True

    def _save(self) -> None:
        run = self.run
        self.events.flush()
        checkpoint = Checkpoint(run.folder / CHECKPOINT_FILE, self.counters, self.trainer.state())
        if run.record.was_changed:  # not sooner, so that a change which never trained leaves no mark
            write_record(run.folder, run.record)
        write_checkpoint(checkpoint, run.config.version)
        self._copy_from_checkpoint(weights_due(self.counters))

    def _copy_from_checkpoint(self, weights_files: Sequence[str]) -> None:
        """The table and the weights files follow the checkpoint, so they are never ahead of it."""
        counters = self.counters
        weights = self.trainer.weights()
        if counters.latest:
            self.table.add(counters.latest)
        notes = {"steps": counters.steps, "seed": self.run.config.seed, "origin": self.origin}
        for name in weights_files:
            save_network(weights, self.run.folder / name, notes)
        self.on_save()


def _evaluation_line(row: Mapping[str, float]) -> str:
    # The run's mean, since the last update is cut to end on the budget and its own speed misleads.
    speed = row["steps"] / max(row["seconds"], 1e-3)
    return f"step {row['steps']:>13,}  {row['seconds']:>6,.0f} s  {speed:>8,.0f} steps/s  wins {describe_rate(row)}"
