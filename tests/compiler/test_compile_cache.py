"""The cache of compiled code, in a copy of the package that these tests may edit."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from support.playing import ROOT

pytestmark = pytest.mark.slow

# Dealing is the smallest kernel, and it calls code in other files.
DEAL = """
import castle_env
from castle_env.games import Batch
from castle_env.games import Settings

batch = Batch(Settings(num_players=2), 1)
batch.deal(0, 0, 0)
print(castle_env.__file__, batch.games["length"][0])
"""


@pytest.fixture
def install(tmp_path):
    shutil.copytree(ROOT / "castle_env", tmp_path / "castle_env", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def deal(install, home):
    """The castle's length, and whether anything was compiled."""
    homes = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA", "HOME", "USERPROFILE"), str(home))
    command, kept = [sys.executable, "-B", "-c", DEAL], set(home.rglob("*.nbc"))
    result = subprocess.run(command, cwd=install, env=os.environ | homes, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    package, length = result.stdout.rsplit(maxsplit=1)
    assert package.startswith(str(install))
    return int(length), bool(set(home.rglob("*.nbc")) - kept) or "cannot be kept" in result.stderr


def test_the_cache_is_used_until_the_engine_changes_and_then_the_old_code_is_pruned(install):
    home = install / "home"
    assert deal(install, home) == (17, True)
    assert deal(install, home) == (17, False)
    first = set(home.rglob("*.nbc"))
    for each in first:
        os.utime(each, (0, 0))
    called = install / "castle_env" / "engine" / "episode.py"
    called.write_text(called.read_text("utf-8").replace("setup.chapters + 1", "setup.chapters + 2"), "utf-8")
    assert deal(install, home) == (18, True)
    assert first - set(home.rglob("*.nbc"))


def test_the_engine_runs_with_nowhere_to_write(install):
    # A file where each folder would go stops even a superuser, as permissions would not.
    (install / "home").touch()
    before = set(install.rglob("*"))
    assert deal(install, install / "home") == (17, True)
    assert set(install.rglob("*")) == before


def test_a_finished_part_outlives_an_interruption_and_serves_other_kernels(install):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(install / "cache")}

    def start(code):
        command = [sys.executable, "-B", "-c", code]
        return subprocess.Popen(command, cwd=install, env=variables, stderr=subprocess.PIPE, text=True)

    with start("from castle_env import dark_castle_v0; dark_castle_v0.env().reset()") as first:
        assert any("Compiling the observation" in line for line in first.stderr)
        first.kill()
    with start(
        "import gymnasium; e = gymnasium.make_vec('castle_env:DarkCastle-v0'); e.reset(); e.step([1])"
    ) as second:
        compiled = re.findall("Compiling (.*), for about", second.stderr.read())
    assert (second.returncode, compiled) == (0, ["the observation", "the vector env"])
