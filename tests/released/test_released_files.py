"""What users stored with a release still opens whole. A failure here is a broken promise: never mend the fixtures."""

import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from safetensors.numpy import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import castle_agents
from castle_agents.experiments.config import load_config
from castle_env.recording import load_recording
from support import released
from support.released import FIXTURES, SECOND_FIXTURES, STOPPED_RUNS, THIRD_FIXTURES, table_of

# A judge's figures may be corrected, so a later release need only keep their keys.
JUDGED = {"regret", "luck_adjusted", "luck_adjusted_difference"}
BUNDLED = THIRD_FIXTURES / "bundled"
BUNDLED_NAMES = sorted(path.relative_to(BUNDLED).with_suffix("").as_posix() for path in BUNDLED.rglob("*.yaml"))
RECORDINGS = [release / "recording.json" for release in released.RELEASES] + [
    THIRD_FIXTURES / f"{name}.json"
    for name in ("open_unfinished", "open_finished", "private_unfinished", "private_finished", "private_waiting")
]


def runs(listed):
    return pytest.mark.parametrize("run", listed, ids=lambda run: run.id)


@pytest.fixture
def enter(tmp_path, monkeypatch):
    """Makes a copy of a release's fixtures the current folder."""

    def enter_copy(release):
        copy = shutil.copytree(release, tmp_path / "stored")
        monkeypatch.chdir(copy)
        monkeypatch.syspath_prepend(copy)

    yield enter_copy
    sys.modules.pop("own_code", None)


def read_json(path):
    return json.loads(Path(path).read_bytes())


def assert_holds(new, old, loose=frozenset(), place=""):
    """A later release may add keys. Under those in `loose`, it may also change the values."""
    if isinstance(old, dict):
        for key in old:
            assert key in new, place
            if key in loose and old[key]:
                assert old[key].keys() <= new[key].keys(), place
            else:
                assert_holds(new[key], old[key], loose, f"{place}/{key}")
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds(*pair, loose, place)
    else:  # a decision's regret is kept as a float32, so sums of those may round in another way
        assert new == (pytest.approx(old, rel=1e-7, abs=1e-9) if isinstance(old, float) else old), place


def assert_has_its_settings(path):
    """A config that lists its every key is read with those values, whatever the defaults are now."""
    stored = yaml.safe_load(path.read_text(encoding="utf-8"))
    del stored["format"], stored["game"]["pack"]
    stored.pop("extends", None)
    if stored.get("rllib", {}) is None:  # the first release lists this section in every run
        del stored["rllib"]
    config = load_config(path)
    # Generated packs stand in for altered ones, wherever the game fits them.
    altered = stored.pop("variation", None) or stored.get("imitation", {}).pop("varied_cards", None) or {}
    assert ("generated" in str(config.game.pack)) == bool(altered.get("share"))
    assert_holds(config.model_dump(mode="json"), stored)


