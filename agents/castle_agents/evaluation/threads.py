"""Shares a series of games among threads. The rules, the judges and NumPy all release the GIL while they work."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_THREADS = 256
_SECONDS_BETWEEN_WAKINGS = 0.1  # on Windows, Ctrl-C does not wake a thread that waits
_SECONDS_TO_STOP = 1.0
_local = threading.local()


class _Abandoned(BaseException):
    """Ends a task whose result is no longer wanted."""


def usable_cores() -> int:
    """How many cores this process may run on."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)


@contextmanager
def torch_limited_to(threads: int) -> Iterator[None]:
    """Hold torch, which a user's policy may have imported, to at most this many threads."""
    with ExitStack() as afterwards:
        if torch := sys.modules.get("torch"):
            afterwards.callback(torch.set_num_threads, own := torch.get_num_threads())
            torch.set_num_threads(min(threads, own))
        yield


def stop_if_abandoned() -> None:
    """A long task calls this often, so that it ends soon after Ctrl-C or an earlier task's failure."""
    if getattr(_local, "is_abandoned", bool)():
        raise _Abandoned


def map_in_threads(work: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
    """`[work(task) for task in tasks]`, on this many threads. It raises what that would: the earliest task's error.

    A ThreadPoolExecutor would not do. Python waits for its threads before it exits, and a task may be fitting the
    expert for minutes when Ctrl-C comes.
    """
    if min(threads, len(tasks)) <= 1:
        return [work(task) for task in tasks]
    results: dict[int, Any] = {}
    errors: dict[int, BaseException] = {}
    numbers = iter(range(len(tasks)))
    interrupted = threading.Event()

    def take_tasks() -> None:
        for number in numbers:
            _local.is_abandoned = lambda own=number: interrupted.is_set() or min(list(errors), default=own) < own
            try:
                stop_if_abandoned()
                results[number] = work(tasks[number])
            except _Abandoned:
                return
            except BaseException as error:
                errors[number] = error

    workers = [
        threading.Thread(target=copy_context().run, args=[take_tasks], daemon=True)
        for _ in range(min(threads, len(tasks)))
    ]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            while worker.is_alive():
                worker.join(_SECONDS_BETWEEN_WAKINGS)
    except BaseException:
        interrupted.set()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(max(0.0, deadline - time.monotonic()))
        raise
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(tasks))]
