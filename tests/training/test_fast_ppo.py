"""The fast subclass beside stock MaskablePPO."""

import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import pytorch_optimizer
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from torch._subclasses.fake_tensor import FakeTensorMode

from castle_agents.algorithms.common.soap import SOAP
from castle_agents.algorithms.ppo import workers
from castle_agents.algorithms.ppo.learner import Minibatch
from castle_agents.algorithms.ppo.maskable import ppo_arguments
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.algorithms.ppo.vec_env import CastleVecEnv
from castle_agents.algorithms.registry import start_trainer
from castle_agents.experiments.config import load_config
from castle_agents.networks.own_module import torch_seeded
from castle_agents.runs.checkpoint import Checkpoint, Counters, read_checkpoint, write_checkpoint
from castle_env.errors import CastleError
from castle_env.packs.loading import load_pack


@pytest.fixture
def setup_for(setup_for):
    """Stock MaskablePPO has one lambda."""
    return partial(setup_for, "ppo.value_lambda=null")


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().clone()


def ready(config, pack):
    return PPOTrainer(config, pack).model


def updated(config, pack):
    trainer = PPOTrainer(config, pack)
    trainer.update(0)
    return trainer


def stored(trainer, path, **counters):
    write_checkpoint(Checkpoint(path, Counters(**counters), trainer.state()), trainer.config.version)
    return read_checkpoint(path)


def stock_plays(stock, callback, actions):
    """A stock rollout, with everything its own but the sampled actions."""
    script = iter(actions)
    stock.policy.action_dist.sample = lambda: next(script)
    stock.collect_rollouts(stock.env, callback, stock.rollout_buffer, stock.n_steps)


