"""Where the arrays lie that compiled code reads of a pack: side by side in large blocks, which all packs share.

A pack then takes only the bytes that it fills, and the system can back a pool with a few large pages.
"""

import threading
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, Self

import numpy as np

_BLOCK = 32 << 20
_CACHE_LINE = 64

_lock = threading.Lock()
_unused = np.empty(0, np.uint8)  # the rest of the latest block. A block is freed with the last array that lies in it.


class Keeper:
    """Something that never changes, and so can keep what is worked out of it. A copy of it is the object itself."""

    def __init__(self) -> None:
        self._worked_out: dict[Any, Any] = {}

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def worked_out(self, work: Callable[[Self], Any]) -> Any:
        """What a function gives for this. It is always the same object, so its address may be kept."""
        if work not in self._worked_out:
            self._worked_out.setdefault(work, work(self))
        return self._worked_out[work]


def shared_zeros(count: int, dtype: np.dtype, filled: int | None = None) -> Any:
    """An array that never moves. With `filled`, only so many of its first bytes are its own, and may be touched."""
    global _unused
    size = count * dtype.itemsize
    own = size if filled is None else filled
    with _lock:
        if len(_unused) < size + _CACHE_LINE:
            _unused = np.empty(max(_BLOCK, size + _CACHE_LINE), np.uint8)
        room = _unused[-_unused.ctypes.data % _CACHE_LINE :]
        _unused = room[own:]
    room[:own] = 0
    return np.ndarray(count, dtype, room)


def address_type(rows: np.dtype) -> np.dtype:
    """A record that says where an array of such rows lies. Its `kind` is empty, and gives compiled code their type."""
    return np.dtype([("start", "u8"), ("count", "i8"), ("kind", rows, (0,))], align=True)


def index_type(**tables: Any) -> np.dtype:
    """A record that says where each of several tables lies. Each is given as the type of its rows."""
    return np.dtype([(name, address_type(np.dtype(rows))) for name, rows in tables.items()], align=True)


def store_tables(index: np.dtype, **tables: Sequence[Any]) -> Any:
    """An array of one `index_type`, which keeps its tables. Each is given as a list of its columns."""
    kinds = {name: index[name]["kind"].base for name in tables}
    sizes = [index.itemsize, *(len(columns[0]) * kinds[name].itemsize for name, columns in tables.items())]
    starts = list(accumulate(size + -size % _CACHE_LINE for size in sizes))
    room = shared_zeros(starts[-1], np.dtype(np.uint8))
    stored = np.ndarray(1, index, room)
    for (name, columns), start in zip(tables.items(), starts, strict=False):
        table = np.ndarray(len(columns[0]), kinds[name], room, start)
        for field, column in zip(table.dtype.names or (), columns, strict=True):
            table[field] = column
        stored[name]["start"] = room.ctypes.data + start
        stored[name]["count"] = len(table)
    return stored


def point_at(addresses: Any, arrays: list[Any]) -> None:
    """Fill records of `address_type`. The caller must keep the arrays for as long as it keeps those."""
    addresses["start"] = [array.ctypes.data for array in arrays]
    addresses["count"] = [len(array) for array in arrays]
