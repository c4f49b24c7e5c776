"""Symbols that tell what a seat's secrets add to the critic's value."""

import numpy as np
import pytest
import torch

import castle_agents
from castle_agents.algorithms.multi_agent.symbols import secret_numbers
from castle_agents.algorithms.multi_agent.trainer import MultiAgentTrainer
from castle_agents.algorithms.ppo.advantages import gae
from castle_agents.experiments.config import load_config
from castle_agents.networks.weights_file import save_network
from castle_env import dark_castle_private_v0
from castle_env.versions import PRIVATE_V0

PRIVATE = "game.version=private", "network.shared=[]"


def signalling_views(players, signals, steps=40):
    """Every seat's view and mask at the signal steps of random games."""
    env = dark_castle_private_v0.vector_env(64, num_players=players, signals=signals)
    views, _ = env.reset(seed=0)
    generator, seen = np.random.default_rng(0), []
    for _ in range(steps):
        observations, masks = views["observation"], views["action_mask"]
        signalling = masks[:, 0, dark_castle_private_v0.ACTIONS.index("signal_1")] == 1
        seen.append((observations[signalling], masks[signalling].astype(bool)))
        views, *_ = env.step((masks * (1 + generator.random(masks.shape))).argmax(2))
    return tuple(map(np.concatenate, zip(*seen, strict=True)))


def test_it_is_the_default_wherever_it_can_work():
    private = {"game": {"version": "private", "num_players": 3, "signals": 4}}
    assert load_config(private) == load_config("private/signals") and load_config(private).has_value_code
    others = "game.signals=0", "multi_agent.critic=own", "network.memory=8", "reward=regret", "start_from=apprentice"
    for other in (*others, "network.speaker=null", "multi_agent.signalling=policy"):
        assert not load_config(private, [other]).has_value_code
    assert not load_config("private/mappo", ["game.signals=4"]).has_value_code


def test_the_baseline_sees_no_secret():
    hidden = np.array(PRIVATE_V0.layout.names)[secret_numbers(PRIVATE_V0)].tolist()
    assert "health" in hidden and any(name.startswith("hands[1]") for name in hidden)
    assert not any(name.startswith(("depth", "seats[", "news", "enemy", "seat.")) for name in hidden)


@pytest.mark.parametrize(("players", "signals"), [(1, 2), (2, 8), (4, 3)])
def test_symbols_come_to_rank_a_secret_that_the_value_depends_on(setup_for, players, signals):
    game = f"game={{version: private, pack: standard, num_players: {players}, signals: {signals}}}"
    trainer = MultiAgentTrainer(*setup_for(*PRIVATE, game))
    code, (observations, masks) = trainer.model.code, signalling_views(players, signals)
    health = observations[..., PRIVATE_V0.layout.names.index("health")]
    values = torch.tensor(health.mean(axis=1))
    optimizer = torch.optim.Adam(trainer.model.parameters(), 1e-2)
    for _ in range(120):
        code.speak(torch.tensor(observations), values)
        (loss,) = code.losses(trainer.collector.generator)
        optimizer.zero_grad()
        loss()[0].backward()
        optimizer.step()
        code.settle()
    symbols = trainer.weights().act(observations, masks) - dark_castle_private_v0.ACTIONS.index("signal_1")
    shares = np.bincount(symbols.ravel()) / symbols.size
    assert len(shares) == signals and shares.min() > 0.4 / signals
    assert health[symbols == signals - 1].mean() > health[symbols == 0].mean()


def test_a_signal_step_is_no_decision_of_ppos_and_shortens_no_trace(setup_for):
    trainer = MultiAgentTrainer(*setup_for(*PRIVATE))
    rollout = trainer.collector.collect(128)
    assert rollout.idle.any() and not rollout.idle.flatten()[rollout.decisions.steps].any()
    one_step = gae(rollout, 1, 0)
    signalled = rollout.idle[:-1]
    expected = (rollout.values[1:-1] - rollout.values[:-2] + one_step[1:])[signalled]
    torch.testing.assert_close(one_step[:-1][signalled], expected)


def test_a_warm_start_keeps_the_code_and_a_silent_team_can_gain_one(setup_for):
    observations, masks = signalling_views(2, 4)
    earlier = MultiAgentTrainer(*setup_for(*PRIVATE))
    for _ in range(5):
        earlier.update(0)
    save_network(earlier.weights(), "talking.safetensors")
    later = MultiAgentTrainer(*setup_for(*PRIVATE, "start_from=talking.safetensors"))
    assert later.model.code
    said = earlier.weights().act(observations, masks)
    assert len(np.unique(said)) > 1 and (later.weights().act(observations, masks) == said).mean() > 0.999

    save_network(MultiAgentTrainer(*setup_for(*PRIVATE, "game.signals=0")).weights(), "silent.safetensors")
    later = MultiAgentTrainer(*setup_for(*PRIVATE, "multi_agent.signalling=value", "start_from=silent.safetensors"))
    assert later.update(0).figures["code_loss"] > 0


@pytest.mark.slow
def test_it_passes_the_silent_ceiling_of_tap_code(castle_train, tmp_path):
    settings = "game.pack=tap_code", "game.signals=2", "steps=100000", "multi_agent.signalling=value"
    assert castle_train("private/task", "--out", tmp_path / "run", *(f"--set={each}" for each in settings))[0] == 0
    assert castle_agents.prove(tmp_path / "run", "tap_code").win_probability > 0.76
