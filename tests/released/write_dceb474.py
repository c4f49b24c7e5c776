"""Wrote the fixtures of the second release, with its code and `tests/` first on PYTHONPATH."""

import contextlib
import json
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from write_e23b3ec import CASTLE, castle

from castle_env.packs.loading import bundled_packs
from support import released

OWN_CODE = """\
from torch import nn


class Narrow(nn.Sequential):
    def __init__(self, observation_space, width=2):
        super().__init__(nn.Linear(observation_space.shape[0], width), nn.LayerNorm(width), nn.GELU())


class Quiet:
    def on_end(self):
        pass
"""
COMMON = """\
format: 1
ppo: {num_envs: 64, rollout_steps: 32, batch_size: 1024, epochs: 1}
evaluation: {every: 4096, episodes: 50, judge: none}
precision: float32
"""
CONFIGS = {
    "mappo": """\
steps: 16384
game: {version: private, pack: guardroom, signals: 2}
multi_agent: {critic: state, memory: gru, memory_size: 4}
network: {policy: [4, 4], value: [4]}
""",
    "ippo": """\
steps: 16384
game: {pack: guardroom}
multi_agent: {critic: own, networks: per_seat}
network: {policy: [3], value: [2], activation: tanh}
""",
    "own_network": """\
steps: 32768
game: {pack: guardroom}
network: {module: {name: "own_code:Narrow", arguments: {width: 4}}, policy: [4], value: [4]}
callbacks: ["own_code:Quiet"]
""",
    "swept": """\
steps: 2048
game: {pack: guardroom}
network: {shared: [2], policy: [], value: []}
""",
}


def random_actions(module, game):
    env, generator, actions = module.env(**game), np.random.default_rng(0), []
    env.reset(seed=0)
    while not env.terminations[env.agent_selection]:
        actions.append(int(generator.choice(np.flatnonzero(env.last()[0]["action_mask"]))))
        env.step(actions[-1])
    return actions


def write_games():
    arrays = {}
    for name, (module, game) in released.SECOND_PLAYTHROUGHS.items():
        actions = random_actions(module, game)
        seen = released.seen_along(game, actions, module)
        arrays |= {f"{name}/{key}": part for key, part in ({"actions": actions} | seen).items()}
    np.savez_compressed("playthroughs.npz", **arrays)
    np.savez_compressed(
        "outcomes.npz",
        **{name: released.outcomes(*series) for name, series in released.UNDERCROFT_SERIES.items()},
        **{name: released.private_outcomes(*series) for name, series in released.PRIVATE_SERIES.items()},
        **{name: released.run_outcomes(name) for name in released.RUN_GAMES},
        **{f"{name}/explained": released.run_explanations(name) for name in released.RUNS_WITHOUT_MEMORY},
    )
    digests = {name: released.cards_digest(name) for name in bundled_packs()}
    Path("packs.json").write_text(json.dumps(digests, indent=1) + "\n")


def write_runs():
    Path("own_code.py").write_text(OWN_CODE)
    for name, config in CONFIGS.items():
        Path(f"{name}.yaml").write_text(COMMON + config)
    for run in released.RUN_GAMES:
        with subprocess.Popen([*CASTLE, "train", f"{run.removeprefix('stopped_')}.yaml", "--out", run]) as training:
            while training.poll() is None and not Path(run, "best.safetensors").exists():
                time.sleep(0.001)
            training.send_signal(signal.SIGTERM)
    castle("sweep swept.yaml --grid ppo.learning_rate=1e-3,3e-2 --seeds 0,1 --episodes 200 --out sweep")
    for lock in Path().rglob(".lock"):
        lock.unlink()


def write_reports():
    line = "benchmark heuristic stopped_mappo --env private --signals 2 --pack guardroom --episodes 200"
    Path("results.json").write_text(castle(f"{line} --cross-play --json"))
    castle("benchmark pretrained --env private --chapters 4 --health 8 --episodes 1 --record games")
    next(Path("games").iterdir()).rename("recording.json")
    Path("games").rmdir()


if __name__ == "__main__":
    # A run's log names its folder, and no checkout's path belongs in the fixtures.
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_runs()
        write_games()
        write_reports()
        shutil.copytree(folder, released.SECOND_FIXTURES, ignore=shutil.ignore_patterns("__pycache__"))
