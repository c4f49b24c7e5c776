"""The one network: its two forms agree, it remembers, and any trainer starts from any other's weights."""

import copy
from pathlib import Path

import numpy as np
import pytest
import torch

from castle_agents.algorithms.common.config import Network
from castle_agents.algorithms.multi_agent.trainer import MultiAgentTrainer
from castle_agents.algorithms.older_checkpoints import migrated
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.experiments.config import load_config
from castle_agents.networks.network_policy import networks_in
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.networks.warm_start import start_from
from castle_agents.networks.weights_file import load_weights, save_network
from castle_agents.runs.checkpoint import read_checkpoint
from castle_agents.teams.loading import PRETRAINED
from castle_env import CastleError
from castle_env.envs.vector import DarkCastleVectorEnv
from castle_env.packs.loading import load_pack
from castle_env.versions import PRIVATE_V0, V0, V1
from support.released import FIXTURES, SECOND_FIXTURES

ENCODER = {"seat_encoder": {"table": 8, "seat": 4}, "policy": [], "value": [4]}
BESIDE_TEAMMATES = "game.version=private", "teammates.policies=[random]"
FILE = "weights.safetensors"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scrambled(network):
    """With weights far from the first ones, under which every action is about as likely."""
    generator = torch.Generator().manual_seed(0)
    for parameter in network.parameters():
        torch.nn.init.normal_(parameter, std=0.3, generator=generator)
    return network


def built(version, value_input="features", **section):
    return scrambled(TorchNetwork(Network(**section).architecture(version, value_input)))


def views(version, num_players=(2, 3), steps=12):
    """Observations and masks along the same games, whichever version shows them."""
    env = DarkCastleVectorEnv(16, version=version.name, num_players=list(num_players))
    observations, info = env.reset(seed=0)
    seen = []
    for _ in range(steps):
        seen.append((observations, info["action_mask"].astype(bool)))
        observations, *_, info = env.step(info["action_mask"].cumsum(1).argmax(1))
    return tuple(map(np.concatenate, zip(*seen, strict=True)))


def trainer_of(config, pack, saved=None):
    return (MultiAgentTrainer if hasattr(config, "multi_agent") else PPOTrainer)(config, pack, saved)


@pytest.mark.parametrize("version", [V0, V1, PRIVATE_V0], ids=repr)
@pytest.mark.parametrize(
    "section",
    [{"shared": [8], "policy": [4], "activation": "tanh"}, ENCODER, ENCODER | {"layer_norm": True, "policy": [6]}],
    ids=["plain", "seats", "layer norm"],
)
@pytest.mark.parametrize("value_input", ["features", "observation", None])
def test_a_saved_network_gives_what_torch_does(version, section, value_input):
    network = built(version, value_input, **section, speaker=[4] if version.is_private else None)
    save_network(network.export(), FILE)
    observations, masks = views(version)
    probabilities, values = load_weights(FILE).explain(observations, masks)
    with torch.no_grad():
        seen = torch.tensor(observations)
        np.testing.assert_allclose(
            probabilities, network.masked_logits(seen, torch.tensor(masks)).softmax(1), atol=1e-4
        )
        if value_input:
            read = network(seen).features if value_input == "features" else seen
            np.testing.assert_allclose(values, network.values(read), atol=1e-4)
    assert (values is None) == (value_input is None)


@pytest.mark.parametrize("version", [V1, PRIVATE_V0], ids=repr)
def test_a_small_party_plays_the_same_alone_as_beside_a_large_one(version):
    policy, small, large = built(version, **ENCODER).export(), views(version, [2]), views(version, [4])
    together = policy.explain(*map(np.concatenate, zip(small, large, strict=True)))[0]
    np.testing.assert_allclose(policy.explain(*small)[0], together[: len(small[0])], atol=1e-5)


def test_the_speaker_is_deaf_and_a_listener_passes_gradients_to_the_symbols():
    network = built(PRIVATE_V0, None, **ENCODER, speaker=[8])
    observations, masks = map(torch.tensor, views(PRIVATE_V0, [3]))
    heard, speaking = network.architecture.heard_symbols, masks[:, network.architecture.signal_actions].any(1)
    observations.requires_grad_()
    network.masked_logits(observations, masks).softmax(1).square().sum().backward()
    assert observations.grad[speaking].any() and not observations.grad[speaking][:, heard].any()
    assert observations.grad[~speaking][:, heard[1]].any()


def test_layer_norm_undoes_the_scale_of_a_hidden_layer_and_a_warm_start_keeps_it():
    network = built(V1, policy=[8], layer_norm=True)
    seen = torch.tensor(views(V1)[0])
    with torch.no_grad():
        before = network(seen).logits
        for parameter in network.policy[0].parameters():
            parameter *= 7
        torch.testing.assert_close(network(seen).logits, before, atol=1e-3, rtol=0)
    save_network(network.export(), FILE)
    assert load_config({"start_from": FILE}).network.layer_norm
    with pytest.raises(CastleError, match="layer_norm: true"):
        start_from(FILE, [built(V1, policy=[8])])


def test_memory_is_never_lost_in_silence():
    policy, (observations, masks) = built(V0, memory=4).export(), views(V0, steps=1)
    fresh = policy.explain(observations, masks)[0]
    assert np.array_equal(policy.explain(observations, masks)[0], fresh)
    policy.act(observations, masks)
    twin = copy.deepcopy(policy)
    for call in (lambda: policy.act(observations[:3], masks[:3]), lambda: policy.reset([True, False])):
        with pytest.raises(CastleError, match="remembers a game for each of 16 rows"):
            call()
    policy.reset(np.arange(16) < 8)
    changed = (policy.explain(observations, masks)[0] != fresh).any(axis=1)
    assert changed.tolist() == [False] * 8 + [True] * 8
    assert (twin.explain(observations, masks)[0] != fresh).any(axis=1).all()
    policy.reset(True)
    assert len(policy.act(observations[:3], masks[:3])) == 3


