"""Runs a network over many rows a piece at a time, on several threads.

A piece's layers fit in a core's cache, and a thread with a piece to itself never waits for another in mid-layer, as
torch's own threads do. The pieces do not depend on the number of threads, so neither do the results.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

from castle_agents.algorithms.common.torch_setup import set_own_threads

_Result = TypeVar("_Result")
_MOST_ROWS = 2048
_FEW_ROWS = 1024  # too few to be worth cutting


class Workers:
    def __init__(self, threads: int, device: torch.device) -> None:
        self._in_pieces = device.type == "cpu"
        self._pool = ThreadPoolExecutor(threads, initializer=set_own_threads, initargs=(1,)) if threads > 1 else None

    def close(self) -> None:
        """End the threads."""
        if self._pool:
            self._pool.shutdown()

    def map(self, work: Callable[[slice], _Result], rows: int) -> list[_Result]:
        """What `work` gives for each piece of that many rows, in order."""
        # An even number, so that two threads finish together.
        count = 2 * -(-rows // (2 * _MOST_ROWS)) if self._in_pieces and rows > _FEW_ROWS else 1
        pieces = [slice(rows * number // count, rows * (number + 1) // count) for number in range(count)]
        return list(self._pool.map(work, pieces) if self._pool and len(pieces) > 1 else map(work, pieces))
