"""What a step is worth and what its answers cost, checked against the solver by playing every way out."""

import itertools

import numpy as np
import pytest

import castle_agents
from castle_agents.planning.luck_and_regret import judge_decisions, judge_games
from castle_agents.planning.retracing import states_before
from castle_agents.planning.solver import Solver
from castle_agents.planning.step_values import UNANSWERED, StepValues, step_values
from castle_env import CastleError, dark_castle_private_v0, dark_castle_v0
from castle_env.games import PASS, Batch, Phase, Settings
from castle_env.games.laps import NO_ACTION, played_last
from castle_env.games.positions import as_masks
from castle_env.packs.loading import pack_from_data
from castle_env.turns import OPEN, PRIVATE

NAN = np.nan
# Three prisoners meet every team decision: turning, paying, stepping forward, resting and mending.
PACK = pack_from_data(
    {
        "format": 1,
        "name": "Every team decision",
        "castle": {"chapters": 0, "health": 3, "party": ["Smith", "Tailor", "Abbot"]},
        "items": [
            {"name": "Leeches", "effect": "mend", "amount": 1},
            {"name": "Ash", "effect": "ward"},
            {"name": "Cobble", "effect": "strike", "trait": "might"},
        ],
        "start": {"name": "Cell", "steps": [{"draw": 3}]},
        "bosses": [
            {
                "name": "Gate",
                "steps": [
                    {"choice": [{"label": "Pay", "pay": True}, {"label": "Walk on"}]},
                    {"damage": {"who": "chosen", "amount": 1}},
                    {"damage": {"who": "you", "amount": 1}},
                    {"fight": {"dice": ["might", "might", "wisdom"], "attack": 1}},
                ],
            }
        ],
    },
    "the test's pack",
)


@pytest.fixture(scope="module")
def solver():
    return Solver(progress=False)


def played_at_random(turns, games):
    """The games as they were dealt, the actions of each, and who won."""
    dealt, random = Batch(Settings(turns, pack=PACK), games), np.random.default_rng(0)
    dealt.deal(0, 0, np.arange(games))
    batch, actions = dealt.select(np.arange(games)), [[] for _ in range(games)]
    while not batch.finished.all():
        chosen = (batch.masks() * random.random((games, len(batch.actions)))).argmax(axis=1)
        for row in np.flatnonzero(~batch.finished):
            actions[row].append(chosen[row])
        batch.advance(chosen)
    return dealt, actions, batch.positions().won


def every_state(dealt, actions):
    lengths = list(map(len, actions))
    return states_before(dealt, np.concatenate(actions), np.cumsum([0, *lengths]))


def values_of_picks(solver, start, answers, picks=200):
    """The values that the env's own picks lead to, before any die is rolled."""
    batch = start.select([0] * picks)
    batch.episodes["private"]["picks"] += np.arange(picks) * 2
    for answer in answers:
        batch.advance(np.full(picks, answer))
    laps, counts = np.unique(played_last(batch), axis=0, return_counts=True)
    values = []
    for lap in laps:
        positions, (*passes, last) = start.positions(), lap[lap != NO_ACTION]
        for action in passes:
            positions = positions.children([action])
        values.append(solver.action_values(positions)[0, last])
    return np.repeat(values, counts)


def test_a_seats_values_are_the_mean_over_the_pick_with_the_others_held_fixed():
    offers = [[NAN, 0.2, 0.4], [NAN, 0.8, NAN], [NAN, NAN, NAN]]
    step = StepValues(*map(np.array, ([0.8], [[True, True, False]], [True], [offers], [0.55])))
    costs = step.costs([[1, 1, PASS]])
    np.testing.assert_allclose(costs.action_values[0], [[0.8, 0.5, 0.6], [0.2, 0.5, NAN], [0.5, NAN, NAN]])
    np.testing.assert_allclose(costs.action_costs[0], [[0, 0.3, 0.2], [0.3, 0, NAN], [0, NAN, NAN]], atol=1e-12)
    np.testing.assert_allclose([*costs.team, *costs.own[0], *costs.shares[0]], [0.3, 0.3, 0, 0, 0.3, 0, 0], atol=1e-12)
    assert step.costs([[PASS] * 3]).team == pytest.approx([0.25])
    np.testing.assert_allclose(step.action_values([[UNANSWERED] * 3])[0, :2], [[0.8, 0.5, 0.6], [0.55, 0.8, NAN]])


def test_two_volunteers_who_hide_each_others_fault_share_its_cost():
    step = StepValues(*map(np.array, ([0.6], [[True, True]], [True], [[[NAN, 0.5], [NAN, 0.5]]], [0.6])))
    costs = step.costs([[1, 1]])
    assert (costs.own.tolist(), costs.shares[0].tolist()) == ([[0, 0]], pytest.approx([0.05, 0.05]))


