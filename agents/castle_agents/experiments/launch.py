"""Carries out the runs of a plan, one after another, for `castle train` and for `train` in Python."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from castle_agents.algorithms.registry import start_trainer
from castle_agents.experiments.config import load_config
from castle_agents.experiments.config_files import ConfigSource, as_yaml
from castle_agents.experiments.plans import Plan, plan_runs
from castle_agents.runs.folder import Run, discard, open_run
from castle_agents.runs.loop import carry_out
from castle_agents.runs.stopping import RunStopped
from castle_agents.runs.trained_run import TrainedRun
from castle_agents.user_code import UserCodeError, restoring_import_path, trusted_names, trusting
from castle_env.errors import CastleError


def train(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    callbacks: Sequence[Any] = (),
    trust: str | Iterable[str] = (),
) -> TrainedRun:
    """`castle train` from Python, for one run. Calls may overlap in threads.

    Args:
        config: A bundled name, a path or a dict; or, with `resume` and no `out`, a run's folder.
        out: The run's folder. By default, a new one under runs/.
        overrides: Settings by dotted key, such as `{"ppo.epochs": 3}`.
        resume: Whether to go on from the folder's checkpoint, if it has one.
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
    with trusting(trust), restoring_import_path():
        plan = plan_runs(config, None if out is None else Path(out).expanduser(), changes, (), resume=resume)
        if len(plan.configs) > 1:
            raise CastleError(f"{config}: holds several runs; name one, such as {next(iter(plan.configs))}")
        try:
            (run,) = train_planned(plan, callbacks)
        except RunStopped as stop:
            stop.pass_on()
    return run


def train_planned(plan: Plan, callbacks: Sequence[Any] = ()) -> Iterator[TrainedRun]:
    """Give each run as it finishes."""
    with ExitStack() as locks:
        # Every folder is made before the slow imports and the first step, so that a kill leaves them all to resume.
        runs = [locks.enter_context(open_planned(plan, folder)) for folder in plan.configs]
        try:
            for run in runs:
                with trusting(plan.vouched):
                    best = carry_out(run, start_trainer, callbacks)
                yield trained(plan, run.folder, best)
        except Exception as error:
            locks.close()
            undo_start(plan, error)
            raise


@contextmanager
def open_planned(plan: Plan, folder: Path) -> Iterator[Run]:
    """Lock one of a plan's folders, and start its run or take it up."""
    config = plan.configs[folder]
    with open_run(folder, config, load_config, resume=plan.resume, afresh=plan.afresh, bundled=plan.bundled) as run:
        yield run


def trained(plan: Plan, folder: Path, best: dict[str, float]) -> TrainedRun:
    """A finished run resumes without anyone's trust, so it must not hand on more than it was given."""
    trusted = trusted_names().union(plan.vouched)
    return TrainedRun(folder, best, tuple(name for name in plan.configs[folder].imported_code if name in trusted))


def undo_start(plan: Plan, error: Exception) -> None:
    """Remove a plan's runs if they are new, and `error` has ended them before any has trained."""
    folders = list(plan.configs)
    # Where only the user's code needs mending, the run is still the one that they want.
    is_wanted = plan.own_folder and plan.configs[folders[0]].own_code and isinstance(error, UserCodeError)
    if plan.is_new and not is_wanted and not isinstance(error, RunStopped):
        discard(folders)
        made = [*folders, folders[0].parent] if plan.has_seeds else folders
        for folder in made[:-1] if plan.own_folder else made:
            with suppress(OSError):
                folder.rmdir()
