import numpy as np
import pytest

from castle_agents.evaluation.statistics import wilson
from castle_agents.planning.playouts import play_out
from castle_agents.policies.heuristic import HeuristicPolicy
from castle_env.engine.actions import ACTIONS
from castle_env.games import ObservedBatch, Settings
from castle_env.versions import V0
from support.table import position

GUARD = "fight: {dice: [might, might], attack: 2}"


def choice(table):
    views = table.batch.observe()
    mask = np.array([[number in table.moves for number in range(len(ACTIONS))]])
    return ACTIONS[HeuristicPolicy().act(views.observations, mask)[0]]


def dealt(games, **settings):
    batch = ObservedBatch(V0, Settings(**settings), games)
    batch.deal(3, 0, np.arange(games))
    return batch


def test_the_prisoner_near_death_rests():
    assert choice(position(GUARD, GUARD, health=[2, 10])) == "rest"
    assert choice(position(GUARD, GUARD, health=[10, 2])) == "pass"


def test_food_is_kept_until_a_blow_would_kill():
    def facing_a_blow(health):
        return position("damage: {amount: 3}", GUARD, players=1, hands=[["heal 2"]], health=[health])

    assert choice(facing_a_blow(4)) == "pass"
    assert choice(facing_a_blow(3)) == "eat_first"


def test_a_ward_meets_a_fatal_blow():
    assert choice(position("damage: {amount: 3}", players=1, hands=[["ward"]], health=[3])) == "ward"


@pytest.mark.parametrize(("trait", "action"), [("might", "take_offered"), ("cunning", "give_offered_to_1")])
def test_a_second_chance_goes_to_the_die_that_shows_its_trait(trait, action):
    assert choice(position("draw: 1", GUARD, deck=[f"second_chance {trait}"])) == action


@pytest.mark.parametrize(("trait", "action"), [("might", "step_forward"), ("cunning", "pass")])
def test_the_best_die_takes_a_test(trait, action):
    test = f"test: {{who: chosen, need: [{trait}], failure: [{{damage: {{who: roller, amount: 3}}}}]}}"
    assert choice(position(test, GUARD)) == action


def test_the_option_depends_on_who_is_hurt():
    mine, theirs = "[{damage: {amount: 3}}]", "[{damage: {who: others, amount: 3}}]"
    options = f"choice: [{{label: Me, steps: {mine}}}, {{label: Them, steps: {theirs}}}]"
    assert choice(position(options, GUARD, health=[10, 4])) == "option_1"
    assert choice(position(options, GUARD, health=[4, 10])) == "option_2"


@pytest.mark.parametrize("pack", ["standard", "unseen"])
def test_compiled_playouts_are_the_games_that_the_policy_plays_from_observations(pack):
    stepped, policy = dealt(300, pack=pack, num_players=[1, 2, 3, 4]), HeuristicPolicy()
    compiled = stepped.select(np.arange(300))
    while not stepped.finished.all():
        views = stepped.observe()
        stepped.step(policy.act(views.observations, views.masks))
    play_out(compiled, num_threads=2)
    assert not stepped.episodes["illegal_actions"].any()
    assert np.array_equal(stepped.games, compiled.games)


def test_a_playout_can_stop_between_cards_and_go_on():
    whole, parts = dealt(200), dealt(200)
    play_out(parts, depth=5)
    assert set(parts.games["cleared"][~parts.finished]) == {5}
    assert np.array_equal(play_out(whole), play_out(parts))


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_standard_pack_is_hard_but_fair(players):
    games = 5000
    sensible, careless = (
        wilson(play_out(dealt(games, num_players=players), name).sum(), games) for name in ("heuristic", "random")
    )
    assert 0.25 < sensible.low < sensible.high < 0.55
    assert careless.high < 0.05
