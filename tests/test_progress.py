import time
from types import SimpleNamespace

import pytest

from castle_agents import progress
from castle_agents.progress import Progress


@pytest.fixture(autouse=True)
def in_a_pipe(monkeypatch):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)


def test_short_work_leaves_no_trace_in_a_pipe(capsys):
    with Progress("Fitting", 4) as bar:
        bar.update(1)
    assert capsys.readouterr() == ("", "")


def test_long_work_prints_plain_lines_unless_hidden(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    with Progress("\x1b[2J[red]", 4) as bar, Progress("Hidden", 4, shown=False) as hidden:
        bar.update(1, "7 states")
        bar.advance(2)
        hidden.update(1)
    out, err = capsys.readouterr()
    assert out == ""
    assert [line.rpartition(", ")[0] for line in err.splitlines()] == [
        r"\x1b[2J[red]: 25%, 7 states",
        r"\x1b[2J[red]: 75%",
    ]


def test_a_terminal_gets_a_bar_that_keeps_names_as_text(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with Progress("[red]mine", 4) as bar:
        bar.update(2, "[/oops]")
    err = capsys.readouterr().err
    assert all(text in err for text in ("[red]mine", "50%", "[/oops]"))


def test_one_long_call_still_prints_lines(capsys, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOOKS", 0.01)
    said, deadline = "", time.monotonic() + 30
    with Progress("Cards", 4):
        while not said and time.monotonic() < deadline:
            time.sleep(0.01)
            said = capsys.readouterr().err
    assert said.startswith("Cards: 0%")


def test_the_forecast_leaves_out_a_slow_start(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(progress, "time", clock)
    with Progress("Fitting", 100, shown=False) as bar:
        clock.monotonic = lambda: 60
        bar.update(1)
        assert progress.work_under_way() == "Fitting."
        clock.monotonic = lambda: 69
        bar.update(10)
        clock.monotonic = lambda: 78
        assert progress.work_under_way() == "Fitting: 10% done, with about 3 minutes to go."
    assert progress.work_under_way() == ""
