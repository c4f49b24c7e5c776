import csv
import json
from pathlib import Path

import numpy as np
import pytest

import castle_agents
from castle_agents.evaluation.statistics import bounded_mean
from castle_agents.planning.judges import find_judge
from castle_agents.planning.solver.kinds import KINDS
from castle_env import CastleError, dark_castle_v0
from castle_env.games import Positions, Settings
from scripts.checks import coverage
from support.own_policies import First, HasAPlan, ReadsPositions

ROOT = Path(__file__).parents[2]
TASK = {"pack": "guardroom", "episodes": 300}


@pytest.fixture(scope="module")
def results():
    return castle_agents.evaluate(["heuristic", "optimal", "random"], **TASK)


def test_under_the_solver_each_adjusted_result_is_the_optimum_less_regret(results):
    optimum, (heuristic, optimal, _) = results.report["optimum"], results.report["policies"]
    assert results.report["judge"] == "solver"
    for games in results.games.values():
        assert games["luck_adjusted"] + games["regret"] == pytest.approx(optimum)
    assert heuristic["regret"]["exact"] is True
    assert heuristic["luck_adjusted"]["win_rate"] == pytest.approx(optimum - heuristic["regret"]["value"])
    assert optimal["luck_adjusted_difference"]["value"] == pytest.approx(heuristic["regret"]["value"])
    assert optimal["luck_adjusted"]["ci_low"] < optimum < optimal["luck_adjusted"]["ci_high"]


def test_the_tables_and_csv_show_the_adjusted_figures_beside_the_plain(results, castle):
    heuristic, optimal, _ = results.report["policies"]
    adjusted = heuristic["luck_adjusted"]
    times = ((heuristic["ci_high"] - heuristic["ci_low"]) / (adjusted["ci_high"] - adjusted["ci_low"])) ** 2
    row = str(results).splitlines()[3]
    assert times > 20
    assert all(text in row for text in (f"{heuristic['win_rate']:.1%}", f"{adjusted['win_rate']:.2%}", f"{times:.0f}x"))
    assert f"{100 * optimal['luck_adjusted_difference']['value']:+.2f} (" in str(results)
    for heading in ("Luck-adjusted", "Fewer games", "Mean depth", "Regret", "Resting", "Points a game"):
        assert str(results).count(f"\n  {heading}: ") == 1  # explained under the first table that has it
    assert "Cut short" not in str(results)  # a column that is not there
    _, out, _ = castle("heuristic", "--pack", "guardroom", "--episodes", 300, "--csv", "--judge", "solver")
    [row] = csv.DictReader(out.splitlines())
    assert (row["judge"], float(row["luck_adjusted"])) == ("solver", adjusted["win_rate"])


def test_luck_can_be_taken_out_without_regret(results):
    [alone] = castle_agents.evaluate("heuristic", judge="solver", regret=False, **TASK).report["policies"]
    assert alone["regret"] is None
    assert alone["luck_adjusted"] == pytest.approx(results.report["policies"][0]["luck_adjusted"])
    neither = castle_agents.evaluate("heuristic", regret=False, **TASK).report
    assert (neither["judge"], neither["policies"][0]["luck_adjusted"]) == (None, None)


def test_the_luck_of_the_party_is_taken_out_too():
    games = castle_agents.evaluate("optimal", pack=ROOT / "tests/reference/one_blow.yaml", players=1, episodes=50).games
    assert np.ptp(games["optimal"]["luck_adjusted"]) < 1e-9


def test_a_folder_of_runs_is_adjusted_like_its_runs(runs):
    found = castle_agents.evaluate({"net": runs, "best": "optimal"}, baseline="best", **TASK)
    net, best = found.report["policies"]
    mean = np.mean([found.games[run["name"]]["luck_adjusted"] for run in net["runs"]])
    assert net["luck_adjusted"]["ci_low"] < net["luck_adjusted"]["win_rate"] == pytest.approx(mean)
    assert net["luck_adjusted_difference"]["value"] == pytest.approx(mean - best["optimum"])


def test_an_interval_leaves_room_for_what_was_not_seen_and_leans_to_the_long_tail():
    assert bounded_mean([0.6] * 100, 0, 1)[:3] == pytest.approx((0.6, 0.582, 0.612))
    assert bounded_mean([0.6], 0, 1)[:3] == (0.6, 0, 1)
    assert bounded_mean([-0.3, 0.1] * 50, 0, 1)[:3] == pytest.approx((0, 0, 1.984 * 0.2 / 99**0.5), abs=1e-4)
    # Ten rare events: the exact Poisson interval on their count is 4.8 to 18.4, and the normal one 3.8 to 16.2.
    rare = bounded_mean(np.arange(10_000) < 10, 0, 1)
    assert (10_000 * rare.low, 10_000 * rare.high) == pytest.approx((4.8, 18.4), abs=0.8)


