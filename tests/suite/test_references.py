"""The references' files, the script that remakes them, and the manual's results."""

import json
import re

import pytest

import castle_agents
from castle_agents.benchmark.plots import learning_curves
from castle_agents.benchmark.scores import reference_rows
from castle_agents.experiments.plans import plan_runs
from castle_agents.runs.config import changed
from castle_agents.runs.folder import start_run
from castle_agents.runs.record import package_commit
from castle_agents.suite import references, tasks
from castle_env import CastleError
from scripts import references as script
from scripts.pages import results
from scripts.pages.parts import with_parts


def test_every_stored_file_is_a_reference_that_keeps_to_its_task():
    known = script.every_reference().values()
    files = {each.file(run["seed"]): (each, run) for each in known for run in each.runs}
    assert files and set(files) == set(references.FOLDER.rglob("*.json"))
    for file, (reference, run) in files.items():
        assert (run["task"], run["name"], run["leaks"]) == (reference.task.id, reference.name, []), file
        assert re.fullmatch(r"[0-9a-f]{40}(-dirty)?", run["commit"]), file
        assert not re.search(r'"(/|[A-Z]:\\)', file.read_text("utf-8")), file
        if reference.config:
            assert run["departures"] == ([f"a budget of {reference.steps:,} steps"] if reference.steps else []), file
            assert run["curve"]["steps"][-1] >= (reference.steps or reference.task.steps), file


def test_every_reference_has_all_its_seeds():
    assert {name: each.shortfall for name, each in script.every_reference().items() if each.shortfall} == {}


def test_the_manuals_results_are_those_of_the_files():
    stale = [page.name for page, parts in results.pages().items() if with_parts(page, parts) != page.read_text("utf-8")]
    assert stale == [], "run python scripts/pages/results.py"


@pytest.fixture
def short(tmp_path, monkeypatch, no_curves):
    """`guardroom` with two seeds of one update, and no reference made yet."""
    task = castle_agents.load_task("guardroom")
    evaluation = changed(task.evaluation, every=4096, early=0, episodes=20)
    task = changed(task, steps=4096, seeds=(0, 1), evaluation=evaluation, test=changed(task.test, episodes=100))
    references.stored_results(task)  # reads the index while it is there
    monkeypatch.setattr(tasks, "_every_version", lambda: [task])
    monkeypatch.setattr(references, "FOLDER", tmp_path / "stored")
    monkeypatch.chdir(tmp_path)


def test_a_reference_arrives_seed_by_seed_and_says_what_it_lacks(short, tmp_path):
    def ppo():
        return castle_agents.load_references("guardroom")["ppo"]

    assert (ppo().shortfall, results.cell(ppo()), ppo().curves.shape) == ("not made yet", "pending", (0, 1))
    script.main(["guardroom"], seeds="1")
    assert (ppo().seeds, ppo().shortfall) == ([1], "1 of 2 seeds")
    assert results.cell(ppo()).endswith("), 1 of 2 seeds")
    (legend,) = learning_curves(reference_rows(ppo().task), {"name": "guardroom"}).legends
    assert legend.get_texts()[0].get_text().strip() == "ppo (reference, 1 of 2 seeds)"
    assert list(castle_agents.reference_scores("guardroom")) == ["heuristic", "optimal"]
    (run,) = ppo().runs
    assert (run["commit"], run["config"]["game"]["pack"]) == (package_commit(), "guardroom")
    assert tmp_path.name not in json.dumps(run)

    tuned = start_run(plan_runs("ppo", tmp_path / "tuned", ["task=guardroom", "ppo.clip=0.1"]).runs[0])
    with pytest.raises(CastleError, match=r"is not the reference ppo: ppo\.clip is 0\.1 in the run.*it is unfinished"):
        script.main(take=[tuned.folder])
    plain = castle_agents.train("ppo", "plain", {"task": "guardroom"})
    script.main(take=[plain.folder])
    assert (ppo().shortfall, ppo().curves[0, 0]) == ("", plain.best["win_rate"])
    scores = castle_agents.reference_scores(["guardroom", "guardroom"])["ppo"]
    assert scores.shape == (2, 2) and scores[1, 0] == run["regret"]["value"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"patterns": ["open-3"]}, "no reference matches 'open-3'"),
        ({"patterns": ["open-2/ppo"], "seeds": "5"}, "5 is not a seed of open-2"),
        ({}, "name the references"),
    ],
)
def test_the_script_refuses_what_is_no_reference(arguments, message):
    with pytest.raises(CastleError, match=message):
        script.main(**arguments)
