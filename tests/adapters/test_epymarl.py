"""The calls that EPyMARL's runners make."""

import re

import numpy as np
import pytest
import yaml

import castle_agents
from castle_agents.adapters.epymarl import CastleEnv
from castle_env import CastleError, dark_castle_private_v0
from support.playing import ROOT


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


@pytest.mark.parametrize("name", ["episode_limit", "time_limit", "max_steps"])
def test_the_limit_goes_by_any_of_its_names_beside_the_keys_of_gymmas_config(name):
    env = CastleEnv(key="castle", pretrained_wrapper=None, seed=0, flat=True, **{name: 1})
    env.reset()
    assert env.get_env_info()["episode_limit"] == 1 and env.step(np.argmax(env.get_avail_actions(), axis=1))[3]


def test_the_manuals_config_makes_an_env():
    page = (ROOT / "docs" / "trainers.md").read_text(encoding="utf-8")
    config = yaml.safe_load(re.search(r"^env: castle$.*?(?=^```)", page, re.MULTILINE | re.DOTALL)[0])
    env = CastleEnv(**config["env_args"], seed=0, common_reward=True, reward_scalarisation="sum")
    assert env.episode_limit == 400 and env.n_agents == 3


def test_slips_are_named():
    with pytest.raises(CastleError, match="time_limit and max_steps are names for one limit"):
        CastleEnv(time_limit=50, max_steps=400)
    with pytest.raises(CastleError, match="pretrained_wrapper is for EPyMARL's own envs"):
        CastleEnv(pretrained_wrapper="PretrainedTag")
    env = CastleEnv()
    env.reset()
    with pytest.raises(CastleError, match="step takes 3 whole numbers"):
        env.step([0, 0])


def test_the_regret_reward_is_the_wrappers_times_the_scale():
    env = CastleEnv(pack="guardroom", seed=0, reward="regret", judge="solver", reward_scale=10)
    wrapped, total = castle_agents.WithRegret(dark_castle_private_v0.parallel_env(pack="guardroom")), 0
    env.reset(), wrapped.reset(seed=0)
    while wrapped.agents:
        actions = np.argmax(env.get_avail_actions(), axis=1)
        reward = wrapped.step(dict(zip(wrapped.agents, actions, strict=True)))[1]["player_0"]
        assert env.step(actions)[1] == 10 * reward
        total += reward
    assert total < 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"reward": "luck"}, "one of 'win', 'progress', 'regret'"),
        ({"judge": "expert"}, "judge goes with reward='regret'"),
        ({"reward_scale": "1e1"}, "reward_scale must be a number above 0"),
    ],
)
def test_a_slip_in_the_reward_is_named(arguments, cause):
    with pytest.raises(CastleError, match=cause):
        CastleEnv(**arguments)
