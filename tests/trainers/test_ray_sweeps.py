"""Seeds and sweeps as tasks on two Ray nodes."""

import sys
from pathlib import Path

import pytest

from support.runs import assert_finished, counters
from support.side_by_side import DIES_ONCE

pytestmark = pytest.mark.slow
CASTLE = sys.executable, "-m", "castle_agents"
ON_TWO_NODES = sys.executable, Path(__file__).with_name("two_nodes.py")
RAY = "--ray=127.0.0.2:6379"
CONFIG = """\
steps: 1000
threads: 1
game: {pack: guardroom}
network: {policy: [8], value: [8]}
ppo: {num_envs: 8, rollout_steps: 16, batch_size: 64, epochs: 1}
evaluation: {every: 256, episodes: 20, judge: none}
"""
WITNESS = """
import pathlib, ray

class Witness:
    def on_start(self, folder, config):
        pathlib.Path(__file__).with_name(f"node-{ray.get_runtime_context().get_node_id()}").touch()
"""
# Sends SIGTERM to the command once a run has saved.
STOPPER = """
import pathlib, subprocess, sys, time

with subprocess.Popen(sys.argv[1:]) as command:
    while command.poll() is None and not list(pathlib.Path("out").glob("*/last.safetensors")):
        time.sleep(0.1)
    command.terminate()
sys.exit(command.returncode)
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"tiny.yaml": CONFIG, "mortal.py": DIES_ONCE + WITNESS}.items():
        Path(name).write_text(text, encoding="utf-8")


def finish(process, status=0):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == status, output
    return output


def test_a_sweep_uses_both_nodes_outlives_a_worker_and_writes_what_one_process_does(offline, command):
    sweep = "sweep", "tiny.yaml", "--grid=ppo.epochs=1,2", "--seeds=0", "--episodes=50"
    mortal = "--set=callbacks=[mortal:DiesOnce, mortal:Witness]"
    output = finish(offline(*ON_TWO_NODES, *CASTLE, *sweep, "--out=ray", RAY, mortal))
    assert "its worker died" in output and "goes on from step 512" in output
    assert len(list(Path().glob("node-*"))) == 2
    assert command(*sweep, "--out=here")[0] == 0
    alike = []
    for run in ("ppo.epochs=1/seed-0", "ppo.epochs=2/seed-0"):
        on_ray, here = Path("ray", run), Path("here", run)
        assert_finished(on_ray)
        names = [{path.name.partition(".tfevents")[0] for path in folder.iterdir()} for folder in (on_ray, here)]
        assert names[0] == names[1]
        alike.append((on_ray / "last.safetensors").read_bytes() == (here / "last.safetensors").read_bytes())
    assert sorted(alike) == [False, True]  # the run that resumed dropped the games that were under way


def test_a_signal_saves_the_runs_under_way_and_leaves_the_rest_to_resume(offline):
    endless = "--set=steps=1e9", "--set=evaluation.every=1e9", "--set=checkpoint_seconds=1e6"
    train = "train", "tiny.yaml", "--out=out", "--seeds=0,1,2", "--jobs=3", RAY, *endless
    assert "Stopped, and saved" in finish(offline(*ON_TWO_NODES, sys.executable, "-c", STOPPER, *CASTLE, *train), 143)
    saved = [counters(path.parent)["steps"] for path in Path("out").glob("*/checkpoint.safetensors")]
    assert len(list(Path("out").glob("*/config.yaml"))) == 3 > len(saved) and max(saved) > 128


def test_a_run_that_no_machine_could_take_is_refused(offline):
    train = "train", "tiny.yaml", "--seeds=0,1", RAY, "--set=threads=2"
    assert "no machine of the cluster has more than 1" in finish(offline(*ON_TWO_NODES, *CASTLE, *train), 2)
    assert not list(Path("runs").iterdir())
