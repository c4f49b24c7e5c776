"""The ecosystem's own checkers, for every party size."""

import warnings

import gymnasium
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as checkers
from pettingzoo.test.state_test import state_test

from castle_env import dark_castle_private_v0, dark_castle_v0
from castle_env.envs.vector import DarkCastleVectorEnv
from support.playing import SIZES

# Several checkers ignore masks. Any other warning is a complaint about the env.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:player_. cannot take action")
every_size = pytest.mark.parametrize("players", SIZES)
both_games = pytest.mark.parametrize("game", [dark_castle_v0, dark_castle_private_v0], ids=["open", "private"])
both_forms = pytest.mark.parametrize("flat", [False, True])


@both_games
@every_size
@both_forms
def test_api(game, players, flat):
    if pettingzoo.__version__.startswith("1.27."):
        # That release warns of any Dict observation outside its own list of envs.
        warnings.filterwarnings("ignore", "Observation (space for each agent probably|is not a NumPy array)")
    checkers.api_test(game.env(num_players=players, flat=flat, reward="progress"), num_cycles=150)


@both_games
@every_size
@both_forms
def test_parallel_api(game, players, flat):
    checkers.parallel_api_test(game.parallel_env(num_players=players, flat=flat), num_cycles=150)


@both_games
@every_size
def test_seeding(game, players):
    checkers.seed_test(lambda: game.env(num_players=players), num_cycles=50)
    checkers.parallel_seed_test(lambda: game.parallel_env(num_players=players), num_cycles=50)


@both_games
@every_size
def test_state(game, players):
    state_test(game.env(num_players=players), game.parallel_env(num_players=players))


@both_games
@every_size
def test_render(game, players):
    checkers.render_test(lambda render_mode: game.env(num_players=players, render_mode=render_mode))


@pytest.mark.parametrize("players", [*SIZES, SIZES])
def test_gymnasium_check_env(players):
    check_env(gymnasium.make("castle_env:DarkCastle-v0", num_players=players).unwrapped)


@every_size
def test_stable_baselines_check_env(players):
    from stable_baselines3.common.env_checker import check_env

    check_env(gymnasium.make("castle_env:DarkCastle-v0", num_players=players))


@both_games
def test_pettingzoos_registry_makes_both_forms(game):
    for form, kind in (("aec", game.env), ("parallel", game.parallel_env)):
        env = pettingzoo.make(form, f"castle_env/{game.ENV_NAME.replace('_v0', '-v0')}", num_players=3)
        assert (type(env.unwrapped), env.max_num_agents) == (kind, 3)


def test_gymnasiums_registry_makes_the_compiled_batch():
    envs = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=5, num_players=3)
    assert (type(envs), envs.num_envs) == (DarkCastleVectorEnv, 5)
