import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from castle_agents.reports.report_tables import party_table
from castle_agents.reports.tables import Table
from castle_env.recording import load_recording

ROOT = Path(__file__).parents[2]
OWN = "support.own_policies"
SHORT = ("--chapters", 3, "--health", 8, "--episodes", 100)


@pytest.fixture
def report(castle):
    def run(*arguments):
        status, out, err = castle(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_json_has_the_promised_shape_and_a_paired_difference(report):
    found = report("random", "heuristic", *SHORT)
    random, heuristic = found["policies"]
    assert (found["format"], found["baseline"], random["name"]) == (1, "heuristic", "random")
    assert 0 <= random["ci_low"] < random["win_rate"] < random["ci_high"] <= 1
    assert random["difference"]["value"] == pytest.approx(random["win_rate"] - heuristic["win_rate"])
    assert heuristic["difference"] is None
    assert found == report("random", "heuristic", *SHORT)
    assert found["policies"] != report("random", "heuristic", *SHORT, "--seed", 1)["policies"]


def test_each_party_size_is_the_same_as_when_played_alone(report):
    [both] = report("random", "--players", "2,3", *SHORT)["policies"]
    [alone] = report("random", "--players", 3, *SHORT)["policies"]
    assert both["by_size"][1] == alone["by_size"][0]
    assert sum(party["episodes"] for party in both["by_party"]) == both["episodes"] == 200
    assert sum(party["win_rate"] * party["episodes"] for party in both["by_party"]) == pytest.approx(
        200 * both["win_rate"]
    )


def test_cross_play_holds_both_seat_orders(report):
    [cross] = report("random", "heuristic", "--cross-play", *SHORT)["cross_play"]
    teams = report("random", "random+heuristic", "heuristic+random", "heuristic", *SHORT)["policies"]
    assert [cell["win_rate"] for row in cross["matrix"] for cell in row] == [team["win_rate"] for team in teams]
    assert teams[1]["mean_steps"] != teams[2]["mean_steps"]


def test_a_folder_of_runs_is_one_row(report, runs):
    group, one, baseline = report(f"ppo={runs}", runs / "seed-1", "--baseline", "random", *SHORT)["policies"]
    rates = [run["win_rate"] for run in group["runs"]]
    assert [run["name"] for run in group["runs"]] == ["ppo/seed-0", "ppo/seed-1", "ppo/seed-2"]
    assert rates[1] == one["win_rate"]
    assert group["ci_low"] < group["win_rate"] == pytest.approx(np.mean(rates))
    assert group["difference"]["value"] == pytest.approx(np.mean(rates) - baseline["win_rate"])
    assert group["runs"][2]["curve"]["win_rate"] == [0.1, 0.5]


def test_the_party_table_gives_each_policy_its_own_count_of_games(report):
    short, long = (report("random", "--episodes", episodes) for episodes in (200, 400))
    table = party_table(short | {"policies": short["policies"] + long["policies"]})
    counts = np.array([row[1].split(" / ") for row in table.rows], dtype=int)
    assert counts.sum(axis=0).tolist() == [200, 400]


def test_runs_that_never_win_still_get_an_interval(report, runs):
    _, group = report("random", runs, "--health", 1, "--episodes", 10)["policies"]
    assert group["win_rate"] == 0 < group["ci_high"]
    assert group["difference"]["ci_low"] < 0 < group["difference"]["ci_high"]


def test_the_example_is_short_and_beats_random(report, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert len((ROOT / "examples" / "own_policy.py").read_text("utf-8").splitlines()) < 30
    _, own = report("random", "examples.own_policy:Cautious", "--episodes", 300)["policies"]
    assert own["difference"]["value"] > 0


def test_what_a_policy_prints_stays_out_of_the_results(castle):
    _, out, err = castle(f"{OWN}:Chatty", *SHORT, "--json")
    assert json.loads(out)["policies"][0]["name"] == f"{OWN}:Chatty"
    assert "thinking" in err


@pytest.mark.parametrize("name", ["RaisesAtRest", "AlwaysPasses", "Exits"])
def test_a_faulty_policy_stops_the_benchmark_by_name_seed_and_step(castle, name):
    status, out, err = castle("random", f"heuristic+{OWN}:{name}", *SHORT, "--seed", 41)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert f"policy {OWN}:{name}, at step " in err
    assert "seed 41" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("random random", "named twice"),
        ("random --episodes 0", "episodes must be"),
        ("random --seed -1", "seed must be"),
        ("random --players 5", "from 1 to 4"),
        ("random --players two", "--players: 'two'"),
        ("random --players 3 --characters Smith,Abbot", "characters names 2"),
        ("random --pack nowhere", "no such file"),
        ("random --json --csv", "cannot both"),
        ("random --baseline heuristc", "did you mean 'heuristic'"),
        ("random+random+random", "fills 3 seats"),
        ("random+", "there is no policy"),
        ("random --cross-play", "at least two policies"),
        ("random random+heuristic --cross-play", "name each policy alone"),
        ("optimal", "too large to solve"),
    ],
)
def test_a_mistake_gets_one_message(castle, arguments, message):
    status, out, err = castle(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_out_writes_every_format_keeps_names_as_text_and_overwrites_nothing(castle, runs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name = "=1+[red]$_^$<b>"
    shutil.copytree(runs / "seed-0", "run")
    Path("run").rename(name)
    arguments = name, "_\x1b[2J=random", "--pack", "guardroom", "--episodes", 20, "--cross-play", "--out", "out"
    status, out, _ = castle(*arguments, "--details")
    assert status == 0
    assert name in out
    assert "\x1b" not in out
    with Path("out/results.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["policy"] for row in rows[::2]] == [f"'{name}"] * 2
    assert float(rows[0]["win_rate"]) == json.loads(Path("out/results.json").read_bytes())["policies"][0]["win_rate"]
    assert "<b>" not in Path("out/results.md").read_text("utf-8")
    for plot in ("win-rates", "survival", "cross-play", "learning-curves", "regret"):
        with Image.open(f"out/results-{plot}.png") as picture:
            assert np.ptp(picture) > 200
    status, _, err = castle(*arguments)
    assert (status, "already holds results.json" in err) == (2, True)


@pytest.mark.parametrize("name", ["=SUM(A1)", "+1", "-x", "@home", " =x"])
def test_csv_keeps_names_as_text_and_numbers_as_numbers(name):
    assert list(csv.reader(Table("", [name, "gain"], [[name, -0.5]]).csv().splitlines())) == [
        [f"'{name}", "gain"],
        [f"'{name}", "-0.5"],
    ]


def test_markdown_keeps_a_name_in_its_cell():
    assert Table("", ["Name"], [["a|[b](c)\n<i>"]]).markdown().splitlines()[2] == r"| a\|\[b\](c)\\n&lt;i&gt; |"


def test_record_keeps_the_first_wins_and_losses_with_what_the_policy_thought(castle, runs, tmp_path):
    arguments = (
        f"net={runs / 'seed-0'}",
        f"own={OWN}:Remembers",
        "--pack",
        "guardroom",
        "--episodes",
        200,
        "--record",
        tmp_path,
    )
    assert castle(*arguments)[0] == 0
    for name in ("net", "own"):
        kept = [load_recording(path) for path in tmp_path.glob(f"{name}-*")]
        assert sorted(recording.outcome for recording in kept) == ["lost"] * 3 + ["won"] * 3
        assert {0, 1, 2} <= {recording.game.episode for recording in kept}
        assert all(list(recording.replay())[-1].terminated for recording in kept)
    for step in load_recording(next(tmp_path.glob("net-2p-win-*"))).steps:
        assert step.probabilities[step.action] == max(step.probabilities.values())
        assert step.value is not None
    castle(*arguments)
    assert len(list(tmp_path.iterdir())) == 24
