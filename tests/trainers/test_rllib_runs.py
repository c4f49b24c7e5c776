"""Whole runs, on a real Ray."""

import csv
import json
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from castle_agents.cli import main
from castle_agents.policies.network import load_weights
from castle_agents.policies.tensor_file import read_tensors

pytestmark = pytest.mark.slow
TRAIN = (sys.executable, "-m", "castle_agents", "train")
ON_TWO_NODES = (sys.executable, Path(__file__).with_name("two_nodes.py"))
PATIENCE = 900
WELL_ABOVE_RANDOM = 0.33  # random play wins about 20% of games


def settings(*pairs):
    return [part for pair in pairs for part in ("--set", pair)]


def finish(process, status=0):
    output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == status, output
    return output


def progress(run):
    with (run / "progress.csv").open(encoding="utf-8") as file:
        return [{name: float(value) for name, value in row.items()} for row in csv.DictReader(file)]


def checkpoint(run):
    """Adam's count of minibatches, and the run's counters."""
    arrays, counters = read_tensors(run / "checkpoint.safetensors", "RLlib checkpoint")
    return arrays["shared/layers.action_net.bias/step"], counters


@pytest.fixture
def benchmark_and_replay(capsys, tmp_path):
    def castle(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        output = capsys.readouterr()
        assert not stop.value.code, output.err
        return output.out

    def run(folder):
        games, page = tmp_path / "games", tmp_path / "game.html"
        report = castle("benchmark", folder, "--pack", "guardroom", "--json", "--no-regret", "--record", games)
        castle("replay", min(games.iterdir()), "--html", page, "--no-solve")
        assert "Smith" in page.read_text(encoding="utf-8")
        return json.loads(report)["policies"][0]

    return run


def test_a_local_run_stops_resumes_and_learns(offline, tmp_path, benchmark_and_replay):
    run = tmp_path / "run"
    first = offline(*TRAIN, "rllib", "--out", run, *settings("steps=24000", "evaluation.every=6000"))
    said = []
    for line in first.stdout:
        said.append(line)
        if line.startswith("step "):
            first.send_signal(signal.SIGTERM)
            break
    assert first.wait(PATIENCE) == 128 + signal.SIGTERM, said
    minibatches, stopped = checkpoint(run)
    assert 6000 <= stopped["steps"] < 24_000

    finish(offline(*TRAIN, run, "--resume"))
    rows, (all_minibatches, ended) = progress(run), checkpoint(run)
    assert [row["steps"] // 6000 for row in rows] == [1, 2, 3, 4]
    # The optimiser, the series of games and the schedule all went on from where they stood.
    assert all_minibatches / minibatches == pytest.approx(ended["steps"] / stopped["steps"], rel=0.1)
    assert ended["next_episode"] >= ended["games"] / 32 > stopped["games"] / 32
    assert rows[-1]["learning_rate"] < rows[0]["learning_rate"] / 5
    assert {path.suffix for path in run.glob("[!.]*")} == {".yaml", ".json", ".csv", ".safetensors", ".castle"}
    assert benchmark_and_replay(run)["ci_low"] > WELL_ABOVE_RANDOM

    # With a rate of 0 a new run must end on the weights that it began with.
    still = settings(f"start_from={run}", "ppo={learning_rate: 0, num_envs: 4}", "steps=100", "evaluation.episodes=1")
    finish(offline(*TRAIN, "rllib", "--out", tmp_path / "still", *still))
    assert np.array_equal(load_weights(tmp_path / "still").policy[0].weight, load_weights(run).policy[0].weight)


def test_a_cluster_plays_on_both_nodes_and_trains_a_network_for_each_seat(offline, tmp_path, benchmark_and_replay):
    run = tmp_path / "run"
    # Each seat's network gets the 24,000 steps that the shared one does: learning takes off at about half of that.
    cluster = settings("rllib={policies: per_seat, runners: 2, address: '127.0.0.2:6379'}", "steps=48000")
    finish(offline(*ON_TWO_NODES, *TRAIN, "rllib", "--out", run, *cluster))
    assert progress(run)[-1]["nodes"] == 2
    first, second = load_weights(run).seats
    assert not np.array_equal(first.policy[-1].bias, second.policy[-1].bias)
    assert benchmark_and_replay(run)["ci_low"] > WELL_ABOVE_RANDOM


@pytest.mark.parametrize(
    ("beside", "rllib", "message"),
    [
        ((), "{address: '127.0.0.1:6379'}", "rllib.address: nothing answers at 127.0.0.1:6379"),
        (ON_TWO_NODES, "{address: '127.0.0.2:6379', runners: 4}", "4 runners need a CPU each, and the cluster has 2"),
    ],
)
def test_a_cluster_that_cannot_take_the_run_is_refused_and_leaves_no_run(offline, tmp_path, beside, rllib, message):
    output = finish(offline(*beside, *TRAIN, "rllib", *settings(f"rllib={rllib}")), status=2)
    assert message in output
    assert "Traceback" not in output
    assert not list(tmp_path.rglob("config.yaml"))
