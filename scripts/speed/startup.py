"""How long a new process takes to be of use."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time

from scripts.speed.timing import Spread, spread

_FIRST_STEP = (
    "import sys; from castle_env import dark_castle_v1; env = dark_castle_v1.env(); env.reset(); env.step(1); "
    "assert 'torch' not in sys.modules"
)


def _seconds(*arguments: str, **variables: str) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=os.environ | variables, check=True, capture_output=True)
    return time.perf_counter() - began


def startup_seconds(rounds: int) -> dict[str, Spread]:
    _seconds("-c", _FIRST_STEP)
    with tempfile.TemporaryDirectory() as empty:
        cold = _seconds("-c", _FIRST_STEP, NUMBA_CACHE_DIR=empty)
    return {
        "`castle --help`": spread([_seconds("-m", "castle_agents", "--help") for _ in range(rounds)]),
        "Import to first step, cache warm": spread([_seconds("-c", _FIRST_STEP) for _ in range(rounds)]),
        "Import to first step, cache cold": spread([cold]),
    }
