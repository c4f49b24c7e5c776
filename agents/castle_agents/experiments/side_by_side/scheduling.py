"""Hands the runs of several plans to workers, and takes a run up again when its worker dies."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path

from castle_agents.algorithms.registry import start_trainer
from castle_agents.experiments.launch import open_planned, train_planned, trained, undo_start
from castle_agents.experiments.plans import Plan
from castle_agents.experiments.side_by_side.processes import LocalProcesses
from castle_agents.experiments.side_by_side.ray_tasks import ray_tasks
from castle_agents.experiments.side_by_side.workers import POLL_SECONDS, Interrupted, Job, Outcome, Workers
from castle_agents.networks.weights_file import LAST_WEIGHTS
from castle_agents.runs.loop import TrainingFailedError, carry_out
from castle_agents.runs.resuming import standing_of, steps_of
from castle_agents.runs.stopping import RunStopped, deferred_signals
from castle_agents.runs.trained_run import TrainedRun
from castle_agents.user_code import trusted_names
from castle_env.arguments import whole_number
from castle_env.errors import CastleError
from castle_env.plain_text import printable

MAX_JOBS = 1000
MAX_DEATHS = 3  # of one run's workers, with no checkpoint in between


@contextmanager
def workers_for(jobs: int | None, ray_address: str | None) -> Iterator[Workers | None]:
    """The workers that `--jobs` and `--ray` ask for, or None where this process is to train one run after another."""
    count = None if jobs is None else whole_number("--jobs", jobs, 1, MAX_JOBS)
    if ray_address is not None:
        with ray_tasks(ray_address, count) as workers:
            yield workers
    else:
        yield LocalProcesses(count) if count and count > 1 else None


def train_plan(plan: Plan, workers: Workers | None) -> Iterable[TrainedRun]:
    """One plan's runs, trained by these workers, or by this process if there are none."""
    if workers is None:
        return train_planned(plan)
    (runs,) = train_side_by_side([plan], workers)
    if isinstance(runs, TrainingFailedError):
        raise runs
    return runs


def train_side_by_side(plans: Sequence[Plan], workers: Workers) -> list[list[TrainedRun] | TrainingFailedError]:
    """Train every run of these plans, to the same files as `train_planned` would.

    Returns:
        For each plan, its runs, or why its settings cannot be trained. Any other error first stops all the runs,
        which save, and is then raised.
    """
    outcomes: dict[Path, Outcome] = {}
    try:
        for plan in plans:
            workers.check(next(iter(plan.configs.values())))
        _Schedule(workers, outcomes).carry_out([(plan, job) for plan in plans for job in _open(plan, outcomes)])
    except Exception as error:
        for plan in plans:
            undo_start(plan, error)
        raise
    results: list[list[TrainedRun] | TrainingFailedError] = []
    for plan in plans:
        if failure := _failure_of(plan, outcomes):
            undo_start(plan, failure)
        bests = {folder: best for folder in plan.configs if isinstance(best := outcomes.get(folder), dict)}
        results.append(failure or [trained(plan, folder, best) for folder, best in bests.items()])
    return results


def _open(plan: Plan, outcomes: dict[Path, Outcome]) -> Iterator[Job]:
    """Make every folder first, so that a kill leaves them all to resume. A finished run needs no worker."""
    for folder in plan.configs:
        with open_planned(plan, folder) as run:
            if standing_of(run).is_finished:
                outcomes[folder] = carry_out(run, start_trainer)
            else:
                yield Job(folder, run.config, trusted_names().union(plan.vouched))


def _failure_of(plan: Plan, outcomes: dict[Path, Outcome]) -> TrainingFailedError | None:
    return next((each for each in map(outcomes.get, plan.configs) if isinstance(each, TrainingFailedError)), None)


class _Schedule:
    """A thread attends each worker, and this one listens for signals."""

    def __init__(self, workers: Workers, outcomes: dict[Path, Outcome]) -> None:
        self._workers, self._outcomes = workers, outcomes

    def carry_out(self, jobs: Sequence[tuple[Plan, Job]]) -> None:
        workers, errors = self._workers, list[BaseException]()
        with ThreadPoolExecutor(workers.count) as threads:
            try:
                with deferred_signals() as signals:
                    waiting = {threads.submit(self._see_through, plan, job) for plan, job in jobs}
                    while waiting:
                        ended, waiting = wait(waiting, POLL_SECONDS, FIRST_COMPLETED)
                        errors += filter(None, (each.exception() for each in ended))
                        if signals:
                            workers.stopping.set()
            except KeyboardInterrupt:
                workers.stopping.set()
                workers.aborting.set()
                raise
        if errors:
            raise errors[0]
        if signals:
            raise RunStopped(signals[0], "every run that was under way")

    def _see_through(self, plan: Plan, job: Job) -> None:
        try:
            self._train_until_done(plan, job)
        except Exception:
            self._workers.stopping.set()  # before this thread takes up another run
            raise

    def _train_until_done(self, plan: Plan, job: Job) -> None:
        deaths, steps = 0, steps_of(job.folder / LAST_WEIGHTS)
        while not (self._workers.stopping.is_set() or _failure_of(plan, self._outcomes)):
            outcome = self._outcomes[job.folder] = self._workers.train(job)
            if isinstance(outcome, dict | TrainingFailedError):
                return
            if not isinstance(outcome, Interrupted):
                raise outcome
            if self._workers.stopping.is_set():
                return
            before, steps = steps, steps_of(job.folder / LAST_WEIGHTS)
            deaths = deaths + 1 if steps == before else 1
            if deaths == MAX_DEATHS:
                raise CastleError(
                    f"{job.folder}: its worker died {deaths} times with no checkpoint in between ({outcome.cause}); "
                    "if memory ran out, lower --jobs. The same command goes on from here, with --resume"
                )
            note = f"note: {job.folder}: its worker died ({outcome.cause}), so another goes on from step {steps or 0:,}"
            print(printable(note), file=sys.stderr, flush=True)
