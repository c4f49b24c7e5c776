"""Resuming never destroys or corrupts."""

import shutil
import signal
from pathlib import Path

import pytest
from tensorboard.backend.event_processing import event_accumulator, plugin_event_accumulator

from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.runs import loop
from castle_agents.runs.logs import EventLog, ProgressTable, migrate_events
from castle_env.errors import CastleError
from support.released import FIXTURES
from support.runs import RUN, PowerCut, assert_finished, contents, rows, scalars

CHECKPOINT = "checkpoint.safetensors"


@pytest.fixture
def stopped(tiny, castle_train, on_call):
    """A run at step 640, between two evaluations."""
    on_call(PPOTrainer, "update", 5, lambda: signal.raise_signal(signal.SIGTERM))
    assert castle_train(tiny, "--out", RUN)[0] == 128 + signal.SIGTERM


@pytest.fixture
def assert_refused(tiny, castle_train):
    def refused(message, folder=RUN):
        before = contents(folder)
        for arguments in [(folder,), (tiny, "--out", folder)][: 1 + (folder == RUN)]:
            status, _, err = castle_train(*arguments, "--resume")
            assert status == 2 and message in err and contents(folder) == before

    return refused


def test_a_run_without_its_checkpoint_is_left_alone(tiny, castle_train, assert_refused):
    castle_train(tiny, "--out", RUN)
    for name in (CHECKPOINT, "last.safetensors", "best.safetensors"):
        (RUN / name).unlink()
        assert_refused("cannot be resumed")
        assert "already holds a run" in castle_train(tiny, "--out", RUN)[2]


def test_another_runs_checkpoint_is_refused(stopped, tiny, castle_train, assert_refused):
    castle_train(tiny, "--out", "twin")
    shutil.copy(Path("twin", CHECKPOINT), RUN)
    assert_refused("belongs to another run")


def test_a_checkpoint_that_does_not_name_its_run_is_known_by_the_log(stopped, assert_refused):
    other = shutil.copytree(FIXTURES / "stopped", Path("other"))
    shutil.copy(FIXTURES / "finished" / CHECKPOINT, other)
    assert_refused("belongs to another run", other)
    shutil.copy(FIXTURES / "stopped" / CHECKPOINT, RUN)
    assert_refused("belongs to another run")


def test_an_earlier_checkpoint_does_not_overwrite_later_weights(stopped, castle_train, assert_refused):
    earlier = (RUN / CHECKPOINT).read_bytes()
    castle_train(RUN, "--resume")
    (RUN / CHECKPOINT).write_bytes(earlier)
    assert_refused("would overwrite last.safetensors from step 1,000")
    for name in ("last", "best"):
        (RUN / f"{name}.safetensors").unlink()
    assert castle_train(RUN, "--resume")[0] == 0
    assert [row["steps"] for row in rows()] == ["256", "512", "768", "1000"] and (RUN / "best.safetensors").exists()


@pytest.mark.parametrize("seeds", [(), ("--seeds", "1,2")])
def test_the_same_command_resumes_a_pack_that_names_its_party(tiny, castle_train, seeds):
    for _ in range(2):
        assert castle_train(tiny, "--set", "game={pack: guardroom}", "--out", RUN, "--resume", *seeds)[0] == 0


def test_another_algorithm_cannot_take_up_a_run(stopped, tiny, castle_train):
    status, _, err = castle_train(tiny, "--out", RUN, "--resume", "--set", "rllib.runners=1")
    assert status == 2 and "another algorithm" in err


@pytest.mark.parametrize("failure", [PowerCut, ZeroDivisionError])
@pytest.mark.parametrize("retry", [(), ("--resume",)])
def test_a_run_that_never_finished_an_update_gives_way(tiny, castle_train, on_call, failure, retry):
    on_call(loop, "write_checkpoint", 1, failure())
    with pytest.raises(failure):
        castle_train(tiny, "--out", RUN, "--set", "ppo.num_envs=16")
    assert castle_train(tiny, "--out", RUN, *retry)[0] == 0
    assert_finished()


def test_seeds_that_fail_to_start_leave_nothing_behind(tiny, castle_train):
    for out in ((), ("--out", RUN)):
        assert castle_train(tiny, *out, "--seeds", "1,2", "--set", "device=abacus")[0] == 2
    assert [*Path("runs").iterdir(), *RUN.iterdir()] == []


