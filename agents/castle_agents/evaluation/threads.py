"""Shares a series of games among threads. The rules, the judges and NumPy all release the GIL while they work."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from typing import TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")

MAX_THREADS = 256
_SECONDS_BETWEEN_WAKINGS = 0.1  # on Windows, Ctrl-C does not wake a thread that waits
_SECONDS_TO_STOP = 1.0
_ABANDONED = ContextVar[threading.Event | None]("abandoned", default=None)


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
    if (abandoned := _ABANDONED.get()) and abandoned.is_set():
        raise CancelledError


def map_in_threads(work: Callable[[Task], Result], tasks: Sequence[Task], threads: int) -> list[Result]:
    """`[work(task) for task in tasks]`, on this many threads. It raises what that would: the earliest task's error.

    A ThreadPoolExecutor would not do. Python waits for its threads before it exits, and a task may be fitting the
    expert for minutes when Ctrl-C comes.
    """
    if min(threads, len(tasks)) <= 1:
        return [work(task) for task in tasks]
    futures = [Future[Result]() for _ in tasks]
    numbers = iter(range(len(tasks)))
    abandoned = threading.Event()

    def take_tasks() -> None:
        _ABANDONED.set(abandoned)
        for number in numbers:
            try:
                stop_if_abandoned()
                futures[number].set_result(work(tasks[number]))
            except BaseException as error:
                futures[number].set_exception(error)

    workers = [threading.Thread(target=copy_context().run, args=[take_tasks], daemon=True) for _ in tasks[:threads]]
    try:
        for worker in workers:
            worker.start()
        return list(map(_result, futures))
    finally:
        abandoned.set()
        deadline = time.monotonic() + _SECONDS_TO_STOP
        for worker in filter(threading.Thread.is_alive, workers):
            worker.join(max(0.0, deadline - time.monotonic()))


def _result(future: Future[Result]) -> Result:
    while not future.done():
        wait([future], _SECONDS_BETWEEN_WAKINGS)
    return future.result()
