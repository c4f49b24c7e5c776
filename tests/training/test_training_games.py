"""What the learner is given to play: rewards, curriculum, varied packs, teammates and the PettingZoo route."""

import numpy as np
import pytest

from castle_agents.algorithms.ppo.vec_env import CastleVecEnv


def play(env, steps):
    """Random legal play. Gives what was seen before each step, and each field of the outcomes."""
    generator, seen, outcomes = np.random.default_rng(0), [], []
    for _ in range(steps):
        seen.append(env.observations)
        outcomes.append(env.advance((env.masks * (1 + generator.random(env.masks.shape))).argmax(1)))
    return np.array(seen), type(outcomes[0])(*map(np.array, zip(*outcomes, strict=True)))


@pytest.fixture
def dealt(setup_for):
    def deal(*overrides, done=0.0):
        env = CastleVecEnv(*setup_for(*overrides))
        env.follow_schedules(done)
        env.reset()
        return env

    return deal


def returns_of_won_games(outcome):
    totals, running = [], np.zeros(outcome.rewards.shape[1])
    for rewards, won, done in zip(outcome.rewards, outcome.won, outcome.done, strict=True):
        running += rewards
        totals += running[won].tolist()
        running[done] = 0
    assert len(totals) > 5
    return totals


@pytest.mark.parametrize(("done", "worth"), [(0, 3), (0.25, 2), (0.9, 1)])
def test_the_progress_reward_fades(dealt, done, worth):
    env = dealt("progress_reward={start: 2, end: 0, until: 0.5}", "game.health=99", done=done)
    np.testing.assert_allclose(returns_of_won_games(play(env, 150)[1]), worth, atol=1e-5)


def test_the_curriculum_ends_at_the_real_game(setup_for):
    curriculum = "curriculum={extra_health: {start: 10, end: 0}, chapters: {start: 3, end: 15}}"
    setup = setup_for("game.pack=standard", curriculum)
    assert setup[0].difficulty(setup[1], 0) == ({1: 28, 2: 28, 3: 24, 4: 22}, 3)
    assert setup[0].difficulty(setup[1], 1) == ({1: 18, 2: 18, 3: 14, 4: 12}, 15)


@pytest.mark.parametrize("kind", ["vector", "pettingzoo"])
def test_the_curriculum_reaches_games_dealt_later(dealt, kind):
    env = dealt("game.health=1", "curriculum.extra_health={start: 0, end: 98}", f"env.kind={kind}")
    hard = play(env, 150)[1]
    env.follow_schedules(1)
    easy = play(env, 150)[1]
    assert hard.won.sum() / hard.done.sum() + 0.3 < easy.won.sum() / easy.done.sum()


def test_the_pettingzoo_route_plays_the_same_games_as_the_batch(dealt):
    (batch_seen, batch), (zoo_seen, zoo) = (play(dealt(f"env.kind={kind}"), 60) for kind in ("vector", "pettingzoo"))
    np.testing.assert_array_equal(batch_seen, zoo_seen)
    np.testing.assert_allclose(batch.rewards, zoo.rewards, atol=1e-6)
    assert batch.done.any() and (batch.done == zoo.done).all() and (batch.won == zoo.won).all()


def test_only_the_varied_share_plays_other_cards_and_is_renewed(dealt):
    plain, mixed = dealt("game.pack=standard"), dealt("game.pack=standard", "variation={share: 0.5, packs: 2}")
    same = (play(plain, 30)[0] == play(mixed, 30)[0]).all(axis=(0, 2))
    assert same.tolist() == [True] * 4 + [False] * 4
    before = mixed.observations
    mixed.renew_a_copy(1)
    assert (before == mixed.observations).all(axis=1).tolist() == [True] * 6 + [False] * 2


@pytest.mark.parametrize("seat", [0, 1])
def test_beside_teammates_the_learner_has_one_seat_and_all_the_reward(dealt, seat):
    env = dealt(f"teammates={{policies: random, seat: {seat}}}", "game.health=99", "progress_reward=0")
    for _ in range(20):
        play(env, 1)
        assert (env._groups[0].seats == seat).all()
    outcome = play(env, 100)[1]
    assert outcome.won.sum() == outcome.done.sum()
    np.testing.assert_allclose(returns_of_won_games(outcome), 1)
