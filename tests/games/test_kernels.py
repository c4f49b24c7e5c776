"""The keys of compiled code, and the threads that share it."""

import gc
import time

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import castle_agents.balance.report
import castle_agents.planning.expert.expert  # noqa: F401
from castle_env.compiler.kernel_cache import KernelCache, reach_of
from castle_env.compiler.threads import Threads, threaded
from castle_env.games.all_seats import all_seat_kernels
from castle_env.versions import PRIVATE_V0, V0


def test_no_key_holds_an_address_which_would_compile_again_at_every_start():
    for version in (V0, PRIVATE_V0):
        all_seat_kernels(version)
    kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    kernels = [each for each in kernels if isinstance(each._cache, KernelCache)]
    assert len(kernels) > 25
    assert [each.__name__ for each in kernels if " at 0x" in repr(list(reach_of(each)))] == []


@threaded
def visit(thread, first, stop, visits):
    for row in range(first, stop):
        visits[row] += 1


@pytest.mark.parametrize("count", [1, 2, 5])
def test_each_row_is_done_once_whether_threads_are_awake_or_asleep(count):
    threads = Threads(count)
    for number, rows in enumerate([0, 1, 63, 64, 65, 1000, 4099] * 20):
        visits = np.zeros(rows, np.int64)
        threads.run(visit, (visits,), rows)
        assert (visits == 1).all()
        time.sleep(0.002 * (number % 3 == 0))


def test_another_threads_error_reaches_the_caller():
    def fail_elsewhere(job, latest, thread):
        if thread:
            raise IndexError("out of bounds")
        while job[-1, 0]:
            time.sleep(0.001)

    with pytest.raises(IndexError, match="out of bounds"):
        Threads(2).run(fail_elsewhere, (), 100)
