"""`castle train`, and what becomes of its folder."""

import csv
import errno
import json
import multiprocessing
import os
import random
import re
import shutil
import signal
import sys
import time
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from castle_agents.cli import main
from castle_agents.policies.network import load_network
from castle_agents.policies.tensor_file import read_tensors
from castle_agents.runs import loop as trainer
from castle_agents.runs.config import load_config
from castle_agents.runs.folder import open_run
from castle_agents.trainers import checkpoint
from castle_agents.trainers.model import build_model
from scripts.speed.training import rollout_speeds, training_profile

RUN = Path("run")
UPDATES = [128, 256, 384, 512, 640, 768, 896, 1000]
EVALUATIONS = [256, 512, 768, 1000]


class PowerCut(BaseException):
    pass


def rows(folder=RUN):
    return list(csv.DictReader((folder / "progress.csv").read_text(encoding="utf-8").splitlines()))


def scalars(tag, folder=RUN):
    events = LegacyEventFileLoader(str(folder / "events.out.tfevents.castle")).Load()
    return [(event.step, each.simple_value) for event in events for each in event.summary.value if each.tag == tag]


def counters(folder=RUN):
    return read_tensors(folder / "checkpoint.safetensors", "checkpoint")[1]["counters"]


def contents(folder=RUN):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def assert_finished(folder=RUN, updates=UPDATES, evaluations=EVALUATIONS):
    assert counters(folder)["steps"] == updates[-1]
    assert [step for step, _ in scalars("train/entropy", folder)] == updates
    assert [int(row["steps"]) for row in rows(folder)] == evaluations
    best = max(rows(folder), key=lambda row: (float(row["win_rate"]), int(row["steps"])))
    assert read_tensors(folder / "best.safetensors", "weights")[1]["notes"]["steps"] == int(best["steps"])


@pytest.fixture
def on_call(monkeypatch):
    """Makes something happen just before the given call of a function."""

    def arrange(owner, name, number, event):
        original, calls = getattr(owner, name), []

        def counted(*arguments):
            calls.append(None)
            if len(calls) == number:
                if isinstance(event, BaseException):
                    raise event
                event()
            return original(*arguments)

        monkeypatch.setattr(owner, name, counted)

    return arrange


def test_a_run_keeps_all_that_made_it(tiny, castle_train):
    status, out, err = castle_train(tiny, "--set", "ppo.learning_rate={start: 1e-3, end: 0}")
    folder = Path("runs/tiny-1")
    assert status == 0 and f"{folder}: best win rate" in out and "steps/s" in err
    assert_finished(folder)
    rates = [rate for _, rate in scalars("train/learning_rate", folder)]
    assert rates == pytest.approx([1e-3 * (1 - done / 1000) for done in range(0, 1000, 128)])
    assert json.loads((folder / "run.json").read_bytes())["versions"]["torch"]
    assert load_config(folder / "config.yaml").ppo.learning_rate.end == 0
    assert str(Path("runs/tiny-2")) in castle_train(tiny)[1]


def test_an_evaluation_shows_the_speed_of_the_run_and_not_of_its_last_update(tiny, castle_train):
    err = castle_train(tiny, "--out", str(RUN))[2]
    assert f" {1000 / float(rows()[-1]['seconds']):,.0f} steps/s" in err.splitlines()[-1]


def test_the_same_seed_gives_the_same_weights(tiny, castle_train):
    varied = ("--set", "variation={share: 0.5, renew_every: 2}", "--set", "precision=auto")
    castle_train(tiny, "--out", "both", "--seeds", "0,1", *varied)
    castle_train("both/seed-1/config.yaml", "--out", "again")
    assert contents(Path("again"))["last.safetensors"] == contents(Path("both/seed-1"))["last.safetensors"]
    first, second = (load_network(f"both/seed-{seed}").policy[0].weight for seed in (0, 1))
    assert (first != second).any()


def test_nothing_is_overwritten(tiny, castle_train):
    castle_train(tiny, "--out", RUN)
    before, own = contents(), contents(tiny.parent)
    for arguments, message in [
        ((tiny, "--out", RUN), "already holds a run"),
        ((tiny, "--out", RUN, "--seeds", "1,2"), "already holds a run"),
        ((tiny, "--out", RUN, "--resume", "--set", "ppo.epochs=3"), "ppo.epochs is 1 in the run, not 3"),
        ((tiny, "--out", tiny.parent, "--resume"), "not empty"),
        ((tiny, "--out", tiny), "cannot be written"),
        ((tiny, "--resume"), "holds no run"),
        ((tiny, "--seeds", "1,1"), "different numbers"),
        ((RUN,), "is a run"),
    ]:
        status, _, err = castle_train(*arguments)
        assert status == 2 and message in err
    assert castle_train(RUN, "--resume")[0] == 0
    assert (contents(), contents(tiny.parent)) == (before, own)


