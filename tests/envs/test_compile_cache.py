"""The cache of compiled code, in a copy of the package that these tests may edit."""

import os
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
NOTICE = "Compiling the deal, for about"


@pytest.fixture
def install(tmp_path):
    shutil.copytree(ROOT / "castle_env", tmp_path / "castle_env", ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def deal(install, home):
    """The castle's length, and whether anything was compiled."""
    homes = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "LOCALAPPDATA", "HOME", "USERPROFILE"), str(home))
    command = [sys.executable, "-B", "-c", DEAL]
    result = subprocess.run(command, cwd=install, env=os.environ | homes, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    package, length = result.stdout.rsplit(maxsplit=1)
    assert package.startswith(str(install))
    return int(length), NOTICE in result.stderr


def test_the_cache_is_used_until_any_file_of_the_engine_changes(install):
    assert deal(install, install / "home") == (17, True)
    assert deal(install, install / "home") == (17, False)
    called = install / "castle_env" / "engine" / "episode.py"
    called.write_text(called.read_text("utf-8").replace("setup.chapters + 1", "setup.chapters + 2"), "utf-8")
    assert deal(install, install / "home") == (18, True)


def test_the_engine_runs_with_nowhere_to_write(install):
    # A file where each folder would go stops even a superuser, as permissions would not.
    (install / "home").touch()
    before = set(install.rglob("*"))
    assert deal(install, install / "home") == (17, True)
    assert set(install.rglob("*")) == before
