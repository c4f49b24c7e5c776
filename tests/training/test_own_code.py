"""A user's networks and callbacks, sweeps, and training from Python."""

import csv
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

import castle_agents
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.algorithms.registry import trainer_for
from castle_agents.networks.divergence import DivergedError
from castle_agents.networks.weights_file import load_weights, save_network
from castle_agents.user_code import trusting
from castle_env import CastleError
from support.runs import EVALUATIONS, RUN, UPDATES, PowerCut, assert_finished, counters

CODE = """
import torch
from torch import nn

WIDTH, FAIL_AT, HEARD = 6, None, []

class Net(nn.Module):
    def __init__(self, space, gain=1.0):
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(space.shape[0], WIDTH), nn.BatchNorm1d(WIDTH), nn.Dropout(0.2))
        self.frozen, self.unused = nn.Linear(WIDTH, WIDTH).requires_grad_(False), nn.Linear(1, 1)
        nn.init.constant_(self.frozen.weight, gain / 8)

    def forward(self, observations):
        return self.frozen(features := self.layers(observations)) + features

def shaped(forward):
    return lambda space: type("Shaped", (nn.Module,), {"forward": lambda self, rows: forward(rows)})()

deep, pair, squeezed = shaped(lambda x: x[:, None]), shaped(lambda x: (x, x)), shaped(lambda x: x.squeeze())
narrow, no_module = lambda space: nn.Linear(5, 5), lambda space: 3

class Listener:
    def __init__(self, stop_at=None):
        self.stop_at = stop_at
    def on_start(self, folder, config):
        HEARD.append(("start", config["ppo.num_envs"]))
    def on_update(self, steps, figures):
        HEARD.append(("update", steps))
        if steps == FAIL_AT:
            figures["no such figure"]
        return steps != self.stop_at
    def on_evaluation(self, steps, figures):
        HEARD.append(("evaluation", steps, figures["episodes"]))
    def on_end(self):
        HEARD.append(("end",))
"""
NET = 'network.module={name: "own:Net", arguments: {gain: 2}}'
MULTI = "network.shared=[]", "multi_agent={memory: gru, memory_size: 4, networks: per_seat}", "game.version=private"
both_trainers = pytest.mark.parametrize("kind", [(), MULTI], ids=["ppo", "multi_agent"])


@pytest.fixture
def own(tiny, monkeypatch):
    Path("own.py").write_text(CODE, encoding="utf-8")
    monkeypatch.syspath_prepend(".")
    monkeypatch.delitem(sys.modules, "own", raising=False)
    yield __import__("own")
    sys.modules.pop("own", None)


def flags(*overrides):
    return [word for each in overrides for word in ("--set", each)]


def test_saved_weights_act_as_the_trained_module_which_keeps_what_it_froze(own, setup_for):
    trainer = PPOTrainer(*setup_for(NET))
    trainer.update(0)
    save_network(trainer.weights(), "weights.safetensors")
    seen, masks = trainer.games.observations, trainer.games.masks
    logits = trainer.network.masked_logits(torch.tensor(seen), torch.tensor(masks))
    values = trainer.model.policy.predict_values(torch.tensor(seen))[:, 0]
    odds, saved_values = castle_agents.load("weights.safetensors", trust="own:Net").explain(seen, masks)
    assert odds == pytest.approx(logits.softmax(1).numpy(force=True), abs=1e-5)
    assert saved_values == pytest.approx(values.numpy(force=True), abs=1e-5)
    arrays = trainer.weights().module.arrays
    assert (arrays["frozen.weight"] == 0.25).all() and arrays["layers.1.num_batches_tracked"] == 2


@both_trainers
def test_a_run_with_its_own_module_resumes_and_starts_another(own, tiny, castle_train, setup_for, on_call, kind):
    config, pack = setup_for(NET, *kind)
    with trainer_for(config)(config, pack, None) as trainer:
        on_call(type(trainer), "update", 4, PowerCut())
    with pytest.raises(PowerCut):
        castle_train(tiny, "--out", RUN, *flags(NET, *kind))
    status, _, errors = castle_train(RUN, "--resume")
    assert status == 2 and "add --trust own:Net" in errors
    own.WIDTH = 7
    assert "is (7, " in castle_train(RUN, "--resume", "--trust", "own:Net")[2]
    own.WIDTH = 6
    assert castle_train(RUN, "--resume", "--trust", "own:Net")[0] == 0
    assert_finished()
    config, pack = setup_for(NET, *kind, "start_from=run/last.safetensors")
    with trainer_for(config)(config, pack, None) as trainer:
        pair = trainer.weights(), load_weights("run/last.safetensors", to_play=False)
    begun, saved = (getattr(each, "seats", [each])[-1].module.arrays for each in pair)
    assert all(np.array_equal(begun[name], saved[name]) for name in saved)


