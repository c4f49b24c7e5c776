"""The shipped expert as a player and a judge."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import castle_agents
from castle_agents.evaluation.series import evaluate_team, judged
from castle_agents.evaluation.team import Team
from castle_agents.planning.expert import Expert
from castle_agents.planning.expert import expert as expert_module
from castle_agents.planning.expert.network import shapes_for
from castle_agents.planning.marking import corrected_costs
from castle_env import CastleError, dark_castle_v0
from castle_env.games import Batch, Positions, Settings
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
def test_the_same_holds_on_any_pack_with_any_weights(pack, size):
    game, random = Settings(pack=pack, num_players=size), np.random.default_rng(0)
    weights = {name: random.normal(0, 0.1, shape).astype("f4") for name, shape in shapes_for(game.encoded).items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(expert_module, "weights_for", lambda *_: weights)
        assert_is_coherent(Expert(), met_at_random(game, games=1, steps=12))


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