def test_an_estimate_below_zero_is_shown_as_a_bound_and_saves_no_games():
    results = castle_agents.evaluate("random", episodes=100, judge="expert", regret=False, seed=2)
    [row] = results.report["policies"]
    assert results.games["random"]["luck_adjusted"].mean() < 0 < row["win_rate"] < row["luck_adjusted"]["ci_high"]
    *_, bound, high, fewer_games, _ = str(results).splitlines()[3].split()
    assert (bound, high) == ("under", f"{row['luck_adjusted']['ci_high']:.2%}")
    assert float(fewer_games.removesuffix("x")) < 1


def test_the_exact_win_rates_of_the_coverage_check_are_the_solvers():
    settings, solution = Settings(pack="guardroom"), castle_agents.solve("guardroom")
    solver = find_judge(settings, "solver")
    found = [coverage.exact_win_rate(coverage.Player(name, solver, 0), settings) for name in ("optimal", "random")]
    assert found == pytest.approx([solution.win_probability, solution.win_probability_at_random(*KINDS)])


@pytest.mark.parametrize("judge", ["solver", "poor", pytest.param("expert", marks=pytest.mark.slow)])
def test_adjusted_intervals_hold_the_exact_win_rate(judge):
    found = list(coverage.measure("guardroom", [judge], [50], games=3000))
    assert min(finding.covered.value for finding in found) > 0.85
    assert coverage.pooled(found).value > 0.92


@pytest.mark.slow
def test_regret_on_a_pack_too_large_to_solve_is_the_experts_estimate(castle):
    status, out, err = castle("expert:1", "random", "--regret", "--episodes", 4, "--json")
    assert status == 0, err
    report = json.loads(out)
    expert, random = report["policies"]
    assert (report["judge"], report["optimum"], random["regret"]["exact"]) == ("expert", None, False)
    assert random["regret"]["value"] > 0.1 + expert["regret"]["value"]
    assert "Regret, estimated by the expert" in castle("random", "--judge", "expert", "--episodes", 4)[1]


def test_objects_play_as_their_specs_do_and_any_game_comes_back_as_a_recording():
    policies = ["support.own_policies:First", HasAPlan(), ["random", First()], castle_agents.load("heuristic")]
    found = castle_agents.evaluate(policies, players=[2, 3], chapters=3, health=6, episodes=40)
    by_spec, mine, mixed, heuristic = found.games.values()
    assert list(found.games) == [policies[0], "HasAPlan", "random+First", "heuristic"]
    assert found.report["baseline"] == "heuristic"
    assert by_spec.tobytes() == mine.tobytes() != mixed.tobytes()
    assert [games["won"].mean() for games in found.games.values()] == [p["win_rate"] for p in found.report["policies"]]
    row = np.flatnonzero(heuristic["won"] & ~mine["won"])[-1]
    recording = found.recording("HasAPlan", row)
    assert (recording.outcome, len(recording.steps)) == ("lost", mine["steps"][row])
    assert (len(recording.party), recording.game.episode) == (3, row - 40)


@pytest.mark.parametrize(
    ("policies", "message"),
    [
        ([], "at least one policy"),
        ([First], r"First is a class"),
        ([3], "a policy needs act"),
        ([First(), First()], "pass a dict of labels"),
        ([[]], "a mixed team needs"),
    ],
)
def test_a_mistake_in_python_names_its_cause(policies, message):
    with pytest.raises(CastleError, match=message):
        castle_agents.evaluate(policies, episodes=1)


def test_a_policy_that_opts_in_gets_positions_and_no_dice():
    planner = ReadsPositions()
    games = castle_agents.evaluate([planner, First()], regret=False, **TASK).games
    assert games["ReadsPositions"].tobytes() == games["First"].tobytes()
    assert {type(seen) for seen in planner.seen} == {Positions}
    env = dark_castle_v0.env(pack="guardroom")
    env.reset(seed=0)
    loaded = castle_agents.load("support.own_policies:ReadsPositions", env=env)
    assert loaded.act(*env.last()[0].values()) == 0
    assert list(loaded.seen[0]) == [env.position()]


def test_a_planner_that_raises_is_named_with_its_game():
    planner = ReadsPositions()
    planner.seen = None
    with pytest.raises(CastleError, match=r"ReadsPositions, at step 0 .* act_on_positions raised AttributeError"):
        castle_agents.evaluate(planner, episodes=3)


def test_the_expectimax_example_is_short_and_beats_random(castle, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert len((ROOT / "examples" / "expectimax.py").read_text("utf-8").splitlines()) < 50
    _, out, err = castle("random", "examples.expectimax:Expectimax", "--pack", "guardroom", "--episodes", 40, "--json")
    assert json.loads(out)["policies"][1]["luck_adjusted_difference"]["ci_low"] > 0.1, err
