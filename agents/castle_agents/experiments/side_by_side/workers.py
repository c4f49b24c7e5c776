"""What a worker is given, what it does with it, and what the scheduler asks of any kind of worker."""

from __future__ import annotations

import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from castle_agents.algorithms.registry import start_trainer
from castle_agents.experiments.config import load_config
from castle_agents.runs.config import RunConfig
from castle_agents.runs.folder import open_run
from castle_agents.runs.loop import TrainingFailedError, carry_out
from castle_agents.runs.stopping import RunStopped
from castle_agents.user_code import UserCodeError, trusting
from castle_env.errors import CastleError

POLL_SECONDS = 0.2


class Job(NamedTuple):
    """A run whose folder has been made, and that has training left."""

    folder: Path
    config: RunConfig
    trusted: frozenset[str]


class Interrupted(NamedTuple):
    """The worker ended before its run did. The run can go on from its last checkpoint."""

    cause: str


Outcome = dict[str, float] | Interrupted | Exception
"""The row of the run's best weights, or why there is none."""


class Workers(ABC):
    """Somewhere to train `count` runs at once."""

    def __init__(self, count: int) -> None:
        self.count = count
        self.stopping = threading.Event()  # every run is to save, and end
        self.aborting = threading.Event()  # every run is to end at once

    @abstractmethod
    def check(self, config: RunConfig) -> None:
        """Refuse a run that these workers cannot train."""

    @abstractmethod
    def train(self, job: Job) -> Outcome:
        """Have one worker train a run, and wait for it. Several threads call this at once."""


def do_job(job: Job, folder: Path, callbacks: Sequence[Any] = (), on_save: Callable[[], None] | None = None) -> Outcome:
    """In a worker: train the job's run in `folder`, which is its own or a copy. The result can be pickled."""
    try:
        with trusting(job.trusted), open_run(folder, job.config, load_config, resume=True) as run:
            return carry_out(run, start_trainer, callbacks, among_others_as=str(job.folder), on_save=on_save)
    except RunStopped:
        return Interrupted("it was told to stop")
    except CastleError as error:
        kind = next(kind for kind in (TrainingFailedError, UserCodeError, CastleError) if isinstance(error, kind))
        return kind(str(error).replace(str(folder), str(job.folder)))
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(f"the worker of {job.folder} failed:\n{traceback.format_exc()}")
