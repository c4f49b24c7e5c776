"""Turns the arguments of `castle train` into runs, and carries them out one after another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from castle_agents.runs.config import Config, changed, load_config
from castle_agents.runs.folder import (
    CONFIG_FILE,
    Run,
    discard,
    fresh_folder,
    holds_run,
    open_run,
    refuse_if_taken,
)
from castle_agents.trainers.rllib.cluster import connected
from castle_env.errors import CastleError

MAX_SEEDS = 100
_SEED_FOLDER = "seed-{}"


def train(
    source: str | Path,
    out: Path | None = None,
    overrides: Sequence[str] = (),
    *,
    seeds: Sequence[int] = (),
    resume: bool = False,
) -> Iterator[tuple[Path, dict[str, float]]]:
    """Give each run's folder as it finishes, with the row of progress.csv for its best weights.

    `source` is a config; or, with `resume` and no `out`, the folder of a run or of several seeds' runs.
    """
    if resume and out is None:
        plan = _runs_in(Path(source), overrides, seeds)
    else:
        plan = _runs_from(source, out, overrides, seeds, resume)
    for folder in plan:
        refuse_if_taken(folder, resume=resume)
    all_new = not any(map(holds_run, plan))
    with ExitStack() as stack:
        # Every folder is made before the slow imports and the first step, so that a kill leaves them all to resume.
        runs = [stack.enter_context(open_run(folder, config, resume=resume)) for folder, config in plan.items()]
        try:
            for run in runs:
                yield run.folder, _carry_out(run)
        except CastleError:
            if all_new and not runs[0].checkpoint.exists():
                for run in runs:
                    discard(run)
            raise


def _carry_out(run: Run) -> dict[str, float]:
    if rllib := run.config.rllib:
        with connected(rllib):
            from castle_agents.trainers.rllib.trainer import RLlibTrainer

            return RLlibTrainer(run, rllib).train()
    from castle_agents.runs.loop import Trainer

    return Trainer(run).train()


def _seed_runs(folder: Path) -> list[Path]:
    found = (each for each in folder.glob(_SEED_FOLDER.format("*")) if holds_run(each))
    return sorted(found, key=lambda each: (len(each.name), each.name))


def _runs_in(folder: Path, overrides: Sequence[str], seeds: Sequence[int]) -> dict[Path, Config]:
    folders = [folder] if holds_run(folder) else _seed_runs(folder)
    if not folders:
        raise CastleError(f"{folder}: holds no run to resume; give a run's folder, or a config with --out")
    if seeds:
        raise CastleError("--seeds: a folder resumes with the seeds that it has; to add some, give a config with --out")
    return {each: load_config(each / CONFIG_FILE, overrides) for each in folders}


def _runs_from(
    source: str | Path, out: Path | None, overrides: Sequence[str], seeds: Sequence[int], resume: bool
) -> dict[Path, Config]:
    if holds_run(Path(source)):
        raise CastleError(
            f"{source}: is a run; continue it with --resume and no --out, or repeat it from {Path(source, CONFIG_FILE)}"
        )
    # A run that has begun has its own copy of the pack, and the original may be gone.
    begun = out is not None and resume and (holds_run(out) or bool(_seed_runs(out)))
    config = load_config(source, overrides, check_files=not begun)
    if len(set(seeds)) != len(seeds) or len(seeds) > MAX_SEEDS or not all(0 <= seed < 2**32 for seed in seeds):
        raise CastleError(f"--seeds: takes at most {MAX_SEEDS} different numbers from 0 to {2**32 - 1}")
    out = out or fresh_folder(Path(source).stem)
    if not seeds:
        return {out: config}
    if holds_run(out):
        raise CastleError(f"{out}: already holds a run of one seed; choose another --out")
    return {out / _SEED_FOLDER.format(seed): changed(config, seed=seed) for seed in seeds}
