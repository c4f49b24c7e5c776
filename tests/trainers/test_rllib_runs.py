"""Whole runs, on a real Ray."""

import csv
import json
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

from castle_agents.algorithms.older_checkpoints import migrated
from castle_agents.cli import main
from castle_agents.experiments.config import load_config
from castle_agents.networks.weights_file import load_weights
from castle_agents.runs.checkpoint import read_checkpoint
from castle_agents.runs.folder import EVENTS_FILES

pytestmark = pytest.mark.slow
TRAIN = (sys.executable, "-m", "castle_agents", "train")
ON_TWO_NODES = (sys.executable, Path(__file__).with_name("two_nodes.py"))
# Written by that release: `castle train` on this config, with SIGTERM after the first evaluation.
STOPPED = Path(__file__).with_name("e23b3ec") / "stopped_rllib"
PATIENCE = 900
WELL_ABOVE_RANDOM = 0.33  # random play wins about 20% of games
AS_A_GUEST = """
import os, random, signal, numpy, torch
from castle_agents import train

def state():
    generators = random.getstate(), numpy.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
    switches = torch.are_deterministic_algorithms_enabled(), os.environ.get("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")
    return *generators, switches, torch.get_num_threads(), signal.getsignal(signal.SIGTERM)

torch.set_num_threads(3)
before = state()
train("rllib", "run", {"game.version": "private", "network.speaker": [16], "steps": 40_000})
assert state() == before, [now == then for now, then in zip(state(), before)]
"""


def settings(*pairs):
    return [part for pair in pairs for part in ("--set", pair)]


def finish(process, status=0):
    output = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == status, output
    return output


def progress(run):
    with (run / "progress.csv").open(encoding="utf-8") as file:
        return [{name: float(value) for name, value in row.items() if value} for row in csv.DictReader(file)]


def checkpoint(run, module="shared"):
    """Adam's count of minibatches, and the run's counters."""
    saved = read_checkpoint(run / "checkpoint.safetensors")
    saved = migrated(saved, load_config(run / "config.yaml"))
    return saved.state.arrays[f"{module}/policy.0.bias/step"], saved.counters.model_dump()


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
        castle("replay", min(games.iterdir()), "--html", page)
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
    kinds = {path.suffix for path in run.glob("[!.]*") if not path.match(EVENTS_FILES)}
    assert kinds == {".yaml", ".json", ".csv", ".safetensors", ".png"}
    assert benchmark_and_replay(run)["ci_low"] > WELL_ABOVE_RANDOM

    # With a rate of 0 a new run must end on the weights that it began with.
    still = settings(f"start_from={run}", "ppo={learning_rate: 0, num_envs: 4}", "steps=100", "evaluation.episodes=1")
    finish(offline(*TRAIN, "rllib", "--out", tmp_path / "still", *still))
    assert np.array_equal(load_weights(tmp_path / "still").policy[0].weight, load_weights(run).policy[0].weight)


def test_a_run_that_the_release_stopped_resumes_from_its_own_checkpoint_only(offline, tmp_path, command):
    run = shutil.copytree(STOPPED, tmp_path / "run")
    before, (minibatches, stopped) = progress(run), checkpoint(run, "player_1")
    finish(offline(*TRAIN, run, "--resume"))
    rows, (all_minibatches, ended) = progress(run), checkpoint(run, "player_1")
    assert rows[: len(before)] == before and all(before[0].keys() <= row.keys() for row in rows)
    assert [row["steps"] // 500 for row in rows] == [1, 2, 3, 4, 5, 6]
    assert all_minibatches / minibatches == pytest.approx(ended["steps"] / stopped["steps"], rel=0.25)
    assert len(load_weights(run).seats) == 2

    shutil.copy(STOPPED / "checkpoint.safetensors", run)
    assert "would overwrite last.safetensors" in command("train", run, "--resume")[2]
    (run / "checkpoint.safetensors").unlink()
    assert "cannot be resumed" in command("train", run, "--resume")[2]
    assert progress(run) == rows


def test_the_private_game_is_learned_and_the_callers_process_is_left_as_it_was(offline, tmp_path, command):
    finish(offline(sys.executable, "-c", AS_A_GUEST))
    minibatches, _ = checkpoint(tmp_path / "run")
    saved = read_checkpoint(tmp_path / "run" / "checkpoint.safetensors").state.arrays
    assert 0 < saved["shared/speaker.0.weight/step"] <= minibatches
    benchmark = "benchmark", tmp_path / "run", "random", "--env=private", "--pack=guardroom", "--json", "--no-regret"
    learner, random = json.loads(command(*benchmark)[1])["policies"]
    assert learner["ci_low"] > random["ci_high"] + 0.05


def test_a_diverging_run_says_so(offline, tmp_path):
    deep = settings("network.policy=[64, 64, 64, 64, 64, 64, 64, 64]", "ppo={learning_rate: 1, num_envs: 4}")
    output = finish(offline(*TRAIN, "rllib", "--out", tmp_path / "run", *deep), status=2)
    assert "diverged" in output and "Lower ppo.learning_rate" in output and "Traceback" not in output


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
