"""A benchmark over a pool of packs."""

import json

import numpy as np
import pytest

import castle_agents
from castle_agents.benchmark.tables import written_as
from castle_agents.evaluation.statistics import pooled_difference
from scripts.checks import pack_intervals

PACKS = ["guardroom", "spoils", "chain_gang"]  # whose parties differ in size
GAMES = 60


@pytest.fixture(scope="module")
def results():
    return castle_agents.evaluate("random", pack=PACKS, episodes=GAMES)


@pytest.mark.parametrize("pack", PACKS)
def test_each_game_is_played_judged_and_worded_as_on_its_pack_alone(results, pack):
    alone = castle_agents.evaluate("random", pack=pack, episodes=GAMES)
    games = results.games["random"]
    own = games["pack"] == alone.recording("random", 0).pack["name"]
    assert own.any()
    for column in alone.games["random"].dtype.names:
        np.testing.assert_allclose(games[column][own], alone.games["random"][column][own], atol=1e-6)
    pooled, single = (each.decisions["random"] for each in (results, alone))
    assert pooled[own[pooled["episode"]]].tolist() == single[own[single["episode"]]].tolist()
    assert results.recording("random", own.argmax()).steps == alone.recording("random", own.argmax()).steps


def test_the_headline_is_the_lead_over_the_heuristic_with_the_spread_between_packs(results):
    report = results.report
    assert (report["baseline"], report["packs"], report["players"]) == ("heuristic", 3, ["2 or 3"])
    row = report["policies"][0]
    own, baseline = (results.games[name]["won"][None] for name in ("random", "heuristic"))
    of_games = pooled_difference(own, baseline)
    assert row["difference"]["value"] == pytest.approx(of_games.value)
    assert row["difference"]["ci_low"] < of_games.low
    assert written_as("text", report).startswith("The lead over heuristic")
    assert row["regret"]["exact"]
    assert sum(each["episodes"] for each in row["by_pack"]) == GAMES
    assert sum(each["losses"] for each in row["losses_by_card"]) == results.games["random"]["lost"].sum()
    assert row["survival"][-1] == pytest.approx(row["win_rate"])


def test_a_list_on_the_command_line_in_the_private_game(castle):
    status, out, _ = castle("pretrained", "--env=private", "--pack=standard,generated:0-1", "--episodes=6", "--json")
    row = json.loads(out)["policies"][0]
    assert (status, row["leaks"]) == (0, ["trained on 1 of these 3 packs"])
    assert row["runs"][0]["symbols"][0]["times_shown"]


@pytest.mark.parametrize(("packs", "runs"), [(5, 1), (100, 3)])
def test_intervals_over_packs_cover_the_truth_19_times_in_20(packs, runs):
    lead, without_packs, from_reference = pack_intervals.coverage(packs, runs, games=1000, trials=150)
    assert 0.9 < lead < 1
    assert without_packs < 0.8 if packs == 5 else from_reference > 0.9
