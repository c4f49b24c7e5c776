"""Minari and SuperSuit, used as their own manuals use them."""

import gymnasium
import numpy as np
import pytest
import supersuit

from castle_env import dark_castle_v0


@pytest.mark.slow
def test_minari_records_infos_and_masks(tmp_path, monkeypatch):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    game = gymnasium.make("castle_env:DarkCastle-v0", pack="guardroom", constant_info=True, mask_in_observation=True)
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
    env = dark_castle_v0.parallel_env(flat=True)
    assert series_among(env) == 8
    env.reset()
    assert series_among(env, seed=0) == 8
    with pytest.warns(UserWarning, match="every such copy deals the same games"):
        assert series_among(env) == 1
