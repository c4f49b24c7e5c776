"""What can be held without starting Ray."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

import castle_agents
from castle_agents.experiments import launch
from castle_agents.experiments.config import load_config
from castle_agents.experiments.precedent import differences
from castle_agents.networks.weights_file import Layer, NetworkPolicy, SeatNetworks, load_network, save_network
from castle_agents.teams.team import Team
from castle_env import CastleError
from castle_env.dark_castle_v0 import ACTIONS
from castle_env.versions.v0.layout import OBSERVATION_SIZE

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("curriculum.extra_health=2", "'curriculum': a PPO run takes it"),
        ("teammates={policies: [random]}", "'teammates': a PPO run takes it"),
        ("env.wrappers=['a:b']", "'wrappers': a PPO run takes it"),
        ("ppo.target_kl=0.1", "'target_kl': a PPO run takes it"),
        ("ppo.keep=0.5", "'keep': a PPO run takes it, but this is an RLlib run; set it to null"),
        ("ppo.optimizer=soap", "'optimizer': a PPO run takes it"),
        ("ppo.value_lambda=1", "'value_lambda': a PPO run takes it"),
        ("env.kind=vector", "(known: pettingzoo)"),
        ("game={num_players: [2, 3]}", "takes one party size"),
        ("device=cuda", "learns on `cpu`"),
        ("precision=bfloat16", "learns in `float32`"),
        ("rllib.runners=5", "5 runners cannot share"),
        ("rllib.address=head", "must be auto, or a Ray head's HOST:PORT"),
        ("rllib.address=head:99999", "must be auto, or a Ray head's HOST:PORT"),
    ],
)
def test_a_setting_that_rllib_would_ignore_is_refused(setting, message):
    with pytest.raises(CastleError, match=re.escape(message)):
        load_config("rllib", [setting])


def test_without_ray_the_extra_is_named_and_no_run_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr("castle_agents.algorithms.ray_session.find_spec", lambda name: None)
    with pytest.raises(CastleError, match=r"pip install \"\.\[ray\]\""):
        launch.train("rllib", tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_run_may_resume_on_another_cluster_but_not_with_other_policies():
    def differing(*overrides):
        return list(differences(load_config("rllib"), load_config("rllib", overrides)))

    assert not differing("rllib.runners=4", "rllib.address=auto")
    assert differing("rllib.policies=per_seat") == ["rllib.policies"]


def network_that_likes(action):
    def layer(bias):
        return [Layer(np.zeros((len(bias), OBSERVATION_SIZE)), bias)]

    return NetworkPolicy([], layer(np.eye(len(ACTIONS))[action]), layer(np.zeros(1)))


def test_each_seat_gets_its_own_network_from_one_file(tmp_path):
    path = tmp_path / "seats.safetensors"
    save_network(SeatNetworks([network_that_likes(3), network_that_likes(5)]), path)
    seen = np.zeros(OBSERVATION_SIZE), np.ones(len(ACTIONS), bool)
    assert [policy.source.act(*seen) for policy in Team([path, path]).policies] == [3, 5]
    assert Team(["random", path]).policies[1].source.act(*seen) == 5
    assert castle_agents.load(path).for_seat(1).act(*seen) == 5
    with pytest.raises(CastleError, match="none for seat 2"):
        Team([path] * 3)
    with pytest.raises(CastleError, match="for_seat"):
        castle_agents.load(path).act(*seen)
    with pytest.raises(CastleError, match="a single network is needed"):
        load_network(path)


@pytest.fixture
def runner_env():
    pytest.importorskip("ray", reason="needs the `ray` extra")
    from castle_agents.algorithms.rllib.env import RunnerEnv

    settings = {"seed": 7, "first_episode": 40, "progress_weight": 0.25}
    return lambda **game: RunnerEnv({"game": {"pack": "guardroom", **game}, **settings})


def test_a_runner_counts_the_steps_of_the_private_game_and_not_its_seats_answers(runner_env):
    env = runner_env(version="dark_castle_private_v0")
    seen, _ = env.reset()
    over = {"__all__": False}
    answers = 0
    while not over["__all__"]:
        seen, _, over, _, _ = env.step({agent: each["action_mask"].argmax() for agent, each in seen.items()})
        answers += 1
    assert 0 < env.steps == env.env.batch.episodes["steps"][0] < answers


def test_every_seat_earns_the_escape_and_the_weighed_progress(runner_env):
    env, generator = runner_env(), np.random.default_rng(0)
    for _ in range(50):
        (seen, _), over, wins_before = env.reset(), {"__all__": False}, env.won
        earned = dict.fromkeys(env.possible_agents, 0.0)
        while not over["__all__"]:
            actions = {agent: generator.choice(np.flatnonzero(each["action_mask"])) for agent, each in seen.items()}
            seen, rewards, over, _, _ = env.step(actions)
            for agent, reward in rewards.items():
                earned[agent] += reward
        game = env.env.batch.games[0]
        due = env.won - wins_before + 0.25 * game["cleared"] / game["length"]
        assert list(earned.values()) == pytest.approx([due, due])
    assert 0 < env.won < env.played == 50


def test_no_two_envs_of_a_cluster_deal_the_same_game(runner_env):
    from castle_agents.algorithms.rllib.env import number_envs

    names = []
    for runner in (1, 2):
        envs = [runner_env(), runner_env()]
        number_envs(env_runner=SimpleNamespace(worker_index=runner), env=SimpleNamespace(envs=envs))
        for env in envs:
            env.reset(seed=runner)
            names.append(env.env.match.game_id)
    assert names == [(7, index, 40) for index in range(4)]
