"""Turns the arguments of `castle train` into runs, and carries them out one after another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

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
from castle_agents.trainers.algorithms import trainer_for
from castle_agents.trainers.config import load_config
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
    from_folder = resume and out is None
    plan = (
        _runs_in(Path(source), overrides, seeds) if from_folder else _runs_from(source, out, overrides, seeds, resume)
    )
    for folder in plan:
        refuse_if_taken(folder, resume=resume)
    all_new = not any(map(holds_run, plan))
    # Runs that were killed before their first update hold nothing to lose, so other settings may take their place.
    afresh = not any(map(has_trained, plan)) and (bool(overrides) or not from_folder)
    with ExitStack() as stack:
        # Every folder is made before the slow imports and the first step, so that a kill leaves them all to resume.
        runs = [
            stack.enter_context(open_run(folder, config, load_config, resume=resume, afresh=afresh))
            for folder, config in plan.items()
        ]
        try:
            for run in runs:
                yield run.folder, carry_out(run, trainer_for(run.config))
        except Exception:
            if all_new and not any(map(has_trained, plan)):
                for run in runs:
                    discard(run)
                made = [*plan, runs[0].folder.parent] if seeds else [*plan]
                for folder in made if out is None else made[:-1]:  # --out itself is the user's
                    with suppress(OSError):
                        folder.rmdir()
            raise


def _runs_under(folder: Path) -> list[Path]:
    """The run that a folder holds, or its seeds' runs."""
    found = [folder] if holds_run(folder) else filter(holds_run, folder.glob(_SEED_FOLDER.format("*")))
    return sorted(found, key=lambda each: (len(each.name), each.name))


def _runs_in(folder: Path, overrides: Sequence[str], seeds: Sequence[int]) -> dict[Path, RunConfig]:
    if not (folders := _runs_under(folder)):
        raise CastleError(f"{folder}: holds no run to resume; give a run's folder, or a config with --out")
    if seeds:
        raise CastleError("--seeds: a folder resumes with the seeds that it has; to add some, give a config with --out")
    return {each: load_config(each / CONFIG_FILE, overrides) for each in folders}


def _runs_from(
    source: str | Path, out: Path | None, overrides: Sequence[str], seeds: Sequence[int], resume: bool
) -> dict[Path, RunConfig]:
    if holds_run(Path(source)):
        raise CastleError(
            f"{source}: is a run; continue it with --resume and no --out, or repeat it from {Path(source, CONFIG_FILE)}"
        )
    # A run that has trained has its own copy of the pack, and the original may be gone.
    kept = [each / PACK_FILE for each in _runs_under(out) if has_trained(each)] if out and resume else []
    config = load_config(source, overrides, kept_pack=next(iter(kept), None))
    if len(set(seeds)) != len(seeds) or len(seeds) > MAX_SEEDS or not all(0 <= seed < 2**32 for seed in seeds):
        raise CastleError(f"--seeds: takes at most {MAX_SEEDS} different numbers from 0 to {2**32 - 1}")
    out = out or fresh_folder(Path(source).stem)
    if not seeds:
        return {out: config}
    if holds_run(out):
        raise CastleError(f"{out}: already holds a run of one seed; choose another --out")
    return {out / _SEED_FOLDER.format(seed): changed(config, seed=seed) for seed in seeds}