@pytest.mark.parametrize(
    ("overrides", "max_steps"),
    [
        ((), None),
        (("network={shared: [], policy: [8, 8], value: 12, activation: tanh}", "ppo.gamma=0.9"), 5),
        # With seed 0 one ratio lies within rounding of the clip range, where the gradient jumps.
        (("network={seat_encoder: {table: 8, seat: 4}, policy: [], value: []}", "seed=1"), None),
        (("ppo.target_kl=1e-4", "ppo.max_grad_norm=100"), None),
    ],
)
def test_rollouts_and_updates_equal_stock(setup_for, monkeypatch, overrides, max_steps):
    monkeypatch.setattr(workers, "_FEW_ROWS", 4)  # so that even these small batches go in pieces
    monkeypatch.setattr(workers, "_MOST_ROWS", 10)
    config, pack = setup_for("ppo.epochs=3", "ppo.batch_size=48", "ppo.learning_rate=0.01", "ppo.clip=0.05", *overrides)
    fast = ready(config, pack)
    stock = MaskablePPO(env=CastleVecEnv(PPOTrainer(config, pack).games), **ppo_arguments(config))
    stock.set_logger(Logger(None, []))
    _, callback = stock._setup_learn(config.steps)
    fast.env.reset()
    if max_steps:
        for model in (fast, stock):
            model.env.games.groups[0].batch.settings.record["max_steps"] = max_steps
    order = np.random.default_rng(0).permutation(128)
    # Stock flattens its buffer env by env, and ours step by step.
    monkeypatch.setattr(np.random, "permutation", lambda _: order % 8 * 16 + order // 8)
    fast.learner.shuffled = lambda: order
    first = weights(fast)

    for _ in range(3):
        rollout = fast.collector.collect(128)
        stock_plays(stock, callback, rollout.decisions.actions.view(16, 8))
        ours = rollout.decisions._asdict() | vars(rollout) | {"values": rollout.values[:-1]}
        for name in ("observations", "values", "log_probs", "rewards", "advantages", "returns"):
            np.testing.assert_allclose(ours[name].flatten(), getattr(stock.rollout_buffer, name).flatten(), atol=1e-4)
        assert rollout.dones.any()
        fast.train()
        stock.train()
        torch.testing.assert_close(weights(fast), weights(stock), atol=1e-4, rtol=0)
        assert fast.statistics["clip_fraction"] == pytest.approx(stock.logger.name_to_value["train/clip_fraction"])
    assert (weights(fast) - first).abs().max() > 0.01


@pytest.mark.parametrize("kind", ["ppo.keep=0.9", "multi_agent.critic=own", "network.module=own_layers:noisy"])
def test_the_weights_do_not_depend_on_the_threads(tiny, monkeypatch, kind):
    def noisy(space):
        return torch.nn.Sequential(torch.nn.Linear(space.shape[0], 6), torch.nn.Dropout(0.5))

    def trained(threads):
        big = "ppo={num_envs: 1500, rollout_steps: 4, batch_size: 5000, optimizer: adam, epochs: 1}", "steps=6000"
        config = load_config(tiny, [*big, kind, f"threads={threads}"])
        with torch_seeded(0), start_trainer(config, load_pack(config.game.pack), None) as trainer:
            trainer.update(0)
            return trainer.state().arrays

    monkeypatch.setitem(sys.modules, "own_layers", SimpleNamespace(noisy=noisy))
    np.testing.assert_equal(trained(1), trained(3))


def test_the_value_has_a_lambda_of_its_own(setup_for):
    def rollout(*overrides):
        return ready(*setup_for(*overrides)).collector.collect(128)

    low, high = rollout("ppo.gae_lambda=0.5"), rollout("ppo.gae_lambda=1")
    mixed = rollout("ppo.gae_lambda=0.5", "ppo.value_lambda=1")
    assert torch.equal(mixed.advantages, low.advantages) and torch.equal(mixed.returns, high.returns)
    assert not torch.equal(low.returns, high.returns)


def test_keeping_part_of_a_rollout_leaves_the_mean_gradient_as_it_is(setup_for):
    def mean_gradient(keep, draws):
        model = ready(*setup_for(f"ppo.keep={keep}"))
        rollout, kept, total = model.collector.collect(128), [], 0
        for _ in range(draws):
            kept.append(torch.as_tensor(model.learner.shuffled()))
            gradients, _ = model.learner.gradients(Minibatch([(kept[-1], None)]), model.scheduled)
            total += torch.cat([each.flatten() for each in gradients])
        return total / draws, rollout.advantages.flatten()[torch.stack(kept)]

    (whole, every), (part, kept) = mean_gradient(1, 1), mean_gradient(0.25, 300)
    assert kept.shape == (300, 32) and kept.abs().mean() > 1.2 * every.abs().mean()
    assert (part - whole).norm() < 0.1 * whole.norm()


@pytest.mark.parametrize(("optimizer", "other"), [("adam", "soap"), ("soap", "adam")])
def test_a_checkpoint_holds_the_whole_optimizer(setup_for, tmp_path, optimizer, other):
    config, pack = setup_for(f"ppo.optimizer={optimizer}", "ppo.epochs=6")
    trainer = updated(config, pack)
    saved = stored(trainer, tmp_path / "checkpoint")
    first, second = trainer.model, PPOTrainer(config, pack, saved).model
    before, second.learner.rollout = weights(first), first.learner.rollout
    for memory in first.policy.optimizer.state.values():
        if "Q" in memory:  # a file keeps SOAP's bases row by row, and the order of a sum changes its rounding
            memory["Q"] = [basis.contiguous() if len(basis) else basis for basis in memory["Q"]]
    first.train()
    second.train()
    assert (weights(first) - before).abs().max() > 1e-3
    torch.testing.assert_close(weights(first), weights(second), atol=1e-5, rtol=0)
    with pytest.raises(CastleError, match="does not fit the optimizer"):
        PPOTrainer(*setup_for(f"ppo.optimizer={other}"), saved)


def test_a_restored_trainer_learns_exactly_as_the_saved_one_on_new_games(setup_for, tmp_path):
    setup = setup_for()
    first = updated(*setup)
    second = PPOTrainer(*setup, stored(first, tmp_path / "checkpoint", steps=128, next_episode=50))
    assert second.games.next_episode == 51
    first.games.deal(50)
    assert first.update(128) == second.update(128)
    assert torch.equal(weights(first.model), weights(second.model))


def test_gradients_are_clipped_on_a_device_without_foreach_kernels(setup_for, monkeypatch):
    """As on `mps`."""
    for name in ("_device_has_foreach_support", "_has_foreach_support"):
        monkeypatch.setattr(torch.nn.utils.clip_grad, name, lambda *_: False)
    model = updated(*setup_for("ppo.max_grad_norm=1e-3")).model
    norm = torch.cat([each.grad.flatten() for each in model.policy.parameters()]).norm()
    assert norm.item() == pytest.approx(1e-3, rel=0.01)


def test_soap_takes_the_librarys_steps():
    def trained(kind):
        parameters = [torch.ones(5, 3), torch.ones(5)]
        optimizer, generator = kind(parameters, precondition_frequency=2), torch.Generator().manual_seed(0)
        for _ in range(6):
            for parameter in parameters:
                parameter.grad = torch.randn(parameter.shape, generator=generator)
            optimizer.step()
        return parameters

    torch.testing.assert_close(trained(SOAP), trained(pytorch_optimizer.SOAP), atol=0, rtol=0)


def test_soap_needs_neither_eigh_nor_qr_on_its_device(monkeypatch):
    """As on `mps`. The tensors are fakes, which know their device and refuse to mix with another's."""
    devices = []
    for name in ("eigh", "qr"):
        found = getattr(torch.linalg, name)
        monkeypatch.setattr(torch.linalg, name, lambda x, found=found: devices.append(x.device.type) or found(x))
    with FakeTensorMode():
        parameter = torch.ones(5, 3, device="meta")
        optimizer = SOAP([parameter], precondition_frequency=2)
        for _ in range(4):
            parameter.grad = torch.ones_like(parameter)
            optimizer.step()
    assert devices == ["cpu"] * 4
    assert {basis.device for basis in optimizer.state[parameter]["Q"]} == {parameter.device}


def test_actions_are_drawn_by_the_policys_odds(setup_for):
    model = ready(*setup_for("ppo.num_envs=4000", "ppo.rollout_steps=1"))
    with torch.no_grad():
        model.policy.network.policy[-1].bias.normal_()
    decisions = model.collector.collect(4000).decisions
    odds = model.policy.get_distribution(decisions.observations, decisions.masks).distribution.probs
    drawn = torch.bincount(decisions.actions, minlength=odds.shape[1]) / 4000
    assert (drawn > 0).sum() > 1
    torch.testing.assert_close(drawn, odds.mean(0), atol=0.03, rtol=0)


def test_learn_and_predict_work_as_in_sb3(setup_for):
    model = ready(*setup_for()).learn(256)
    actions, _ = model.predict(model.env.games.observations, action_masks=model.env.games.masks)
    assert model.num_timesteps == 256
    assert model.env.games.masks[np.arange(8), actions].all()


@pytest.mark.parametrize("network", ["{}", "{seat_encoder: {table: 8, seat: 8}}"])
def test_bfloat16_stays_close_to_float32(setup_for, network):
    values = []
    for precision in ("float32", "bfloat16"):
        config, pack = setup_for(f"precision={precision}", f"network={network}")
        model = updated(config, pack).model
        values.append(model.collector.rollout.values[0])
    assert 0 < (values[0] - values[1]).abs().max() < 0.05


@pytest.mark.parametrize(
    "network",
    ["{shared: 16, policy: [], value: 8}", "{policy: 8, value: 8, activation: tanh}", "{seat_encoder: {seat: 8}}"],
)
def test_the_numpy_network_agrees_with_torch(setup_for, network):
    config, pack = setup_for(f"network={network}", "ppo.learning_rate=0.05")
    trainer = updated(config, pack)
    model = trainer.model
    observations, masks = model.env.games.observations, model.env.games.masks
    exported = trainer.weights()
    odds, values = exported.explain(observations, masks)
    with torch.no_grad():
        tensor = torch.tensor(observations)
        np.testing.assert_allclose(odds, model.policy.get_distribution(tensor, masks).distribution.probs, atol=1e-5)
        np.testing.assert_allclose(values, model.policy.predict_values(tensor)[:, 0], atol=1e-4)
    assert exported.act(observations, masks).tolist() == odds.argmax(1).tolist()
