"""What becomes of the game under a Numba that the fast path has not met, or one that is switched off."""

import os
import subprocess
import sys

import pytest

from support.playing import ROOT

pytestmark = pytest.mark.slow

# The open game's single env reaches all of the rules and the vector operations, in one kernel.
UNDER_A_LATER_NUMBA = """
import sys

import numba
import pytest

numba.version_info = numba.version_info._replace(short=(9, 9))
status = pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]])
assert {"fast", "kernel_cache", "linking"}.isdisjoint(dir(sys.modules["castle_env.compiler"]))
sys.exit(status)
"""


def run(code, *arguments, **variables):
    usual = {name: value for name, value in os.environ.items() if name != "CASTLE_COMPILER"}
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, cwd=ROOT, env=usual | variables, capture_output=True, text=True)


def test_the_plain_path_plays_the_released_games_and_loads_nothing_of_the_fast_one(tmp_path):
    games = "tests/released/test_released_games.py", "-k", "every_seat and not private"
    result = run(UNDER_A_LATER_NUMBA, *games, NUMBA_CACHE_DIR=str(tmp_path))
    assert result.returncode == 0 and "12 passed" in result.stdout, result.stdout + result.stderr


@pytest.mark.parametrize("name", ["NUMBA_DISABLE_JIT", "CASTLE_COMPILER"])
def test_a_variable_that_stops_the_game_is_named(name):
    result = run("from castle_env import dark_castle_v0; dark_castle_v0.env().reset()", **{name: "1"})
    last_line = result.stderr.splitlines()[-1]
    assert "CastleError" in last_line and name in last_line
