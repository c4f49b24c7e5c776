"""The keys of compiled code, its vector operations, and the threads that share it."""

import gc
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import castle_agents.balance.report
import castle_agents.planning.expert.expert  # noqa: F401
from castle_env.compiler import kernel_cache, vectors
from castle_env.compiler.decorators import kernel
from castle_env.compiler.kernel_cache import KernelCache
from castle_env.compiler.reach import reach_of
from castle_env.compiler.threads import Threads, threaded
from castle_env.files import write_new
from castle_env.games.all_seats import all_seat_kernels
from castle_env.versions import PRIVATE_V0, V0


def test_no_key_holds_an_address_which_would_compile_again_at_every_start():
    for version in (V0, PRIVATE_V0):
        all_seat_kernels(version)
    kernels = [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]
    kernels = [each for each in kernels if isinstance(getattr(each, "_cache", None), KernelCache)]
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


def test_closed_threads_are_gone_and_start_again_for_another_job():
    before, visits = set(threading.enumerate()), np.zeros(100, np.int64)
    threads = Threads(3)
    for _ in range(2):
        with threads:
            threads.run(visit, (visits,), 100)
            assert len(set(threading.enumerate()) - before) == 2
        assert set(threading.enumerate()) <= before
    assert (visits == 2).all()


@kernel
def copy_into(records, source):
    vectors.copy(records[0].values, source)


def test_a_vector_operation_refuses_a_source_that_is_short_or_not_packed():
    records, source = np.zeros(1, [("values", "f4", 20)]), np.arange(40, dtype=np.float32)
    copy_into(records, source)
    assert records["values"][0].tolist() == list(range(20))
    with pytest.raises(IndexError, match="source is too short"):
        copy_into(records, source[:19])
    with pytest.raises(numba.TypingError):
        copy_into(records, source[::2])


def test_a_users_own_object_mode_still_compiles():
    @numba.njit
    def halved(number):
        with numba.objmode(half="float64"):
            half = number / 2
        return half

    assert halved(3) == 1.5


def test_writers_of_one_file_do_not_share_a_draft(tmp_path, monkeypatch):
    all_are_writing = threading.Barrier(4)
    monkeypatch.setattr(os, "fsync", lambda file: all_are_writing.wait(10))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda byte: write_new(tmp_path / "kernel", bytes([byte] * 9), overwrite=True), range(4)))
    (path,) = tmp_path.iterdir()
    assert len(set(path.read_bytes())) == 1


def test_pruning_keeps_what_anything_used_within_a_month(tmp_path):
    long_ago = time.time() - kernel_cache.KEPT_SECONDS - 60
    for name in ("dead.nbc", "draft.partial", "read.nbc", "other.txt"):
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (long_ago, long_ago))
    (tmp_path / "written.nbc").touch()
    kernel_cache._read(tmp_path / "read.nbc")
    kernel_cache.prune(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"read.nbc", "written.nbc", "other.txt"}


def test_with_numba_switched_off_the_package_imports_and_says_why_it_cannot_play():
    command = [sys.executable, "-c", "from castle_env import dark_castle_v1; dark_castle_v1.env().reset()"]
    result = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    assert "CastleError: NUMBA_DISABLE_JIT is set" in result.stderr.splitlines()[-1]
