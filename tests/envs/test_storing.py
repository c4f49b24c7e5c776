"""Envs, wrappers and errors survive pickling, and a Gymnasium spec survives JSON."""

import pickle
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode

from castle_env import CastleError, dark_castle_private_v0, dark_castle_v1
from castle_env.packs.loading import BUNDLED, load_pack
from castle_env.recording import record
from castle_env.text import TextEnv

ENV_ID = "castle_env:DarkCastle-v1"
FORMS = {
    "aec": lambda game: game.env(),
    "parallel": lambda game: game.parallel_env(),
    "every seat": lambda game: game.vector_env(2),
    "text": lambda game: game.text_env(history=True),
    "gymnasium": lambda game: gymnasium.make(ENV_ID, version=game.ENV_NAME),
    "vector": lambda game: gymnasium.make_vec(ENV_ID, 2, version=game.ENV_NAME),
}
AWKWARD_ARGUMENTS = [
    {"pack": load_pack("guardroom")},
    {"pack": Path(BUNDLED, "guardroom.yaml")},
    {"num_players": range(2, 4), "health": {2: 7, np.int64(3): np.int64(9)}},
    {"characters": ("Smith", "Tailor"), "chapters": np.int32(2), "version": dark_castle_private_v0.ENV_NAME},
]


@pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("wrap", [lambda env: env, record], ids=["bare", "recorded"])
def test_a_pickled_env_holds_its_game_and_deals_the_same_next_one(game, form, wrap):
    env = wrap(FORMS[form](game))
    env.reset(seed=3)
    twin = pickle.loads(pickle.dumps(env))
    assert type(twin) is type(env)
    for _ in range(2):
        assert list(twin.unwrapped.batch.positions()) == list(env.unwrapped.batch.positions())
        np.testing.assert_equal(twin.reset(), env.reset())


class _WithARow(CastleError):
    def __init__(self, cause, row):
        super().__init__(f"row {row}: {cause}")
        self.row = row


def test_an_error_keeps_its_kind_its_message_and_its_attributes():
    errors = [_WithARow("no answer", 3)]
    for mistake in (partial(dark_castle_v1.env, helth=3), partial(dark_castle_v1.env().action_space, "Smith")):
        with pytest.raises(CastleError) as caught:
            mistake()
        errors.append(caught.value)
    for error in errors:
        twin = pickle.loads(pickle.dumps(error))
        assert (type(twin), str(twin), vars(twin)) == (type(error), str(error), vars(error))


@pytest.mark.parametrize("arguments", AWKWARD_ARGUMENTS, ids=lambda arguments: "+".join(arguments))
@pytest.mark.parametrize("wrap", [lambda env: env, record, partial(TextEnv, history=True)])
def test_a_spec_makes_the_same_env_after_json(arguments, wrap):
    env = wrap(gymnasium.make(ENV_ID, **arguments))
    again = gymnasium.make(EnvSpec.from_json(env.spec.to_json()))
    assert again.unwrapped.batch.settings.pack == env.unwrapped.batch.settings.pack
    assert again.unwrapped.batch.settings.arguments() == env.unwrapped.batch.settings.arguments()
    np.testing.assert_equal(again.reset(seed=1), env.reset(seed=1))


def test_so_does_a_vector_envs():
    envs = gymnasium.make_vec(ENV_ID, 3, autoreset_mode=AutoresetMode.SAME_STEP, **AWKWARD_ARGUMENTS[0])
    again = gymnasium.make_vec(EnvSpec.from_json(envs.spec.to_json()))
    assert again.autoreset_mode == AutoresetMode.SAME_STEP
    np.testing.assert_equal(again.reset(seed=1), envs.reset(seed=1))


def test_a_stored_spec_that_names_no_version_is_v0s():
    arguments = {"constant_info": True}  # as the first releases' Minari datasets have them
    stored = EnvSpec("DarkCastle-v0", "castle_env.envs.team:DarkCastleTeamEnv", kwargs=arguments).to_json()
    assert gymnasium.make(EnvSpec.from_json(stored)).observation_space.shape == (340,)
