"""Runs a network over many rows a piece at a time, on several threads.

A piece's layers fit in a core's cache, and a thread with a piece to itself never waits for another in mid-layer, as
torch's own threads do. The pieces do not depend on the number of threads, so neither do the results.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from castle_agents.algorithms.common import torch_setup
from castle_agents.runs.config import RunConfig

_Task = TypeVar("_Task")
_Result = TypeVar("_Result")
_MOST_ROWS = 2048
_FEW_ROWS = 1024  # too few to be worth cutting


class Workers:
    """Without a pool, every piece is worked on by the caller's thread."""

    def __init__(self, pool: ThreadPoolExecutor | None = None, *, in_pieces: bool = True) -> None:
        self._in_pieces = in_pieces
        self._pool = pool

    def pieces(self, rows: int) -> list[slice]:
        """Cut so many rows up."""
        # An even number, so that two threads finish together.
        count = 2 * -(-rows // (2 * _MOST_ROWS)) if self._in_pieces and rows > _FEW_ROWS else min(rows, 1)
        return [slice(rows * number // count, rows * (number + 1) // count) for number in range(count)]

    def map(self, work: Callable[[_Task], _Result], tasks: Sequence[_Task]) -> list[_Result]:
        """What `work` gives for each task, in order."""
        return list(self._pool.map(work, tasks) if self._pool and len(tasks) > 1 else map(work, tasks))


@contextmanager
def started_workers(config: RunConfig) -> Iterator[Workers]:
    """A run's workers, who have all its threads. Another device than the CPU takes each batch whole."""
    on_cpu = torch_setup.device_named(config.device).type == "cpu"
    pool = ThreadPoolExecutor(config.threads, initializer=torch_setup.set_own_threads, initargs=(1,))
    with torch_setup.using_threads(1), pool:
        yield Workers(pool if on_cpu and config.threads > 1 else None, in_pieces=on_cpu)