def test_a_stored_run_imports_nothing_unless_its_whole_name_is_trusted(own, tiny, command):
    run = castle_agents.train(tiny, RUN, {"network.module": "own:Net", "steps": 128})
    del sys.modules["own"]
    few = "--episodes", 5, "--no-regret"
    for arguments in [
        ("benchmark", RUN, *few),
        ("benchmark", RUN, *few, "--trust", "own:Listener"),
        ("play", RUN, RUN),
        ("train", tiny, *flags("teammates.policies=run")),
    ]:
        status, _, errors = command(*arguments)
        assert status == 2 and "--trust own:Net" in errors
    assert command("check", RUN / "config.yaml")[0] == 0
    with pytest.raises(CastleError, match=r"trust=\['own:Net'\]"):
        castle_agents.load(RUN)
    assert "own" not in sys.modules
    assert command("benchmark", RUN, *few, "--trust", "own:Net", "--record", "games")[0] == 0
    assert command("replay", min(Path("games").iterdir()), "--summary", "--judge", "none")[0] == 0
    assert len(castle_agents.evaluate([run], episodes=5).games["run"]) == 5
    sys.modules["own"].WIDTH = 7
    with pytest.raises(CastleError, match="no longer fits the saved weights"), trusting("own:Net"):
        load_weights(RUN)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("deep", "of shape (3, features), not torch.float32 of shape (3, 1, "),
        ("pair", "not tuple"),
        ("squeezed", "given shape (1, "),
        ("narrow", "cannot be multiplied"),
        ("no_module", "must make a torch.nn.Module, not int"),
        ("Nett", "did you mean 'Net'"),
    ],
)
def test_a_faulty_module_gets_one_message_and_the_run_can_be_resumed(own, tiny, castle_train, monkeypatch, name, cause):
    status, _, errors = castle_train(tiny, "--out", RUN, *flags(f"network.module=own:{name}", "steps=128"))
    assert status == 2 and f"error: network.module: own:{name}" in errors and cause in errors
    monkeypatch.setattr(own, name, own.Net, raising=False)
    assert castle_train(RUN, "--resume", "--trust", f"own:{name}")[0] == 0


def test_a_callback_hears_all_and_one_that_raises_loses_nothing(own, tiny, castle_train):
    own.FAIL_AT = 256
    status, _, errors = castle_train(tiny, "--out", RUN, *flags("callbacks=own:Listener"))
    assert status == 2 and "own:Listener: on_update raised KeyError: 'no such figure' (" in errors
    assert counters()["steps"] == 256 and own.HEARD[-1] == ("end",)
    assert castle_train(RUN, "--resume", "--trust", "own:Listener")[0] == 0
    assert_finished()
    assert [each[1] for each in own.HEARD if each[0] == "update"] == UPDATES
    assert [each[1:] for each in own.HEARD if each[0] == "evaluation"] == [(steps, 20) for steps in EVALUATIONS]
    assert own.HEARD.count(("start", 8)) == 2


def test_a_callback_ends_a_run_early_with_best_weights_and_may_be_dropped(own, tiny):
    stopper = {"name": "own:Listener", "arguments": {"stop_at": np.int64(128)}}
    assert castle_agents.train(tiny, RUN, {"callbacks": [stopper]}).best["steps"] == counters()["steps"] == 128
    castle_agents.train(RUN, overrides={"callbacks": []}, resume=True)
    assert counters()["steps"] == 1000
    with pytest.raises(CastleError, match="a callback is an object with any of on_start"):
        castle_agents.train(tiny, callbacks=[print])


def test_tensorboard_gets_the_config(tiny):
    castle_agents.train(tiny, RUN, {"steps": 128, "ppo.learning_rate": 2e-5})
    board = EventAccumulator(str(RUN)).Reload()
    found = parse_session_start_info_plugin_data(*board.PluginTagToContent("hparams").values()).hparams
    assert (found["ppo.learning_rate"].number_value, found["network.shared"].string_value) == (2e-5, "[16]")


def test_a_sweep_resumes_ranks_and_outlives_a_setting_that_diverges(tiny, command, on_call, monkeypatch):
    grid = "--grid", "game.health=1,30", "--grid", "network.policy=[4],[4, 4]"
    sweep = "sweep", tiny, *grid, "--seeds", "0,1", "--episodes", 50, *flags("steps=256", "evaluation.judge=none")
    on_call(PPOTrainer, "update", 6, PowerCut())
    with pytest.raises(PowerCut):
        command(*sweep)
    on_call(PPOTrainer, "update", 2, DivergedError("it blew up"))
    status, table, errors = command(*sweep)
    assert status == 0 and "has trained all 256 steps" in errors and "it blew up" in errors
    ranked = list(csv.DictReader(Path("runs/tiny-sweep/sweep.csv").read_text(encoding="utf-8").splitlines()))
    assert [(row["game.health"], row["seeds"]) for row in ranked] == [("30", "2"), ("30", "2"), ("1", "2"), ("1", "0")]
    assert float(ranked[2]["difference_high"]) < 0 and "failed" in table
    assert table.endswith(f"The best is {Path('runs/tiny-sweep', ranked[0]['folder'])}\n")


def test_a_sweep_does_not_rank_a_setting_that_a_callback_ended(tiny, command, own):
    settings = flags("steps=256", "evaluation.judge=none", "game.health=30", 'callbacks=[{name: "own:Listener"}]')
    sweep = "sweep", tiny, "--seeds", 0, "--episodes", 50, *settings, "--grid"
    status, table, errors = command(*sweep, "callbacks.0.arguments.stop_at=128,999")
    ranked = list(csv.DictReader(Path("runs/tiny-sweep/sweep.csv").read_text(encoding="utf-8").splitlines()))
    assert status == 0 and "ended early" in table and "at step 128" in errors
    assert [(row["folder"][-3:], bool(row["win_rate"])) for row in ranked] == [("999", True), ("128", False)]


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ("ppo.epochs", "write KEY=A,B"),
        ("ppo.epochs=1,1", "each of its values once"),
        ("seed=1,2", "--seeds"),
        ("ppo.epochs=1,many", "'many' is not a number"),
        (f"steps={','.join(map(str, range(1, 400)))}", "over the limit"),
    ],
)
def test_a_bad_grid_is_refused_before_anything_trains(tiny, command, grid, cause):
    status, _, errors = command("sweep", tiny, "--grid", grid)
    assert status == 2 and cause in errors and not Path("runs").exists()
