"""The batched env in which every seat acts."""

import pickle
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

from castle_env import CastleError, IllegalActionError, dark_castle_private_v0, dark_castle_v1
from support.private import random_actions

GAME = "castle_env:DarkCastle-v1"
both_games = pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0])


@both_games
def test_threads_change_nothing_and_no_array_is_written_again(game):
    def trace(threads, keep):
        envs, generator = game.vector_env(400, num_players=3, num_threads=threads, chapters=1), np.random.default_rng(0)
        views, _ = envs.reset(seed=0)
        for _ in range(40):
            views, rewards, terminated, _, info = envs.step(random_actions(views["action_mask"], generator))
            assert ("final_state" in info) == terminated.any() and np.array_equal(rewards, info["is_success"])
            yield from map(keep, (*views.values(), envs.state(), rewards, *info.get("final_state", [])))
        assert envs.episodes.max() > 0

    assert all(map(np.array_equal, list(trace(1, np.asarray)), list(trace(3, np.copy))))


@both_games
def test_it_is_a_gymnasium_vector_env(game):
    envs = RecordEpisodeStatistics(game.vector_env(3, num_players=2, max_steps=1))
    views, _ = envs.reset(seed=0)
    assert views["observation"].shape[:2] == envs.action_space.shape == (3, 2) and views in envs.observation_space
    *_, truncated, info = envs.step(views["action_mask"].argmax(axis=2))
    assert truncated.all() and info["episode"]["l"].tolist() == [1, 1, 1]
    assert envs.unwrapped.state()[0] in envs.unwrapped.single_state_space


def test_slips_are_named_and_counted_by_seat():
    envs = dark_castle_v1.vector_env(2)
    with pytest.raises(CastleError, match="call reset"):
        envs.state()
    envs.reset(seed=0)
    with pytest.raises(IllegalActionError, match=r"step takes 2 by 2 whole numbers, not int64 of shape \(2,\)"):
        envs.step([0, 0])
    with pytest.raises(IllegalActionError, match="its rows differ in length"):
        envs.step([[0, 0], [0]])
    with pytest.raises(IllegalActionError, match="from 0 to 36, not 37"):
        envs.step([[0, 1], [37, 0]])
    with pytest.warns(UserWarning, match=r"player_1 of env 0 cannot take action 1 \(turn_card\)"):
        assert envs.step([[0, 1], [2, 0]])[4]["illegal_actions"].tolist() == [[0, 1], [1, 0]]
    with pytest.raises(CastleError, match="num_players must be one number"):
        dark_castle_v1.vector_env(2, num_players=[2, 3])


@both_games
def test_gymnasium_splits_the_infos_and_a_games_ending_is_the_parallel_envs(game):
    envs, generator = DictInfoToList(game.vector_env(4, chapters=1, health=3)), np.random.default_rng(0)
    singles, endings = [game.parallel_env(chapters=1, health=3) for _ in range(4)], 0
    views, _ = envs.reset(seed=0)
    for index, env in enumerate(singles):
        env.reset(seed=0, options={"index": index})
    for _ in range(40):
        actions = random_actions(views["action_mask"], generator)
        views, _, ended, _, infos = envs.step(actions)
        for env, own_actions, has_ended, info in zip(singles, actions, ended, infos, strict=True):
            seen, *_, expected = env.step(dict(zip(env.agents, own_actions, strict=True)))
            assert ("final_obs" in info) == ("is_success" in info) == has_ended
            if has_ended:
                assert info["final_obs"] in envs.single_observation_space
                assert np.array_equal(info["final_obs"]["observation"], [view["observation"] for view in seen.values()])
                assert np.array_equal(info["final_state"], env.state())
                assert info["final_info"]["is_success"] == info["is_success"] == expected["player_0"]["is_success"]
                env.reset()
                endings += 1
            assert np.array_equal(info["state"], env.state())
    assert endings > 3


@pytest.mark.parametrize("make", [dark_castle_v1.vector_env, lambda **options: gymnasium.make_vec(GAME, **options)])
def test_closing_ends_the_threads(make):
    before, envs = set(threading.enumerate()), make(num_envs=64, num_threads=3)
    views, info = envs.reset(seed=0)
    envs.step((info["action_mask"] if "action_mask" in info else views["action_mask"]).argmax(axis=-1))
    assert len(set(threading.enumerate()) - before) == 2
    envs.close()
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        (dark_castle_v1, {"num_players": 2}),
        (dark_castle_private_v0, {"num_players": 4, "num_threads": 3}),
        (dark_castle_private_v0, {"num_players": 3, "signals": 0, "pack": "undercroft"}),
        (dark_castle_private_v0, {"num_players": 2, "signals": 8, "max_steps": 30}),
    ],
)
def test_the_asked_seats_views_are_rows_of_everyones_and_outlast_one_step(game, settings):
    everyone, asked = (game.vector_env(70, views=views, strict=True, **settings) for views in ("all", "asked"))
    (full, _), (views, _) = everyone.reset(seed=0), asked.reset(seed=0)
    generator = np.random.default_rng(0)
    for _ in range(120):
        assert np.array_equal(asked.state(), everyone.state())
        rows = views["game"], views["seat"]
        actions = np.zeros(asked.action_space.shape, int)
        actions[rows] = random_actions(views["action_mask"], generator)
        next_full, *expected, full_info = everyone.step(actions)
        next_views, *outcome, info = asked.step(actions)
        assert np.array_equal(rows, full["action_mask"][..., 1:].any(axis=2).nonzero())
        assert all(np.array_equal(views[key], full[key][rows]) for key in full)
        assert np.array_equal(outcome, expected) and "state" not in info
        assert data_equivalence(info.get("final_info"), full_info.get("final_info"))
        *_, truncated = outcome
        assert np.array_equal(info.get("_final_obs", np.zeros(70, bool)), truncated)
        for row in np.flatnonzero(truncated):
            assert all(data_equivalence(info[key][row], full_info[key][row]) for key in ("final_obs", "final_state"))
        full, views = next_full, next_views
    assert asked.episodes.any() and views in asked.observation_space
    assert np.array_equal(asked.batch.observe_asked(with_states=True).states, everyone.state())


def test_an_env_that_shows_the_asked_seats_can_be_copied_and_partly_reset():
    envs = dark_castle_private_v0.vector_env(5, views="asked", signals=0)
    views, _ = envs.reset(seed=0)
    twin = pickle.loads(pickle.dumps(envs))
    actions = np.zeros(envs.action_space.shape, int)
    stepped = envs.step(actions)[0]
    assert data_equivalence(twin.step(actions)[0], stepped)
    again = twin.reset(seed=0, options={"reset_mask": np.arange(5) == 0})[0]
    assert np.array_equal(again["observation"][:3], views["observation"][:3])
    assert np.array_equal(again["observation"][3:], stepped["observation"][stepped["game"] > 0])
    with pytest.raises(CastleError, match=r"views .*asked"):
        dark_castle_private_v0.vector_env(views="some")
