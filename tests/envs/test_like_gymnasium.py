"""The same calls, on the native vector env and on Gymnasium's `sync` one over the single env."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import DictInfoToList

from scripts.checks.invariants import random_actions
from support.playing import SIZES
from support.table import make_pack

ENV_ID = "castle_env:DarkCastle-v1"
SEEDS = [5, 2**64 - 1, 5, 0]
GAME = {"num_players": SIZES, "reward": "progress", "chapters": 2}
MODES = ["NextStep", "SameStep", "Disabled"]
OPTIONS = [{}, {"mask_in_observation": True}, {"max_episode_steps": 20}]
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.* cannot take action")


def pair(mode, **arguments):
    native = gymnasium.make_vec(ENV_ID, len(SEEDS), autoreset_mode=mode, **arguments)
    return native, gymnasium.make_vec(ENV_ID, len(SEEDS), "sync", {"autoreset_mode": mode}, **arguments)


def assert_holds(info, expected):
    """It has the keys that `sync` gives and `progress`, and the same values under the same flags and with one type."""
    assert info.keys() - {"progress", "_progress"} == expected.keys()
    for key in (key for key in expected if not key.startswith("_")):
        rows = expected[f"_{key}"]
        assert np.array_equal(info[f"_{key}"], rows), key
        if key == "final_info":
            np.testing.assert_equal(info[key], expected[key])
            assert_holds(info[key], expected[key])
        else:
            np.testing.assert_equal(list(info[key][rows]), list(expected[key][rows]), key)
            assert info[key].dtype == expected[key].dtype


def arrays_in(value):
    if isinstance(value, dict | tuple | list) or getattr(value, "dtype", None) == "O":
        for part in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(part)
    elif isinstance(value, np.ndarray):
        yield value


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_every_step_reports_what_sync_reports(mode, options):
    native, sync = pair(mode, **GAME, max_steps=25, **options)
    for name in ("observation_space", "single_observation_space", "action_space", "autoreset_mode", "metadata"):
        assert getattr(native, name) == getattr(sync, name)
    (observations, info), (expected, expected_info) = native.reset(seed=SEEDS), sync.reset(seed=SEEDS)
    np.testing.assert_equal(observations, expected)
    assert_holds(info, expected_info)
    generator, endings = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(150):
        actions = random_actions(native.action_masks(), generator)
        actions[generator.random(len(SEEDS)) < 0.1] = 11  # seldom legal
        (*arrays, info), (*expected, expected_info) = native.step(actions), sync.step(actions)
        np.testing.assert_equal(arrays, expected)
        assert_holds(info, expected_info)
        endings += arrays[2].sum(), arrays[3].sum()
        if mode == "Disabled" and (ended := arrays[2] | arrays[3]).any():
            dealt, expected = (envs.reset(options={"reset_mask": ended}) for envs in (native, sync))
            np.testing.assert_equal(dealt[0], expected[0])
            assert_holds(dealt[1], expected[1])
    assert endings.min() > 0


@pytest.mark.parametrize("mode", MODES)
def test_a_game_that_ends_on_the_time_limit_has_both_flags(mode):
    for envs in pair(mode, pack=make_pack(), max_episode_steps=1, disable_env_checker=True):
        envs.reset(seed=0)
        assert np.all(envs.step(np.ones(len(SEEDS), int))[2:4])


def test_each_row_keeps_its_own_series_through_partial_resets():
    native, sync = pair("Disabled", num_players=4)
    first, rest = np.array([True, False, False, False]), np.array([False, True, True, True])
    for seed, options in [
        (SEEDS, {}),
        ([9] * 4, {"reset_mask": first}),
        (None, {"reset_mask": rest}),
        (None, {}),
        ([None, 3, None, 4], {"reset_mask": rest}),
        (None, {"episode": 7}),
        (SEEDS, {"index": 2}),
        (None, {"reset_mask": first}),
    ]:
        np.testing.assert_equal(*(envs.reset(seed=seed, options=dict(options))[0] for envs in (native, sync)))


def test_one_seed_for_some_rows_leaves_the_others_series_alone():
    left_alone, reseeded = (gymnasium.make_vec(ENV_ID, 2, num_players=4) for _ in range(2))
    for envs in (left_alone, reseeded):
        envs.reset(seed=1)
    reseeded.reset(seed=9, options={"reset_mask": np.array([True, False])})
    for _ in range(3):
        assert np.array_equal(left_alone.reset()[0][1], reseeded.reset()[0][1])


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_no_array_shares_memory_with_another_or_with_the_env(mode, options):
    envs = gymnasium.make_vec(ENV_ID, 2, autoreset_mode=mode, pack=make_pack(""), **options)
    given = [envs.reset(seed=0), *(envs.step([1, 1]) for _ in range(4)), envs.action_masks(), envs.action_masks()]
    arrays = list(arrays_in([given, vars(envs), envs.batch.episodes]))
    assert not any(np.shares_memory(one, other) for place, one in enumerate(arrays) for other in arrays[:place])


def test_gymnasium_splits_the_infos_of_an_ending():
    envs = DictInfoToList(gymnasium.make_vec(ENV_ID, 2, autoreset_mode="SameStep", pack=make_pack()))
    envs.reset(seed=0)
    assert [info["final_info"]["is_success"] for info in envs.step([1, 1])[4]] == [True, True]


def test_a_reset_is_rendered(capsys):
    printed = []
    for envs in pair("NextStep", render_mode="human"):
        envs.reset(seed=SEEDS)
        printed.append(capsys.readouterr().out)
    assert printed[0] == printed[1] != ""


@pytest.mark.parametrize("batched", [False, True])
def test_every_info_has_the_same_keys(batched):
    env = (gymnasium.make_vec if batched else gymnasium.make)(ENV_ID, pack=make_pack(""))
    infos = [env.reset(seed=0)[1], *(env.step([1] if batched else 1)[4] for _ in range(2))]
    assert infos[0].keys() == infos[1].keys() == infos[2].keys()
    assert [bool(np.all(info["is_success"])) for info in infos] == [False, False, True]


def test_the_mask_can_be_inside_the_observation():
    env = gymnasium.make(ENV_ID, mask_in_observation=True)
    check_env(env.unwrapped, skip_render_check=True)
    (view, info), (plain, _) = env.reset(seed=0), gymnasium.make(ENV_ID, flat=False).reset(seed=0)
    np.testing.assert_equal(view, {"observation": plain, "action_mask": info["action_mask"]})
    assert not np.shares_memory(view["action_mask"], info["action_mask"])
