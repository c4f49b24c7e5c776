"""`castle solve`, its progress and its refusals."""

import json
from functools import partial

import pytest

from castle_agents import progress, solve
from castle_agents.planning.judges import find_judge
from castle_agents.planning.solver import TooLargeError, budget
from castle_agents.planning.solver.kinds import KINDS
from castle_env.games import Settings


@pytest.fixture
def run(command):
    return partial(command, "solve")


def test_json_has_the_solution(run):
    status, out, _ = run("guardroom", "--characters", "cook,Abbot", "--health", "4", "--chapters", "1", "--json")
    result, solution = json.loads(out), solve("guardroom", ["Cook", "Abbot"], health=4, chapters=1)
    assert (status, result["format"], result["characters"]) == (0, 1, ["Cook", "Abbot"])
    assert (result["win_probability"], result["states"]) == (solution.win_probability, solution.states)


def test_skills_lists_every_kind(run):
    result = json.loads(run("guardroom", "--skills", "--json")[1])
    assert tuple(result["at_random"]) == KINDS
    text = run("guardroom", "--skills")[1]
    assert f"{result['win_probability']:.9f}" in text
    assert f"resting at random:  {result['at_random']['resting']:.9f}" in text


def test_a_long_solve_reports_to_a_pipe(run, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_LINES", 0)
    _, out, err = run("guardroom", "--json")
    assert "Exploring: " in err
    assert "Valuing: " in err
    assert json.loads(out)["states"] > 0


def test_the_standard_pack_is_refused_with_what_to_shrink(run):
    status, out, err = run("standard", "--characters", "Smith,Tailor")
    assert (status, out) == (2, "")
    for words in (
        "too large to solve in 4 GiB",
        "kinds of item",
        "shuffle: false",
        "--chapters",
        "--health",
        "--memory",
    ):
        assert words in err


def test_a_pack_with_no_party_needs_characters(run):
    status, _, err = run("standard")
    assert status == 2
    assert "names no party" in err


def test_a_small_budget_is_refused_from_the_sample():
    with pytest.raises(TooLargeError, match="games show it to have more than") as refusal:
        solve("pest_house", memory="1MiB")
    assert "memory=" in str(refusal.value) and "--" not in str(refusal.value)


def test_the_solver_as_a_judge_names_no_flag_since_any_command_may_show_its_refusal():
    with pytest.raises(TooLargeError, match="shrink") as refusal:
        find_judge(Settings(pack="pest_house"), "solver", "1MiB")
    assert "--" not in str(refusal.value) and "memory=" not in str(refusal.value)


def test_a_pack_that_passes_the_sample_is_refused_when_it_fills_the_budget(monkeypatch):
    monkeypatch.setattr(budget, "least_positions", lambda settings: 0)
    with pytest.raises(TooLargeError, match=r"it passed [\d,]+ positions"):
        solve("spoils", memory="8MiB")


def test_a_solution_stays_within_its_budget():
    assert solve("spoils", memory="32MiB").nbytes <= 32 * 2**20


@pytest.mark.parametrize("memory", ["lots", "", "-1GiB", "4", "0GiB", "1e9", "9" * 400])
def test_a_bad_memory_size_is_refused(run, memory):
    status, _, err = run("guardroom", f"--memory={memory}")
    assert status == 2
    assert "such as 512MiB" in err


@pytest.mark.parametrize(("size", "expected"), [("512MiB", 2**29), (" 1.5 gb ", 3 * 2**29), (2**20, 2**20)])
def test_memory_sizes(size, expected):
    assert budget.parse_memory(size) == expected
