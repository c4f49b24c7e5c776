"""Runs one kernel over several ranges of a batch at once."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from itertools import pairwise
from queue import SimpleQueue
from typing import Any


class Threads:
    """Plain threads over serial kernels. Numba's own pool breaks forked workers and resets torch's thread count."""

    def __init__(self, count: int, head_start: int = 0) -> None:
        """`head_start` is how many rows the calling thread gets through while another wakes up."""
        self.count, self.head_start = count, head_start
        self._process: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count, self.head_start)

    def run(self, kernel: Callable[..., None], arguments: tuple[Any, ...], rows: int) -> None:
        """Call `kernel(*arguments, first, stop)` over all rows."""
        if self.count == 1 or rows <= self.head_start:
            kernel(*arguments, 0, rows)
            return
        if self._process != os.getpid():  # threads do not survive a fork
            self._start()
        # With the larger share the caller finishes last, and so need not be woken in its turn.
        stops = (self.head_start + (rows - self.head_start) * part // self.count for part in range(1, self.count + 1))
        own, *others = pairwise((0, *stops))
        results: SimpleQueue[Any] = SimpleQueue()
        for jobs, span in zip(self._jobs, others, strict=True):
            jobs.put((kernel, (*arguments, *span), results))
        kernel(*arguments, *own)
        for error in filter(None, [results.get() for _ in others]):
            raise error

    def _start(self) -> None:
        self._process = os.getpid()
        self._jobs: list[SimpleQueue[Any]] = [SimpleQueue() for _ in range(self.count - 1)]
        for jobs in self._jobs:
            threading.Thread(target=_work, args=(jobs,), daemon=True).start()
            weakref.finalize(self, jobs.put, None)


def _work(jobs: SimpleQueue[Any]) -> None:
    for kernel, arguments, results in iter(jobs.get, None):
        try:
            results.put(kernel(*arguments))
        except Exception as error:
            results.put(error)
