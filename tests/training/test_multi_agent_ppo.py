"""IPPO and MAPPO, with and without memory."""

from pathlib import Path

import numpy as np
import pytest
import torch

import castle_agents
from castle_agents.algorithms.common.minibatches import packed_minibatches
from castle_agents.algorithms.multi_agent.trainer import MultiAgentTrainer
from castle_agents.experiments.config import load_config
from castle_agents.networks.weights_file import SeatNetworks, load_weights, save_network
from support.runs import RUN, PowerCut, assert_finished

PRIVATE = "game.version=private", "network.shared=[]", "multi_agent.memory_size=6"
KINDS = {
    "ippo": ["multi_agent.critic=own"],
    "mappo": ["game.version=open"],
    "value code": [],
    "value code, own networks": ["multi_agent.networks=per_seat", "game.signals=3"],
    "recurrent": ["multi_agent.memory=gru"],
    "own networks": ["multi_agent.memory=gru", "multi_agent.critic=own", "multi_agent.networks=per_seat"],
    "every part": ["network={seat_encoder: {table: 8, seat: 4}, memory: 4, policy: [], speaker: 4, value: 4}"],
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def flags(*overrides):
    last_of_each_key = {each.partition("=")[0]: each for each in overrides}
    return [word for each in last_of_each_key.values() for word in ("--set", each)]


def test_packing_keeps_each_sequence_whole_and_in_order():
    sequences, seen = np.array([7, 3, 7, 5, 3, 7, 9]), []
    for rows, sizes in packed_minibatches(sequences, 2, np.random.default_rng(0)):
        steps = np.split(rows, sizes.cumsum()[:-1])
        seen += [[int(step[member]) for step in steps if member < len(step)] for member in range(sizes[0])]
    assert sorted(seen) == [[0, 2, 5], [1, 4], [3], [6]]


@every_kind
def test_learning_meets_the_probabilities_that_acting_had(setup_for, kind):
    trainer = MultiAgentTrainer(*setup_for(*PRIVATE, *kind, "ppo.learning_rate=0", "ppo.epochs=2"))
    for parameter in trainer.model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    updates = [trainer.update(0) for _ in range(4)]
    assert sum(update.games for update in updates) > 8  # so memories were cleared, and carried between rollouts
    assert max(update.figures["approx_kl"] for update in updates) < 1e-6


@every_kind
def test_the_saved_network_acts_as_the_trained_one(setup_for, kind, monkeypatch):
    trainer = MultiAgentTrainer(*setup_for(*PRIVATE, *kind))
    for parameter in trainer.model.parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    if trainer.model.code:
        trainer.collector.collect(64)
        trainer.model.code.settle()
    save_network(trainer.weights(), "weights.safetensors")
    saved = load_weights("weights.safetensors")
    seats = saved.seats if isinstance(saved, SeatNetworks) else [saved] * 2
    step, agreed, batch = trainer.games.step, [], trainer.games.groups[0].batch

    def checked_step(actions):
        views = [each.swapaxes(0, 1) for each in (batch.observe_all().observations, trainer.games.masks)]
        agreed.append([policy.act(*seen) for policy, *seen in zip(seats, *views, strict=True)] == actions.T)
        result = step(actions)
        for policy in seats:
            getattr(policy, "reset", len)(result.dones)
        return result

    monkeypatch.setattr(trainer.games, "step", checked_step)
    monkeypatch.setattr(
        "castle_agents.algorithms.common.sampling.sample", lambda logits, _: (logits.argmax(0), logits[0])
    )
    trainer.collector.collect(60 * 8)
    assert np.all(agreed)


@pytest.mark.slow
@every_kind
def test_a_run_resumes_benchmarks_and_starts_another(tiny, castle_train, on_call, kind):
    on_call(MultiAgentTrainer, "update", 4, PowerCut())
    with pytest.raises(PowerCut):
        castle_train(tiny, "--out", RUN, *flags(*PRIVATE, *kind, "checkpoint_seconds=0"))
    assert castle_train(RUN, "--resume")[0] == 0
    assert_finished()
    env = "open" if "game.version=open" in kind else "private"
    assert len(castle_agents.evaluate(RUN, env=env, players=2, episodes=3).games["run"]) == 3
    again = flags(*PRIVATE, *kind, "start_from=run/last.safetensors", "ppo.learning_rate=0", "steps=8")
    assert castle_train(tiny, "--out", "next", *again)[0] == 0
    first, second = (load_weights(Path(folder, "last.safetensors")) for folder in (RUN, "next"))
    first, second = (getattr(each, "seats", [each])[-1].named_layers() for each in (first, second))
    assert all(np.array_equal(first[name].weight, second[name].weight) for name in first if name != "speaker.1")
    status, _, error = castle_train(tiny, "--out", "other", *again, "--set", "network.policy=[9]")
    assert status == 2 and "needs `network: {" in error and "shared: [" in error


@pytest.mark.slow
@pytest.mark.parametrize("kind", [KINDS["ippo"], KINDS["recurrent"]], ids=["ippo", "recurrent"])
def test_a_team_learns_who_should_rest(setup_for, kind):
    sizes = "ppo={num_envs: 128, rollout_steps: 16, batch_size: 512, learning_rate: 0.01}", "network.policy=[32]"
    trainer = MultiAgentTrainer(
        *setup_for(*PRIVATE, *kind, *sizes, "game={version: private, pack: guardroom, signals: 0}")
    )
    first, *_, last = [trainer.update(0) for _ in range(25)]
    assert last.wins / last.games > first.wins / first.games + 0.15


def test_one_seat_trains_beside_a_scripted_code(tiny, castle_train):
    assert (
        castle_train(tiny, "--out", RUN, *flags("game.version=private", "teammates.policies=[heuristic:2413]"))[0] == 0
    )
    assert load_weights(RUN).version.is_private


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["game.signals=4"], "signals belong to the private game"),
        ([*PRIVATE, "game.signals=1"], "signals must be 0, or"),
        ([*PRIVATE, "game.num_players=[2,3]"], "one party size"),
        ([*PRIVATE, "multi_agent.memory=gru", "network.memory=7"], "gives another size"),
        (["network.speaker=[8]"], "belong to the private game"),
        (["network.memory=4", "ppo.keep=0.5"], "set it to 1"),
        (["network={memory: 4, policy: []}"], "reads a hidden layer"),
        ([*PRIVATE, "ppo.target_kl=0.5"], "a PPO run takes it"),
        ([*PRIVATE, "multi_agent.memory=gru", "ppo.keep=0.5"], "set it to 1"),
        ([*PRIVATE, "multi_agent.signalling=value", "multi_agent.critic=own"], "a critic that reads the state"),
        ([*PRIVATE, "multi_agent.signalling=value", "network.memory=4"], "does not train a memory"),
        ([*PRIVATE, "multi_agent.signalling=value", "reward=regret"], "the game's own reward"),
        ([*PRIVATE, "multi_agent.signalling=value", "network.speaker=null"], "give its widths"),
        ([*PRIVATE, "use_rnn=true"], "use `network.memory`"),
        ([*PRIVATE, "ppo.learning_rate=1", "network.policy=[99,99,99,99,99,99,99,99]", "steps=9999"], "diverged"),
    ],
)
def test_a_slip_is_named(tiny, castle_train, overrides, cause):
    status, _, error = castle_train(tiny, *flags(*overrides))
    assert status == 2 and cause in error


