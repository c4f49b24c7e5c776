"""A few seconds of the pack fuzzer, which keep it working between long runs."""

import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_mutated_packs_are_refused_or_play():
    command = [sys.executable, Path(__file__).parents[2] / "scripts/checks/fuzz_packs.py", "--minutes", "0.1"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
    assert result.returncode == 0, result.stderr
    assert "inputs refused" in result.stdout
    assert "games ended" in result.stdout
