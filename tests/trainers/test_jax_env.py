"""Both games under `jit`, `scan` and `vmap`. `make test-trainers` runs these."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest

from castle_env import CastleError, IllegalActionError
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv

pytestmark = pytest.mark.slow
pytest.importorskip("flax", reason="needs the `jax` extra")

import jax  # noqa: E402
import jax.numpy as jnp  # noqa: E402

import castle_env.jax  # noqa: E402

KEY = jax.random.key(0)


def by_seat(env, by_agent):
    return np.stack([by_agent[agent] for agent in env.agents], axis=-2)


def random_game(env, key, steps):
    """The first observations; then each step's masks, actions, results and state."""

    def step(state, key):
        masks = env.get_avail_actions(state)
        draws = jax.random.uniform(key, (env.num_agents, *masks["player_0"].shape))
        actions = {agent: (masks[agent] * (1 + draws[seat])).argmax() for seat, agent in enumerate(env.agents)}
        observations, state, *results = env.step(key, state, actions)
        return state, (masks, actions, observations, *results, state)

    first, state = env.reset(key)
    return first, jax.lax.scan(step, state, jax.random.split(key, steps))[1]


@pytest.mark.parametrize(
    ("name", "version", "backend"),
    [
        ("open", "dark_castle_v1", "cpu"),
        ("private", "dark_castle_private_v0", "cpu"),
        ("private", "dark_castle_private_v0", "gpu"),  # only the callback that a GPU gets, run on the CPU
    ],
)
def test_nested_maps_over_a_scan_play_the_numpy_envs_games_byte_for_byte(name, version, backend, monkeypatch):
    monkeypatch.setattr(castle_env.jax, "_buffers_are_on_the_host", lambda: backend == "cpu")
    game = {"version": version, "num_players": 3, "chapters": 1, "reward": "progress", "max_steps": 30, "strict": True}
    env, envs = castle_env.jax.make(name, world_state=True, **game), DarkCastleMultiAgentEnv(12, **game)
    keys = jax.vmap(jax.random.key)(jnp.arange(12)).reshape(3, 4)
    played = jax.jit(jax.vmap(jax.vmap(lambda key: random_game(env, key, 70))))(keys)
    first, trace = jax.tree.map(lambda each: np.reshape(each, (12, *each.shape[2:])), played)
    views, _ = envs.reset(seed=list(range(12)))
    assert np.array_equal(by_seat(env, first), views["observation"])
    for number in range(70):
        masks, actions, seen, rewards, dones, info, _ = jax.tree.map(lambda each, at=number: each[:, at], trace)
        assert np.array_equal(by_seat(env, masks), views["action_mask"])
        views, paid, terminated, truncated, expected = envs.step(np.transpose([actions[each] for each in env.agents]))
        assert np.array_equal(by_seat(env, seen), views["observation"])
        assert np.array_equal(seen["world_state"], envs.state())
        assert np.array_equal(rewards["player_2"], paid.astype(np.float32))
        assert np.array_equal(dones["__all__"], terminated | truncated)
        assert np.array_equal(info["truncated"][:, 0], truncated)
        assert np.array_equal(info["is_success"][:, 2], expected["is_success"])
    assert trace[5]["is_success"].any() and trace[5]["truncated"].any()


def test_a_result_depends_on_the_state_alone_and_reseeding_gives_other_luck():
    env = castle_env.jax.make("open")
    observations, state = env.reset(KEY)
    turn = {"player_0": 1, "player_1": 0}
    first = env.step(KEY, state, turn)
    random_game(env, jax.random.key(1), 20)
    np.testing.assert_equal(*jax.tree.map(np.asarray, (first, env.step(KEY, state, turn))))
    for twin in (env, pickle.loads(pickle.dumps(env))):
        assert np.array_equal(twin.reset(jax.random.PRNGKey(0))[1], state)
    assert list(observations) == env.agents and env.get_world_state(state).shape == (env.world_state_size,)
    clones = jax.vmap(env.reseed, (0, None))(jax.random.split(KEY, 16), state)
    assert (jax.vmap(env.get_obs)(clones)["player_1"] == observations["player_1"]).all()
    turned = jax.vmap(env.step, (None, 0, None))(KEY, clones, turn)[0]["player_0"]
    assert len(np.unique(turned, axis=0)) > 1


@pytest.mark.parametrize("players", [1, 4])
def test_threads_share_a_batch_and_leave_the_states_that_they_were_given(players):
    keys, results = jax.random.split(KEY, 200), []
    for threads in (1, 3):
        env = castle_env.jax.make("private", num_players=players, num_threads=threads)
        states = jax.vmap(env.reset)(keys)[1]
        before, masks = np.array(states), jax.vmap(env.get_avail_actions)(states)
        results.append(jax.vmap(env.step)(keys, states, {agent: mask.argmax(1) for agent, mask in masks.items()}))
        assert np.array_equal(states, before) and not np.array_equal(results[-1][1], before)
    np.testing.assert_equal(*jax.tree.map(np.asarray, results))


