"""The calls that EPyMARL's runners make."""

import numpy as np
import pytest

import castle_agents
from castle_agents.adapters.epymarl import CastleEnv


@pytest.mark.parametrize("game", ["open", "private"])
def test_masks_are_kept_and_the_last_step_carries_the_win(game):
    env = CastleEnv(game, seed=1, chapters=1, health=40, strict=True, reward="win", reward_scalarisation="sum")
    info, policy, ended = env.get_env_info(), castle_agents.load("heuristic"), False
    env.reset()
    while not ended:
        masks = np.array(env.get_avail_actions())
        assert masks.shape == (info["n_agents"], info["n_actions"]) and not masks.all()
        assert env.get_state().shape == (info["state_shape"],)
        observations, reward, ended, truncated, last = env.step(policy.act(np.array(env.get_obs()), masks))
        assert reward == ended and not truncated
    assert last == {"won": True, "episode_limit": False}
    assert np.shape(observations) == (info["n_agents"], info["obs_shape"])


def test_the_limit_is_told_from_an_end_and_a_seed_is_used_once():
    env, firsts = CastleEnv(episode_limit=1, seed=3, common_reward=False), set()
    for _ in range(5):
        firsts.add(np.array(env.reset()[0]).tobytes())
        _, rewards, terminated, truncated, info = env.step(np.argmax(env.get_avail_actions(), axis=1))
        assert (len(rewards), terminated, truncated, info["episode_limit"]) == (3, False, True, True)
    assert len(firsts) > 1