def test_every_joint_answer_is_worth_what_the_envs_own_picks_lead_to(solver):
    states = every_state(*played_at_random(PRIVATE, 60)[:2])
    private, phases = states.episodes["private"], states.games["phase"]
    is_start = (private["voters"] == private["pending"]) & ~private["signalling"]
    values = step_values(solver, states)
    at_stake = np.nan_to_num(values.best - np.fmin.reduce(values.values.reshape(len(states), -1), axis=1))
    for phase in (Phase.TURN, Phase.PAY, Phase.STEP_FORWARD, Phase.REST, Phase.MEND):
        row = (at_stake * (is_start & (phases == phase) & (values.asked.sum(axis=1) > 1))).argmax()
        assert phases[row] == phase and at_stake[row] > 0.001
        start = states.select([row])
        step = step_values(solver, start)
        for answers in itertools.product(*map(np.flatnonzero, as_masks(start.legal_by_seat()[0], len(start.actions)))):
            found = values_of_picks(solver, start, np.array(answers)[step.asked[0]])
            expected = step.best[0] - step.costs([answers]).team[0]
            assert found.mean() == pytest.approx(expected, abs=4 * found.std() / len(found) ** 0.5 + 1e-9)


@pytest.mark.parametrize("turns", [OPEN, PRIVATE])
def test_a_games_result_is_its_start_plus_luck_less_the_teams_costs(solver, turns):
    dealt, actions, won = played_at_random(turns, 40)
    parts = []
    judged = judge_games(solver, dealt, actions, on_decisions=parts.append)
    np.testing.assert_allclose(judged.start + judged.luck - judged.regret.sum(axis=1), won, atol=1e-9)
    np.testing.assert_allclose(judge_games(solver, dealt, actions, regret=False).luck, judged.luck, atol=1e-12)
    (found,) = parts
    np.testing.assert_allclose(np.bincount(found.game, found.marked_cost), judged.regret.sum(axis=1), atol=1e-6)
    assert [actions[game][step] for game, step in zip(found.game, found.step, strict=True)] == found.action.tolist()
    np.testing.assert_array_equal(np.isfinite(found.values), found.before.masks())
    assert (np.diff(found.before.episodes["steps"]) == 0).any() == turns.is_private  # several answers to one step


def test_the_better_answer_does_beat_the_played_one_by_its_cost(solver):
    dealt, actions, _ = played_at_random(PRIVATE, 6)
    states, taken = every_state(dealt, actions), np.concatenate(actions)
    games = np.repeat(np.arange(len(actions)), list(map(len, actions)))
    found, private = judge_decisions(solver, states, taken, games), states.episodes["private"]
    mistakes = np.flatnonzero(found.is_mistake & (private["voters"] != 0))
    assert len(mistakes) > 10
    for row in mistakes:
        step = (games == games[row]) & (states.episodes["steps"] == states.episodes["steps"][row])
        played = np.zeros((1, 3), int)
        played[0, found.seat[step]] = taken[step]
        better = played.copy()
        better[0, found.seat[row]] = found.best_action[row]
        values = step_values(solver, states.select([row]))
        assert values.costs(played).team - values.costs(better).team == pytest.approx([found.cost[row]])


def test_a_game_that_stops_within_a_step_or_at_once_is_judged_as_far_as_it_went(solver):
    dealt, (actions,), _ = played_at_random(PRIVATE, 1)
    states, done = every_state(dealt, [actions]), []
    whole = judge_decisions(solver, states, actions, progress=done.append)
    assert done[-1] == len(actions)
    for length in (0, 4, 6):
        part = judge_decisions(solver, states.select(np.arange(length)), actions[:length])
        assert np.isfinite([part.cost, part.regret, part.luck]).all()
        np.testing.assert_array_equal(part.chance, whole.chance[:length])


def test_action_values_are_the_asked_seats_own_in_the_private_game():
    solution, env = castle_agents.solve("guardroom"), dark_castle_private_v0.env(pack="guardroom")
    twin, (rest, symbol) = (
        dark_castle_v0.env(pack="guardroom"),
        map(dark_castle_private_v0.ACTIONS.index, ("rest", "signal_1")),
    )
    with pytest.raises(CastleError, match="reset"):
        solution.action_values(env)
    env.reset(seed=0), twin.reset(seed=0)
    assert solution.action_values(env)[symbol : symbol + 4].tolist() == pytest.approx([solution.win_probability] * 4)
    for action in (symbol, symbol, 1, PASS, symbol, symbol):
        env.step(action)
    twin.step(1)
    first_rests = solution.action_values(twin)[rest]
    twin.step(PASS)
    nobody, second_rests = solution.action_values(twin)[[PASS, rest]]
    assert solution.action_values(env)[PASS] == pytest.approx(max(nobody, second_rests))
    assert solution.action_values(env, seat=1)[PASS] == pytest.approx(max(nobody, first_rests))
    env.step(rest)
    assert solution.action_values(env)[[PASS, rest]] == pytest.approx([first_rests, (first_rests + second_rests) / 2])


def test_the_expert_names_the_asked_seats_legal_actions_in_the_private_game():
    env, random = dark_castle_private_v0.env(), np.random.default_rng(0)
    env.reset(seed=1)
    signal_steps = 0
    for _ in range(60):
        legal, values = np.flatnonzero(env.last()[0]["action_mask"]), castle_agents.action_values(env)
        assert set(values) == {dark_castle_private_v0.ACTIONS[action] for action in legal}
        if "signal_1" in values:
            signal_steps += 1
            assert len(set(values.values())) == 1
        env.step(random.choice(legal))
    assert 0 < signal_steps < 60
