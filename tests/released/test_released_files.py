"""What users stored with the release still opens whole."""

import csv
import json
import shutil

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from castle_env.recording import load_recording
from support.released import FIXTURES

STEPS, ROLLOUT = 40_000, 2048


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "stored"))
    return tmp_path / "stored"


def table_of(run):
    return list(csv.DictReader((run / "progress.csv").read_text(encoding="utf-8").splitlines()))


def assert_holds(new, old):
    """A later release may add keys."""
    if isinstance(old, dict):
        for key in old.keys() - {"version"}:
            assert_holds(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair)
    else:
        assert new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old)


def test_a_recording_replays_and_is_saved_as_it_was(stored, command):
    recording = load_recording("recording.json")
    env = recording.restore(len(recording.steps))
    assert env.last()[4]["is_success"] == (recording.outcome == "won")
    assert json.loads(recording.save("again.json").read_bytes()) == json.loads((stored / "recording.json").read_bytes())
    status, printed, _ = command("replay", "recording.json", "--print", "--no-solve")
    assert status == 0
    assert f"Step {len(recording.steps)} of {len(recording.steps)}" in printed


def test_a_finished_run_gives_the_results_that_it_gave(stored, command):
    status, printed, _ = command("benchmark", "finished", "heuristic", "--pack=guardroom", "--episodes=200", "--json")
    assert status == 0
    assert_holds(json.loads(printed), json.loads((stored / "results.json").read_bytes()))


def test_resuming_a_finished_run_keeps_its_table_and_its_play(stored, command):
    benchmark = "benchmark", "finished", "--pack=guardroom", "--episodes=200", "--no-regret", "--json"
    before = command(*benchmark)[1]
    assert command("train", "finished", "--resume")[0] == 0
    assert table_of(stored / "finished") == table_of(FIXTURES / "finished")
    assert command(*benchmark)[1] == before


def test_a_stopped_run_resumes_to_its_budget(stored, command):
    before = table_of(stored / "stopped")
    assert 0 < int(before[-1]["steps"]) < STEPS
    assert command("train", "stopped", "--resume")[0] == 0
    after = table_of(stored / "stopped")
    assert after[: len(before)] == before
    assert [row["steps"] for row in after] == [row["steps"] for row in table_of(FIXTURES / "finished")]
    assert all(list(row) == list(before[0]) and None not in row.values() for row in after)
    logged = [point.step for point in EventAccumulator(str(stored / "stopped")).Reload().Scalars("train/entropy")]
    assert logged == [*range(ROLLOUT, STEPS, ROLLOUT), STEPS]


def test_a_config_and_a_runs_own_files_check_and_start_another_run(stored, command):
    for path in ("tiny.yaml", "finished/config.yaml", "finished/pack.yaml"):
        assert command("check", path)[0] == 0
    assert command("train", "finished/config.yaml", "--out=next", "--set=start_from=finished", "--set=steps=64")[0] == 0
