"""However a command fails, it ends in one message or none, and never in a traceback."""

import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import typer

from castle_agents.commands import app

CASTLE = [sys.executable, "-m", "castle_agents"]
# Typer's own output, which is flushed at once, and a command's `print`, which waits in the buffer.
WRITERS = {
    "help": [*CASTLE, "--help"],
    "print": [
        sys.executable,
        "-c",
        "from castle_agents import cli; from castle_agents.commands.app import app; "
        "app.command('say')(lambda: print('done')); cli.main(['say'])",
    ],
}


def ending(program, stdout):
    done = subprocess.run(program, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=120)
    return done.returncode, done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs a device that is always full")
@pytest.mark.parametrize("writer", WRITERS)
def test_a_full_disk_on_stdout_is_one_message(writer):
    with Path("/dev/full").open("w") as full:
        assert ending(WRITERS[writer], full) == (2, "error: stdout cannot be written: No space left on device\n")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_closed_pipe_ends_quietly(writer):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe:
        assert ending(WRITERS[writer], pipe) == (141, "")


@pytest.mark.parametrize(
    "library",
    [
        "interrupt()",
        "try: interrupt()\nexcept KeyboardInterrupt: raise ImportError('initialization failed') from None",
        "ctypes.CFUNCTYPE(None)(interrupt)(); [time.sleep(0.01) for _ in range(3000)]; sys.exit(7)",
    ],
    ids=["plain", "turned into another error", "dropped in a callback"],
)
def test_ctrl_c_during_the_first_import_ends_quietly(library):
    program = f"""
import ctypes, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # a test run in the background inherits SIG_IGN

def interrupt():
    signal.raise_signal(signal.SIGINT)
    time.sleep(1)

class Finder:
    def find_spec(self, name, *_):
        if name == "typer":
{textwrap.indent(library, " " * 12)}

sys.meta_path.insert(0, Finder())
from castle_agents.cli import main
main(["--help"])
"""
    assert ending([sys.executable, "-c", program], subprocess.DEVNULL) == (130, "")


@pytest.mark.parametrize("name", app.COMMANDS)
def test_running_out_of_memory_says_what_to_do(name, command, monkeypatch):
    parameters = typer.main.get_command(app.app).commands[name].params
    monkeypatch.setattr(app, "app", lambda *_, **__: bytearray(2**60))
    status, out, err = command(name)
    assert (status, out, err.count("\n")) == (2, "", 1)
    others = {"check": "close", "export": "close", "tasks": "close", "prove": "name a smaller pack"}
    advice = others.get(name, "lower")
    assert err.startswith(f"error: out of memory: {advice}")
    assert set(re.findall(r"--[a-z-]+", err)) <= {flag for each in parameters for flag in each.opts}


def test_so_does_running_out_inside_a_policy(command):
    status, _, err = command("benchmark", "support.own_policies:Greedy", "--episodes", 2)
    assert status == 2
    assert "Greedy, at step 0" in err
    assert "out of memory: lower --episodes" in err


@pytest.mark.parametrize("name", app.COMMANDS)
def test_no_command_drops_a_repeated_option(name, command):
    options = [each for each in typer.main.get_command(app.app).commands[name].params if each.opts[0].startswith("-")]
    for option in (each for each in options if not each.multiple):
        flags = [option.opts[0], (option.secondary_opts or option.opts)[0]]
        status, _, err = command(name, *(flags if option.is_flag else [f"{flags[0]}=1", f"{flags[0]}=2"]))
        assert status == 2 and err.startswith(f"error: {flags[0]} ") and "is given 2 times" in err


def test_an_option_that_collects_its_values_may_be_repeated(command):
    status, out, _ = command("prove", "proven", "--pack=tap_code", "--pack=guardroom")
    assert status == 0 and "tap_code" in out and "guardroom" in out