@pytest.mark.parametrize("typed", ["Private", "PRIVATE", "Dark-Castle private v0"])
def test_the_game_may_be_typed_like_any_keyword(typed):
    assert load_config("private/mappo", [f"game.version={typed}"]).game.version == "dark_castle_private_v0"


def test_advantages_can_be_normalised_over_the_choices_alone(setup_for):
    def over_choices(over):
        trainer = MultiAgentTrainer(*setup_for(*PRIVATE, *KINDS["ippo"], f"multi_agent.normalize_advantages={over}"))
        rollout = trainer.collector.collect(128)
        advantages = trainer.learner._normalizer(None)(rollout.at(rollout.advantages, rollout.decisions))
        return [each.item() for each in torch.std_mean(advantages)]

    assert over_choices("choices") == pytest.approx([1, 0], abs=0.005)
    assert over_choices("steps") != pytest.approx([1, 0], abs=0.005)


@pytest.mark.parametrize("critic", ["own", "state"])
def test_a_game_that_is_cut_short_is_paid_the_value_of_its_last_position(setup_for, critic):
    def first_step(max_steps):
        trainer = MultiAgentTrainer(*setup_for(*PRIVATE, f"multi_agent.critic={critic}", "ppo.gamma=0.5"))
        trainer.games.groups[0].batch.settings.record["max_steps"] = max_steps
        return trainer.collector.collect(8)

    cut, whole = first_step(1), first_step(99)
    assert cut.dones.all() and not whole.dones.any() and whole.values[1].all()
    torch.testing.assert_close(cut.rewards[0], whole.rewards[0] + 0.5 * whole.values[1])


def test_normalised_values_keep_their_predictions_and_are_saved_in_the_rewards_units(setup_for):
    trainer = MultiAgentTrainer(*setup_for(*PRIVATE, *KINDS["ippo"], "multi_agent.normalize_values=true"))
    observations, masks = trainer.games.observations, trainer.games.masks
    before = trainer.model.values(torch.tensor(observations)).detach()
    targets = trainer.model.value_targets(torch.linspace(20, 50, 100))
    assert [each.item() for each in torch.std_mean(targets, correction=0)] == pytest.approx([1, 0], abs=1e-3)
    torch.testing.assert_close(trainer.model.values(torch.tensor(observations)), before, atol=1e-4, rtol=0)
    np.testing.assert_allclose(trainer.weights().explain(observations, masks)[1], before, atol=1e-4)


@pytest.mark.parametrize("separate", [False, True])
def test_separate_optimizers_keep_a_large_value_loss_from_shrinking_the_policys_gradient(setup_for, separate):
    settings = (
        f"multi_agent.separate_optimizers={separate}",
        "ppo.value_weight=1000",
        "ppo.max_grad_norm=1e-3",
        "game.signals=0",
    )
    trainer = MultiAgentTrainer(*setup_for(*PRIVATE, *settings))
    trainer.update(0)
    norm = torch.cat([each.grad.flatten() for each in trainer.model.networks[0].policy.parameters()]).norm().item()
    assert norm == pytest.approx(1e-3, rel=0.01) if separate else norm < 1e-5
