"""`castle benchmark --partners`, and the suite that it plays."""

import csv
import hashlib
import io
import json

import numpy as np
import pytest

import castle_agents
from castle_agents.benchmark.tables import written_as
from castle_agents.evaluation.series import evaluate_team
from castle_agents.evaluation.statistics import bounded_mean
from castle_agents.planning.judges import find_judge
from castle_agents.teams import partners
from castle_agents.teams.team import Team
from castle_env.games import Settings
from castle_env.turns import PRIVATE

EPISODES = 3
TWO_TEAMS = ["scripted-silent", "taught-4"]


@pytest.fixture(scope="module")
def results():
    """Two teams are enough to check the sums, and take a quarter of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partners, "partners_in", lambda _: [partners.suite()[name] for name in TWO_TEAMS])
        return castle_agents.evaluate(["heuristic", "newcomer"], env="private", partners="test", episodes=EPISODES)


def test_the_suite_is_frozen():
    files = sorted({*partners.FOLDER.iterdir(), *(each.file for each in partners.suite().values() if each.file)})
    contents = (file.read_bytes().replace(b"\r\n", b"\n") for file in files)
    assert hashlib.sha256(b"".join(contents)).hexdigest()[:16] == "dc40d98eaf760952"
    assert sum(file.stat().st_size for file in files) < 4 * 2**20


def test_every_team_plays_the_games_that_it_played_when_it_was_frozen():
    settings = Settings(PRIVATE, chapters=4)
    steps = {
        name: evaluate_team(Team([partner] * 3, settings=settings), settings, 2, 0).outcomes["steps"].tolist()
        for name, partner in partners.suite().items()
    }
    assert steps == {
        "scripted": [40, 61],
        "scripted-hoarder": [40, 57],
        "taught-1": [42, 58],
        "taught-2": [46, 63],
        "taught-shirker": [43, 47],
        "taught-careless": [40, 45],
        "taught-silent-1": [51, 53],
        "regret-1": [45, 54],
        "mappo-silent": [40, 54],
        "scripted-silent": [51, 55],
        "scripted-shirker": [35, 57],
        "taught-4": [38, 56],
        "taught-hoarder": [37, 37],
        "taught-eager": [44, 55],
        "taught-silent-2": [41, 48],
        "regret-2": [46, 53],
        "recurrent-mappo": [47, 49],
        "ippo-silent": [35, 44],
    }


def test_the_sets_share_no_team():
    def players(which):
        return {each.file or (each.silent, *each.guesses.items()) for each in partners.partners_in(which)}

    assert not players("train") & players("test")


def test_a_pairing_is_the_mixed_team_that_it_stands_for(results):
    games = results.games["newcomer"]
    assert [tuple(row) for row in games[["partner", "seat"]][::EPISODES]] == [
        (name, seat) for name in TWO_TEAMS for seat in range(3)
    ]
    settings = Settings(PRIVATE)
    team = Team(["partners/taught-4", "newcomer", "partners/taught-4"], settings=settings)
    alone = evaluate_team(team, settings, EPISODES, 0, index=2**33 + 4, judge=find_judge(settings), regret=False)
    paired = games[(games["partner"] == "taught-4") & (games["seat"] == 1)]
    assert paired["steps"].tolist() == alone.outcomes["steps"].tolist()
    np.testing.assert_allclose(paired["luck_adjusted"], alone.judgement.luck_adjusted, atol=1e-5)


def test_every_game_has_a_castle_of_its_own_and_counts_as_one(results):
    assert len({results.recording("heuristic", row).game for row in range(6 * EPISODES)}) == 6 * EPISODES
    for row in results.report["policies"]:
        test, games = row["ad_hoc"], results.games[row["name"]]
        for rate in (test, row["luck_adjusted"]):
            figures = [rate[key] for key in ("win_rate", "ci_low", "ci_high", "episodes")]
            assert figures == pytest.approx(bounded_mean(games["luck_adjusted"], 0, 1))
        for team, name in zip(test["by_partner"], TWO_TEAMS, strict=True):
            assert team["ci_high"] == bounded_mean(games["luck_adjusted"][games["partner"] == name], 0, 1).high
    assert results.report["partners"] == {"set": "test", "suite": 1}
    # A partner's teacher is no mark against the policy that is tested.
    assert [row["taught_by"] for row in results.report["policies"]] == [None, "expert"]


def test_the_thirds_of_the_castle_add_up_to_the_regret_beside_the_team_that_signals(results):
    games = results.games["newcomer"][results.games["newcomer"]["partner"] == "taught-4"]
    reached = (games["cleared"][:, None] >= np.arange(17)).sum(axis=0)
    cards = [reached[:6].sum(), reached[6:12].sum(), reached[12:].sum()]
    stages = results.report["policies"][1]["ad_hoc"]["regret_per_card"]
    assert np.dot([stage["value"] for stage in stages.values()], cards) == pytest.approx(
        games["regret"].sum(), abs=1e-4
    )


def test_the_mistakes_are_the_tested_policys_own(results):
    examples = [line["example"] for line in results.report["policies"][0]["mistakes"]["by_action"]]
    games, decisions = results.games["heuristic"], results.decisions["heuristic"]
    assert examples
    for example in examples:
        (decision,) = decisions[(decisions["game"] == example["game"]) & (decisions["step"] == example["step"])]
        assert decision["seat"] == games["seat"][example["game"]]


def test_every_form_of_report_has_the_pairings(results):
    rows = list(csv.DictReader(io.StringIO(written_as("csv", results.report))))
    assert [(row["policy"], row["teammates"]) for row in rows[1:4]] == [
        ("newcomer", ""),
        *(("heuristic", name) for name in TWO_TEAMS),
    ]
    assert float(rows[1]["luck_adjusted"]) == results.report["policies"][1]["ad_hoc"]["win_rate"]
    for style in ("text", "markdown", "latex", "html"):
        assert "taught-4" in written_as(style, results.report, details=True)
    recording = results.recording("newcomer", 4 * EPISODES)
    assert recording.policy == "newcomer in seat 1 beside taught-4"


@pytest.mark.slow
def test_the_command_gives_the_same_on_any_threads_and_writes_its_files(command, tmp_path):
    test = "benchmark", "pretrained", "--partners=train", "--episodes=2", "--json"
    one, two = command(*test, "--threads=1"), command(*test, "--threads=2", f"--out={tmp_path}/report")
    assert one[0] == 0 and one[1] == two[1]
    assert len(json.loads(one[1])["policies"][0]["ad_hoc"]["by_partner"]) == 9
    assert (tmp_path / "report/results-partners.png").exists()
    last = (tmp_path / "report/results-games.csv").read_text(encoding="utf-8").splitlines()[-1]
    assert ",mappo-silent,2," in last


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("random --env=open --partners=test", "leave out --env"),
        ("random --env=private --partners=tset", "test"),
        ("random --env=private --partners=test --players=2", "leave out --players"),
        ("random --env=private --partners=test --signals=0", "leave out --signals"),
        ("random --env=private --partners=test --pack=undercroft", "leave out --pack"),
        ("random --env=private --partners=test --health=9", "leave out --health"),
        ("random --env=private --partners=test --chapters=3", "leave out --chapters"),
        ("random+heuristic --env=private --partners=test", "name each policy alone"),
        ("random heuristic --env=private --partners=test --cross-play", "choose one"),
    ],
)
def test_another_game_is_refused(command, arguments, said):
    status, _, error = command("benchmark", *arguments.split())
    assert status == 2 and said in error
