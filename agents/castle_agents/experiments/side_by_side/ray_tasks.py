"""Workers that are tasks on a Ray cluster, whose machines need no shared folder.

A task trains a copy of its run's folder, and after each save posts the files that have changed to a mailbox on the
command's own machine. The command writes them to the real folder, from which a new task goes on if a machine dies.
"""

from __future__ import annotations

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from castle_agents.algorithms.ray_session import checked_address, ray_session, require_ray_extra
from castle_agents.algorithms.rllib.config import RLlibConfig
from castle_agents.experiments.side_by_side.workers import POLL_SECONDS, Interrupted, Job, Outcome, Workers, do_job
from castle_agents.runs.config import RunConfig
from castle_agents.runs.folder import EVENTS_FILES, FIRST_FILES, SAVED_FILES, claimed, files_in
from castle_agents.runs.stopping import stop_after
from castle_env.errors import CastleError
from castle_env.files import write_atomically, writing

Files = dict[str, bytes]
"""The contents of a run's files, by name."""
_OPTION = "--ray"
_SECONDS_BETWEEN_QUESTIONS = 1.0  # that a task puts to the mailbox, on whether to stop


@contextmanager
def ray_tasks(address: str, count: int | None) -> Iterator[Workers]:
    """Join a cluster, to train up to `count` runs at once: by default, as many as its CPUs allow."""
    try:
        checked_address(address)
    except ValueError as error:
        raise CastleError(f"{_OPTION}: {error}") from None
    require_ray_extra(_OPTION)
    with ray_session(address, _OPTION, show_output=True):
        yield _RayTasks(count)


class _Mailbox:
    """An actor. Each attempt at a run has an address of its own, so a task that was given up is never heard again."""

    def __init__(self) -> None:
        self._saves: dict[str, list[Files]] = {}
        self._stopping = False

    def post(self, attempt: str, *saves: Files) -> bool:
        """Gives whether the command is stopping."""
        self._saves.setdefault(attempt, []).extend(saves)
        return self._stopping

    def collect(self, attempt: str, stopping: bool) -> list[Files] | None:
        """The saves since the last collection, or None if the task has not begun."""
        self._stopping |= stopping
        saves = self._saves.get(attempt)
        if saves:
            self._saves[attempt] = []
        return saves


class _RayTasks(Workers):
    def __init__(self, count: int | None) -> None:
        import ray
        from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

        machines = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        self._cpus = [int(each.get("CPU", 0)) for each in machines]
        self._has_gpu = any("GPU" in each for each in machines)
        super().__init__(count or max(sum(self._cpus), 1))
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self._mailbox = ray.remote(num_cpus=0, scheduling_strategy=here)(_Mailbox).remote()
        # Ray's own retry would begin again from the first files. A new process for each run keeps them apart.
        self._task = ray.remote(max_retries=0, max_calls=1)(_train_a_copy)

    def check(self, config: RunConfig) -> None:
        if isinstance(config, RLlibConfig):
            raise CastleError(f"{_OPTION}: an RLlib run spreads over a cluster by itself; give it `rllib.address`")
        if config.threads > (most := max(self._cpus)):  # Ray would wait for ever
            raise CastleError(
                f"{_OPTION}: each run takes a CPU for each of its {config.threads} `threads`, and no machine of the "
                f"cluster has more than {most}; lower that with --set threads=N"
            )
        if _needs_a_gpu(config) and not self._has_gpu:
            raise CastleError(f"{_OPTION}: `device` is {config.device}, and no machine of the cluster has a GPU")

    def train(self, job: Job) -> Outcome:
        import ray

        attempt = secrets.token_hex(8)
        run = job.run
        with claimed(run):
            files = _read(run.folder, (*FIRST_FILES, *SAVED_FILES))
            needs = {"num_cpus": run.config.threads, "num_gpus": int(_needs_a_gpu(run.config))}
            task = self._task.options(**needs).remote(job, files, Path.cwd(), self._mailbox, attempt)
            try:
                self._attend(task, run.folder, attempt)
                return ray.get(task, timeout=0)
            except ray.exceptions.RayTaskError as error:  # as when that machine cannot import this package
                return CastleError(f"{_OPTION}: {run.folder}: its task failed: {str(error).strip().splitlines()[-1]}")
            except ray.exceptions.RayError as error:
                return Interrupted(type(error).__name__)
            finally:
                ray.cancel(task, force=True)

    def _attend(self, task: Any, folder: Path, attempt: str) -> None:
        """Store the task's saves until it has ended, or there is no reason to wait for it."""
        import ray

        while not self.aborting.is_set():
            has_ended = bool(ray.wait([task], timeout=POLL_SECONDS)[0])
            stopping = self.stopping.is_set()
            saves = ray.get(self._mailbox.collect.remote(attempt, stopping))
            for files in saves or ():
                _store(folder, files)
            if has_ended or (stopping and saves is None):
                return


def _needs_a_gpu(config: RunConfig) -> bool:
    return config.device.startswith("cuda")


def _train_a_copy(job: Job, files: Files, current_folder: Path, mailbox: Any, attempt: str) -> Outcome:
    def post(*saves: Files) -> bool:
        # `ray.get` would lend this task's CPUs to another, which would then run beside it to the end.
        return bool(mailbox.post.remote(attempt, *saves).future().result())

    def post_what_changed() -> None:
        news = {name: content for name, content in _read(copy, SAVED_FILES).items() if content != files.get(name)}
        files.update(news)
        post(news)

    def wait_for_the_stop() -> None:
        while not post():
            time.sleep(_SECONDS_BETWEEN_QUESTIONS)

    if post():
        return Interrupted("it was told to stop")
    with suppress(OSError):  # where this machine has that folder too, a user's code is found in it
        os.chdir(current_folder)
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        copy = Path(name)
        _store(copy, files)
        stop_after(wait_for_the_stop)
        return do_job(job, copy, post_what_changed)


def _read(folder: Path, patterns: tuple[str, ...]) -> Files:
    return {path.name: path.read_bytes() for path in files_in(folder, patterns)}


def _store(folder: Path, files: Files) -> None:
    """In the order that a run writes them, so that a kill in between leaves what it would leave of any run."""
    for name, content in files.items():
        path = folder / name
        if path.match(EVENTS_FILES):
            with writing(path), path.open("ab") as file:  # it only grows, and a TensorBoard may have it open
                file.write(content[file.tell() :])
        else:
            write_atomically(path, content)
