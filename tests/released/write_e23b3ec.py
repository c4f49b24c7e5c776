"""Wrote the fixtures of the first release, with its code and `tests/` first on PYTHONPATH."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from castle_env.dark_castle_v0 import ACTIONS
from castle_env.packs.loading import bundled_packs
from support.released import FIXTURES, PLAYTHROUGHS, SERIES, TESTS, cards_digest, outcomes, seen_along

CASTLE = [sys.executable, "-c", "from castle_agents.cli import main; main()"]
CONFIG = """\
format: 1
steps: 40000
game: {pack: guardroom}
network: {policy: [4], value: [4]}
ppo: {num_envs: 64, rollout_steps: 32, batch_size: 512, epochs: 1}
evaluation: {every: 8000, episodes: 100}
precision: float32
"""


def castle(line):
    return subprocess.run([*CASTLE, *line.split()], check=True, stdout=subprocess.PIPE, text=True).stdout


def write_games():
    arrays = {}
    for name, game in PLAYTHROUGHS.items():
        lines = (TESTS / "rules" / "playthroughs" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
        actions = [ACTIONS.index(line.rpartition(": ")[2]) for line in lines[2::2]]
        arrays |= {f"{name}/{key}": part for key, part in ({"actions": actions} | seen_along(game, actions)).items()}
    np.savez_compressed("playthroughs.npz", **arrays)
    np.savez_compressed("outcomes.npz", **{name: outcomes(*series) for name, series in SERIES.items()})
    Path("packs.json").write_text(json.dumps({name: cards_digest(name) for name in bundled_packs()}, indent=1) + "\n")


def write_runs():
    Path("tiny.yaml").write_text(CONFIG)
    castle("train tiny.yaml --out finished")
    soap = ["--set", "ppo.optimizer=soap", "--set", "network.shared=[4]"]
    with subprocess.Popen([*CASTLE, "train", "tiny.yaml", "--out", "stopped", *soap]) as training:
        while not Path("stopped", "best.safetensors").exists():
            time.sleep(0.001)
        training.send_signal(signal.SIGTERM)
    for lock in Path().glob("*/.lock"):
        lock.unlink()


def write_reports():
    Path("results.json").write_text(castle("benchmark finished heuristic --pack guardroom --episodes 200 --json"))
    castle("benchmark pretrained --players 3 --episodes 1 --record games")
    next(Path("games").iterdir()).rename("recording.json")
    Path("games").rmdir()


if __name__ == "__main__":
    FIXTURES.mkdir()
    os.chdir(FIXTURES)
    write_games()
    write_runs()
    write_reports()