def test_a_second_writer_is_kept_out(tiny, castle_train):
    with open_run(RUN, load_config(tiny)):
        status, _, err = castle_train(RUN, "--resume")
    assert status == 2 and "another process" in err


@pytest.mark.parametrize(
    ("function", "call"), [("build_model", 1), ("save_checkpoint", 1), ("save_checkpoint", 3), ("save_network", 3)]
)
def test_a_run_resumes_after_being_cut_off_moved_and_losing_its_pack(tiny, castle_train, on_call, function, call):
    on_call(trainer, function, call, PowerCut())
    with pytest.raises(PowerCut):
        castle_train(tiny, "--out", "before")
    shutil.move("before", RUN)
    tiny.with_name("cards.yaml").unlink()
    arguments = (RUN,) if call == 1 else (tiny, "--out", RUN)
    assert castle_train(*arguments, "--resume")[0] == 0
    assert_finished()


def test_resuming_says_when_the_original_pack_has_changed(tiny, castle_train):
    assert "own pack" not in castle_train(tiny, "--out", RUN)[2]
    cards = tiny.with_name("cards.yaml")
    cards.write_bytes(cards.read_bytes().replace(b"Tripwire", b"Snare"))
    status, _, err = castle_train(tiny, "--out", RUN, "--resume")
    assert status == 0 and "keeps to its own pack" in err and b"Tripwire" in contents()["pack.yaml"]


def test_several_seeds_resume_together(tiny, castle_train, on_call):
    on_call(trainer, "update", 3, PowerCut())
    with pytest.raises(PowerCut):
        castle_train(tiny, "--out", RUN, "--seeds", "4,7")
    assert castle_train(RUN, "--resume")[0] == 0
    assert_finished(RUN / "seed-4")
    assert_finished(RUN / "seed-7")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_first_and_the_run_goes_on_with_new_games(tiny, castle_train, on_call, number):
    on_call(trainer, "update", 3, lambda: [signal.raise_signal(number) for _ in range(2)])
    assert castle_train(tiny, "--out", RUN)[0] == 128 + number
    assert counters()["steps"] == 384
    with open_run(RUN, load_config(tiny), resume=True) as run:
        assert trainer.Trainer(run).model.games.next_episode > counters()["next_episode"] > 1
    castle_train(RUN, "--resume")
    assert_finished()


def test_a_restored_model_learns_exactly_as_the_saved_one(setup_for, tmp_path):
    config, pack = setup_for()
    saved, restored = build_model(config, pack), build_model(config, pack)
    saved.games.reset()
    trainer.update(saved, config)
    checkpoint.save_checkpoint(tmp_path / "saved", saved, checkpoint.Counters(steps=128))
    checkpoint.load_checkpoint(tmp_path / "saved", restored)
    for model in (saved, restored):
        model.games.deal(50)
        trainer.update(model, config)
    assert all(a.equal(b) for a, b in zip(saved.policy.parameters(), restored.policy.parameters(), strict=True))


def test_a_full_disk_keeps_the_last_checkpoint(tiny, castle_train, on_call):
    # Four syncs for the first save, five for the second, then the third's two logs.
    on_call(os, "fsync", 3 + 4 + 5 + 3, OSError(errno.ENOSPC, "No space left on device"))
    status, _, err = castle_train(tiny, "--out", RUN)
    assert status == 2 and "checkpoint.safetensors: cannot be written: No space left" in err
    assert counters()["steps"] == 256 and not list(RUN.glob("*.partial"))
    castle_train(RUN, "--resume")
    assert_finished()


