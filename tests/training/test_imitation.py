"""The trainer that imitates a judge."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import castle_agents
from castle_agents.algorithms.imitation import loss
from castle_agents.algorithms.imitation.buffer import Buffer
from castle_agents.algorithms.imitation.examples import Examples
from castle_agents.algorithms.imitation.trainer import ImitationTrainer
from castle_agents.experiments.config import load_config
from castle_agents.networks.weights_file import load_weights
from castle_agents.planning.expert import Expert
from castle_agents.planning.step_values import step_values
from castle_env import CastleError
from castle_env.games import PASS, Batch, Settings
from castle_env.turns import PRIVATE
from support.runs import PowerCut, rows

TINY = {
    "format": 1,
    "steps": 4096,
    "game": {"version": "dark_castle_v1", "pack": "guardroom"},
    "network": {"policy": [32]},
    "imitation": {"num_envs": 64, "rollout_steps": 8, "batch_size": 128, "optimizer": "adam", "judge": "solver"},
    "evaluation": {"every": 2048, "episodes": 20, "judge": "none"},
    "precision": "float32",
}
PRIVATELY = ["game.version=private", "network.speaker=[16]"]
both_games = pytest.mark.parametrize("game", [[], PRIVATELY], ids=["open", "private"])


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(yaml.safe_dump(TINY), encoding="utf-8")


def trainer_with(*overrides):
    config = load_config("tiny.yaml", overrides)
    return ImitationTrainer(config, config.game.pool)


def flags(overrides):
    return [f"--set={each}" for each in overrides]


def test_a_teams_expected_cost_is_the_mean_over_every_joint_answer():
    batch, generator = Batch(Settings(PRIVATE, signals=0), 40), np.random.default_rng(0)
    batch.deal(0, 0, np.arange(len(batch)))
    for _ in range(7):
        batch.advance((batch.masks() * generator.random(batch.masks().shape)).argmax(axis=1))
    step = step_values(Expert(), batch := batch.select(batch.episodes["private"]["voters"] != 0))
    offers, costs = (
        np.nan_to_num(step.values, nan=-1).argmax(axis=2),
        step.best[:, None] - np.fmax.reduce(step.values, 2),
    )
    odds, wanted = generator.random(offers.shape) * step.asked, 0
    for steps_up in itertools.product([False, True], repeat=offers.shape[1]):
        chance = np.where(steps_up, odds, 1 - odds).prod(axis=1)
        wanted += chance * step.costs(np.where(steps_up, offers, PASS)).team
    found = loss.expected_costs(*map(torch.tensor, (odds, odds * np.nan_to_num(costs), step.best - step.nobody)))
    assert offers.shape[1] > 2 and len(batch) > 10 and wanted.max() > 0.005
    np.testing.assert_allclose(found, wanted, atol=1e-7)


def test_the_symbols_that_a_listener_is_given_are_those_that_the_env_showed_it():
    trainer = trainer_with(*PRIVATELY, "game.pack=standard", "imitation.judge=expert", "imitation.learning_rate=0")
    trainer.update(0)
    examples = Examples(*map(torch.tensor, trainer.lessons.buffer.sample(200, trainer.generator)))
    symbols = trainer.network.speak(examples.at_last_signal.float())[..., :4].argmax(2)
    listeners = (examples.masks.sum(2) > 1).nonzero(as_tuple=True)
    heard = loss._heard(torch.eye(4)[symbols], examples.sizes, *listeners)
    shown = examples.observations[listeners][:, trainer.network.architecture.heard_symbols[:, :4]]
    # A near tie can fall the other way in the buffer's half precision.
    assert len(symbols.unique()) > 1 and (heard == shown).flatten(1).all(1).float().mean() > 0.97


def test_the_gradient_reaches_the_speaker():
    trainer = trainer_with(*PRIVATELY)
    trainer.update(0)
    assert all(layer.weight.grad.abs().sum() > 0 for layer in trainer.network.speaker)


def test_it_learns_a_task_nearly_exactly():
    run = castle_agents.train(
        "tiny.yaml", out="run", overrides={"steps": 30_000, "imitation.learning_rate": {"start": 0.02, "end": 0}}
    )
    taught, blind = castle_agents.evaluate([run, "random"], pack="guardroom", episodes=300).report["policies"]
    assert taught["regret"]["value"] < 0.02 < 0.2 < blind["regret"]["value"]
    assert (taught["taught_by"], blind["taught_by"]) == ("solver", None)


@both_games
def test_the_number_of_threads_changes_nothing(game, command):
    for threads in (1, 3):
        assert command("train", "tiny.yaml", f"--out={threads}", *flags([*game, f"threads={threads}"]))[0] == 0
    assert Path("1/last.safetensors").read_bytes() == Path("3/last.safetensors").read_bytes()


@both_games
def test_a_killed_run_resumes_and_ppo_starts_from_its_weights(game, command, on_call, monkeypatch):
    on_call(ImitationTrainer, "update", 6, PowerCut())
    with pytest.raises(PowerCut):
        command("train", "tiny.yaml", "--out=run", *flags(game))
    assert command("train", "run", "--resume")[0] == 0
    assert [int(row["steps"]) for row in rows()] == [2048, 4096]
    ppo = {key: value for key, value in TINY.items() if key != "imitation"} | {"steps": 64, "start_from": "run"}
    ppo |= {"ppo": {"num_envs": 8, "rollout_steps": 8}} | ({"multi_agent": {}} if game else {})
    Path("ppo.yaml").write_text(yaml.safe_dump(ppo), encoding="utf-8")
    assert command("train", "ppo.yaml", "--out=next", *flags(game))[0] == 0
    assert load_weights(Path("next")).taught_by == "solver"


@both_games
def test_it_mixes_party_sizes_and_packs(game):
    mixed = "game.pack=[standard, generated:0-1]", "game.num_players=[1,2,4]"
    trainer = trainer_with(*game, *mixed, "imitation.judge=expert", "imitation.rollout_steps=4")
    assert np.isfinite(trainer.update(0).figures["expected_cost"])
    assert set(trainer.lessons.buffer.sample(500, trainer.generator).sizes.tolist()) == {1, 2, 4}
    assert {pack for group in trainer.lessons.games.groups for pack in group.batch.pack_numbers} == {0, 1, 2}


def test_the_buffer_keeps_the_latest_examples():
    buffer = Buffer(5)
    for first in (0, 3, 6):
        buffer.add(Examples(*[np.arange(first, first + 3)] * len(Examples._fields)))
    assert set(buffer.sample(200, np.random.default_rng(0)).costs.tolist()) == {4, 5, 6, 7, 8}


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["network.memory=8"], "network.memory: a whole team learns from single decisions"),
        (["game.version=private", "network.speaker=null"], "symbols are learnt through a head of their own"),
        (["ppo.epochs=5"], "ppo"),
    ],
)
def test_what_it_cannot_train_is_refused(overrides, cause):
    with pytest.raises(CastleError, match=cause):
        load_config("tiny.yaml", overrides)
