"""`castle train`, and what becomes of its folder."""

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

import numpy as np
import pytest
import torch

from castle_agents.algorithms.ppo import trainer
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.cli import main
from castle_agents.experiments.config import load_config
from castle_agents.networks.divergence import DivergedError
from castle_agents.networks.weights_file import load_network
from castle_agents.runs import loop
from castle_agents.runs.folder import locked
from support.runs import RUN, PowerCut, assert_finished, contents, counters, rows, scalars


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
    varied = ("--set", "game.pack=[guardroom, generated:0-1]", "--set", "precision=auto")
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
    with locked(RUN):
        status, _, err = castle_train(tiny, "--out", RUN)
    assert status == 2 and "another process" in err


@pytest.mark.parametrize(
    ("owner", "function", "call"),
    [
        (trainer, "PPOTrainer", 1),
        (loop, "write_checkpoint", 1),
        (loop, "write_checkpoint", 3),
        (loop.ProgressTable, "add", 1),
        (loop, "save_network", 3),
    ],
)
def test_a_run_resumes_after_being_cut_off_moved_and_losing_its_pack(
    tiny, castle_train, on_call, owner, function, call
):
    on_call(owner, function, call, PowerCut())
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
    on_call(PPOTrainer, "update", 3, PowerCut())
    with pytest.raises(PowerCut):
        castle_train(tiny, "--out", RUN, "--seeds", "4,7")
    assert castle_train(RUN, "--resume")[0] == 0
    assert_finished(RUN / "seed-4")
    assert_finished(RUN / "seed-7")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_first_and_the_run_goes_on_with_new_games(tiny, castle_train, on_call, number):
    on_call(PPOTrainer, "update", 3, lambda: [signal.raise_signal(number) for _ in range(2)])
    assert castle_train(tiny, "--out", RUN)[0] == 128 + number
    assert counters()["steps"] == 384
    first_new_game = counters()["next_episode"]
    castle_train(RUN, "--resume")
    assert counters()["next_episode"] > first_new_game > 1
    assert_finished()


def test_a_full_disk_keeps_the_last_checkpoint(tiny, castle_train, on_call):
    # Three syncs for the first files, two for the first save and four for the second.
    on_call(os, "fsync", 3 + 2 + 4 + 1, OSError(errno.ENOSPC, "No space left on device"))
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
    assert status == 2 and "checkpoint.safetensors: is not a checkpoint" in err and contents() == before


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("device=abacus", "cannot use 'abacus'"),
        ("env={kind: pettingzoo, wrappers: 'no_such_module:Wrapper'}", "no_such_module"),
        ("env={kind: pettingzoo, wrappers: 'builtins:repr'}", "must return an AEC env"),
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


WRAPPERS = """
from pettingzoo.utils import BaseWrapper

class NaNReward(BaseWrapper):
    def step(self, action):
        super().step(action)
        self.rewards = dict.fromkeys(self.agents, float("nan"))

class EmptyMask(BaseWrapper):
    def observe(self, agent):
        view = super().observe(agent)
        return {**view, "action_mask": 0 * view["action_mask"]}
"""


@pytest.mark.parametrize(("name", "message"), [("NaNReward", "reward is not finite"), ("EmptyMask", "is all zeros")])
def test_a_wrapper_that_spoils_the_game_is_named(tiny, castle_train, monkeypatch, name, message):
    Path("my_wrappers.py").write_text(WRAPPERS, encoding="utf-8")
    monkeypatch.setattr(sys, "path", sys.path.copy())
    status, _, err = castle_train(tiny, "--out", RUN, f"--set=env={{kind: pettingzoo, wrappers: 'my_wrappers:{name}'}}")
    assert status == 2 and re.search(f"env.wrappers: .*{message}", err) and not contents()


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a_diverging_run_says_so_and_keeps_sound_weights(tiny, castle_train, optimizer):
    deep = "network={policy: [64, 64, 64, 64, 64, 64, 64, 64]}", "ppo.epochs=4", "steps=20000"
    settings = (*deep, f"ppo.optimizer={optimizer}", "ppo.learning_rate={start: 0, end: 1, until: 0.01}")
    status, _, err = castle_train(tiny, "--out", RUN, *(f"--set={each}" for each in settings))
    assert status == 2 and re.search(r"diverged after step \d.*Lower ppo.learning_rate.*start_from", err)
    assert load_network(RUN).activation == "relu"


@pytest.mark.parametrize("bias", [float("nan"), 1e9])
def test_logits_that_outweigh_the_mask_are_never_played(setup_for, bias):
    ppo = PPOTrainer(*setup_for())
    ppo.network.policy[-1].bias.data[-1] = bias
    with pytest.raises(DivergedError):
        ppo.model.collector.collect(128)


@pytest.mark.parametrize("allocate", [lambda: torch.empty(2**60), lambda: np.empty(2**50)], ids=["torch", "numpy"])
def test_running_out_of_memory_says_what_to_lower(tiny, castle_train, on_call, allocate):
    on_call(PPOTrainer, "update", 1, allocate)
    status, _, err = castle_train(tiny, "--out", RUN)
    assert status == 2 and "out of memory. Lower ppo.num_envs" in err and not contents()


@pytest.mark.slow
def test_the_quick_config_learns(tmp_path, castle_train):
    # At half as many steps, whether a run has taken off hangs on its first weights.
    for steps in ("1", "1e6"):
        castle_train("quick", "--out", tmp_path / steps, "--set", f"steps={steps}")
    assert float(rows(tmp_path / "1e6")[-1]["ci_low"]) > float(rows(tmp_path / "1")[-1]["ci_high"]) + 0.05


@pytest.mark.slow
def test_twenty_kills_at_random_moments(tiny):
    """A checkpoint follows every update here, so that many kills land in a write."""
    steps, chance = 128 * 400, random.Random(0)
    settings = ["--set", f"steps={steps}", "--set", "checkpoint_seconds=0", "--set", "evaluation.every=640"]
    # Forked from a server that has imported torch, which would otherwise take most of the test's time.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
    context.set_forkserver_preload(["castle_agents.algorithms.ppo.trainer", "torch._dynamo"])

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


def test_a_judge_takes_the_luck_out_of_evaluations_and_picks_the_best_weights(tiny, castle_train):
    task = "--set", "game={pack: guardroom}", "--set", "evaluation.episodes=300"
    assert "luck-adjusted" in castle_train(tiny, "--out", RUN, *task)[1]
    for row in ({name: float(cell) for name, cell in row.items()} for row in rows()):
        assert row["luck_adjusted_low"] < row["luck_adjusted"] < row["luck_adjusted_high"]
        assert row["luck_adjusted"] == pytest.approx(row["win_rate"], abs=0.1)
    best = max(rows(), key=lambda row: (float(row["luck_adjusted"]), int(row["steps"])))
    assert counters()["best"]["steps"] == int(best["steps"])
    castle_train(tiny, "--out", "plain", *task, "--set", "evaluation.judge=none")
    assert "luck_adjusted" not in rows(Path("plain"))[0]
    assert [row["win_rate"] for row in rows(Path("plain"))] == [row["win_rate"] for row in rows()]
