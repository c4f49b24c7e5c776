"""Turns the arguments of `castle train` or `train` into runs, and carries them out one after another."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from castle_agents.policies.user_code import UserCodeError, require_trust, trusting
from castle_agents.runs.config import RunConfig, changed
from castle_agents.runs.folder import (
    CONFIG_FILE,
    PACK_FILE,
    discard,
    fresh_folder,
    has_trained,
    holds_run,
    open_run,
    refuse_if_taken,
)
from castle_agents.runs.loop import carry_out
from castle_agents.runs.stopping import RunStopped
from castle_agents.trainers.algorithms import trainer_for
from castle_agents.trainers.config import PYTHON_CONFIG, ConfigSource, as_yaml, load_config
from castle_env.errors import CastleError

MAX_SEEDS = 100
_SEED_FOLDER = "seed-{}"


class Plan(NamedTuple):
    configs: dict[Path, RunConfig]
    resume: bool
    afresh: bool  # whether untrained runs give way to these settings
    own_folder: bool  # one that the user named
    has_seeds: bool


@dataclass(frozen=True)
class TrainedRun:
    """It stands for its folder wherever a policy or a path is taken."""

    folder: Path
    best: dict[str, float] = field(compare=False)  # the row of progress.csv for its best weights
    trusted: tuple[str, ...] = field(repr=False)  # the code that it has just run

    def __fspath__(self) -> str:
        return str(self.folder)


def train(
    config: ConfigSource,
    out: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    resume: bool = False,
    callbacks: Sequence[Any] = (),
    trust: str | Iterable[str] = (),
) -> TrainedRun:
    """`castle train` from Python, for one run.

    `config` is a bundled name, a path or a dict. `overrides` are by dotted key. `callbacks` join the config's.
    """
    if not isinstance(overrides, Mapping | None):
        raise CastleError(f'overrides must be a dict, such as {{"ppo.epochs": 3}}, not {type(overrides).__name__}')
    changes = [f"{key}={as_yaml(value)}" for key, value in (overrides or {}).items()]
    with trusting(trust):
        plan = plan_runs(config, None if out is None else Path(out).expanduser(), changes, (), resume=resume)
        if len(plan.configs) > 1:
            raise CastleError(f"{config}: holds several runs; name one, such as {next(iter(plan.configs))}")
        try:
            (run,) = train_planned(plan, callbacks)
        except RunStopped as stop:  # so that a loop over many runs ends too
            is_ctrl_c = stop.exit_status == 128 + signal.SIGINT
            raise (KeyboardInterrupt(str(stop)) if is_ctrl_c else SystemExit(stop.exit_status)) from None
    return run


def plan_runs(
    source: ConfigSource, out: Path | None, overrides: Sequence[str], seeds: Sequence[int], *, resume: bool
) -> Plan:
    """`source` is a config; or, with `resume` and no `out`, the folder of a run or of several seeds' runs."""
    from_folder = resume and out is None
    if from_folder:
        configs = _runs_in(_path_of(source), overrides, seeds)
    else:
        configs = _runs_from(source, out, overrides, seeds, resume)
    for folder in configs:
        refuse_if_taken(folder, resume=resume)
    # Runs that were killed before their first update hold nothing to lose, so other settings may take their place.
    afresh = not any(map(has_trained, configs)) and (bool(overrides) or not from_folder)
    return Plan(configs, resume, afresh, out is not None, bool(seeds))


def train_planned(plan: Plan, callbacks: Sequence[Any] = ()) -> Iterator[TrainedRun]:
    """Give each run as it finishes."""
    folders = list(plan.configs)
    all_new = not any(map(holds_run, folders))
    with ExitStack() as stack:
        # Every folder is made before the slow imports and the first step, so that a kill leaves them all to resume.
        runs = [
            stack.enter_context(open_run(folder, config, load_config, resume=plan.resume, afresh=plan.afresh))
            for folder, config in plan.configs.items()
        ]
        try:
            for run in runs:
                with trusting(run.config.own_code):
                    best = carry_out(run, trainer_for(run.config), callbacks)
                yield TrainedRun(run.folder, best, tuple(run.config.own_code))
        except Exception as error:
            # Where only the user's code needs mending, the run is still the one that they want.
            is_wanted = plan.own_folder and runs[0].config.own_code and isinstance(error, UserCodeError)
            if all_new and not is_wanted and not any(map(has_trained, folders)):
                for run in runs:
                    discard(run)
                made = [*folders, folders[0].parent] if plan.has_seeds else folders
                for folder in made[:-1] if plan.own_folder else made:
                    with suppress(OSError):
                        folder.rmdir()
            raise


def _path_of(source: ConfigSource) -> Path:
    return Path(PYTHON_CONFIG if isinstance(source, dict) else source)


def _runs_under(folder: Path) -> list[Path]:
    """The run that a folder holds, or its seeds' runs."""
    found = [folder] if holds_run(folder) else filter(holds_run, folder.glob(_SEED_FOLDER.format("*")))
    return sorted(found, key=lambda each: (len(each.name), each.name))


def _runs_in(folder: Path, overrides: Sequence[str], seeds: Sequence[int]) -> dict[Path, RunConfig]:
    if not (folders := _runs_under(folder)):
        raise CastleError(f"{folder}: holds no run to resume; give a run's folder, or a config with --out")
    if seeds:
        raise CastleError("--seeds: a folder resumes with the seeds that it has; to add some, give a config with --out")
    configs = {each: load_config(each / CONFIG_FILE, overrides) for each in folders}
    require_trust(folder, (name for config in configs.values() for name in config.own_code))
    return configs


def _runs_from(
    source: ConfigSource, out: Path | None, overrides: Sequence[str], seeds: Sequence[int], resume: bool
) -> dict[Path, RunConfig]:
    if holds_run(path := _path_of(source)):
        raise CastleError(
            f"{path}: is a run; continue it with --resume and no --out, or repeat it from {path / CONFIG_FILE}"
        )
    # A run that has trained has its own copy of the pack, and the original may be gone.
    kept = [each / PACK_FILE for each in _runs_under(out) if has_trained(each)] if out and resume else []
    config = load_config(source, overrides, kept_pack=next(iter(kept), None))
    if len(set(seeds)) != len(seeds) or len(seeds) > MAX_SEEDS or not all(0 <= seed < 2**32 for seed in seeds):
        raise CastleError(f"--seeds: takes at most {MAX_SEEDS} different numbers from 0 to {2**32 - 1}")
    out = out or fresh_folder(path.stem)
    if not seeds:
        return {out: config}
    if holds_run(out):
        raise CastleError(f"{out}: already holds a run of one seed; choose another --out")
    return {out / _SEED_FOLDER.format(seed): changed(config, seed=seed) for seed in seeds}
