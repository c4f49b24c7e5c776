"""Runs that are pooled or ranked play one game with one config, whatever was edited between commands."""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.evaluation.statistics import wilson
from castle_agents.experiments import config_files
from castle_agents.experiments.config import load_config
from castle_agents.experiments.ranking import Setting, as_csv
from support.runs import RUN, PowerCut, counters

SHORT = "--set=steps=128", "--set=evaluation.judge=none"


@pytest.fixture
def sweep(tiny, command):
    def run(grid, *more, config=tiny, seeds="0"):
        return command("sweep", config, "--grid", grid, "--seeds", seeds, "--episodes=20", "--out=out", *SHORT, *more)

    return run


@pytest.fixture
def bundled(tiny, monkeypatch):
    """Bundles the tiny config as `small` and `other`, and gives a function that changes it as a release might."""
    monkeypatch.setattr(config_files, "bundled_configs", lambda: {"small": tiny, "other": tiny})
    return lambda: edit(tiny, "policy: [8]", "policy: [4]")


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


def files_named(name, folder="out"):
    return [path.read_text(encoding="utf-8") for path in Path(folder).rglob(name)]


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.mark.parametrize("named", ["small", "mine.yaml"])
def test_a_blind_restart_keeps_the_runs_settings_when_a_bundled_config_changes(bundled, castle_train, on_call, named):
    Path("mine.yaml").write_text("extends: small\nppo: {clip: 0.1}\n", encoding="utf-8")
    restart = named, "--out", RUN, "--resume", "--set=steps=256"
    on_call(PPOTrainer, "update", 2, PowerCut())
    with pytest.raises(PowerCut):
        castle_train(*restart)
    bundled()
    assert "ppo.epochs is 1 in the run, not 3" in castle_train(*restart, "--set=ppo.epochs=3")[2]
    assert "cannot resume with other settings" in castle_train("other", *restart[1:])[2]
    status, _, err = castle_train(*restart)
    assert status == 0 and counters()["steps"] == 256
    assert "keeps to its own settings" in err and "network.policy is [8] in the run, not [4]" in err


def test_what_the_user_changes_in_a_file_of_their_own_is_still_refused(bundled, castle_train):
    Path("mine.yaml").write_text("extends: small\nppo: {clip: 0.1}\n", encoding="utf-8")
    castle_train("mine.yaml", "--out", RUN, *SHORT)
    edit(Path("mine.yaml"), "0.1", "0.3")
    status, _, err = castle_train("mine.yaml", "--out", RUN, "--resume", *SHORT)
    assert status == 2 and "ppo.clip is 0.1 in the run, not 0.3" in err


def test_a_bundled_config_does_not_vouch_for_the_code_of_the_run_that_it_finds(bundled, castle_train, on_call):
    on_call(PPOTrainer, "update", 2, PowerCut())
    with pytest.raises(PowerCut):
        castle_train("small", "--out", RUN)
    edit(RUN / "config.yaml", "kind: vector\n  wrappers: []", "kind: pettingzoo\n  wrappers: ['stranger:wrap']")
    status, _, err = castle_train("small", "--out", RUN, "--resume")
    assert status == 2 and "--trust stranger:wrap" in err


def test_a_sweep_is_widened_with_its_own_pack_and_settings(tiny, bundled, sweep):
    assert sweep("ppo.epochs=2", config="small")[0] == 0
    bundled()
    edit(tiny.with_name("cards.yaml"), "Tripwire", "Snare")
    status, _, err = sweep("ppo.epochs=1,2", config="small", seeds="0,1")
    assert status == 0 and err.count("keeps to its own pack") == err.count("keeps to its own settings") == 1
    packs, configs = files_named("pack.yaml"), [load_config(path) for path in Path("out").rglob("config.yaml")]
    assert len(packs) == 4 and all("Tripwire" in pack for pack in packs)
    assert sorted((each.ppo.epochs, each.seed) for each in configs) == [(1, 0), (1, 1), (2, 0), (2, 1)]
    assert {each.network.policy for each in configs} == {(8,)}


def test_settings_that_played_different_packs_are_never_ranked_together(tiny, sweep):
    sweep("ppo.epochs=1")
    edit(tiny.with_name("cards.yaml"), "Tripwire", "Snare")
    sweep("ppo.epochs=2")
    status, _, err = sweep("ppo.epochs=1,2")
    assert status == 2 and "played different packs" in err


def test_settings_that_differ_outside_the_grid_are_never_ranked_together(sweep):
    sweep("ppo.epochs=1", "--set=ppo.clip=0.1")
    sweep("ppo.epochs=2")
    status, _, err = sweep("ppo.epochs=1,2")
    assert status == 2 and "differ in ppo.clip" in err


def test_a_sweep_outlives_its_config_though_a_default_follows_the_grid(tiny, bundled, sweep):
    edit(tiny, "progress_reward: 1\n", "")
    grid = "reward=win,regret", "--set=game={pack: guardroom}"
    assert sweep(*grid, config="small")[0] == 0
    assert len({load_config(path).progress_reward for path in Path("out").rglob("config.yaml")}) == 2
    bundled()
    assert sweep(*grid, config="small")[0] == 0


