"""A whole algorithm of the user's own keeps runs, resuming, sweeps, trust and the benchmark."""

import json
import random
import signal
import sys
from pathlib import Path

import numpy as np
import pytest

import castle_agents
from castle_agents import TrainerState, Update
from castle_agents.experiments.config import load_config
from castle_agents.networks.weights_file import load_weights
from castle_agents.runs.checkpoint import read_checkpoint
from castle_agents.teams.loading import PRETRAINED
from castle_env import CastleError
from examples.reinforce import Reinforce
from support.runs import RUN, counters, rows

EXAMPLE = Path(__file__).parents[2] / "examples" / "reinforce.yaml"
NAME = "examples.reinforce:Reinforce"
SMALL = "--set=algorithm.arguments.num_envs=8", "--set=evaluation={episodes: 20, judge: none}", "--set=steps=600"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def test_its_run_resumes_only_when_trusted_and_plays_without_its_code(castle_train, command, on_call):
    on_call(Reinforce, "update", 2, lambda: signal.raise_signal(signal.SIGTERM))
    assert castle_train(EXAMPLE, "--out", RUN, *SMALL)[0] == 128 + signal.SIGTERM
    stopped = counters()
    assert f"add --trust {NAME}" in castle_train(RUN, "--resume")[2]
    status, _, err = castle_train(RUN, "--resume", "--trust", NAME)
    assert status == 0 and f"imports and runs {NAME}" in err
    ended, arrays = counters(), read_checkpoint(RUN / "checkpoint.safetensors").state.arrays
    assert ended["steps"] >= 600 > stopped["steps"] and ended["next_episode"] > stopped["next_episode"]
    assert arrays["optimizer/state/0/step"] == ended["games"] / 8  # Adam went on from where it stood
    assert {"loss", "entropy"} <= rows()[-1].keys()
    assert load_config(RUN / "config.yaml").algorithm.arguments == {"num_envs": 8, "learning_rate": 3e-3}
    status, report, _ = command("benchmark", RUN, "--pack=guardroom", "--episodes=10", "--no-regret", "--json")
    assert status == 0 and json.loads(report)["policies"][0]["episodes"] == 10


def test_a_sweep_varies_its_arguments(command):
    grid = "--grid=algorithm.arguments.learning_rate=0,0.01", "--seeds=0", "--episodes=20", "--out=out"
    assert command("sweep", EXAMPLE, *grid, *SMALL)[0] == 0
    still, moved = (load_weights(run).policy[0].bias for run in sorted(Path("out").glob("*/seed-0")))
    assert not still.any() and moved.any()


@pytest.mark.slow
def test_it_plays_the_private_game_repeats_from_its_seed_and_starts_from_another_run(castle_train):
    private = "--set=game={version: private, pack: guardroom}", *SMALL
    for out in ("first", "again"):
        assert castle_train(EXAMPLE, "--out", out, *private)[0] == 0
    frozen = "--set=start_from=first", "--set=algorithm.arguments.learning_rate=0", "--set=seed=1"
    assert castle_train(EXAMPLE, "--out=next", *private, *frozen)[0] == 0
    first, again, later = (load_weights(out).policy[0].weight for out in ("first", "again", "next"))
    assert np.array_equal(first, again) and np.array_equal(first, later)


def fails(*_):
    raise KeyError("no such thing")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "replacement", "cause"),
    [
        ("update", None, "but Reinforce has no update"),
        ("update", fails, "update raised KeyError: 'no such thing' ("),
        ("update", lambda *_: (1, 0, 0, 0, {}), "must return a castle_agents.Update, not tuple"),
        ("update", lambda *_: Update(0, 0, 0, 0, {}), "steps=0, which must be a whole number, 1 or more"),
        ("update", lambda *_: Update(1, 1, 2, 0, {}), "2 wins in 1 games"),
        ("update", lambda *_: Update(1, 0, 0, 0, {"win_rate": 1}), "the run logs 'win_rate' itself"),
        ("update", lambda *_: Update(1, 0, 0, 0, {"=A1": 1}), "needs a name of letters"),
        ("update", lambda *_: Update(1, 0, 0, 0, {"loss": np.ones(2)}), "'loss' must be one number"),
        ("weights", lambda self: self.network, "what a network's export() gives, not TorchNetwork"),
        ("state", lambda self: {}, "must return a castle_agents.TrainerState"),
        ("state", lambda self: TrainerState({"a": [1]}, {}), "'a' must be a name for a NumPy array"),
        ("state", lambda self: TrainerState({}, {"a": {1}}), "its details must be JSON"),
    ],
)
def test_a_fault_gets_one_message_and_the_mended_run_resumes(castle_train, monkeypatch, method, replacement, cause):
    with monkeypatch.context() as broken:
        broken.setattr(Reinforce, method, replacement)
        status, _, err = castle_train(EXAMPLE, "--out", RUN, *SMALL)
    assert status == 2 and f"error: algorithm: {NAME}: " in err and cause in err
    assert castle_train(RUN, "--resume", "--trust", NAME, "--set=steps=1")[0] == 0


def test_an_algorithm_with_weights_and_state_of_its_own_is_closed_and_refuses_a_network(monkeypatch):
    weights, heard = load_weights(PRETRAINED), []

    class Counting:
        def __init__(self, setup):
            self.updates = setup.saved.details["updates"] if setup.saved else 0
            views, _ = setup.make_multi_agent_env(3).reset(**setup.reset_arguments)
            assert views["observation"].shape[:2] == (3, 2)

        def update(self, steps_done):
            self.updates += 1
            return Update(1, 0, 0, 0, {"updates": self.updates})

        def weights(self):
            return weights

        def state(self):
            return TrainerState({}, {"updates": self.updates})

        def close(self):
            heard.append(self.updates)
            random.random()

    class Stopper:
        def on_update(self, steps, figures):
            return False

    monkeypatch.setattr("examples.reinforce.Counting", Counting, raising=False)
    config = {"algorithm": "examples.reinforce:Counting", "steps": 3, "evaluation": {"episodes": 2}}
    config["game"] = {"version": weights.version.name}
    callers_state = random.getstate()
    castle_agents.train(config, RUN, callbacks=[Stopper()])
    castle_agents.train(config, RUN, resume=True)
    assert heard == [1, 3] and random.getstate() == callers_state
    with pytest.raises(CastleError, match="network: has no effect"):
        castle_agents.train(config, overrides={"network.policy": [4]})
    with pytest.raises(CastleError, match="its weights read dark_castle_v0, and the run plays dark_castle_v1"):
        castle_agents.train(config, overrides={"game.version": "v1"})


def test_ppos_keys_are_pointed_to_its_arguments():
    with pytest.raises(CastleError, match="a PPO run takes it, but this is a run with your own algorithm"):
        load_config(EXAMPLE, ["ppo.learning_rate=0.1"])
    with pytest.raises(CastleError, match=r"unknown key 'lr': put it under `algorithm.arguments`"):
        load_config(EXAMPLE, ["algorithm.lr=0.1"])


@pytest.mark.slow
def test_the_example_learns(castle_train):
    assert castle_train(EXAMPLE, "--out", RUN, "--set=steps=3e5")[0] == 0
    assert float(rows()[-1]["ci_low"]) > 0.45  # random play wins about 20% of games, and the best play 64%
