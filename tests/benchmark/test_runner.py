from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import castle_agents
from castle_agents.benchmark.evaluate import win_rate
from castle_agents.evaluation.runner import play_games
from castle_agents.evaluation.series import evaluate_team
from castle_agents.policies.heuristic import HeuristicPolicy
from castle_agents.teams.team import Team
from castle_env import dark_castle_v0
from castle_env.games import Settings
from castle_env.packs.loading import pack_from_data

REFERENCE = Path(__file__).parents[1] / "reference"
SEARCH = pytest.param("search:2", marks=pytest.mark.slow)  # it is slow to compile


@pytest.mark.parametrize("spec", ["random", "heuristic", SEARCH, "support.own_policies:Remembers"])
def test_outcomes_do_not_depend_on_how_many_games_run_at_once(spec):
    settings = Settings(chapters=3, health=6)
    whole, few = (play_games(Team([spec] * 2), settings, 30, 7, at_once=rows) for rows in (30, 4))
    assert whole.tolist()[0][-1] > 0
    assert whole.tobytes() == few.tobytes()
    assert whole[:10].tobytes() == play_games(Team([spec] * 2), settings, 10, 7).tobytes()


@pytest.mark.parametrize("game", [{"num_players": [1, 4]}, {"pack": "undercroft", "health": 99}, {"max_steps": 9}])
def test_the_heuristics_compiled_games_are_those_that_it_plays_step_by_step(game):
    settings, heuristic = Settings(**game), HeuristicPolicy()
    whole, stepwise = (
        evaluate_team(Team([policy] * 4), settings, 40, 5, keep_actions=True)
        for policy in (heuristic, SimpleNamespace(env_version="dark_castle_v0", act=heuristic.act))
    )
    assert whole.outcomes.tobytes() == stepwise.outcomes.tobytes()
    assert [each.tolist() for each in whole.actions] == [each.tolist() for each in stepwise.actions]
    assert (whole.habits.taken == stepwise.habits.taken).all() and (
        whole.habits.offered == stepwise.habits.offered
    ).all()


def test_the_figures_are_those_of_the_same_games_in_the_public_env():
    env, policy, tally, depths = dark_castle_v0.env(strict=True), castle_agents.load("heuristic"), Counter(), []
    for episode in range(12):
        env.reset(seed=3, options={"index": 2**32, "episode": episode})
        while not env.terminations["player_0"]:
            action = policy.act(*env.last()[0].values())
            tally.update(["decisions", dark_castle_v0.ACTIONS[action].split("_")[0]])
            env.step(action)
        tally["wins"] += env.infos["player_0"]["is_success"]
        depths.append(env.batch.games["cleared"][0])
    [result] = castle_agents.evaluate(["heuristic"], episodes=12, seed=3).report["policies"]
    assert result["win_rate"] == pytest.approx(tally["wins"] / 12)
    assert result["mean_steps"] == pytest.approx(tally["decisions"] / 12)
    assert result["mean_depth"] == pytest.approx(np.mean(depths))
    assert result["survival"] == pytest.approx([np.mean(np.array(depths) >= depth) for depth in range(18)])
    uses = sum(tally[verb] for verb in ("eat", "ward", "reroll", "second", "strike", "transmute"))
    per_game = [habit["per_game"] * 12 for habit in result["habits"].values()]
    assert per_game == pytest.approx([tally["rest"], tally["give"], uses])


def test_losses_are_laid_at_the_card_that_ended_the_game():
    def card(name, amount):
        return {"name": name, "steps": [{"damage": {"who": "all", "amount": amount}}]}

    cards = {"chapters": [card("Scratch", 1), card("Pit", 9)], "bosses": [card("Gate", 1)]}
    pack = pack_from_data({"format": 1, "name": "x", "castle": {"chapters": 1, "health": 5}, **cards}, "test")
    [result] = castle_agents.evaluate(["random"], pack=pack, episodes=200).report["policies"]
    assert result["losses_by_card"] == [{"card": "Pit", "losses": round(200 * (1 - result["win_rate"]))}]


def test_a_game_cut_short_is_neither_won_nor_lost():
    outcomes = play_games(Team(["random"] * 2), Settings(max_steps=2), 5, 0)
    assert outcomes[["won", "lost", "steps"]].tolist() == [(False, False, 2)] * 5


def test_evaluation_in_training_is_right_and_plays_other_games_than_the_benchmark():
    game = {"pack": REFERENCE / "one_blow.yaml", "characters": ["Smith"], "episodes": 20_000}
    rate = win_rate(castle_agents.load("random"), **game)
    assert rate.low < 0.6 < rate.high < rate.low + 0.015
    assert rate.value != castle_agents.evaluate(["random"], regret=False, **game).report["policies"][0]["win_rate"]


def test_regret_is_the_exact_distance_from_the_optimum():
    solution = castle_agents.solve("guardroom")
    report = castle_agents.evaluate(["optimal", "random"], pack="guardroom", episodes=4000).report
    optimal, random = report["policies"]
    assert report["optimum"] == pytest.approx(solution.win_probability)
    assert optimal["ci_low"] < report["optimum"] < optimal["ci_high"]
    assert optimal["regret"]["value"] == pytest.approx(0, abs=1e-9)
    regret = random["regret"]
    distance = solution.win_probability - solution.win_probability_at_random(*regret["by_kind"])
    assert regret["value"] == pytest.approx(distance, abs=regret["ci_high"] - regret["ci_low"])
    assert regret["by_kind"] == pytest.approx(dict.fromkeys(regret["by_kind"], 0) | {"resting": regret["value"]})


def test_regret_is_shown_where_it_is_cheap_or_asked_for():
    def optimum(**options):
        return castle_agents.evaluate(["random"], episodes=5, **options).report["optimum"]

    small = REFERENCE / "one_blow.yaml"
    assert optimum(pack=small, characters="Smith") == pytest.approx(0.6)
    assert optimum(pack=small, characters="Smith", regret=False) is None
    assert optimum(pack=small, players=1) is None
    assert 0 < optimum(pack=small, players=1, regret=True) < 1
    assert optimum(characters="Smith,Abbot") is None
