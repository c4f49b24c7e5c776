"""`castle benchmark --task`: the task's test, and the stored references beside it."""

import csv
import io
import json

import pytest

import castle_agents
from castle_agents.benchmark.plots import plots_of
from castle_agents.benchmark.report import load_report
from castle_agents.benchmark.tables import written_as
from castle_agents.suite import references

GAMES = 300


def played(policies, **options):
    return castle_agents.evaluate(policies, task="guardroom", episodes=GAMES, **options).report


@pytest.fixture(scope="module")
def report(runs, tmp_path_factory):
    """Three runs and `random`, beside references made of those very runs, one at a time, and of the heuristic."""
    stored = references.load_references("guardroom")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(references, "FOLDER", tmp_path_factory.mktemp("references"))
        files = {stored["ppo"].file(seed): runs / f"seed-{seed}" for seed in range(3)}
        for file, policy in (files | {stored["heuristic"].file(None): "heuristic"}).items():
            (run,) = played(policy)["policies"][0]["runs"]
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(json.dumps(run | {"seed": 0}), "utf-8")
        return played({"mine": runs, "random": "random"})


def test_seeds_that_were_stored_apart_pool_as_those_that_are_played_together(report):
    assert report["task"] == {"name": "guardroom", "version": 1, "steps": 2_000_000}
    mine = report["policies"][0]
    stored = report["references"][0]
    assert (stored["name"], len(stored["runs"]), stored["shortfall"]) == ("ppo", 3, "3 of 5 seeds")
    assert mine["score"] == {key: mine["regret"][key] for key in ("value", "ci_low", "ci_high")}
    assert stored["score"] == pytest.approx(mine["score"], abs=0.005)
    assert (stored["win_rate"], stored["episodes"]) == pytest.approx((mine["win_rate"], GAMES), abs=1e-5)
    gain = mine["over_references"]["ppo"]
    assert gain["ci_low"] < gain["value"] == 0 < gain["ci_high"]


def test_a_difference_from_a_reference_is_that_of_the_scores(report):
    own = report["policies"][1]
    gain = own["over_references"]["heuristic"]
    assert gain["value"] == pytest.approx(own["score"]["value"] - report["references"][1]["score"]["value"], abs=1e-5)
    assert gain["ci_low"] > 0


def test_every_form_has_the_references_and_the_departures(report, tmp_path):
    assert report["policies"][0]["departures"] == ["an unknown budget", "tested on 300 games in place of 2,000"]
    assert report["missing_references"] == ["optimal"]
    for style in ("text", "markdown", "html"):
        written = written_as(style, report)
        assert all(words in written for words in ("3 of 5 seeds", "an unknown budget", "not been made yet: optimal"))
    assert "mine (departs from the task)" in written_as("latex", report)
    lines = list(csv.DictReader(io.StringIO(written_as("csv", report))))
    assert [line["reference"] for line in lines] == ["", "", "learner", "floor"]
    assert all(line["task"] == "guardroom" and line["score"] and line["departures"] for line in lines)
    (axes,) = plots_of(report)["learning-curves"].axes
    assert (len(axes.lines), len(axes.collections)) == (4, 2)
    (tmp_path / "results.json").write_text(written_as("json", report), "utf-8")
    assert written_as("text", load_report(tmp_path / "results.json")) == written_as("text", report)


def test_what_a_judge_taught_stands_apart():
    report = castle_agents.evaluate(["apprentice", "heuristic"], task="open-2", episodes=2, seed=1).report
    untaught, taught, *_ = written_as("text", report).split("\n\n")
    assert "\napprentice (" in taught and "judge taught" in taught and "\napprentice (" not in untaught
    assert report["policies"][1]["departures"][1:] == ["tested on the games of seed 1"]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--task signals-3 --signals 2", "leave out --signals"),
        ("--task signals-3 --env open", "leave out --env"),
        ("--task open-2 --players 3", "leave out --players"),
        ("--task open-2 --pack unseen", "leave out --pack"),
        ("--task guardroom --characters Tailor,Smith", "leave out --characters"),
        ("--task signals-3 --partners test", "--partners"),
        ("--task strangers-3 --partners train", "--partners"),
        ("--task signals-3 --channel muted", "--channel"),
        ("--task guardroom --no-regret", "regret"),
        ("--task generated-3 --baseline search", "--baseline"),
        ("--task signal-3", "signals-3"),
    ],
)
def test_a_flag_that_contradicts_the_task_is_refused(castle, flags, said):
    status, _, error = castle("random", *flags.split())
    assert status == 2 and said in error


def test_a_flag_that_agrees_with_the_task_changes_nothing(castle):
    plain = "random", "--task=silent-3", "--episodes=2", "--json"
    status, out, _ = castle(*plain, "--players=3", "--signals=0", "--pack=standard", "--seed=0")
    assert (status, out) == (0, castle(*plain)[1]) and json.loads(out)["signals"] == 0
