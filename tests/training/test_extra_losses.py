"""A user's own losses, in both PPO trainers."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import castle_agents
from castle_agents.algorithms.registry import trainer_for
from castle_agents.experiments.config import load_config
from castle_agents.runs.checkpoint import read_checkpoint
from castle_env.packs.loading import load_pack
from support.runs import RUN, PowerCut, assert_finished, rows

ROOT = Path(__file__).parents[2]
CODE = """
import torch
from torch import nn

SEEN = []

class Guess(nn.Module):
    def __init__(self, setup, target=0.0):
        super().__init__()
        self.head, self.target = nn.Linear(setup.feature_size, 1), target

    def forward(self, batch):
        SEEN.append(batch)
        return (self.head(batch.features)[:, 0] - self.target).square()

def giving(result):
    return lambda setup: result

wide, number = giving(lambda batch: batch.features), giving(lambda batch: 1.0)
endless, raising, nothing = giving(lambda batch: batch.logits.sum() / 0), giving(lambda batch: batch.nope), giving(3)
"""
GUESS = 'losses.guess={name: "own_losses:Guess", arguments: {target: 3}}'
KINDS = {
    "ppo": ("threads=2", "ppo.keep=0.5"),
    "ppo with memory": ("game.version=private", "teammates.policies=[random]", "network.memory=4"),
    "multi_agent": ("game.version=private", "multi_agent={memory: gru, memory_size: 4, networks: per_seat}"),
}


@pytest.fixture
def own(tiny, monkeypatch):
    Path("own_losses.py").write_text(CODE, encoding="utf-8")
    monkeypatch.syspath_prepend(".")
    yield __import__("own_losses")
    sys.modules.pop("own_losses", None)


def flags(*overrides):
    return [word for each in overrides for word in ("--set", each)]


def after_updates(config, pack, count):
    with trainer_for(config)(config, pack, None) as trainer:
        figures = [trainer.update(0).figures for _ in range(count)]
        return figures, {name: array.copy() for name, array in trainer.state().arrays.items()}


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_a_loss_trains_itself_and_the_network_by_its_weight(own, setup_for, kind):
    faster = "ppo.learning_rate=0.02"
    _, plain = after_updates(*setup_for(*kind, faster), 3)
    _, weightless = after_updates(*setup_for(*kind, faster, GUESS, "losses.guess.weight=0"), 3)
    figures, weighted = after_updates(*setup_for(*kind, faster, GUESS), 3)
    first_layer = next(name for name in plain if name.endswith("shared.0.weight"))
    np.testing.assert_allclose(weightless[first_layer], plain[first_layer], atol=1e-5)
    assert np.abs(weighted[first_layer] - plain[first_layer]).max() > 0.01
    own_bias = "weights/losses.guess_loss.head.bias"
    assert weighted[own_bias] > weightless[own_bias]
    assert figures[-1]["guess_loss"] < figures[0]["guess_loss"] and figures[0]["guess_weight"] == 1


@pytest.mark.parametrize("kind", [("env.kind=pettingzoo",), *KINDS.values()], ids=["pettingzoo", *KINDS])
def test_the_rows_of_a_batch_belong_together(own, setup_for, kind):
    config, pack = setup_for("game.version=dark_castle_v0", *kind, GUESS)
    after_updates(config, pack, 1)
    batch, version = own.SEEN[-1], config.version
    assert len({len(field) for field in batch}) == 1
    assert batch.masks.gather(1, batch.actions[:, None]).all() and torch.equal(batch.logits > -1e7, batch.masks)
    left = version.layout.names.index("cards_left")
    now, later = batch.observations[:, left], batch.next_observations[:, left]
    assert torch.equal(now, batch.states[:, version.observer.state.names.index("table.cards_left")])
    cleared = (later < now) & ~batch.dones
    assert cleared.any() and torch.equal(batch.rewards[~batch.dones] > 0, cleared[~batch.dones])


@pytest.mark.slow
@pytest.mark.parametrize("kind", [KINDS["ppo"], KINDS["multi_agent"]], ids=["ppo", "multi_agent"])
def test_a_run_resumes_on_trust_and_its_weights_need_none(own, tiny, castle_train, setup_for, on_call, kind):
    config, pack = setup_for(*kind)
    with trainer_for(config)(config, pack, None) as trainer:
        on_call(type(trainer), "update", 4, PowerCut())
    with pytest.raises(PowerCut):
        castle_train(tiny, "--out", RUN, *flags(GUESS, *kind))
    saved = read_checkpoint(RUN / "checkpoint.safetensors")
    with trainer_for(config)(load_config(RUN / "config.yaml"), pack, saved) as trainer:
        assert all(np.array_equal(array, saved.state.arrays[name]) for name, array in trainer.state().arrays.items())
    status, _, errors = castle_train(RUN, "--resume")
    assert status == 2 and "add --trust own_losses:Guess" in errors
    assert castle_train(RUN, "--resume", "--trust", "own_losses:Guess")[0] == 0
    assert_finished()
    assert float(rows()[-1]["guess_loss"]) > 0
    del sys.modules["own_losses"]
    castle_agents.load(RUN)
    assert "own_losses" not in sys.modules


@pytest.mark.slow
def test_a_sweep_varies_a_loss(own, tiny, command):
    grid = "--grid", "losses.guess.weight=0,1", "--seeds", "0", "--episodes", 10
    status, table, _ = command("sweep", tiny, *grid, *flags(GUESS, "steps=128", "evaluation.judge=none"))
    assert status == 0 and "losses.guess.weight" in table


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("losses.mine=own_losses:wide", "or of one for each of 64 rows, not torch.float32 of shape (64, 8)"),
        ("losses.mine=own_losses:number", "not float"),
        ("losses.mine=own_losses:endless", "not finite"),
        ("losses.mine=own_losses:raising", "losses.mine: own_losses:raising: raised AttributeError"),
        ("losses.mine=own_losses:nothing", "must make a torch.nn.Module or a function, not int"),
        ("losses.value=own_losses:Guess", "choose another"),
        ("losses={a/b: 'own_losses:Guess'}", "letters, digits and underscores"),
    ],
)
def test_a_faulty_loss_gets_one_message(own, tiny, castle_train, setting, cause):
    status, _, errors = castle_train(tiny, *flags(setting, "evaluation.judge=none"))
    assert status == 2 and cause in errors


def test_the_example_learns_its_guess(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    small = "ppo={num_envs: 16, rollout_steps: 16, batch_size: 64}", "network={policy: [16], value: [8]}"
    config = load_config(ROOT / "examples/partner_health.yaml", small)
    (first, *_, last), _ = after_updates(config, load_pack("standard"), 4)
    assert last["health_loss"] < first["health_loss"]
