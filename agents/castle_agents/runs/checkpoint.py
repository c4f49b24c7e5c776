"""Everything that resuming needs, in one file that is replaced whole."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel

from castle_agents.networks.tensor_file import read_tensors, write_tensors
from castle_env.errors import CastleError
from castle_env.versions import EnvVersion

COUNTERS_KEY = "counters"  # in the details, beside the trainer's own
_KIND = "checkpoint"
_COUNTERS_ALONE = "RLlib checkpoint"  # an earlier kind, whose details are the counters


class Counters(BaseModel):
    """Where a run stands. Schedules are functions of `steps`, so they need nothing more."""

    run: str | None = None  # whose they are; the first checkpoints did not say
    steps: int = 0
    games: int = 0
    seconds: float = 0.0
    next_episode: int = 0
    latest: dict[str, int | float] = {}  # the rows of progress.csv for the latest and the best evaluation
    best: dict[str, int | float] = {}
    heuristic: dict[str, int | float] = {}  # its win rate on the evaluations' games, for the curve


class TrainerState(NamedTuple):
    """What a checkpoint keeps of a trainer.

    Attributes:
        arrays: NumPy arrays of numbers, by name.
        details: Anything else, as JSON.
    """

    arrays: dict[str, np.ndarray]
    details: dict[str, Any]


class Checkpoint(NamedTuple):
    path: Path
    counters: Counters
    state: TrainerState

    def misfit(self, part: str) -> CastleError:
        """The error for a checkpoint whose `part`, such as its network, is not the config's."""
        return CastleError(f"{self.path}: does not fit the {part} in the run's config")


def write_checkpoint(checkpoint: Checkpoint, version: EnvVersion) -> None:
    """Replace the checkpoint's file whole, marked with the version that the run plays."""
    path, counters, (arrays, details) = checkpoint
    write_tensors(path, _KIND, version, arrays, {**details, COUNTERS_KEY: counters.model_dump()})


def read_checkpoint(path: Path) -> Checkpoint:
    """Read one of any release. A damaged one is refused."""
    kind, _, arrays, details = read_tensors(path, _KIND, _COUNTERS_ALONE)
    if kind == _COUNTERS_ALONE:
        details = {COUNTERS_KEY: details}
    try:
        counters = Counters.model_validate(details.pop(COUNTERS_KEY, None))
    except ValueError:
        raise CastleError(f"{path}: is damaged: its counters cannot be read") from None
    return Checkpoint(path, counters, TrainerState(arrays, details))
