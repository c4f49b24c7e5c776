"""The compiled vector env."""

import multiprocessing

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from castle_env import CastleError
from castle_env.dark_castle_v1 import ACTIONS, decode
from castle_env.envs.vector import DarkCastleVectorEnv
from scripts.checks.invariants import random_actions
from support.playing import SIZES
from support.table import make_pack

TURN = np.full(3, ACTIONS.index("turn_card"))


def cards_left(observations):
    return [decode(observation)["cards_left"] for observation in observations]


def strolls(**arguments):
    envs = DarkCastleVectorEnv(3, pack=make_pack(""), strict=True, **arguments)
    envs.reset(seed=0)
    return envs


def run(envs, steps=150):
    generator, results = np.random.default_rng(0), []
    for _ in range(steps):
        *arrays, info = envs.step(random_actions(envs.action_masks(), generator))
        results.append(b"".join(array.tobytes() for array in (*arrays, info["action_mask"], info["seat"])))
    return results


def test_with_autoreset_disabled_a_finished_game_waits_for_a_reset_mask():
    envs, some = strolls(autoreset_mode=AutoresetMode.DISABLED), np.array([True, False, False])
    envs.step(TURN)
    observations, rewards, terminated, *_ = envs.step(TURN, where=some)
    assert (cards_left(observations), rewards.tolist(), terminated.tolist()) == ([0, 1, 1], [1, 0, 0], some.tolist())
    with pytest.raises(CastleError, match="autoreset is disabled"):
        envs.step(TURN)
    observations, _ = envs.reset(options={"reset_mask": some})
    assert (cards_left(observations), envs.episodes.tolist()) == ([2, 1, 1], [1, 0, 0])


def test_the_action_that_meets_a_finished_game_is_ignored_even_when_strict():
    envs = strolls()
    envs.step(TURN)
    envs.step(TURN)
    observations, rewards, *_ = envs.step(np.full(3, ACTIONS.index("ward")))
    assert (cards_left(observations), rewards.tolist()) == ([2] * 3, [0] * 3)


def test_gymnasiums_episode_statistics_work_on_it():
    envs = gymnasium.wrappers.vector.RecordEpisodeStatistics(strolls(reward="progress"))
    envs.reset(seed=0)
    envs.step(TURN)
    episode = envs.step(TURN)[4]["episode"]
    assert (episode["r"].tolist(), episode["l"].tolist()) == ([2] * 3, [2] * 3)


def test_results_do_not_depend_on_the_number_of_threads():
    results = []
    for threads in (1, 2, 3, 50):
        envs = DarkCastleVectorEnv(401, num_players=SIZES, num_threads=threads)
        envs.reset(seed=0)
        results.append(run(envs))
        assert envs.episodes.max() > 0
    assert results == results[:1] * 4


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_threaded_batch_goes_on_in_a_forked_worker():
    envs = DarkCastleVectorEnv(401, num_threads=2)  # a small batch is not shared out
    envs.reset(seed=0)
    run(envs, 3)
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    worker = context.Process(target=lambda: sender.send(run(envs, 3)), daemon=True)
    worker.start()
    try:
        assert receiver.poll(60)
        assert receiver.recv() == run(envs, 3)
    finally:
        worker.kill()
        worker.join()


def test_a_new_difficulty_applies_from_each_envs_next_game():
    envs = strolls(autoreset_mode="SameStep")
    envs.set_difficulty(health=3, chapters=0)
    during, after = decode(envs.step(TURN)[0][0]), decode(envs.step(TURN)[0][0])
    assert (during["full_health"], after["full_health"], after["cards_left"]) == (10, 3, 1)


@pytest.mark.parametrize(
    ("calls", "healths", "chapters"),
    [
        ([{"chapters": 3}], {2: 7, 3: 7}, 3),
        ([{"health": 5}], {2: 5, 3: 5}, 2),
        ([{"health": 5}, {"chapters": 3}], {2: 5, 3: 5}, 3),
        ([{"health": {2: 5}}], {2: 5, 3: 7}, 2),
        ([{"health": None, "chapters": None}], {2: 18, 3: 14}, 15),
        ([{"health": 5, "chapters": 3}, {}], {2: 7, 3: 7}, 2),
    ],
)
def test_a_new_difficulty_changes_only_what_it_names(calls, healths, chapters):
    envs = DarkCastleVectorEnv(20, num_players=[2, 3], health=7, chapters=2)
    for arguments in calls:
        envs.set_difficulty(**arguments)
    views = [decode(observation) for observation in envs.reset(seed=0)[0]]
    assert {view["total_health"] / view["full_health"]: view["full_health"] for view in views} == healths
    assert {view["cards_left"] for view in views} == {chapters + 2}
