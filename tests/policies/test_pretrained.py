from pathlib import Path

import gymnasium
import pytest

import castle_agents
from castle_agents.experiments.config import load_config
from castle_agents.teams.loading import PRETRAINED
from castle_env import dark_castle_v0


def test_it_is_small_and_comes_with_the_configs_that_made_it():
    assert sum(file.stat().st_size for file in PRETRAINED.iterdir()) < 5_000_000
    first, second = (load_config(PRETRAINED / name) for name in ("first_stage.yaml", "config.yaml"))
    assert first.start_from is None and Path(second.start_from).name == "first_stage"
    for config in (first, second):
        assert dict(config.network.seat_encoder) == castle_agents.load("pretrained").architecture.seat_encoder._asdict()
        assert set(config.game.pack) == {"standard", "generated:0-199"} and config.teammates is None


def test_it_plays_the_same_on_every_env():
    policy, game = castle_agents.load("pretrained"), {"num_players": 3, "strict": True}
    aec, parallel = dark_castle_v0.env(**game), dark_castle_v0.parallel_env(**game)
    team = gymnasium.make("castle_env:DarkCastle-v0", **game)
    vector = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=1, **game)
    aec.reset(seed=1)
    (views, _), (one, info), (many, infos) = (env.reset(seed=1) for env in (parallel, team, vector))
    while parallel.agents:
        seen = aec.last()[0]
        action = policy.act(seen["observation"], seen["action_mask"])
        actions = {agent: policy.act(view["observation"], view["action_mask"]) for agent, view in views.items()}
        assert actions[aec.agent_selection] == policy.act(one, info["action_mask"]) == action
        assert policy.act(many, infos["action_mask"]).tolist() == [action]
        aec.step(action)
        views, (one, *_, info), (many, *_, infos) = parallel.step(actions)[0], team.step(action), vector.step([action])


@pytest.mark.slow
def test_it_is_ahead_of_the_heuristic():
    report = castle_agents.evaluate(["pretrained", "heuristic"], players=[2, 3, 4], episodes=4000).report
    assert report["policies"][0]["difference"]["ci_low"] > 0
