"""The ecosystem's own checkers, for every party size."""

import warnings

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as checkers
from pettingzoo.test.state_test import state_test

from castle_env import dark_castle_v0
from castle_env.envs.vector import DarkCastleVectorEnv
from support.playing import SIZES

# Several checkers ignore masks. Any other warning is a complaint about the env.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:player_. cannot take action")
every_size = pytest.mark.parametrize("players", SIZES)
both_forms = pytest.mark.parametrize("flat", [False, True])


@every_size
@both_forms
def test_api(players, flat):
    if not hasattr(pettingzoo, "register"):
        # Older releases warn of any Dict observation outside their own list of envs.
        warnings.filterwarnings("ignore", "Observation (space for each agent probably|is not a NumPy array)")
    checkers.api_test(dark_castle_v0.env(num_players=players, flat=flat, reward="progress"), num_cycles=150)


@every_size
@both_forms
def test_parallel_api(players, flat):
    checkers.parallel_api_test(dark_castle_v0.parallel_env(num_players=players, flat=flat), num_cycles=150)


@every_size
def test_seeding(players):
    checkers.seed_test(lambda: dark_castle_v0.env(num_players=players), num_cycles=50)
    checkers.parallel_seed_test(lambda: dark_castle_v0.parallel_env(num_players=players), num_cycles=50)


@every_size
def test_state(players):
    state_test(dark_castle_v0.env(num_players=players), dark_castle_v0.parallel_env(num_players=players))


@every_size
def test_render(players):
    checkers.render_test(lambda render_mode: dark_castle_v0.env(num_players=players, render_mode=render_mode))


@pytest.mark.parametrize("players", [*SIZES, SIZES])
def test_gymnasium_check_env(players):
    check_env(gymnasium.make("castle_env:DarkCastle-v0", num_players=players).unwrapped)


@every_size
def test_stable_baselines_check_env(players):
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make("castle_env:DarkCastle-v0", num_players=players))


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
@pytest.mark.parametrize(("form", "kind"), [("aec", dark_castle_v0.env), ("parallel", dark_castle_v0.parallel_env)])
def test_pettingzoos_registry_makes_both_forms(form, kind):
    env = pettingzoo.make(form, "castle_env/dark_castle-v0", num_players=3)
    assert (type(env.unwrapped), env.max_num_agents) == (kind, 3)


def test_gymnasiums_registry_makes_the_compiled_batch():
    envs = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=5, num_players=3)
    assert (type(envs), envs.num_envs) == (DarkCastleVectorEnv, 5)