def test_a_damaged_checkpoint_is_refused_and_nothing_changes(tiny, castle_train):
    castle_train(tiny, "--out", RUN)
    (RUN / "checkpoint.safetensors").write_bytes(contents()["checkpoint.safetensors"][:-9])
    before = contents()
    status, _, err = castle_train(RUN, "--resume")
    assert status == 2 and "checkpoint.safetensors: is damaged" in err and contents() == before


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("device=abacus", "cannot use 'abacus'"),
        ("env={kind: pettingzoo, wrappers: 'no_such_module:Wrapper'}", "no_such_module"),
        ("env={kind: pettingzoo, wrappers: 'builtins:repr'}", "must return an AEC env"),
        ("teammates.policies=no_such_module:make", "no_such_module"),
        ("start_from=nowhere", "start_from: .*nowhere: no such file or folder$"),
    ],
)
def test_a_refused_start_leaves_the_folder_free(tiny, castle_train, override, message):
    status, _, err = castle_train(tiny, "--out", RUN, "--set", override)
    assert status == 2 and re.search(message, err) and not contents()


def test_a_run_can_start_from_another_and_play_beside_it(tiny, castle_train):
    castle_train(tiny, "--out", "first")
    settings = ("--set", "start_from=first", "--set", "ppo.learning_rate=0", "--set", "teammates.policies=first")
    assert castle_train(tiny, "--out", RUN, *settings)[0] == 0
    assert (load_network(RUN).shared[0].weight == load_network("first").shared[0].weight).all()
    assert "needs `network: {shared: [16]" in castle_train(tiny, *settings, "--set", "network.shared=4")[2]


def test_the_users_wrappers_shape_the_reward(tiny, castle_train, monkeypatch):
    Path("my_wrappers.py").write_text(
        "from pettingzoo.utils import BaseWrapper\n"
        "class Broken(BaseWrapper):\n"
        "    def step(self, action):\n"
        "        super().step(action)\n"
        "        self.rewards = dict.fromkeys(self.agents, float('nan'))\n",
        encoding="utf-8",
    )
    monkeypatch.setattr(sys, "path", sys.path.copy())
    status, _, err = castle_train(tiny, "--out", RUN, "--set", "env={kind: pettingzoo, wrappers: 'my_wrappers:Broken'}")
    assert status == 2 and "diverged at step 128" in err and counters()["steps"] == 0


def test_the_speed_measures_account_for_the_loop(tiny):
    profile = training_profile(str(tiny), seconds=0)
    assert min(profile.values()) > 0 and profile["env"] + profile["acting"] + profile["learning"] <= 1
    assert min(rollout_speeds(str(tiny), rounds=1).values()) > 0


@pytest.mark.slow
def test_the_quick_config_learns(tmp_path, castle_train):
    for steps in ("1", "5e5"):
        castle_train("quick", "--out", tmp_path / steps, "--set", f"steps={steps}")
    assert float(rows(tmp_path / "5e5")[-1]["ci_low"]) > float(rows(tmp_path / "1")[-1]["ci_high"]) + 0.05


@pytest.mark.slow
def test_twenty_kills_at_random_moments(tiny):
    """A checkpoint follows every update here, so that many kills land in a write."""
    steps, chance = 128 * 400, random.Random(0)
    settings = ["--set", f"steps={steps}", "--set", "checkpoint_seconds=0", "--set", "evaluation.every=640"]
    # Forked from a server that has imported torch, which would otherwise take most of the test's time.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["castle_agents.runs.loop", "torch._dynamo"])

    def start():
        process = context.Process(target=main, args=(["train", str(tiny), "--out", "run", "--resume", *settings],))
        process.start()
        return process

    def saved_steps():
        return counters()["steps"] if (RUN / "checkpoint.safetensors").exists() else 0

    for kill in range(20):
        before, during_start_up = saved_steps(), kill % 5 == 0
        process = start()
        try:
            while not during_start_up and process.is_alive() and saved_steps() == before:
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.2 if during_start_up else 0.08))
            assert process.is_alive()
        finally:
            process.kill()
            process.join()
        assert saved_steps() >= before
    process = start()
    process.join()
    assert process.exitcode == 0
    assert_finished(RUN, list(range(128, steps + 1, 128)), list(range(640, steps + 1, 640)))


def test_a_seat_encoder_is_saved_and_started_from(castle_train, tiny):
    encoder = "--set", "network.seat_encoder={table: 8, seat: 4}"
    assert castle_train(tiny, *encoder, "--out", "first")[0] == 0
    again = "--set", "start_from=first", "--set", "ppo.learning_rate=0"
    assert "seat_encoder: {table: 8, seat: 4}" in castle_train(tiny, *again)[2]
    assert castle_train(tiny, *encoder, *again, "--out", "second")[0] == 0
    first, second = (load_network(run).named_layers() for run in ("first", "second"))
    assert "encoder.receive" in first
    assert all((first[name].weight == second[name].weight).all() for name in first)
