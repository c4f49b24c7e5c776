"""Minari and SuperSuit, used as their own manuals use them."""

import gymnasium
import numpy as np
import pytest
import supersuit
from pettingzoo.utils.wrappers import BaseParallelWrapper, BaseWrapper

from castle_env import CastleError, dark_castle_private_v0, dark_castle_v1


@pytest.mark.slow
def test_minari_records_infos_and_masks(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    game = gymnasium.make("castle_env:DarkCastle-v1", pack="guardroom", mask_in_observation=True)
    env, wins = minari.DataCollector(game, record_infos=True), []
    for seed in range(20):
        (view, info), over = env.reset(seed=seed), False
        while not over:
            view, _, over, _, info = env.step(view["action_mask"].argmax())
        wins.append(info["is_success"])
    env.create_dataset("castle/first-legal-v0")
    dataset = minari.load_dataset("castle/first-legal-v0")
    assert [episode.infos["is_success"][-1] for episode in dataset] == wins
    assert np.array_equal(dataset[0].observations["action_mask"][:-1].argmax(axis=1), dataset[0].actions)
    assert dataset.recover_environment().observation_space == game.observation_space


def series_among(env, **reset):
    """How many different series of parties SuperSuit's eight copies deal."""
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8)
    starts = np.hstack([envs.reset(**reset)[0], *(envs.reset()[0] for _ in range(9))])
    return len(np.unique(starts[:: env.max_num_agents], axis=0))


@pytest.mark.filterwarnings("error::UserWarning")
def test_supersuits_copies_play_games_of_their_own_or_warn():
    env = dark_castle_v1.parallel_env(flat=True)
    assert series_among(env) == 8
    env.reset()
    assert series_among(env, seed=0) == 8
    with pytest.warns(UserWarning, match="every such copy deals the same games"):
        assert series_among(env) == 1


@pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0])
def test_a_games_last_info_survives_supersuits_reset(game):
    env = game.parallel_env(flat=True, chapters=0, health=99)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 2)
    envs.reset(seed=0)
    wins = 0
    with pytest.warns(UserWarning, match="cannot take action"):
        for _ in range(100):
            _, rewards, _, _, infos = envs.step(np.full(envs.num_envs, 36))
            assert [info["is_success"] for info in infos] == (rewards == 1).tolist()
            assert all(info["illegal_actions"] > 0 and info["action_mask"].any() for info in infos)
            wins += rewards.sum()
    assert wins > 0


@pytest.mark.parametrize("form", ["env", "parallel_env"])
def test_one_agents_view_is_drawn_through_pettingzoos_wrappers(form):
    make, wrapper = getattr(dark_castle_private_v0, form), BaseWrapper if form == "env" else BaseParallelWrapper
    whole, own = wrapper(make(render_mode="ansi")), wrapper(make(render_mode="ansi", render_agent="player_1"))
    whole.reset(seed=0)
    own.reset(seed=0)
    assert own.render() == whole.render_for("player_1") == whole.unwrapped.render("player_1") != whole.render()
    with pytest.raises(CastleError, match=r"^there is no agent 'Smith'"):
        make(render_agent="Smith")
    with pytest.raises(KeyError, match=r"^there is no agent 'Smith'"):
        whole.action_space("Smith")