def test_a_table_that_was_saved_again_resumes_whole(stopped, castle_train):
    before = rows()
    (RUN / "progress.csv").write_bytes((RUN / "progress.csv").read_bytes().strip().replace(b"\n", b"\r\n"))
    castle_train(RUN, "--resume")
    assert_finished()
    assert rows()[:2] == before


def test_a_table_that_cannot_be_read_is_refused(stopped, assert_refused):
    for text in ("steps,win_rate\nmany,0.5\n", "steps;win_rate\n256;0,5\n"):
        (RUN / "progress.csv").write_text(text)
        assert_refused("progress.csv: is not a table with commas")


TABLE = "steps,win_rate,format\n10,0.5,1\n20,0.25,1\n"
SAVED = {
    "as written": TABLE,
    "no last newline": TABLE.strip(),
    "CRLF and a byte-order mark": "\ufeff" + TABLE.replace("\n", "\r\n"),
    "quoted": '"steps","win_rate","format"\n"10","0.5","1"\n"20","0.25","1"\n',
    "empty rows": TABLE + ",,\n\n",
    "sorted": "steps,win_rate,format\n20,0.25,1\n10,0.5,1\n",
    "past the checkpoint": TABLE + "30,0.9,1\n40,0.9,1\n",
    "torn": TABLE + "3",
    "zeros from a power cut": TABLE + "\0" * 9,
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_goes_on_from_the_checkpoint_and_gains_a_late_column(tmp_path, form):
    path = tmp_path / "progress.csv"
    path.write_bytes(SAVED[form].encode())
    table = ProgressTable(path)
    table.cut_back(25)
    for steps in (20, 30, 40):
        table.add({"steps": steps, "late": 7, "win_rate": 0.75})
    assert path.read_text() == "steps,win_rate,format,late\n10,0.5,1,\n20,0.25,1,\n30,0.75,1,7\n40,0.75,1,7\n"


def test_a_table_that_is_saved_while_the_run_goes_on_loses_no_row(tmp_path):
    table = ProgressTable(tmp_path / "progress.csv")
    table.add({"steps": 10, "win_rate": 0.5})
    table.path.write_text("steps,win_rate,format")
    table.add({"steps": 20, "win_rate": 0.25})
    assert table.path.read_text() == TABLE


def test_a_table_that_is_a_folder_is_named(tmp_path):
    with pytest.raises(CastleError, match="is not a table"):
        ProgressTable(tmp_path)


@pytest.mark.parametrize("torn", [b"", b"\x40\0\0", bytes(40)])
def test_tensorboard_forgets_the_dropped_steps_even_if_it_was_left_open(tmp_path, torn):
    scripts, board = (each.EventAccumulator(str(tmp_path)) for each in (event_accumulator, plugin_event_accumulator))
    for checkpoint, trained, value in ((0, (1, 2, 3, 4), 0), (1, (2, 3), -1), (2, (3,), 1)):
        log = EventLog(tmp_path, checkpoint, {})
        for step in trained:
            log.add_scalars("train", step, {"x": value})
        log.close()
        scripts.Reload()
        board.Reload()
        path = max(tmp_path.iterdir())
        path.write_bytes(path.read_bytes() + torn)
    kept = [(1, 0), (2, -1), (3, 1)]
    assert [(each.step, each.value) for each in scripts.Scalars("train/x")] == kept
    assert [(each.step, each.tensor_proto.float_val[0]) for each in board.Tensors("train/x")] == kept
    assert scalars("train/x", tmp_path) == kept


def test_tensorboard_forgets_the_dropped_steps_of_a_released_run(tmp_path):
    shutil.copy(FIXTURES / "finished" / "events.out.tfevents.castle", tmp_path)
    migrate_events(tmp_path)
    log = EventLog(tmp_path, 4096, {})
    log.add_scalars("train", 5000, {"entropy": 1})
    log.close()
    board = plugin_event_accumulator.EventAccumulator(str(tmp_path)).Reload()
    assert [each.step for each in board.Tensors("train/entropy")] == [2048, 4096, 5000]
