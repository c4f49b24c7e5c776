import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples"
needs_torchrl = pytest.mark.skipif(not find_spec("torchrl"), reason="needs the `torchrl` extra")


@pytest.mark.parametrize("name", ["maskable_ppo", "plain_ppo", pytest.param("torchrl_mappo", marks=needs_torchrl)])
def test_an_example_wins_twice_as_often_as_random_play_without_an_illegal_action(name, tmp_path):
    result = subprocess.run(
        [sys.executable, EXAMPLES / f"{name}.py"], cwd=tmp_path, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr
    assert "cannot take action" not in result.stderr
    lowest = float(re.search(r"wins \S+ \((\S+)% to", result.stdout)[1])
    assert lowest > 40  # random play wins about 20% of games


def test_runs_with_neighbouring_seeds_share_no_games(monkeypatch):
    example = runpy.run_path(str(EXAMPLES / "maskable_ppo.py"))
    monkeypatch.setattr(example["MaskablePPO"], "learn", lambda model, steps: model)
    games = set()
    for seed in (0, 1):
        envs = example["train"](seed).model.get_env()
        envs.reset()
        games |= {match.game_id for match in envs.get_attr("match")}
    assert len(games) == 2 * example["ENVS"]
