"""A benchmark's JSON reads back, whichever release wrote it."""

import json

import pytest

import castle_agents
from castle_agents.benchmark.plots import plots_of
from castle_agents.benchmark.report import load_report
from castle_agents.benchmark.tables import written_as
from castle_env import CastleError
from support.released import FIXTURES


def stored(folder, policies, **options):
    report = castle_agents.evaluate(policies, episodes=30, **options).report
    (folder / "any.json").write_text(json.dumps(report), "utf-8")
    return report


@pytest.mark.parametrize("path", sorted(FIXTURES.parent.glob("*/results.json")), ids=lambda path: path.parent.name)
def test_a_released_results_file_still_gives_every_table_and_plot(path):
    report = load_report(path)
    assert "points of win probability given up" in written_as("text", report, details=True)
    assert len(written_as("csv", report).splitlines()) > len(report["policies"]) > 1
    assert {"win-rates", "differences", "regret"} <= set(plots_of(report))


def test_a_report_is_of_its_type_and_reads_back_as_it_was(tmp_path):
    options = {"env": "private", "pack": "guardroom", "channel": "muted", "cross_play": True}
    report = stored(tmp_path, ["heuristic", "random"], **options)
    assert load_report(tmp_path / "any.json") == report
    (tmp_path / "any.json").write_text(json.dumps(report | {"seed": "one"}), "utf-8")
    with pytest.raises(CastleError, match=r"any\.json: is not a benchmark's report: seed: "):
        load_report(tmp_path / "any.json")


def test_a_stored_part_of_regret_that_is_below_zero_is_mended_as_it_is_read(tmp_path):
    report = stored(tmp_path, ["random"], pack="guardroom")
    regret = report["policies"][0]["regret"]
    regret["by_kind"] |= {"resting": regret["value"] + 0.01, "turning": -0.01}
    (tmp_path / "any.json").write_text(json.dumps(report), "utf-8")
    parts = load_report(tmp_path / "any.json")["policies"][0]["regret"]["by_kind"]
    assert (parts["resting"], parts["turning"]) == pytest.approx((regret["value"], 0))