@pytest.mark.parametrize(
    "kind",
    [BESIDE_TEAMMATES, (), ("env.kind=pettingzoo",)],
    ids=["teammates", "every seat", "pettingzoo"],
)
def test_ppo_with_memory_learns_from_the_probabilities_that_it_acted_on(setup_for, kind):
    trainer = PPOTrainer(*setup_for("network.memory=6", "ppo.learning_rate=0", *kind))
    scrambled(trainer.network)
    updates = [trainer.update(128 * number) for number in range(3)]
    assert sum(update.games for update in updates) > 4 and trainer.model.collector.rollout.decisions.memories.any()
    assert max(update.figures["approx_kl"] for update in updates) < 1e-6
    assert trainer.network.memory[1].weight.grad.any()


def test_a_saved_learner_remembers_its_teammates_as_it_did_in_training(setup_for):
    trainer = PPOTrainer(*setup_for("network.memory=6", "ppo.rollout_steps=40", *BESIDE_TEAMMATES))
    policy = scrambled(trainer.network).export()
    rollout = trainer.model.collector.collect(8 * 40)
    assert rollout.dones.any()
    for step in range(40):
        decisions = rollout.decisions.select(torch.arange(8) + 8 * step)
        seen = decisions.observations.numpy(), decisions.masks.numpy()
        taken = policy.explain(*seen)[0][np.arange(8), decisions.actions]
        np.testing.assert_allclose(taken, decisions.log_probs.exp(), atol=1e-4)
        policy.act(*seen)
        policy.reset(rollout.dones[step].numpy())


TRAINERS = {
    "ppo": (*BESIDE_TEAMMATES, "ppo.critic=own"),
    "ppo-state": BESIDE_TEAMMATES,
    "ippo": ("game.version=private", "multi_agent={critic: own, networks: per_seat}"),
    "mappo": ("game.version=private", "multi_agent={critic: state, signalling: policy, normalize_values: true}"),
}


@pytest.mark.parametrize("network", ["{policy: [8, 8], value: 8}", "{seat_encoder: {seat: 4}, memory: 4, speaker: 4}"])
@pytest.mark.parametrize(
    ("first", "second"), [("ppo", "ippo"), ("ippo", "ppo"), ("ppo", "mappo"), ("mappo", "ppo"), ("mappo", "ppo-state")]
)
def test_any_trainer_starts_from_any_others_weights(setup_for, capsys, network, first, second):
    earlier = trainer_of(*setup_for(f"network={network}", *TRAINERS[first]))
    earlier.update(0)
    save_network(earlier.weights(), FILE)
    later = trainer_of(*setup_for(f"network={network}", *TRAINERS[second], f"start_from={FILE}"))
    old, new = (networks_in(each.weights())[0].explain(*views(PRIVATE_V0)) for each in (earlier, later))
    np.testing.assert_allclose(new[0], old[0], atol=1e-6)
    keeps_value = second == "ppo-state" or ("mappo" not in (first, second) and "memory" not in network)
    assert ("no value head that fits" in capsys.readouterr().err) != keeps_value
    assert np.array_equal(new[1], old[1]) == keeps_value


def test_a_start_may_add_memory_and_move_to_a_wider_version():
    network = built(V1, seat_encoder={"table": 96, "seat": 48}, memory=8, policy=[], value=[64])
    start_from(str(PRETRAINED), [network])
    policy = network.export()
    policy.act(*views(V1))
    for new, old in zip(policy.explain(*views(V1)), load_weights(PRETRAINED).explain(*views(V0)), strict=True):
        np.testing.assert_allclose(new, old, atol=1e-4)


def test_a_start_that_does_not_fit_says_what_would():
    taught = built(V1, None, policy=[8, 4], memory=2)
    taught.taught_by = "expert"
    save_network(taught.export(), FILE)
    with pytest.raises(CastleError, match=r"needs `game\.version: dark_castle_v1`"):
        start_from(FILE, [built(V0, policy=[8, 4], memory=2)])
    with pytest.raises(
        CastleError, match=r"needs `network: {shared: \[8\], memory: 2, policy: \[4\], activation: relu, layer_n"
    ):
        start_from(FILE, [built(V1, policy=[8, 4])])
    start_from(FILE, [network := built(V1, shared=[8], memory=2, policy=[4])])
    assert network.export().taught_by == "expert"


@pytest.mark.parametrize(
    "run",
    [FIXTURES / "stopped", SECOND_FIXTURES / "stopped_mappo", SECOND_FIXTURES / "stopped_ippo"],
    ids=lambda run: run.name,
)
def test_an_older_checkpoint_gives_each_parameter_its_own_weights_and_moments(run):
    config, saved = load_config(run / "config.yaml"), read_checkpoint(run / "checkpoint.safetensors")
    trainer = trainer_of(config, load_pack(config.game.pack), migrated(saved, config))
    seen = views(config.version)
    for new, old in zip(
        *(networks_in(each) for each in (trainer.weights(), load_weights(Path(run, "last.safetensors")))), strict=True
    ):
        assert np.array_equal(new.explain(*seen)[0], old.explain(*seen)[0])
    optimizer = trainer.optimizer if hasattr(trainer, "optimizer") else trainer.model.policy.optimizer
    parameters = optimizer.param_groups[0]["params"]
    assert [optimizer.state[each]["exp_avg"].shape for each in parameters] == [each.shape for each in parameters]
