"""JaxMARL's own wrappers, and the Flax example. `make test-trainers` runs these."""

import re

import pytest

import castle_agents
from support.playing import ROOT

pytestmark = pytest.mark.slow
pytest.importorskip("jaxmarl")

import jax  # noqa: E402
from jaxmarl.wrappers.baselines import CTRolloutManager, LogWrapper  # noqa: E402

import castle_env.jax  # noqa: E402

KEY = jax.random.key(0)


def test_jaxmarls_wrappers_batch_the_games_and_log_their_returns():
    env = castle_env.jax.make("private", pack="guardroom", strict=True)
    manager = CTRolloutManager(LogWrapper(env), batch_size=64)
    manager.get_valid_actions = lambda state: jax.vmap(env.get_avail_actions)(state.env_state)
    manager.global_reward = lambda rewards: rewards["player_0"]

    def step(state, key):
        masks = manager.get_valid_actions(state)
        actions = {agent: jax.random.categorical(key, jax.numpy.log(mask)) for agent, mask in masks.items()}
        observations, state, _, _, info = manager.batch_step(key, state, actions)
        assert observations["player_0"].shape == (64, manager.obs_size)
        return state, info

    _, info = jax.lax.scan(step, manager.batch_reset(KEY)[1], jax.random.split(KEY, 60))
    ended = info["returned_episode"]
    assert (info["returned_episode_returns"][ended] == info["is_success"][ended]).all()
    assert 0 < info["is_success"][ended].mean() < 0.5 and manager.max_action_space == 45


def test_the_flax_example_learns():
    from examples.flax_mappo import TASK, train_seeds

    results = castle_agents.evaluate(train_seeds(1, updates=30), pack=TASK, regret=False)
    assert results.games["seed 0"]["won"].mean() > 0.45  # random play wins a fifth, and the best 64%


def test_the_manuals_samples_run():
    """They are marked `py`, so that the quick tests, which run every `python` sample, need not start JAX's threads."""
    page, names = (ROOT / "docs" / "trainers.md").read_text(encoding="utf-8"), {}
    exec("".join(re.findall(r"^```py\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)
    assert len(names["states"]) == 1024 and names["manager"].batch_size == 64


def test_the_speed_script_picks_each_legal_action_as_often_as_another():
    from scripts.speed.in_jax import pick_legal

    legal = [0, 5, 31, 32, 44]
    mask, draws = jax.numpy.zeros(45, bool).at[jax.numpy.array(legal)].set(True), jax.numpy.arange(0.05, 1, 0.1)
    assert jax.vmap(pick_legal, (None, 0))(mask, draws).tolist() == sorted(2 * legal)
