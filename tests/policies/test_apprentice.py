"""The shipped networks that the expert taught."""

import pytest

import castle_agents
from castle_env import dark_castle_private_v0, dark_castle_v1


def rows_of(*policies, **game):
    return castle_agents.evaluate(list(policies), **game).report["policies"]


def test_it_beats_the_pretrained_agent_of_another_version_in_one_table():
    taught, _ = rows_of("apprentice", "pretrained", baseline="pretrained", players=[2, 3, 4], episodes=500)
    assert taught["difference"]["ci_low"] > 0
    assert (taught["taught_by"], taught["sees_everything"]) == ("expert", False)


def test_it_plays_alone_in_a_loop_of_the_users_own():
    env, policy = dark_castle_v1.env(num_players=1, strict=True), castle_agents.load("apprentice")
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, _, terminated, *_ = env.last()
        env.step(None if terminated else policy.act(seen["observation"], seen["action_mask"]))
    assert env.position().is_over


@pytest.mark.parametrize("signals", [0, 4])
def test_each_private_team_beats_the_scripted_one(signals):
    taught, _ = rows_of("apprentice", "heuristic", env="private", signals=signals, episodes=500)
    assert taught["difference"]["ci_low"] > 0.03


def test_it_shows_only_the_symbols_that_it_has_learnt():
    envs, policy = dark_castle_private_v0.vector_env(200, signals=8, strict=True), castle_agents.load("apprentice")
    views, shown = envs.reset(seed=0)[0], set()
    for _ in range(60):
        actions = policy.act(*(views[key].reshape(600, -1) for key in ("observation", "action_mask")))
        shown |= {dark_castle_private_v0.ACTIONS[action] for action in actions.tolist()}
        views = envs.step(actions.reshape(200, 3))[0]
    assert {name for name in shown if name.startswith("signal")} == {f"signal_{n}" for n in (1, 2, 3, 4)}


@pytest.mark.parametrize(("env", "version"), [("open", "dark_castle_v1"), ("private", "dark_castle_private_v0")])
def test_its_weights_can_be_read(env, version):
    assert castle_agents.read_weights("apprentice", env=env).env == version
