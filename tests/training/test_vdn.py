"""VDN, QMIX and PQN."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import castle_agents
from castle_agents.algorithms.games.groups import by_seat
from castle_agents.algorithms.vdn.model import QMixer
from castle_agents.algorithms.vdn.trainer import VDNTrainer, lambda_returns
from castle_agents.experiments.config import load_config
from castle_agents.networks.weights_file import load_weights, save_network
from castle_agents.runs.checkpoint import read_checkpoint
from castle_env.errors import CastleError
from castle_env.packs.loading import load_pack
from support.runs import RUN, PowerCut

TINY = (
    "steps=1000",
    "threads=1",
    "precision=float32",
    "evaluation={every: 256, episodes: 20, judge: none}",
    "game={pack: guardroom, num_players: 2, version: private, signals: 0}",
    "network={policy: [16], value: [16]}",
    "vdn={num_envs: 8, rollout_steps: 16, batch_size: 64, optimizer: adam}",
)
KINDS = {
    "vdn": [],
    "qmix": ["vdn.mixer=qmix", "game.signals=3"],
    "pqn": ["game.version=open", "game.signals=null", "game.num_players=[1,2]"],
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def trainer_with(*overrides):
    config = load_config("private/vdn", [*TINY, *overrides])
    return VDNTrainer(config, load_pack(config.game.pack))


def test_lambda_returns_mix_what_followed_with_the_best_values_and_stop_at_a_games_end():
    fields = "rewards", "values", "best_values", "dones"
    steps = [(1.0, 98.0, 99.0, False), (2.0, 9.0, 10.0, True), (3.0, 20.0, 20.0, False), (4.0, 28.0, 30.0, False)]
    rollout = [
        SimpleNamespace(**{name: torch.tensor([v]) for name, v in zip(fields, step, strict=True)}) for step in steps
    ]
    returns = lambda_returns(rollout, torch.tensor([40.0]), gamma=0.5, q_lambda=0.25)
    assert returns[:, 0].tolist() == [1 + 0.5 * (10 + 0.25 * (2 - 9)), 2, 3 + 0.5 * (30 + 0.25 * (24 - 28)), 24]


def test_qmix_never_falls_as_a_seats_value_rises():
    values = torch.randn(200, 3, requires_grad=True)
    QMixer(5, 3)(values, torch.randn(200, 5)).sum().backward()
    assert (values.grad > 0).all()


@every_kind
def test_the_saved_network_takes_the_actions_of_highest_value(kind):
    trainer = trainer_with(*kind)
    trainer.update(0)
    with torch.no_grad():
        steps = [trainer._play_step(epsilon=0.5) for _ in range(12)]
        for step in steps:
            best = trainer.weights().act(step.observations.numpy(), step.masks.numpy())
            assert np.array_equal(best, step.best_actions)
            assert torch.equal(step.values < step.best_values, (step.actions != step.best_actions).any(dim=1))
    assert any((step.actions != step.best_actions).any() for step in steps)


def test_a_seats_q_values_average_to_its_state_value_under_the_exploring_policy():
    trainer = trainer_with()
    trainer.update(0)
    with torch.no_grad():
        step = trainer._play_step(0.3)
    q_values = trainer.model.q_values(step.observations, step.masks, 0.3)
    random = (q_values * step.masks).sum(dim=2) / step.masks.sum(dim=2)
    expected = 0.7 * q_values.max(dim=2).values + 0.3 * random
    torch.testing.assert_close(expected, trainer.model.network.values(step.observations))


@every_kind
@torch.no_grad()
def test_a_game_that_is_cut_short_is_paid_the_value_of_its_last_position(kind):
    cut, whole = trainer_with(*kind, "vdn.gamma=0.5"), trainer_with(*kind, "vdn.gamma=0.5")
    cut.games.groups[0].batch.settings.record["max_steps"] = 1
    last, first, second = cut._play_step(0), whole._play_step(0), whole._play_step(0)
    going = ~first.dones
    assert last.dones.all() and going.any()
    torch.testing.assert_close(last.rewards[going], (first.rewards + 0.5 * second.best_values)[going])


def test_the_open_game_has_one_seat_to_a_step():
    assert by_seat(trainer_with(*KINDS["pqn"]).games.masks).shape[1] == 1


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        (["network.memory=4"], "does not train a memory"),
        (["game.num_players=[2,3]"], "one party size"),
        ([*KINDS["pqn"], "vdn.mixer=qmix"], "nothing to mix"),
        (["vdn.lr=0.1"], "use `vdn.learning_rate`"),
        (["ppo.clip=0.1"], "a PPO run takes it"),
    ],
)
def test_a_slip_is_named(override, cause):
    with pytest.raises(CastleError, match=cause):
        load_config("private/vdn", override)


@pytest.mark.slow
@every_kind
def test_a_run_resumes_benchmarks_and_starts_another(castle_train, on_call, tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    Path("my.yaml").write_text("extends: private/vdn\ncheckpoint_seconds: 0\n", encoding="utf-8")
    config = load_config("my.yaml", [*TINY, *kind])
    Path("tiny.yaml").write_text(config.model_dump_json(), encoding="utf-8")
    on_call(VDNTrainer, "update", 4, PowerCut())
    with pytest.raises(PowerCut):
        castle_train("tiny.yaml", "--out", RUN)
    assert castle_train(RUN, "--resume")[0] == 0
    assert read_checkpoint(Path(RUN, "checkpoint.safetensors")).counters.steps == 1000
    assert len(castle_agents.evaluate(RUN, players=2, episodes=3).games["run"]) == 3
    again = "--set=start_from=run/last.safetensors", "--set=vdn.learning_rate=0", "--set=steps=8"
    assert castle_train("tiny.yaml", "--out", "next", *again)[0] == 0
    first, second = (load_weights(Path(folder, "last.safetensors")).named_layers() for folder in (RUN, "next"))
    assert all(np.array_equal(first[name].weight, second[name].weight) for name in first)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [KINDS["vdn"], ["vdn.mixer=qmix"], KINDS["pqn"][:2]], ids=KINDS)
def test_it_learns_who_should_rest(kind, tmp_path):
    sizes = "vdn={num_envs: 128, batch_size: 256, epsilon: 0.4, learning_rate: 0.005}"
    trainer = trainer_with(*kind, sizes, "progress_reward=1")
    for _ in range(60):
        trainer.update(0)
    save_network(trainer.weights(), tmp_path / "learnt.safetensors")
    game = {"env": "private", "signals": 0} if trainer.config.version.is_private else {}
    result = castle_agents.evaluate(tmp_path / "learnt.safetensors", pack="guardroom", episodes=1000, **game)
    assert result.report["policies"][0]["win_rate"] > 0.33  # random play wins about 0.2
