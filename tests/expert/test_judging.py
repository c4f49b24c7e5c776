"""The shipped expert as a player and a judge."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import castle_agents
from castle_agents.evaluation.series import evaluate_team, judged
from castle_agents.planning.expert import Expert, store
from castle_agents.planning.expert.mind import new_mind
from castle_agents.planning.luck_and_regret import judge_games, party_luck
from castle_agents.planning.marking import already_charged, corrected_costs
from castle_agents.planning.solver import Solver
from castle_agents.teams.team import Team
from castle_env import CastleError, dark_castle_v0
from castle_env.engine.actions import GIVE, TURN_CARD
from castle_env.games import Batch, Phase, Positions, Settings
from castle_env.packs.loading import pack_from_data
from support.generated import packs


def met_at_random(game, games=8, steps=60):
    """Decisions and chance events of every phase that random play comes to."""
    batch, random = Batch(game, games), np.random.default_rng(0)
    batch.deal(0, 0, np.arange(games))
    here, found = batch.positions(), []
    while len(here := here[~here.is_over]) and len(found) < games * steps:
        found += here
        here = here.children([random.choice(each.legal_actions() or len(each.chance_outcomes())) for each in here])
    return Positions.stack(found)


def assert_is_coherent(expert, positions):
    _, parents, moves, odds = positions.expand()
    found, is_chance = expert.value_moves(positions[parents], moves), positions.is_chance[parents]
    luck = np.bincount(parents, odds * (found["after"] - found["before"]) * is_chance)
    assert np.abs(luck).max() < 1e-5  # which is why a luck-adjusted rate is unbiased
    decisions = positions[~positions.is_chance]
    values, actions = expert.action_values(decisions), expert.act_on_positions(decisions)
    assert (np.isfinite(values) == decisions.masks()).all()
    assert 0 <= np.nanmin(values) <= np.nanmax(values) <= 1
    assert (values[np.arange(len(actions)), actions] == np.nanmax(values, axis=1)).all()


@pytest.mark.parametrize("budget", [1, 3])
def test_luck_has_mean_zero_and_the_action_is_the_best_valued(budget):
    assert_is_coherent(Expert(budget), met_at_random(Settings(num_players=[1, 2, 3, 4]), steps=40))


@pytest.mark.slow
@settings(max_examples=25)
@given(packs(), st.integers(1, 4))
def test_the_same_holds_on_any_pack(pack, size):
    assert_is_coherent(Expert(), met_at_random(Settings(pack=pack, num_players=size), games=1, steps=12))


def test_in_a_pool_each_position_gets_the_answer_of_its_pack_alone():
    batch = Batch(Settings(pack=["standard", "generated:0-3", "guardroom"], num_players=[2, 3]), 24)
    batch.deal(0, 0, np.arange(len(batch)))
    expert = Expert(2)
    for _ in range(12):
        positions = batch.select(~batch.finished).positions()
        together = expert.action_values(positions)
        for rows, part in positions.by_pack():
            np.testing.assert_array_equal(Expert(2).action_values(part), together[rows])
        batch.advance(batch.masks().argmax(axis=1))
    assert len(set(batch.pack_numbers)) > 3


def test_the_solver_judges_a_pool_pack_by_pack_in_the_memory_that_it_has():
    batch = Batch(Settings(pack=["guardroom", "forked_stair", "blind_corners"]), 12)
    batch.deal(0, 0, np.arange(len(batch)))
    solver = Solver()
    together = solver.action_values(batch.positions())
    for rows, part in batch.by_pack():
        np.testing.assert_array_equal(Solver().action_values(part.positions()), together[rows])
    assert not party_luck(solver, batch).any()
    for solution in solver._solutions.values():
        solution.nbytes = solver.memory // 3
    solver.action_values(batch.positions()[batch.pack_numbers == 0])
    solver.solution(Settings(pack="last_match"))
    kept = [key[0].pack.name for key in solver._solutions]
    assert kept == [Settings(pack=name).pack.name for name in ("blind_corners", "guardroom", "last_match")]


def test_an_answer_depends_on_the_position_alone():
    positions = met_at_random(Settings(num_players=3))
    positions, expert = positions[~positions.is_chance], Expert(3)
    forwards = expert.action_values(positions)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(expert)).action_values(positions[::-1])[::-1], forwards)
    assert not np.array_equal(Expert().action_values(positions), forwards, equal_nan=True)


def test_threads_that_share_an_expert_get_the_answers_of_one():
    positions = met_at_random(Settings(num_players=[2, 4]))
    positions, expert = positions[~positions.is_chance], Expert()
    with ThreadPoolExecutor(3) as threads:
        parts = list(threads.map(lambda first: expert.action_values(positions[first::7]), range(7)))
    alone = Expert().action_values(positions)
    for first, values in enumerate(parts):
        np.testing.assert_array_equal(values, alone[first::7])


def test_a_search_too_large_for_the_memo_to_share_depends_on_the_position_alone(monkeypatch):
    boss = {"name": "Swarm", "steps": [{"fight": {"per_player": 4, "attack": 1}}]}
    pack = pack_from_data({"format": 1, "name": "Many dice", "castle": {"chapters": 0}, "bosses": [boss]}, "the test")
    batch, minds = Batch(Settings(pack=pack, num_players=4), 1), []
    batch.deal(0, 0, 0)
    monkeypatch.setattr(store, "new_mind", lambda: minds.append(new_mind()) or minds[-1])
    first = batch.positions().children([TURN_CARD])
    both = Positions.stack([first[0], first[0].child(0)])
    forwards, backwards = (Expert().value_moves(both[::way], np.zeros(2, int)) for way in (1, -1))
    assert minds[0]["fresh_starts"] > 0
    np.testing.assert_array_equal(forwards, backwards[::-1])


def test_it_cannot_tell_a_game_from_a_clone_with_other_dice_to_come():
    env = dark_castle_v0.env(num_players=2)
    env.reset(seed=3)
    for _ in range(12):
        values = castle_agents.action_values(env, budget=3)
        assert values == castle_agents.action_values(env.clone(), budget=3)
        assert list(values.values()) == sorted(values.values(), reverse=True)
        assert set(values) == {dark_castle_v0.ACTIONS[n] for n in env.unwrapped.position().legal_actions()}
        env.step(dark_castle_v0.ACTIONS.index(next(iter(values))))


def test_it_beats_the_heuristic_by_about_the_regret_that_it_finds():
    game, expert = Settings(num_players=2), Expert()
    best, other = (evaluate_team(Team([each] * 2), game, 250, 0, judge=expert) for each in (expert, "heuristic"))
    lead = (best.judgement.luck_adjusted - other.judgement.luck_adjusted).mean()
    assert 0.09 < lead < 0.17
    assert other.judgement.regret.sum(axis=1).mean() == pytest.approx(lead, abs=0.02)
    assert not best.judgement.regret.any()
    assert best.outcomes["won"].var() > 25 * best.judgement.luck_adjusted.var()
    np.testing.assert_allclose(
        judged(other, expert, regret=False).judgement.luck_adjusted, other.judgement.luck_adjusted
    )


def test_a_missed_gift_is_charged_again_only_after_it_was_made():
    before = Batch(Settings(), 5)
    before.deal(0, 0, 0)
    before.games["phase"], before.games["hands"][:, 0, 0] = Phase.TRADE, 7
    before.games["hands"][2, :2, 0] = 0, 7  # here the second seat holds the item
    costs, games = np.array([0.03, 0.04, 0.0, 0.02, 0.02]), np.array([0, 0, 0, 0, 1])
    assert already_charged(before, games, np.full(5, GIVE), costs, costs > 0).tolist() == [0, 0.03, 0, 0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["heuristic", "pretrained"])
def test_the_marked_costs_come_within_a_quarter_of_the_corrected_regret(policy):
    game, parts = Settings(num_players=2), []
    played = evaluate_team(Team([policy] * 2, settings=game), game, 800, 3, keep_actions=True)
    actions = [np.frombuffer(each, np.uint8) for each in played.actions]
    found = judge_games(Expert(), played.dealt(np.arange(800)), actions, on_decisions=parts.append)
    assert sum(part.marked_cost.sum() for part in parts) == pytest.approx(found.regret.sum(), rel=0.25)


def test_a_cost_is_corrected_by_what_the_judge_revises_until_the_next_costly_step_of_that_game():
    steps = [  # game, cost, revision
        (0, 0.00, 0.02),  # before any cost, so nobody's
        (0, 0.10, 0.03),
        (0, 0.00, 0.01),
        (0, 0.05, -0.02),
        (1, 0.00, 0.05),
    ]
    games, costs, revisions = map(np.array, zip(*steps, strict=True))
    assert corrected_costs(games, costs, revisions).tolist() == pytest.approx([0, 0.06, 0, 0.07, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [(lambda: castle_agents.action_values("env"), "not str"), (lambda: castle_agents.load("expert:0"), "budget")],
)
def test_a_mistake_names_its_cause(call, message):
    with pytest.raises(CastleError, match=message):
        call()
