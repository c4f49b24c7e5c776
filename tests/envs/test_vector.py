"""The compiled vector env."""

import multiprocessing

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from castle_env import CastleError
from castle_env.dark_castle_v0 import ACTIONS, decode
from castle_env.envs.team import DarkCastleTeamEnv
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


class AtIndex(gymnasium.Wrapper):
    """A single env that plays the games of one row of a batch."""

    def __init__(self, index, **game):
        super().__init__(DarkCastleTeamEnv(**game))
        self.index = index

    def reset(self, *, seed=None, options=None):
        return self.env.reset(seed=seed, options={"index": self.index})


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_autoreset_agrees_with_gymnasiums_own_vector_env(mode):
    game = {"num_players": SIZES, "reward": "progress", "chapters": 2, "max_steps": 25}
    ours = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=4, autoreset_mode=mode, **game)
    theirs = SyncVectorEnv([lambda row=row: AtIndex(row, **game) for row in range(4)], autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] == mode
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert np.array_equal(ours.reset(seed=1)[0], theirs.reset(seed=[1] * 4)[0])
    generator, endings = np.random.default_rng(0), np.zeros(2, int)
    for _ in range(200):
        actions = random_actions(ours.action_masks(), generator)
        (*arrays, info), (*expected, expected_info) = ours.step(actions), theirs.step(actions)
        assert all(map(np.array_equal, arrays, expected))
        assert all(np.array_equal(info[key], expected_info[key]) for key in ("action_mask", "seat", "_seat"))
        assert ("final_obs" in info) == ("final_obs" in expected_info)
        endings += arrays[2].sum(), arrays[3].sum()
        for row in np.flatnonzero(arrays[2] | arrays[3]):
            final, expected_final = info.get("final_info", info), expected_info.get("final_info", expected_info)
            assert final["_is_success"][row] and final["is_success"][row] == expected_final["is_success"][row]
            if mode == AutoresetMode.SAME_STEP:
                assert np.array_equal(info["final_obs"][row], expected_info["final_obs"][row])
    assert endings.min() > 0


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


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_no_array_shares_memory_with_another_or_with_the_env(mode):
    envs = strolls(autoreset_mode=mode)
    steps = [envs.reset(seed=0), envs.step(TURN), envs.step(TURN), envs.step(TURN)]
    arrays = [envs.batch.episodes, envs.action_masks(), envs.action_masks()]
    for *values, info in steps:
        arrays += [*values, *(info[key] for key in ("action_mask", "seat", "_action_mask", "_seat"))]
    assert not any(np.shares_memory(one, other) for place, one in enumerate(arrays) for other in arrays[:place])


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
