import os
import re
import runpy
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import castle_agents

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples"
needs_torchrl = pytest.mark.skipif(not find_spec("torchrl"), reason="needs the `torchrl` extra")


def run_example(name, folder, **variables):
    environment = os.environ | variables
    command = [sys.executable, EXAMPLES / f"{name}.py"]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert "cannot take action" not in result.stderr
    return result.stdout


def rate_in(table, name):
    return float(re.search(rf"^{name} .*?([\d.]+)%", table, re.MULTILINE)[1])


@pytest.mark.parametrize("name", ["maskable_ppo", "plain_ppo", pytest.param("torchrl_mappo", marks=needs_torchrl)])
def test_an_example_wins_twice_as_often_as_random_play_without_an_illegal_action(name, tmp_path):
    assert rate_in(run_example(name, tmp_path), "trained") > 42  # random play wins about 20% of games


def test_runs_with_neighbouring_seeds_share_no_games(monkeypatch):
    example = runpy.run_path(str(EXAMPLES / "maskable_ppo.py"))
    monkeypatch.setattr(example["MaskablePPO"], "learn", lambda model, steps: model)
    games = set()
    for seed in (0, 1):
        envs = example["train"](seed).model.get_env()
        envs.reset()
        games |= {match.game_id for match in envs.get_attr("match")}
    assert len(games) == 2 * example["ENVS"]


def test_a_clone_from_offline_data_comes_near_its_teacher(tmp_path):
    table = run_example("offline_data", tmp_path, MINARI_DATASETS_PATH=str(tmp_path))
    assert rate_in(table, "clone") > rate_in(table, "teacher") - 3


def test_optuna_finds_settings_that_learn(tmp_path):
    assert rate_in(run_example("optuna_search", tmp_path), r"runs/config-\d") > 40


def test_the_attention_network_learns_and_mlflow_hears_of_it(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path / 'mlflow.db'}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLES.parent)
    import mlflow

    # Learning takes off at about 100,000 steps, sooner or later with the seed.
    changes = {"callbacks": ["examples.tracking:ToMlflow"], "steps": 200_000, "evaluation.every": 200_000}
    run = castle_agents.train(EXAMPLES / "attention.yaml", overrides=changes)
    (logged,) = mlflow.search_runs(output_format="list")
    assert logged.data.params["network.module.arguments.width"] == "32" and logged.info.status == "FINISHED"
    assert logged.data.metrics["evaluation/win_rate"] == run.best["win_rate"] > 0.4
