import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import castle_agents
from castle_agents.benchmark.plots import plots_of
from castle_agents.benchmark.report import load_report
from castle_agents.benchmark.tables import written_as
from castle_env import CastleError
from scripts.pages import results as results_page
from support.released import FIXTURES

ROOT = Path(__file__).parents[2]
README = "Before\n<!-- results -->\nold\n<!-- /results -->\nAfter\n"


@pytest.fixture
def project(tmp_path):
    (tmp_path / "results").mkdir()
    (tmp_path / "README.md").write_text(README, "utf-8")
    return tmp_path


def add(project, name, policies, **options):
    report = castle_agents.evaluate(policies, episodes=30, **options).report
    (project / "results" / f"{name}.json").write_text(json.dumps(report), "utf-8")
    return report


def test_the_page_and_headline_come_from_the_files(project, runs):
    standard = add(project, "standard", [f"ppo={runs}", "heuristic"])
    add(project, "standard-mine", ["mine=random", "heuristic"])
    add(project, "cross-play", ["random", "heuristic"], cross_play=True)
    task = add(project, "task-guardroom", ["heuristic", "random", f"one={runs / 'seed-0'}"], pack="guardroom")
    results_page.update(project, check=False)
    readme, page = ((project / name).read_text("utf-8") for name in ("README.md", "docs/results.md"))
    assert re.fullmatch(r"Before\n<!-- results -->\n\nThese .*\n\n(\|.*\n){5}\n<!-- /results -->\nAfter\n", readme)
    assert f"| `heuristic` | Rules of thumb | {standard['policies'][1]['win_rate']:.1%} (" in readme
    assert "| mine |" in readme
    by_name = {policy["name"]: policy for policy in task["policies"]}
    [row] = [line for line in page.splitlines() if line.startswith("| guardroom |")]
    assert row.startswith(f"| guardroom | {by_name['one']['win_rate']:.1%} (")
    assert row.count("%") == 1  # the heuristic's win rate stands with the ladder
    assert all(f"| {100 * policy['regret']['value']:.2f} (" in row for policy in by_name.values())
    assert "Each run took 200 steps and 0.0 minutes." in page
    assert "best play known" not in page
    pictures = re.findall(r"!\[.*\]\((.*)\)", page)
    assert len(pictures) == 5
    assert all((project / "docs" / picture).is_file() for picture in pictures)
    results_page.update(project, check=True)
    (project / "results" / "standard-mine.json").unlink()
    with pytest.raises(CastleError, match="does not match"):
        results_page.update(project, check=True)


def test_the_expert_is_shown_as_the_best_play_known(project):
    add(project, "standard", ["heuristic"], pack="guardroom")
    judged = add(project, "standard-expert", ["heuristic", "expert=optimal"], pack="guardroom")
    with pytest.raises(CastleError, match="--judge expert"):
        results_page.update(project, check=False)
    judged["policies"][1]["spec"] = judged["judge"] = "expert"
    (project / "results" / "standard-expert.json").write_text(json.dumps(judged), "utf-8")
    results_page.update(project, check=False)
    readme, page = ((project / name).read_text("utf-8") for name in ("README.md", "docs/results.md"))
    assert f"| `expert` | Plans, and sees everything; the best play known | {judged['optimum']:.1%} (" in readme
    assert "The expert's row is [luck-adjusted]" in readme
    assert f"| expert | Plans, and sees everything | {judged['optimum']:.2%} (" in page
    assert f"| heuristic | baseline | {100 * judged['policies'][0]['regret']['value']:.2f} (" in page
    assert "not a proven optimum, and [its page](expert.md)" in page


@pytest.mark.parametrize("path", sorted(FIXTURES.parent.glob("*/results.json")), ids=lambda path: path.parent.name)
def test_a_released_results_file_still_gives_every_table_and_plot(path):
    report = load_report(path)
    assert "points of win probability given up" in written_as("text", report, details=True)
    assert len(written_as("csv", report).splitlines()) > len(report["policies"]) > 1
    assert {"win-rates", "differences", "regret"} <= set(plots_of(report))


def test_a_report_is_of_its_type_and_reads_back_as_it_was(project):
    options = {"env": "private", "pack": "guardroom", "channel": "muted", "cross_play": True}
    report = add(project, "any", ["heuristic", "random"], **options)
    assert load_report(project / "results" / "any.json") == report
    (project / "results" / "any.json").write_text(json.dumps(report | {"seed": "one"}), "utf-8")
    with pytest.raises(CastleError, match=r"any\.json: is not a benchmark's report: seed: "):
        load_report(project / "results" / "any.json")


def test_a_stored_part_of_regret_that_is_below_zero_is_mended_as_it_is_read(project):
    report = add(project, "any", ["random"], pack="guardroom")
    regret = report["policies"][0]["regret"]
    regret["by_kind"] |= {"resting": regret["value"] + 0.01, "turning": -0.01}
    (project / "results" / "any.json").write_text(json.dumps(report), "utf-8")
    parts = load_report(project / "results" / "any.json")["policies"][0]["regret"]["by_kind"]
    assert (parts["resting"], parts["turning"]) == pytest.approx((regret["value"], 0))


def test_rows_from_other_games_are_not_merged(project):
    add(project, "standard", ["heuristic"])
    add(project, "standard-mine", ["random", "heuristic"], seed=1)
    with pytest.raises(CastleError, match=r"standard-mine\.json: its seed is 1"):
        results_page.update(project, check=False)
    assert (project / "README.md").read_text("utf-8") == README


@pytest.mark.slow
def test_the_two_scripts_work_together(project, runs):
    def script(name, *arguments):
        subprocess.run([sys.executable, ROOT / "scripts" / "pages" / name, *arguments], check=True)

    agents = "--ppo", runs, "--without", "pretrained", "--search", "search:2"
    script(
        "run_benchmarks.py", "standard", "standard-search", *agents, "--episodes", "20", "--out", project / "results"
    )
    script("results.py", "--root", project)
    page = (project / "docs" / "results.md").read_text("utf-8")
    assert "| search:2 |" in page
    made = json.loads((project / "results" / "standard-search.json").read_bytes())["command"]
    assert made == "castle benchmark search:2 heuristic --pack standard --players 2,3,4 --episodes 20 --json"
