import numpy as np
import pytest

from castle_agents.planning.playouts import play_out
from castle_agents.planning.search import SearchPolicy
from castle_env.errors import CastleError
from castle_env.games import ObservedBatch, Settings
from castle_env.versions import V0
from support.playing import REFERENCE

pytestmark = pytest.mark.slow  # it is slow to compile


def mid_game(games, **settings):
    batch = ObservedBatch(V0, Settings(**settings), games)
    batch.deal(1, 0, np.arange(games))
    play_out(batch, depth=4)
    for _ in range(3):
        batch.step(batch.masks().argmax(axis=1))
    return batch.select(~batch.finished)


def test_it_neither_reads_nor_moves_the_games_own_chance():
    batch, policy = mid_game(100, num_players=[2, 3, 4]), SearchPolicy(16)
    before = batch.episodes[["game", "streams"]].copy()
    actions = policy.plan(batch)
    assert np.array_equal(before, batch.episodes[["game", "streams"]])
    assert batch.masks()[np.arange(len(batch)), actions].all()
    batch.episodes["streams"]["key"] += 1
    batch.episodes["seed"] += 1
    assert np.array_equal(policy.plan(batch), actions)


def test_its_choice_depends_on_its_seed_and_not_on_the_batch():
    batch = mid_game(200, num_players=3)
    actions = SearchPolicy(16).plan(batch)
    assert np.array_equal(SearchPolicy(16).plan(batch.select(np.arange(5, 50))), actions[5:50])
    assert not np.array_equal(SearchPolicy(16, seed=1).plan(batch), actions)


def test_it_wins_more_often_than_the_heuristic_that_it_rolls_out():
    games = 1500
    batch = ObservedBatch(V0, Settings(pack=REFERENCE / "vigil.yaml", characters="Abbot,Tailor"), games)
    batch.deal(0, 0, np.arange(games))
    gains = -1.0 * play_out(batch.select(np.arange(games)))
    policy = SearchPolicy(64)
    while len(batch):
        gains[batch.episodes["number"][batch.step(policy.plan(batch)).success]] += 1
        batch = batch.select(~batch.finished)
    assert gains.mean() > 2 * gains.std() / np.sqrt(games)


def test_a_budget_must_allow_a_rollout():
    with pytest.raises(CastleError, match="budget"):
        SearchPolicy(0)
