"""The batched env in which every seat acts."""

import numpy as np
import pytest
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from castle_env import CastleError, IllegalActionError, dark_castle_private_v0, dark_castle_v0
from support.private import random_actions

both_games = pytest.mark.parametrize("game", [dark_castle_v0, dark_castle_private_v0])


@both_games
def test_threads_change_nothing_and_no_array_is_written_again(game):
    def trace(threads, keep):
        envs, generator = game.vector_env(400, num_players=3, num_threads=threads, chapters=1), np.random.default_rng(0)
        views, _ = envs.reset(seed=0)
        for _ in range(40):
            views, rewards, terminated, _, info = envs.step(random_actions(views["action_mask"], generator))
            assert len(info["final_state"]) == terminated.sum() and np.array_equal(rewards, info["is_success"])
            yield from map(keep, (*views.values(), envs.state(), rewards, info["final_state"]))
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
    envs = dark_castle_v0.vector_env(2)
    with pytest.raises(CastleError, match="call reset"):
        envs.state()
    envs.reset(seed=0)
    with pytest.raises(IllegalActionError, match=r"step takes 2 by 2 whole numbers, not int64 of shape \(2,\)"):
        envs.step([0, 0])
    with pytest.raises(IllegalActionError, match="from 0 to 36, not 37"):
        envs.step([[0, 1], [37, 0]])
    with pytest.warns(UserWarning, match=r"player_1 of env 0 cannot take action 1 \(turn_card\)"):
        assert envs.step([[0, 1], [2, 0]])[4]["illegal_actions"].tolist() == [[0, 1], [1, 0]]
    with pytest.raises(CastleError, match="num_players must be one number"):
        dark_castle_v0.vector_env(2, num_players=[2, 3])