def scalars_in(run):
    events = EventAccumulator(str(run)).Reload()
    return {tag: [(point.step, point.value) for point in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def shapes_in(path):
    return sorted(array.shape for array in load_file(path).values())


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_recording_replays_and_is_saved_as_it_was(path, tmp_path, command):
    recording = load_recording(path)
    env = recording.restore(len(recording.steps))
    assert env.unwrapped.metadata["name"] == read_json(path)["env"]
    assert env.last()[4].get("is_success", False) == (recording.outcome == "won")
    assert read_json(recording.save(tmp_path / "again.json")) == read_json(path)
    if recording.outcome != "unfinished":
        status, printed, _ = command("replay", path, "--print", "--judge=none")
        assert status == 0
        assert f"Step {len(recording.steps)} of {len(recording.steps)}" in printed


@pytest.mark.parametrize("game", released.PLAYED_GAMES)
def test_a_played_game_goes_on_to_the_end_that_it_had(game, enter, command, monkeypatch):
    enter(THIRD_FIXTURES)
    monkeypatch.setattr("sys.stdin", io.StringIO(released.FIRST_CHOICES))
    assert command("play", f"{game}_unfinished.json", "--judge=none")[0] == 0
    finished = read_json(f"{game}_finished.json")
    for step in finished["steps"]:
        del step["seconds"]
    assert_holds(read_json(f"{game}_unfinished.json"), finished)


@pytest.mark.parametrize(
    ("release", "name", "arguments"), released.BENCHMARKS, ids=[release.name for release, *_ in released.BENCHMARKS]
)
def test_a_benchmark_gives_the_results_that_it_gave(release, name, arguments, enter, command):
    enter(release)
    status, printed, _ = command("benchmark", *arguments.split(), "--json")
    assert status == 0
    report = json.loads(printed)
    stored = read_json(name)
    # No stored benchmark named an env version, and every version of one game deals the same games.
    assert ("private" in report["env"]) == ("private" in stored["env"])
    del stored["env"], stored["version"], stored["format"]
    assert_holds(report, stored, frozenset() if release == FIXTURES else JUDGED)


@runs([run for run in STOPPED_RUNS if run.release != FIXTURES])
def test_stored_weights_play_the_games_that_they_did(run, enter):
    enter(run.release)
    with np.load("outcomes.npz") as stored:
        # Another processor may round a near tie the other way.
        assert (released.run_outcomes(run) != stored[run.name]).any(axis=1).mean() <= 0.01
        if run.is_explained:
            np.testing.assert_allclose(released.run_explanations(run), stored[f"{run.name}/explained"], rtol=1e-4)


@runs(STOPPED_RUNS)
def test_a_runs_own_config_is_read_with_its_settings(run):
    assert_has_its_settings(run.release / run.name / "config.yaml")


@pytest.mark.parametrize("named_by", ["folder", "config"])
@runs(STOPPED_RUNS)
def test_a_stopped_run_resumes_to_its_budget_as_it_began(run, named_by, enter, command, request):
    if named_by == "config":  # it is the same curve either way
        request.getfixturevalue("no_curves")
    enter(run.release)
    stored = run.release / run.name
    resumed = Path(run.name)
    source = [run.name] if named_by == "folder" else [*run.config, f"--out={run.name}"]
    status, _, errors = command("train", *source, "--resume", *run.trust)
    assert status == 0, errors

    before = table_of(stored / "progress.csv")
    after = table_of(resumed / "progress.csv")
    budget = yaml.safe_load((stored / "config.yaml").read_text(encoding="utf-8"))["steps"]
    assert 0 < int(before[-1]["steps"]) < budget == int(after[-1]["steps"])
    assert_holds(after[: len(before)], [{key: row[key] for key in row.keys() - {"format"}} for row in before])
    assert all(None not in row and None not in row.values() for row in after)
    for row, expected in zip(after, read_json(THIRD_FIXTURES / "resumed.json")[run.id], strict=True):
        assert {key: float(row[key]) for key in expected} == pytest.approx(expected, rel=1e-4)

    logged = scalars_in(resumed)
    for tag, points in scalars_in(stored).items():
        assert logged[tag][: len(points)] == points, tag
    updates = [step for step, _ in logged["train/learning_rate"]]
    assert updates == [*range(updates[0], budget, updates[0]), budget]

    weights = resumed / "last.safetensors"
    assert shapes_in(weights) == shapes_in(stored / "last.safetensors")
    assert castle_agents.load(weights, trust=run.code).version.name == run.module.ENV_NAME
    paths = {"game.pack": "", "evaluation.pack": ""}
    assert load_config(resumed / "config.yaml").flat() | paths == load_config(stored / "config.yaml").flat() | paths


@runs([run for run in STOPPED_RUNS if run.release != THIRD_FIXTURES])
def test_a_stopped_run_starts_another(run, enter, command, no_curves):
    enter(run.release)
    overrides = f"--set=start_from={run.name}", "--set=steps=64"
    status, _, errors = command("train", f"{run.name}/config.yaml", "--out=next", *overrides, *run.trust)
    assert status == 0, errors


def test_resuming_a_finished_run_keeps_its_table_and_its_play(enter, command):
    enter(FIXTURES)
    benchmark = "benchmark", "finished", "--pack=guardroom", "--episodes=200", "--no-regret", "--json"
    before = command(*benchmark)[1]
    assert command("train", "finished", "--resume")[0] == 0
    assert table_of("finished/progress.csv") == table_of(FIXTURES / "finished" / "progress.csv")
    assert command(*benchmark)[1] == before


@pytest.mark.parametrize("release", released.RELEASES, ids=lambda release: release.name)
def test_a_users_configs_and_a_runs_own_files_check(release, enter, command):
    enter(release)
    for path in [*Path().glob("*.yaml"), *Path().glob("*/config.yaml"), *Path().glob("*/pack.yaml")]:
        status, _, errors = command("check", path)
        assert status == 0, errors


def test_every_bundled_config_is_stored():
    assert len(BUNDLED_NAMES) == 21


@pytest.mark.parametrize("name", BUNDLED_NAMES)
def test_a_copy_of_a_bundled_config_is_read_with_its_settings(name):
    assert_has_its_settings(BUNDLED / f"{name}.yaml")


@pytest.mark.parametrize("name", BUNDLED_NAMES)
def test_a_config_that_extends_a_bundled_one_opens(name, tmp_path):
    """The recipe may improve. Its game and its algorithm stay, and every key that it had can still be set."""
    path = tmp_path / "mine.yaml"
    path.write_text(f"extends: {name}\n", encoding="utf-8")
    config = load_config(path)
    stored = load_config(BUNDLED / f"{name}.yaml")
    assert type(config) is type(stored)
    assert config.version.is_private == stored.version.is_private

    path.write_text(f"extends: {name}\n{(BUNDLED / f'{name}.yaml').read_text(encoding='utf-8')}", encoding="utf-8")
    assert_has_its_settings(path)


def test_a_sweep_is_ranked_as_it_was_and_can_be_widened(enter, command):
    def ranking():
        return sorted(table_of("sweep/sweep.csv"), key=lambda row: row["folder"])

    def weights():
        return {path: path.read_bytes() for path in Path().glob("sweep/*/seed-*/best.safetensors")}

    enter(SECOND_FIXTURES)
    before = ranking()
    trained = weights()
    sweep = "sweep", "swept.yaml", "--seeds=0,1", "--episodes=200", "--out=sweep"
    assert command(*sweep, "--grid=ppo.learning_rate=1e-3,3e-2")[0] == 0
    for new, old in zip(ranking(), before, strict=True):
        assert old.keys() <= new.keys() and new["folder"] == old["folder"]
        assert float(new["win_rate"]) == pytest.approx(float(old["win_rate"]), abs=0.01)
    assert command(*sweep, "--grid=ppo.learning_rate=1e-3,1e-2,3e-2")[0] == 0
    assert len(ranking()) == 3 and len(trained) == 4 and trained.items() <= weights().items()
