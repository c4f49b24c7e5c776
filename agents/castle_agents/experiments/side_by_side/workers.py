"""Hands runs to workers of any kind, and takes a run up again when its worker dies."""

from __future__ import annotations

import sys
import threading
import traceback
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

from castle_agents.advice import IN_COMMAND
from castle_agents.algorithms.registry import start_trainer
from castle_agents.experiments.provenance import changes_since, origin_of
from castle_agents.networks.weights_file import LAST_WEIGHTS
from castle_agents.runs.config import RunConfig
from castle_agents.runs.folder import Run
from castle_agents.runs.loop import TrainingFailedError, carry_out
from castle_agents.runs.resuming import steps_of
from castle_agents.runs.stopping import RunStopped, deferred_signals
from castle_agents.user_code import trusting
from castle_env.errors import CastleError
from castle_env.plain_text import printable

POLL_SECONDS = 0.2
MAX_DEATHS = 3  # of one run's workers, with no checkpoint in between


class Job(NamedTuple):
    """A run that has been started, and has training left."""

    run: Run
    trusted: frozenset[str]
    group: Path  # if one of a group's runs cannot be trained, the rest are not begun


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
        self._failed_groups: set[Path] = set()

    def check(self, config: RunConfig) -> None:  # noqa: B027 (most can train any)
        """Refuse a run that these workers cannot train."""

    @abstractmethod
    def train(self, job: Job) -> Outcome:
        """Have one worker train a run, and wait for it. Several threads call this at once."""

    def train_all(self, jobs: Sequence[Job]) -> dict[Path, Outcome | None]:
        """A thread attends each worker, while this one listens for signals.

        Returns:
            By folder, each run's best row, its `TrainingFailedError`, or None if its group failed first. Any other
            error stops all the runs, which save, and is then raised.
        """
        with ThreadPoolExecutor(self.count) as threads:
            try:
                with deferred_signals() as signals:
                    futures = {job.run.folder: threads.submit(self._see_through, job) for job in jobs}
                    waiting = set(futures.values())
                    while waiting:
                        waiting = wait(waiting, POLL_SECONDS, FIRST_COMPLETED).not_done
                        if signals:
                            self.stopping.set()
            except KeyboardInterrupt:
                self.stopping.set()
                self.aborting.set()
                raise
        outcomes = {folder: future.result() for folder, future in futures.items()}
        if signals:
            raise RunStopped(signals[0], "every run that was under way")
        return outcomes

    def _see_through(self, job: Job) -> Outcome | None:
        try:
            return self._train_until_done(job)
        except Exception:
            self.stopping.set()  # before this thread takes up another run
            raise

    def _train_until_done(self, job: Job) -> Outcome | None:
        folder = job.run.folder
        deaths = 0
        while not (self.stopping.is_set() or job.group in self._failed_groups):
            before = steps_of(folder / LAST_WEIGHTS)
            outcome = self.train(job)
            if isinstance(outcome, TrainingFailedError):
                self._failed_groups.add(job.group)
            elif isinstance(outcome, Exception):
                raise outcome
            if not isinstance(outcome, Interrupted) or self.stopping.is_set():
                return outcome
            steps = steps_of(folder / LAST_WEIGHTS)
            deaths = deaths + 1 if steps == before else 1
            if deaths == MAX_DEATHS:
                raise CastleError(
                    f"{folder}: its worker died {deaths} times with no checkpoint in between ({outcome.cause}); "
                    "if memory ran out, lower --jobs. The same command goes on from here, with --resume"
                )
            note = f"note: {folder}: its worker died ({outcome.cause}), so another goes on from step {steps or 0:,}"
            print(printable(note), file=sys.stderr, flush=True)
        return None


def do_job(job: Job, folder: Path, on_save: Callable[[], None] = lambda: None) -> Outcome:
    """In a worker: train the job's run in `folder`, which is its own or a copy. The result can be pickled."""
    name = str(job.run.folder)
    run = job.run.within(folder)
    IN_COMMAND.set(True)
    try:
        if found := changes_since(run):  # this process reads them anew, and perhaps on another machine
            raise CastleError(f"{name}: its worker finds {' and '.join(found)} changed since the command began")
        with trusting(job.trusted):
            return carry_out(run, start_trainer, origin_of(run), among_others_as=name, on_save=on_save)
    except RunStopped:
        return Interrupted("it was told to stop")
    except CastleError as error:
        error.args = (str(error).replace(str(folder), name),)
        return error
    except MemoryError:
        return MemoryError()
    except Exception:
        return RuntimeError(f"the worker of {name} failed:\n{traceback.format_exc()}")
