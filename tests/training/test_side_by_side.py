"""Seeds and sweeps in processes of their own. tests/trainers has the same on Ray."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from filelock import FileLock

from castle_agents.experiments.launch import train_plan, train_plans
from castle_agents.experiments.plans import plan_runs
from castle_agents.experiments.side_by_side.workers import Interrupted, Workers, do_job
from castle_agents.runs.loop import TrainingFailedError
from castle_env import CastleError
from support.runs import RUN, assert_finished, contents, counters
from support.side_by_side import DIES_ONCE


class Scripted(Workers):
    """Gives the outcomes that it is told to, and then trains in the scheduler's own thread."""

    def __init__(self, *outcomes):
        super().__init__(1)
        self.outcomes, self.asked = list(outcomes), []

    def train(self, job):
        self.asked.append(job.run.folder.name)
        return self.outcomes.pop(0) if self.outcomes else do_job(job, job.run.folder)


@pytest.fixture
def plan(tiny):
    return lambda out=RUN: plan_runs(tiny, Path(out), ["steps=128"], [1, 2], resume=True)


def test_a_run_whose_worker_dies_is_taken_up_again_and_a_finished_one_needs_none(plan, capsys):
    workers = Scripted(Interrupted("a power cut"), Interrupted("another"))
    runs = list(train_plan(plan(), workers))
    assert [run.best["steps"] for run in runs] == [128, 128] and workers.asked == ["seed-1"] * 3 + ["seed-2"]
    assert "its worker died (a power cut), so another goes on from step 0" in capsys.readouterr().err
    assert list(train_plan(plan(), idle := Scripted())) == runs and not idle.asked


@pytest.mark.parametrize(
    ("outcomes", "cause"),
    [([Interrupted("killed")] * 3, "died 3 times with no checkpoint"), ([CastleError("no such device")], "no such")],
)
def test_an_error_or_a_run_that_kills_every_worker_stops_the_rest(plan, outcomes, cause):
    workers = Scripted(*outcomes)
    with pytest.raises(CastleError, match=cause):
        list(train_plan(plan(), workers))
    assert set(workers.asked) == {"seed-1"} and not list(RUN.iterdir())


def test_a_setting_that_cannot_be_trained_costs_only_itself(plan):
    workers = Scripted(failure := TrainingFailedError("it diverged"))
    failed, *runs = (outcome for _, outcome in train_plans([plan("bad"), plan("good")], workers))
    assert failed is failure and len(runs) == 2 and workers.asked == ["seed-1", "seed-1", "seed-2"]


@pytest.mark.parametrize(("option", "cause"), [("--jobs=0", "--jobs"), ("--ray=head", "must be auto, or")])
def test_a_bad_option_is_refused(tiny, castle_train, option, cause):
    status, _, err = castle_train(tiny, "--seeds=0,1", option)
    assert status == 2 and cause in err and not Path("runs").exists()


@pytest.mark.slow
def test_processes_write_the_weights_and_ranking_of_one_after_another(tiny, command):
    sweep = "sweep", tiny, "--grid=ppo.epochs=1,2", "--seeds=0", "--episodes=50"
    assert command(*sweep, "--out=one")[0] == command(*sweep, "--out=two", "--jobs=2")[0] == 0
    for name in (
        "sweep.csv",
        *(f"ppo.epochs={n}/seed-0/{file}.safetensors" for n in (1, 2) for file in ("best", "last")),
    ):
        assert Path("one", name).read_bytes() == Path("two", name).read_bytes()
    assert "curve.png" in contents(Path("two/ppo.epochs=1/seed-0"))


@pytest.mark.slow
def test_a_run_goes_on_after_its_process_is_killed(tiny, castle_train):
    Path("mortal.py").write_text(DIES_ONCE, encoding="utf-8")
    status, out, err = castle_train(tiny, "--out", RUN, "--seeds=1", "--jobs=2", "--set=callbacks=mortal:DiesOnce")
    assert status == 0 and "goes on from step 512" in err and out.count("\n") == 1
    assert_finished(RUN / "seed-1")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_workers_save_and_end_with_the_command_however_that_ends(tiny, name):
    number, run = getattr(signal, name), RUN / "seed-1"
    endless = "--set=steps=1e9", "--set=evaluation.every=1e9", "--set=checkpoint_seconds=1e6"
    train = sys.executable, "-m", "castle_agents", "train", tiny, "--out", RUN, "--seeds=1", "--jobs=2", *endless
    with subprocess.Popen(train) as process:
        while process.poll() is None and not (run / "last.safetensors").exists():
            time.sleep(0.05)
        time.sleep(0.5)
        process.send_signal(number)
    assert process.returncode == (128 + number if name == "SIGINT" else -number)
    with FileLock(run / ".lock", timeout=60):
        assert counters(run)["steps"] > 128
