"""Checks that a folder's files belong together, before a resumed run changes any of them."""

from __future__ import annotations

from pathlib import Path

from castle_agents.networks.weights_file import BEST_WEIGHTS, LAST_WEIGHTS, read_notes
from castle_agents.runs.checkpoint import Checkpoint, Counters, read_checkpoint
from castle_agents.runs.folder import CHECKPOINT_FILE, PROGRESS_FILE, Run
from castle_agents.runs.logs import ProgressTable
from castle_env.errors import CastleError


def is_finished(run: Run, saved: Checkpoint | None) -> bool:
    """Whether it needs no trainer, and so none of the code that it names."""
    return bool(saved and saved.counters.steps >= run.config.steps and not stale_weights(run.folder, saved.counters))


def weights_due(counters: Counters) -> tuple[str, ...]:
    """The files that should hold the weights of a checkpoint with these counters."""
    return (LAST_WEIGHTS, BEST_WEIGHTS) if counters.best.get("steps") == counters.steps else (LAST_WEIGHTS,)


def stale_weights(folder: Path, counters: Counters) -> list[str]:
    """Those that do not, because the run was killed just after the checkpoint."""
    return [name for name in weights_due(counters) if steps_of(folder / name) != counters.steps]


def checkpoint_of(run: Run) -> Checkpoint | None:
    """The run's checkpoint, or None if it has yet to write one. One that does not fit its other files is refused."""
    table = ProgressTable(run.folder / PROGRESS_FILE)
    path = run.folder / CHECKPOINT_FILE
    if not path.exists():
        return None
    saved = read_checkpoint(path)
    counters = saved.counters
    if counters.run not in (None, run.record.id):
        raise CastleError(f"{path}: belongs to another run; put this run's own back")
    # One that does not name its run is known by its last evaluation, which was logged before it was written.
    if counters.run is None and table.path.exists() and not table.ends_with(counters.latest, counters.steps):
        raise CastleError(
            f"{path}: belongs to another run than {table.path.name} does; put this run's own back, "
            f"or move {table.path.name} away if that was edited"
        )
    for name in (LAST_WEIGHTS, BEST_WEIGHTS):
        if (steps := steps_of(run.folder / name)) is not None and steps > counters.steps:
            raise CastleError(
                f"{path}: is from step {counters.steps:,}, and would overwrite {name} from step {steps:,}; "
                "move those weights away to go back"
            )
    return saved


def steps_of(weights: Path) -> int | None:
    """The step at which a weights file was saved, or None if it is missing or damaged."""
    try:
        return read_notes(weights).get("steps")
    except CastleError:
        return None
