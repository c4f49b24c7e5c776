"""The fast subclass beside stock MaskablePPO."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from castle_agents.algorithms.ppo import games, workers
from castle_agents.algorithms.ppo.trainer import PPOTrainer, ppo_arguments
from castle_agents.algorithms.ppo.vec_env import CastleVecEnv
from castle_agents.runs.checkpoint import Checkpoint, Counters, read_checkpoint, write_checkpoint
from castle_env.errors import CastleError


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
        (("network={seat_encoder: {table: 8, seat: 4}, policy: [], value: []}",), None),
        (("ppo.target_kl=1e-4", "ppo.max_grad_norm=100"), None),
    ],
)
def test_rollouts_and_updates_equal_stock(setup_for, monkeypatch, overrides, max_steps):
    monkeypatch.setattr(workers, "_FEW_ROWS", 4)  # so that even these small batches go in pieces
    monkeypatch.setattr(workers, "_MOST_ROWS", 10)
    if max_steps:
        env_class = games.DarkCastleVectorEnv
        monkeypatch.setattr(games, "DarkCastleVectorEnv", lambda *a, **k: env_class(*a, max_steps=max_steps, **k))
    config, pack = setup_for("ppo.epochs=3", "ppo.batch_size=48", "ppo.learning_rate=0.01", "ppo.clip=0.05", *overrides)
    fast = ready(config, pack)
    stock = MaskablePPO(env=CastleVecEnv(config, pack), **ppo_arguments(config))
    stock.set_logger(Logger(None, []))
    _, callback = stock._setup_learn(config.steps)
    order = np.random.default_rng(0).permutation(128)
    # Stock flattens its buffer env by env, and ours step by step.
    monkeypatch.setattr(np.random, "permutation", lambda _: order % 8 * 16 + order // 8)
    fast.shuffled = lambda: order
    first = weights(fast)

    for _ in range(3):
        fast.collect(128)
        stock_plays(stock, callback, fast.rollout.actions)
        for name in ("observations", "values", "log_probs", "rewards", "advantages", "returns"):
            np.testing.assert_allclose(getattr(fast.rollout, name), getattr(stock.rollout_buffer, name), atol=1e-4)
        assert not fast.rollout.continues.all()
        fast.train()
        stock.train()
        torch.testing.assert_close(weights(fast), weights(stock), atol=1e-4, rtol=0)
        assert fast.statistics["clip_fraction"] == pytest.approx(stock.logger.name_to_value["train/clip_fraction"])
    assert (weights(fast) - first).abs().max() > 0.01


def test_the_weights_do_not_depend_on_the_threads(setup_for):
    big = ("ppo={num_envs: 1500, rollout_steps: 4, batch_size: 5000, keep: 0.9}", "steps=6000")
    results = []
    for threads in (1, 3):
        config, pack = setup_for(*big, f"threads={threads}")
        model = updated(config, pack).model
        results.append(weights(model))
    assert torch.equal(*results)


def test_the_value_has_a_lambda_of_its_own(setup_for):
    def rollout(*overrides):
        model = ready(*setup_for(*overrides))
        model.collect(128)
        return model.rollout

    low, high = rollout("ppo.gae_lambda=0.5"), rollout("ppo.gae_lambda=1")
    mixed = rollout("ppo.gae_lambda=0.5", "ppo.value_lambda=1")
    assert torch.equal(mixed.advantages, low.advantages) and torch.equal(mixed.returns, high.returns)
    assert not torch.equal(low.returns, high.returns)


def test_keeping_part_of_a_rollout_leaves_the_mean_gradient_as_it_is(setup_for):
    def mean_gradient(keep, draws):
        model = ready(*setup_for(f"ppo.keep={keep}"))
        model.collect(128)
        parameters, kept, total = list(model.policy.parameters()), [], 0
        for _ in range(draws):
            kept.append(torch.as_tensor(model.shuffled()))
            total += torch.cat([each.flatten() for each in model._gradients(kept[-1], 0.2, parameters)[1:]])
        return total / draws, model.rollout.advantages.flatten()[torch.stack(kept)]

    (whole, every), (part, kept) = mean_gradient(1, 1), mean_gradient(0.25, 300)
    assert kept.shape == (300, 32) and kept.abs().mean() > 1.2 * every.abs().mean()
    assert (part - whole).norm() < 0.1 * whole.norm()


@pytest.mark.parametrize(("optimizer", "other"), [("adam", "soap"), ("soap", "adam")])
def test_a_checkpoint_holds_the_whole_optimizer(setup_for, tmp_path, optimizer, other):
    config, pack = setup_for(f"ppo.optimizer={optimizer}", "ppo.epochs=6")
    trainer = updated(config, pack)
    saved = stored(trainer, tmp_path / "checkpoint")
    first, second = trainer.model, PPOTrainer(config, pack, saved).model
    before, second.rollout = weights(first), first.rollout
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


def test_actions_are_drawn_by_the_policys_odds(setup_for):
    model = ready(*setup_for("ppo.num_envs=4000", "ppo.rollout_steps=1"))
    with torch.no_grad():
        model.policy.network.policy[-1].bias.normal_()
    model.collect(4000)
    odds = model.policy.get_distribution(model.rollout.observations[0], model.rollout.masks[0]).distribution.probs
    drawn = torch.bincount(model.rollout.actions[0], minlength=odds.shape[1]) / 4000
    assert (drawn > 0).sum() > 1
    torch.testing.assert_close(drawn, odds.mean(0), atol=0.03, rtol=0)


def test_learn_and_predict_work_as_in_sb3(setup_for):
    model = ready(*setup_for()).learn(256)
    actions, _ = model.predict(model.games.observations, action_masks=model.games.masks)
    assert model.num_timesteps == 256
    assert model.games.masks[np.arange(8), actions].all()


@pytest.mark.parametrize("network", ["{}", "{seat_encoder: {table: 8, seat: 8}}"])
def test_bfloat16_stays_close_to_float32(setup_for, network):
    values = []
    for precision in ("float32", "bfloat16"):
        config, pack = setup_for(f"precision={precision}", f"network={network}")
        model = updated(config, pack).model
        values.append(model.rollout.values[0])
    assert 0 < (values[0] - values[1]).abs().max() < 0.05


@pytest.mark.parametrize(
    "network",
    ["{shared: 16, policy: [], value: 8}", "{policy: 8, value: 8, activation: tanh}", "{seat_encoder: {seat: 8}}"],
)
def test_the_numpy_network_agrees_with_torch(setup_for, network):
    config, pack = setup_for(f"network={network}", "ppo.learning_rate=0.05")
    trainer = updated(config, pack)
    model = trainer.model
    observations, masks = model.games.observations, model.games.masks
    exported = trainer.weights()
    odds, values = exported.explain(observations, masks)
    with torch.no_grad():
        tensor = torch.tensor(observations)
        np.testing.assert_allclose(odds, model.policy.get_distribution(tensor, masks).distribution.probs, atol=1e-5)
        np.testing.assert_allclose(values, model.policy.predict_values(tensor)[:, 0], atol=1e-4)
    assert exported.act(observations, masks).tolist() == odds.argmax(1).tolist()