@pytest.mark.parametrize("name", ["open", "private"])
def test_step_env_shows_a_games_end_and_stays_there_and_reset_state_replaces_it(name):
    env = castle_env.jax.make(name, max_steps=1, strict=True)
    envs = DarkCastleMultiAgentEnv(1, version=env.name, max_steps=1)
    actions = envs.reset(seed=0)[0]["action_mask"].argmax(axis=2)
    last_seen = envs.step(actions)[4]["final_obs"][0]["observation"]
    state, moves = env.reset(KEY)[1], dict(zip(env.agents, actions[0], strict=True))
    seen, over, _, dones, info = env.step_env(KEY, state, moves)
    assert np.array_equal(by_seat(env, seen), last_seen) and dones["__all__"] and info["truncated"].all()
    _, still, _, dones, _ = env.step_env(KEY, over, jax.tree.map(jnp.argmax, env.get_avail_actions(over)))
    assert np.array_equal(still, over) and dones["__all__"]
    other = env.reset(jax.random.key(1))
    np.testing.assert_equal(*jax.tree.map(np.asarray, (env.step(KEY, state, moves, other[1])[:2], other)))
    longer = castle_env.jax.make(name)
    going_on = longer.step(KEY, state, moves, reset_state=other[1]), longer.step(KEY, state, moves)
    np.testing.assert_equal(*jax.tree.map(np.asarray, going_on))


ON_TWO_DEVICES = """
import jax, numpy as np, castle_env.jax
from jax.sharding import Mesh, PartitionSpec

env, keys = castle_env.jax.make(), jax.random.split(jax.random.key(0), 2)

def seen(key):
    def step(state, _):
        observations, state, *_ = env.step(key, state, jax.tree.map(jax.numpy.argmax, env.get_avail_actions(state)))
        return state, observations["player_0"]
    return jax.lax.scan(step, env.reset(key)[1], length=3)[1].sum(0)

def gradient(weights, own):
    return jax.grad(lambda weights: jax.lax.pmean(jax.vmap(seen)(own).mean(0) @ weights, "devices"))(weights)

whole, mesh = PartitionSpec(), Mesh(np.array(jax.devices()), ("devices",))
rows = np.array([seen(key) for key in keys])
assert not np.allclose(*rows)
for on_the_host in (True, False):
    jax.clear_caches()
    castle_env.jax._buffers_are_on_the_host = lambda: on_the_host
    mapped = jax.shard_map(gradient, mesh=mesh, in_specs=(whole, PartitionSpec("devices")), out_specs=whole)
    first, second = jax.jit(mapped)(np.ones(rows.shape[1], "f"), keys).addressable_shards
    assert np.allclose(first.data, rows.mean(0)) and np.allclose(second.data, rows.mean(0))
"""


def test_under_shard_map_each_device_gets_the_mean_gradient():
    variables = os.environ | {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    done = subprocess.run([sys.executable, "-c", ON_TWO_DEVICES], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_slips_are_named():
    env = castle_env.jax.make("open", strict=True)
    state, passing = env.reset(KEY)[1], dict.fromkeys(env.agents, 0)
    for error, cause, call in [
        (CastleError, "env must be one of", lambda: castle_env.jax.make("secret")),
        (CastleError, "there is no argument 'helth'", lambda: castle_env.jax.make(helth=3)),
        (CastleError, "use jax.vmap", lambda: castle_env.jax.make(num_envs=8)),
        (CastleError, "use jax.vmap", lambda: env.reset(jax.random.split(KEY))),
        (CastleError, "use jax.vmap", lambda: env.step(KEY, state[None], passing)),
        (IllegalActionError, "an action for each of", lambda: env.step(KEY, state, {"player_0": 0})),
        (IllegalActionError, "one whole number", lambda: env.step(KEY, state, passing | {"player_1": 0.5})),
        # JAX wraps what a callback raises in an error of its own.
        (Exception, "cannot take action 2", lambda: env.step(KEY, state, passing | {"player_0": 2})),
        (Exception, "not made by reset or step", lambda: env.step(KEY, 0 * state, passing)),
        (Exception, "another pack", lambda: castle_env.jax.make(pack="guardroom").get_obs(state)),
    ]:
        with pytest.raises(error, match=cause):
            jax.block_until_ready(call())


def test_the_env_loads_no_jax_and_needs_no_jaxmarl():
    code = """
import sys, castle_env.dark_castle_v0
assert "jax" not in sys.modules
sys.modules["jaxmarl"] = None
import castle_env.jax
env = castle_env.jax.make()
assert (env.action_space("player_0").n, env.observation_space("player_1").shape) == (37, (448,))
env.reset(castle_env.jax.jax.random.key(0))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr  # nor as Python ends


def test_each_game_draws_its_pack_as_in_the_vector_env():
    game = {"pack": "generated-small:0-3", "max_steps": 1}
    env, envs = castle_env.jax.make(**game), DarkCastleMultiAgentEnv(8, **game)
    keys = jax.vmap(jax.random.key)(jnp.arange(8))
    views, dealt = envs.reset(seed=list(range(8)))
    actions = views["action_mask"].argmax(axis=-1)
    state = jax.vmap(env.reset)(keys)[1]
    seen, *_, info = jax.vmap(env.step)(keys, state, dict(zip(env.agents, actions.T, strict=True)))
    assert info["pack"][:, 0].tolist() == dealt["pack"].tolist()
    assert len(set(dealt["pack"])) > 1
    assert np.array_equal(by_seat(env, seen), envs.step(actions)[0]["observation"])
