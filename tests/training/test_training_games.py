"""What the learner is given to play: rewards, curriculum, teammates and the PettingZoo route."""

import numpy as np
import pytest

from castle_agents.algorithms.games.groups import EverySeat, Step
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.own_algorithm.setup import TrainingSetup
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.runs.checkpoint import Checkpoint, Counters
from castle_agents.runs.config import changed
from castle_env.errors import IllegalActionError


def play(env, steps):
    """Random legal play. Gives what was seen before each step, and each field of the outcomes."""
    generator, seen, outcomes = np.random.default_rng(0), [], []
    for _ in range(steps):
        seen.append(env.observations)
        outcomes.append(env.step((env.masks * (1 + generator.random(env.masks.shape))).argmax(-1)))
    return np.array(seen), Step(*map(np.array, zip(*(each[:5] for each in outcomes), strict=True)), None)


@pytest.fixture
def dealt(setup_for):
    def deal(*overrides, done=0.0):
        env = PPOTrainer(*setup_for(*overrides)).games
        env.follow(round(1000 * done))
        return env

    return deal


def returns_of_won_games(outcome):
    totals, running = [], np.zeros(outcome.rewards.shape[1])
    for rewards, won, done in zip(outcome.rewards, outcome.won, outcome.dones, strict=True):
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
    config, pool = setup_for("game.pack=[standard, generated:0]", curriculum)
    settings = config.game.settings(pool)
    own = settings.record["health"][1, 1:]
    for done, health, chapters in [(0, [[28, 28, 24, 22], own + 10], 3), (1, [[18, 18, 14, 12], own.copy()], 15)]:
        config.difficulty(done).apply_to(settings)
        np.testing.assert_array_equal(settings.record["health"][:, 1:], health)
        assert settings.record["chapters"].tolist() == [chapters] * 2


@pytest.mark.parametrize("kind", ["vector", "pettingzoo"])
def test_the_curriculum_reaches_games_dealt_later(dealt, kind):
    env = dealt("game.health=1", "curriculum.extra_health={start: 0, end: 98}", f"env.kind={kind}")
    hard = play(env, 150)[1]
    env.follow(1000)
    easy = play(env, 150)[1]
    assert hard.won.sum() / hard.dones.sum() + 0.3 < easy.won.sum() / easy.dones.sum()


def test_the_pettingzoo_route_plays_the_same_games_as_the_batch(dealt):
    (batch_seen, batch), (zoo_seen, zoo) = (play(dealt(f"env.kind={kind}"), 60) for kind in ("vector", "pettingzoo"))
    np.testing.assert_array_equal(batch_seen, zoo_seen)
    np.testing.assert_allclose(batch.rewards, zoo.rewards, atol=1e-6)
    assert batch.dones.any() and (batch.dones == zoo.dones).all() and (batch.won == zoo.won).all()


@pytest.mark.parametrize("seat", [0, 1])
def test_beside_teammates_the_learner_has_one_seat_and_all_the_reward(dealt, seat):
    env = dealt(f"teammates={{policies: random, seat: {seat}}}", "game.health=99", "progress_reward=0")
    for _ in range(20):
        play(env, 1)
        assert (env.groups[0].batch.seats == seat).all()
    outcome = play(env, 100)[1]
    assert outcome.won.sum() == outcome.dones.sum()
    np.testing.assert_allclose(returns_of_won_games(outcome), 1)


@pytest.mark.parametrize("game", [(), ("game.version=private", "multi_agent={}")], ids=["open", "private"])
def test_every_seat_of_mixed_parties_plays_and_a_report_counts_each_game_once(setup_for, game):
    config, pack = setup_for(*game)
    games = TrainingGames(changed(config, game=changed(config.game, num_players=(1, 2))), pack, 6, None, EverySeat)
    assert games.masks.shape[:2] == (6, 2) and (games.masks[:3, 1].nonzero()[1] == [0, 0, 0]).all()
    outcome = play(games, 60)[1]
    assert games.report(5, {})[:3] == (5, outcome.dones.sum(), outcome.won.sum()) and outcome.dones.any(axis=0).all()
    assert games.report(5, {}).games == 0


def test_an_algorithm_of_the_users_own_gets_games_that_a_resumed_run_has_not_played(setup_for):
    saved = Checkpoint(None, Counters(steps=128, next_episode=7), None)
    setup = TrainingSetup(*setup_for("game.health=99"), saved)
    games = setup.make_games(4, every_seat=True, progress_reward=2)
    assert games.observations.shape[:2] == (4, 2) and games.next_episode == 8
    np.testing.assert_allclose(returns_of_won_games(play(games, 150)[1]), 3, atol=1e-5)


def test_an_action_that_is_not_legal_is_refused_and_changes_nothing(dealt):
    games = dealt()
    before, legal = games.groups[0].batch.episodes.tobytes(), games.masks.argmax(1)
    for actions in (games.masks.argmin(1), legal - 1000, legal + 1000, legal[1:], legal * 1.0, None):
        with pytest.raises(IllegalActionError):
            games.step(actions)
    assert games.groups[0].batch.episodes.tobytes() == before
