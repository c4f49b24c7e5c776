"""Nothing indexes out of bounds: the tests of the rules run again, compiled with Numba's bounds check."""

import os
import subprocess
import sys

import pytest

from support.playing import ROOT

pytestmark = pytest.mark.slow

OUT_OF_RANGE = """
from support.table import position

from castle_env.engine.actions import TURN_CARD

table = position("damage: {amount: 1}", you=None)
table.game["hands"][0, 0] = 400  # past the table of items, yet inside the pack's record, so reading it is harmless
table.move(TURN_CARD)
"""


def run(*arguments, checked):
    variables = os.environ | {"NUMBA_BOUNDSCHECK": str(int(checked)), "PYTHONPATH": str(ROOT / "tests")}
    if not checked:
        del variables["NUMBA_BOUNDSCHECK"]
    return subprocess.run([sys.executable, *arguments], cwd=ROOT, env=variables, capture_output=True, text=True)


def test_the_bounds_check_is_live_even_when_the_cache_is_warm():
    assert run("-c", OUT_OF_RANGE, checked=False).returncode == 0
    assert "IndexError" in run("-c", OUT_OF_RANGE, checked=True).stderr


def test_nothing_indexes_out_of_bounds():
    result = run("-m", "pytest", "-q", "-x", "-p", "no:cacheprovider", "tests/rules", checked=True)
    assert result.returncode == 0, result.stdout