def test_a_grid_of_packs_gives_each_setting_its_own(tiny, sweep):
    shutil.copy(tiny.with_name("cards.yaml"), "cards.yaml")
    sweep("game.pack=cards.yaml")
    assert sweep("game.pack=cards.yaml,guardroom")[0] == 0
    assert sorted("Tripwire" in pack for pack in files_named("pack.yaml")) == [False, True]


@pytest.mark.parametrize(
    ("grid", "slip", "cause"),
    [
        ("ppo.epochs=1,2", "ppo.clip=0.1", "ppo.clip is 0.2 in the run, not 0.1"),
        ("device=cpu,abacus", "threads=1", "device=abacus: device: torch cannot use"),
        ("start_from=null,nowhere", "threads=1", "nowhere: no such file"),
        ("network.module=null,nowhere:Net", "threads=1", "there is no module 'nowhere'"),
    ],
)
def test_a_slip_in_a_later_setting_is_refused_before_anything_is_written(sweep, grid, slip, cause):
    sweep("ppo.epochs=2")
    before = everything_in("out")
    status, _, err = sweep(grid, f"--set={slip}")
    assert status == 2 and cause in err and everything_in("out") == before


@pytest.mark.parametrize("resume", [(), ("--resume",)])
def test_new_seeds_must_match_the_folders_others(tiny, castle_train, resume):
    castle_train(tiny, "--out=out", "--seeds=1", *SHORT)
    before = everything_in("out")
    for seeds in ("0", "0,1"):
        status, _, err = castle_train(tiny, "--out=out", f"--seeds={seeds}", *SHORT, *resume, "--set=ppo.clip=0.1")
        assert status == 2 and everything_in("out") == before
        assert "ppo.clip is 0.2 in the run, not 0.1" in err or (not resume and "already holds a run" in err)
    edit(tiny.with_name("cards.yaml"), "Tripwire", "Snare")
    status, _, err = castle_train(tiny, "--out=out", "--seeds=0", *SHORT, *resume)
    first, second = files_named("pack.yaml")
    assert status == 0 and "keeps to its own pack" in err and first == second


@pytest.mark.parametrize("seeds", [1, 3])
def test_a_sweeps_intervals_keep_their_width_when_every_game_ends_alike(seeds):
    settings = [Setting({"key": str(won)}, Path("out"), [np.full((1, 50), won)] * seeds) for won in (True, False)]
    best, worst = csv.DictReader(as_csv(settings).splitlines())
    assert float(best["ci_low"]) == pytest.approx(wilson(50, 50).low)
    assert float(worst["ci_high"]) == pytest.approx(wilson(0, 50).high)
    assert float(worst["difference"]) == -1 < float(worst["difference_high"])


def test_a_ranking_gives_way_only_to_one_that_has_all_of_it(sweep):
    def rankings():
        tables = {path.name: csv.DictReader(path.read_text().splitlines()) for path in Path("out").glob("sweep*.csv")}
        return {name: sorted((row["folder"], row["seeds"]) for row in table) for name, table in tables.items()}

    sweep("ppo.epochs=1")
    sweep("ppo.epochs=1", seeds="0,1")
    expected = {"sweep.csv": [("ppo.epochs=1", "2")]}
    assert rankings() == expected
    for _ in range(2):
        assert str(Path("out/sweep-2.csv")) in sweep("ppo.clip=0.1")[2]
    sweep("ppo.epochs=1", seeds="1,2")
    assert rankings() == expected | {"sweep-2.csv": [("ppo.clip=0.1", "1")], "sweep-3.csv": [("ppo.epochs=1", "2")]}


def test_an_argument_that_would_have_no_effect_is_refused(tiny, command):
    assert command("train", tiny, "--out=out", "--seeds=0", *SHORT)[0] == 0
    before = everything_in("out")
    again = "train", tiny, "--out=out", "--seeds=0", "--resume", *SHORT
    for arguments, cause in [
        (("train", tiny, "--seeds=0", "--set=seed=1"), "takes its seed from --seeds"),
        (("train", tiny, "--seeds="), "not a list of whole numbers"),
        (("train", "out", "--resume", "--set=seed=1"), "the seeds that it has"),
        (("train", "out", "--resume", "--set=game.pack=guardroom"), "cards.yaml in the run, not guardroom"),
        ((*again, "--set=game.pack=guardroom"), "cards.yaml in the run, not guardroom"),
        ((*again, "--set=game.pack=nonesuch"), "nonesuch"),
        ((*again, "--set=evaluation.pack=guardroom"), "evaluation.pack is null in the run"),
        (("sweep", tiny, "--grid=ppo.epochs=1,2", "--set=ppo.epochs=3"), "leave one of them out"),
        (("sweep", tiny, "--grid=ppo.epochs=1,2", "--seeds=,"), "not a list of whole numbers"),
    ]:
        status, _, err = command(*arguments)
        assert status == 2 and cause in err and everything_in("out") == before and not Path("runs").exists()
