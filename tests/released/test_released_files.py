"""What users stored with a release still opens whole."""

import csv
import json
import shutil
import sys

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from castle_env.recording import load_recording
from support.released import (
    FIXTURES,
    OWN_CODE,
    RUN_GAMES,
    RUNS_WITHOUT_MEMORY,
    SECOND_FIXTURES,
    run_explanations,
    run_outcomes,
)

STEPS, ROLLOUT = 40_000, 2048
TRUST = [f"--trust={name}" for name in OWN_CODE]
# A judge's figures may be corrected, so a later release need only keep their keys.
JUDGED = {"regret", "luck_adjusted", "luck_adjusted_difference"}


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES, tmp_path / "stored"))
    return tmp_path / "stored"


@pytest.fixture
def second(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SECOND_FIXTURES, tmp_path / "stored"))
    monkeypatch.syspath_prepend(tmp_path / "stored")
    yield tmp_path / "stored"
    sys.modules.pop("own_code", None)


def table_of(run):
    return list(csv.DictReader((run / "progress.csv").read_text(encoding="utf-8").splitlines()))


def assert_holds(new, old, loose=frozenset()):
    """A later release may add keys. Under those in `loose`, it may also change the values."""
    if isinstance(old, dict):
        for key in old.keys() - {"version"}:
            if key in loose and old[key]:
                assert old[key].keys() <= new[key].keys()
            else:
                assert_holds(new[key], old[key], loose)
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair, loose)
    else:
        assert new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old)


@pytest.mark.parametrize("release", ["stored", "second"])
def test_a_recording_replays_and_is_saved_as_it_was(release, request, command):
    stored = request.getfixturevalue(release)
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


def test_a_private_benchmark_gives_the_results_that_it_gave(second, command):
    line = "benchmark heuristic stopped_mappo --env private --signals 2 --pack guardroom --episodes 200 --cross-play"
    status, printed, _ = command(*line.split(), "--json")
    assert status == 0
    assert_holds(json.loads(printed), json.loads((second / "results.json").read_bytes()), JUDGED)


@pytest.mark.parametrize("run", RUN_GAMES)
def test_stored_weights_play_the_games_that_they_did(second, run):
    with np.load(second / "outcomes.npz") as released:
        # Another processor may round a near tie the other way.
        assert (run_outcomes(run) != released[run]).any(axis=1).mean() <= 0.01
        if run in RUNS_WITHOUT_MEMORY:
            np.testing.assert_allclose(run_explanations(run), released[f"{run}/explained"], rtol=1e-4)


@pytest.mark.parametrize(
    ("run", "budget"), [("stopped_mappo", 16384), ("stopped_ippo", 16384), ("stopped_own_network", 32768)]
)
def test_a_stopped_run_of_the_second_release_resumes_and_starts_another(second, command, run, budget):
    before = table_of(second / run)
    assert 0 < int(before[-1]["steps"]) < budget
    assert command("train", run, "--resume", *TRUST)[0] == 0
    after = table_of(second / run)
    assert [{key: row[key] for key in before[0]} for row in after[: len(before)]] == before
    assert [int(row["steps"]) for row in after] == [*range(4096, budget + 1, 4096)]
    assert all(None not in row and None not in row.values() for row in after)
    config, start = f"{run.removeprefix('stopped_')}.yaml", f"--set=start_from={SECOND_FIXTURES / run}"
    assert command("train", config, "--out=next", start, "--set=steps=64", *TRUST)[0] == 0


def test_a_sweep_is_ranked_as_it_was_and_can_be_widened(second, command):
    def ranking():
        rows = csv.DictReader((second / "sweep" / "sweep.csv").read_text(encoding="utf-8").splitlines())
        return sorted(rows, key=lambda row: row["folder"])

    def weights():
        return {path: path.read_bytes() for path in second.glob("sweep/*/seed-*/best.safetensors")}

    before, trained = ranking(), weights()
    sweep = "sweep", "swept.yaml", "--seeds=0,1", "--episodes=200", "--out=sweep"
    assert command(*sweep, "--grid=ppo.learning_rate=1e-3,3e-2")[0] == 0
    for new, old in zip(ranking(), before, strict=True):
        assert old.keys() <= new.keys() and new["folder"] == old["folder"]
        assert float(new["win_rate"]) == pytest.approx(float(old["win_rate"]), abs=0.01)
    assert command(*sweep, "--grid=ppo.learning_rate=1e-3,1e-2,3e-2")[0] == 0
    assert len(ranking()) == 3 and len(trained) == 4 and trained.items() <= weights().items()
