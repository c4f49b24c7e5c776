"""The tutorial is committed as it ran, and what its text says of its outputs is true."""

import json
import re

import nbformat
import pytest

import castle_agents
from scripts.docs.tutorial import TUTORIAL, executed


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def printed_by(notebook):
    return "".join(output.get("text", "") for cell in code_cells(notebook) for output in cell.outputs)


def test_it_is_committed_after_one_run_from_top_to_bottom():
    cells = code_cells(nbformat.read(TUTORIAL, as_version=4))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert all(cell.outputs for cell in cells)
    assert not [output for cell in cells for output in cell.outputs if output.output_type == "error"]


def test_it_is_small_and_names_no_machine():
    notebook = json.loads(TUTORIAL.read_text(encoding="utf-8"))
    assert TUTORIAL.stat().st_size < 1_500_000  # most of it is the replay, which grows with its game
    assert not re.findall(r"[\s\"'(](?:/tmp|/home|/root|/work|/Users|/var)/\S*", json.dumps(notebook))


@pytest.mark.slow
def test_it_runs_and_bears_out_its_text(tmp_path):
    printed = printed_by(executed(tmp_path))
    before, after = map(int, re.findall(r"makes that mistake (\d+) times", printed))
    policies = ["random", tmp_path / "runs/first", "heuristic", tmp_path / "runs/taught"]
    random, first, heuristic, taught = castle_agents.evaluate(policies).report["policies"]
    assert random["ci_high"] < first["ci_low"] < first["ci_high"] < min(heuristic["ci_low"], taught["ci_low"])
    assert after < before
