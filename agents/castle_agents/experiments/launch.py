"""Starts and trains the runs of some plans, for `castle train`, `castle sweep` and `train` in Python."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from castle_agents.algorithms.registry import start_trainer
from castle_agents.experiments.config_files import ConfigSource, as_yaml
from castle_agents.experiments.plans import Plan, plan_runs
from castle_agents.experiments.provenance import origin_of
from castle_agents.experiments.side_by_side.workers import Job, Workers
from castle_agents.runs.evaluation import describe_games
from castle_agents.runs.folder import discard, has_trained, holds_run, start_run
from castle_agents.runs.logs import migrate_events
from castle_agents.runs.loop import TrainingFailedError, carry_out
from castle_agents.runs.stopping import RunStopped
from castle_agents.runs.trained_run import TrainedRun
from castle_agents.user_code import UserCodeError, restoring_import_path, trusting
from castle_env.errors import CastleError
from castle_env.plain_text import printable


def train(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    accept_changes: bool = False,
    callbacks: Sequence[Any] = (),
    trust: str | Iterable[str] = (),
) -> TrainedRun:
    """`castle train` from Python, for one run. Calls may overlap in threads.

    Args:
        config: A bundled name, a path or a dict; or, with `resume` and no `out`, a run's folder.
        out: The run's folder. By default, a new one under runs/.
        overrides: Settings by dotted key, such as `{"ppo.epochs": 3}`.
        resume: Whether to go on from the folder's checkpoint, if it has one.
        accept_changes: Whether to go on though your code or a teammate's weights have changed since. The run is then
            never pooled with others.
        callbacks: Objects to join the config's callbacks.
        trust: Each `module:name` that a stored run may import.

    Returns:
        The run, which stands for its folder wherever a policy or a path is taken.

    Raises:
        CastleError: For a bad config, a folder that holds a run already, a fault in the user's own code, or training
            that diverges.
    """
    if not isinstance(overrides, Mapping | None):
        raise CastleError(f'overrides must be a dict, such as {{"ppo.epochs": 3}}, not {type(overrides).__name__}')
    changes = [f"{key}={as_yaml(value)}" for key, value in (overrides or {}).items()]
    folder = None if out is None else Path(out).expanduser()
    with trusting(trust), restoring_import_path():
        plan = plan_runs(config, folder, changes, resume=resume, accept_changes=accept_changes)
        if len(plan.runs) > 1:
            raise CastleError(f"{config}: holds several runs; name one, such as {plan.runs[0].folder}")
        try:
            (run,) = train_plan(plan, callbacks=callbacks)
        except RunStopped as stop:
            stop.pass_on()
    return run


def train_plan(plan: Plan, workers: Workers | None = None, callbacks: Sequence[Any] = ()) -> Iterator[TrainedRun]:
    """`train_plans` for one, whose failure is raised."""
    for _, outcome in train_plans([plan], workers, callbacks):
        if isinstance(outcome, TrainingFailedError):
            raise outcome
        yield outcome


def train_plans(
    plans: Sequence[Plan], workers: Workers | None = None, callbacks: Sequence[Any] = ()
) -> Iterator[tuple[Plan, TrainedRun | TrainingFailedError]]:
    """Train every run, side by side on `workers`, or else one after another in this process.

    Gives each run with its plan. Where a plan's settings cannot be trained, it gives that error in place of the rest
    of that plan's runs. Any other error ends all the runs, and is raised.
    """
    lines = [line for plan in plans for run in plan.runs for line in describe_games(run.config)]
    lines += [f"note: {note}" for plan in plans for note in plan.notes]
    print(*map(printable, dict.fromkeys(lines)), sep="\n", file=sys.stderr, flush=True)
    try:
        if workers:
            for plan in plans:
                workers.check(plan.runs[0].config)
        # Every folder is made before the slow imports and the first step, so that a kill leaves them all to resume.
        for plan in plans:
            plan.runs = [start_run(run) if run.folder in plan.unstarted else run for run in plan.runs]
            for folder in plan.unfinished:
                migrate_events(folder)
        jobs = [
            Job(run, plan.trusted, plan.folder) for plan in plans for run in plan.runs if run.folder in plan.unfinished
        ]
        outcomes = workers.train_all(jobs) if workers else {}
        for plan in plans:
            try:
                yield from ((plan, run) for run in _finish(plan, outcomes, callbacks))
            except TrainingFailedError as failure:
                _undo_start(plan, failure)
                yield plan, failure
    except Exception as error:
        for plan in plans:
            _undo_start(plan, error)
        raise


def _finish(plan: Plan, outcomes: Mapping[Path, Any], callbacks: Sequence[Any]) -> Iterator[TrainedRun]:
    """Train those that no worker has."""
    for run in plan.runs:
        if isinstance(failure := outcomes.get(run.folder), TrainingFailedError):
            raise failure
    for run in plan.runs:
        with trusting(plan.trusted):
            best = outcomes.get(run.folder) or carry_out(run, start_trainer, origin_of(run), callbacks)
        # A finished run resumes without anyone's trust, so it must not hand on more than it was given.
        yield TrainedRun(run.folder, best, tuple(name for name in run.config.imported_code if name in plan.trusted))


def _undo_start(plan: Plan, error: Exception) -> None:
    """Remove a plan's runs if they are new, and `error` has ended them before any has trained."""
    # Where only the user's code needs mending, the run is still the one that they want.
    is_wanted = plan.is_named and plan.runs[0].config.imported_code and isinstance(error, UserCodeError)
    folders = [run.folder for run in plan.runs]
    if plan.is_new and not (is_wanted or isinstance(error, RunStopped) or any(map(has_trained, folders))):
        for folder in filter(holds_run, folders):
            discard(folder)
        for folder in (*folders, plan.folder):
            if folder != plan.folder or not plan.is_named:
                with suppress(OSError):
                    folder.rmdir()
