import numpy as np
import pytest

from castle_agents.policies.random_policy import RandomPolicy
from castle_agents.teams.team import Team
from castle_env import CastleError, IllegalActionError
from castle_env.engine.actions import ACTIONS, PASS, REST
from castle_env.games import ObservedBatch, Settings
from castle_env.versions import V1
from support import own_policies
from support.own_policies import First, Remembers

ROWS = np.arange(60)


@pytest.fixture
def batch():
    """Games of three, a few steps in, with each seat asked somewhere."""
    games = ObservedBatch(V1, Settings(num_players=3), len(ROWS))
    games.deal(5, 0, ROWS)
    for _ in range(6):
        games.step(RandomPolicy().plan(games))
    assert set(games.observe().seats) == {0, 1, 2}
    assert not games.finished.any()
    return games


def test_each_seat_gets_its_own_rows_and_no_others(batch):
    seated, views, rows = [First(), First(), First()], batch.observe(), ROWS[::-2]
    actions = Team(seated).act(batch, rows)
    assert (actions == views.masks[rows].argmax(axis=1)).all()
    for seat, policy in enumerate(seated):
        [(observations, masks)] = policy.calls
        assert np.array_equal(observations, views.observations[rows[views.seats[rows] == seat]])
        assert masks.dtype == bool


def test_one_object_in_every_seat_is_called_once_a_step(batch):
    policy = First()
    Team([policy] * 3).act(batch, ROWS)
    assert [len(masks) for _, masks in policy.calls] == [len(ROWS)]


def test_a_factory_is_called_for_each_seat_and_a_built_in_is_shared():
    own_policies.made.clear()
    team = Team(["support.own_policies:First", "random"] * 2)
    first, random, third = (policy.source for policy in team.policies)
    assert own_policies.made == [first, third] and first is not third and isinstance(random, RandomPolicy)


def test_a_policy_with_memory_sees_every_game_from_its_own_seat(batch):
    team = Team(["random", *[Remembers()] * 2])
    team.reset(np.ones(len(ROWS), bool))
    team.act(batch, ROWS[:40])
    for seat in (1, 2):
        [(observations, masks)] = team.policies[seat].source.calls
        asked = batch.seats == seat
        assert np.array_equal(observations, batch.observe(seat).observations)
        assert np.array_equal(masks[asked], batch.masks()[asked])
        assert masks[~asked].nonzero()[1].tolist() == [PASS] * np.count_nonzero(~asked)


def test_a_users_policy_is_never_handed_the_position(batch):
    team = Team(["support.own_policies:HasAPlan"] * 3)
    assert (team.act(batch, ROWS) == batch.masks().argmax(axis=1)).all()


def test_a_fault_names_the_game_that_caused_it_and_the_users_line(batch):
    rows = np.argsort(batch.masks()[:, REST], kind="stable")
    culprit = batch.masks()[:, REST].argmax()
    assert rows[0] != culprit
    where = rf"RaisesAtRest, at step 6 .* seed 5, index 0, episode {culprit}: "
    with pytest.raises(CastleError, match=where + r"act raised KeyError: 'tired' \(.*own_policies\.py, line"):
        Team([own_policies.RaisesAtRest()] * 3).act(batch, rows)


def test_an_illegal_action_is_refused_even_if_the_policy_rewrites_its_mask(batch):
    culprit = batch.masks()[:, PASS].argmin()
    with pytest.raises(IllegalActionError, match=rf"episode {culprit}: chose the illegal action 0 \(pass\)"):
        Team([own_policies.AlwaysPasses()] * 3).act(batch, ROWS)


@pytest.mark.parametrize(
    "answer",
    [None, 0, [0], [0.0] * 60, [True] * 60, [[0]] * 60, [[0], [0, 1]], [-1] * 60, [len(ACTIONS)] * 60, [64] * 60],
)
def test_an_answer_that_is_not_actions_is_refused(batch, answer):
    policy = First()
    policy.act = lambda observations, masks: answer
    with pytest.raises(IllegalActionError, match=r"must return 60 whole numbers|no such action"):
        Team([policy] * 3).act(batch, ROWS)


def test_a_team_must_fill_the_seats(batch):
    with pytest.raises(CastleError, match="no policy for player_2"):
        Team(["random"] * 2).act(batch, ROWS)
