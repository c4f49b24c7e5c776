"""What Windows does in its own way. There these tests meet the real thing, and elsewhere an imitation of it."""

import _thread
import signal
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from castle_agents.evaluation.threads import map_in_threads, stop_if_abandoned
from castle_agents.runs.logs import ProgressTable
from castle_env import CastleError, files
from castle_env.plain_text import shell_word


def refuse(*arguments, **keywords):
    raise PermissionError(13, "Permission denied")


@contextmanager
def being_read(path):
    """Windows does not replace a file that is open."""
    with path.open("rb"), pytest.MonkeyPatch.context() as patch:
        if sys.platform != "win32":
            patch.setattr(Path, "replace", refuse)
        yield


@contextmanager
def in_a_spreadsheet(path):
    """Excel shares a file with readers alone, so nothing can be added to it either."""
    if sys.platform == "win32":
        import _winapi

        share_reading = 1
        handle = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, share_reading, 0, _winapi.OPEN_EXISTING, 0, 0)
        yield
        _winapi.CloseHandle(handle)
        return
    with being_read(path), pytest.MonkeyPatch.context() as patch:
        real_open = Path.open
        patch.setattr(Path, "open", lambda self, mode: (refuse if self == path else real_open)(self, mode))
        yield


def test_a_file_is_replaced_once_its_reader_has_finished(tmp_path):
    path, is_open = tmp_path / "last.safetensors", threading.Event()
    path.write_bytes(b"old")

    def read_slowly():
        with being_read(path):
            is_open.set()
            time.sleep(0.1)

    reader = threading.Thread(target=read_slowly)
    reader.start()
    is_open.wait()
    files.write_atomically(path, b"new")
    reader.join()
    assert path.read_bytes() == b"new"


def test_a_file_that_stays_open_is_kept_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_PAUSES_FOR_A_READER", (0, 0))
    path = tmp_path / "last.safetensors"
    path.write_bytes(b"old")
    with being_read(path), pytest.raises(CastleError, match=r"last\.safetensors: cannot be written"):
        files.write_atomically(path, b"new")
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == {path.name: b"old"}


@pytest.mark.parametrize("next_save", [300, 400], ids=["a checkpoint", "an evaluation"])
def test_a_table_that_was_open_in_a_spreadsheet_catches_up_at_the_next_save(tmp_path, monkeypatch, capsys, next_save):
    monkeypatch.setattr(files, "_PAUSES_FOR_A_READER", ())
    table = ProgressTable(tmp_path / "progress.csv")
    table.add({"steps": 100})
    with in_a_spreadsheet(table.path):
        table.add({"steps": 200})
        table.add({"steps": 300})
    (note,) = capsys.readouterr().err.splitlines()
    assert "progress.csv: cannot be written" in note and "from step 200" in note
    table.add({"steps": next_save})
    assert [row["steps"] for row in ProgressTable(table.path).evaluations()] == list(range(100, next_save + 1, 100))


def test_ctrl_c_ends_long_tasks_though_it_wakes_no_waiting_thread():
    finished = []

    def think(number):
        for moment in range(1000):
            if (number, moment) == (0, 10):
                _thread.interrupt_main()  # as Windows does, it only leaves word for the main thread
            stop_if_abandoned()
            time.sleep(0.01)
        finished.append(number)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a run in the background inherits SIG_IGN
    try:
        with pytest.raises(KeyboardInterrupt):
            map_in_threads(think, [0, 1], threads=2)
    finally:
        signal.signal(signal.SIGINT, before)
    assert not finished


@pytest.mark.parametrize(
    ("system", "path", "word"),
    [
        ("win32", r"C:\runs\played\seed0.json", r"C:\runs\played\seed0.json"),
        ("win32", r"my games\a&b.json", r'"my games\a&b.json"'),
        ("darwin", "my games/a&b.json", "'my games/a&b.json'"),
    ],
)
def test_a_command_to_paste_quotes_a_path_as_the_systems_shell_does(monkeypatch, system, path, word):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        quoted = shell_word(path)
    assert quoted == word
