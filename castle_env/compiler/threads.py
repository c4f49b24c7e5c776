"""Shares a batch's rows among threads.

Waking a sleeping thread takes as long as a hundred steps, and so does handing over the GIL. So each thread starts on
its own rows and then helps the others, and all waiting is done in compiled code.
"""

from __future__ import annotations

import ctypes
import os
import platform
import sys
import threading
import weakref
from collections.abc import Callable
from functools import lru_cache, wraps
from queue import SimpleQueue
from typing import Any, Self

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from castle_env.compiler.decorators import compiled, inlined, kernel

Array = Any

_FEWEST_ROWS = 64  # with fewer, a second thread costs more than it does
_ROWS_AT_A_TIME = 16
_PATIENCE = 10_000  # looks for the next job before a thread sleeps: some tenths of a millisecond
_LOOKS_PER_YIELD = 64  # a yield is a call to the system, and costs as much as some ten looks
_IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
# A job has a row for each thread, and a last one for all. Each fills two cache lines, so that no two share one.
_NEXT, _STOP = range(2)
_UNFINISHED, _NUMBER = range(2)
_ROW = 16

# Cached code calls this by name, since its address differs from one process to the next.
_YIELD_SYMBOL = "castle_env.yield_core"
if sys.platform == "win32":
    _system_yield = ctypes.WinDLL("kernel32").SwitchToThread
else:
    _system_yield = ctypes.CDLL(None).sched_yield
binding.add_symbol(_YIELD_SYMBOL, ctypes.cast(_system_yield, ctypes.c_void_p).value)


@intrinsic
def _add(typing_context: Any, numbers: Any, place: Any, amount: Any) -> Any:
    """Atomically. Returns what was there."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(context.make_array(numbers)(context, builder, values[0]).data, [values[1]])
        return builder.atomic_rmw("add", address, values[2], "acq_rel")

    return types.int64(numbers, types.int64, types.int64), generate


@intrinsic
def _look_again(typing_context: Any, numbers: Any, place: Any) -> Any:
    """What another thread may have written, after a pause that leaves the core to a sibling."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if _IS_X86:
            nothing = ir.FunctionType(ir.VoidType(), [])
            builder.call(cgutils.get_or_insert_function(builder.module, nothing, "llvm.x86.sse2.pause"), [])
        address = builder.gep(context.make_array(numbers)(context, builder, values[0]).data, [values[1]])
        return builder.load_atomic(address, "acquire", 8)

    return types.int64(numbers, types.int64), generate


@intrinsic
def _yield_core(typing_context: Any) -> Any:
    """Let the system run another thread on this core, if one is ready."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        shape = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, _YIELD_SYMBOL), [])

    return types.void(), generate


@inlined
def _take_rows(job: Array, thread: int) -> tuple[int, int]:
    threads = len(job) - 1
    size = _ROWS_AT_A_TIME if threads > 1 else job[0, _STOP]
    for later in range(threads):
        share = job[(thread + later) % threads]
        first = _add(share, _NEXT, size)
        if first < share[_STOP]:
            return first, min(first + size, share[_STOP])
    return 0, 0


@inlined
def _wait(job: Array, latest: Array, thread: int) -> None:
    """The caller waits for the last rows. The others wait until it has begun its next job, and so let go of the GIL.

    With more threads than cores, the thread that is waited for may need this very core. So waiting yields it.
    """
    looks = 0
    while True:
        if thread == 0:
            if _look_again(job[-1], _UNFINISHED) <= 0:
                return
        elif looks == _PATIENCE or _look_again(latest, 0) > job[-1, _NUMBER]:
            return
        looks += 1
        if looks % _LOOKS_PER_YIELD == 0:
            _yield_core()


def threaded(work: Callable[..., None]) -> Callable[..., None]:
    """Make a kernel for `Threads.run` out of `work(thread, first, stop, *arguments)`, which does a range of rows."""
    do_rows = compiled(work)

    @wraps(work, updated=["__dict__"])
    def take_part(job: Array, latest: Array, thread: int, *arguments: Any) -> None:
        if thread == 0:
            _add(latest, 0, job[-1, _NUMBER] - latest[0])
        done = 0
        while True:
            first, stop = _take_rows(job, thread)
            if first == stop:
                break
            do_rows(thread, first, stop, *arguments)
            done += stop - first
        _add(job[-1], _UNFINISHED, -done)
        _wait(job, latest, thread)

    del take_part.__wrapped__  # or Numba would read the other function's parameters
    take_part.__qualname__ += ".threaded"
    return kernel(take_part)


class Threads:
    """Plain threads over serial kernels. Numba's own pool breaks forked workers and resets torch's thread count."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._process: int | None = None
        self._latest = np.zeros(_ROW, np.int64)  # the number of the last job begun
        self._queues: list[SimpleQueue[Any]] = []
        self._workers: list[threading.Thread] = []
        if count > 1:
            weakref.finalize(self, _dismiss, self._queues)

    def __reduce__(self) -> tuple[Any, ...]:
        return Threads, (self.count,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, take_part: Callable[..., None], arguments: tuple[Any, ...], rows: int) -> None:
        """Run a `threaded` kernel over all rows. Each job is new, so a thread that comes late finds it all taken."""
        if self.count == 1 or rows < _FEWEST_ROWS:
            take_part(_new_job(1, rows).copy(), self._latest, 0, *arguments)
            return
        if self._process != os.getpid():  # threads do not survive a fork
            self._start()
        job, errors = _new_job(self.count, rows).copy(), list[Exception]()
        job[-1, _NUMBER] = self._latest[0] + 1
        for queue in self._queues:
            queue.put((take_part, job, arguments, errors))
        take_part(job, self._latest, 0, *arguments)
        if errors:
            raise errors[0]

    def close(self) -> None:
        """End the threads, and wait for them. A later job starts new ones."""
        _dismiss(self._queues)
        for worker in self._workers:
            worker.join()
        self._process, self._workers = None, []
        self._queues.clear()

    def _start(self) -> None:
        self._process = os.getpid()
        self._queues[:] = [SimpleQueue() for _ in range(self.count - 1)]
        self._workers = [
            threading.Thread(target=_work, args=(queue, self._latest, thread), name=f"castle-{thread}", daemon=True)
            for thread, queue in enumerate(self._queues, 1)
        ]
        for worker in self._workers:
            worker.start()


def _dismiss(queues: list[SimpleQueue[Any]]) -> None:
    for queue in queues:
        queue.put(None)


@lru_cache(64)
def _new_job(threads: int, rows: int) -> Array:
    job, bounds = np.zeros((threads + 1, _ROW), np.int64), np.arange(threads + 1) * rows // threads
    job[:-1, _NEXT], job[:-1, _STOP], job[-1, _UNFINISHED] = bounds[:-1], bounds[1:], rows
    return job


def _work(queue: SimpleQueue[Any], latest: Array, thread: int) -> None:
    for take_part, job, arguments, errors in iter(queue.get, None):
        try:
            take_part(job, latest, thread, *arguments)
        except Exception as error:
            errors.append(error)
            job[-1, _UNFINISHED] = 0  # or the caller would wait for ever
