"""Wrote the newest release's fixtures, with that release's code and `tests/` first on PYTHONPATH.

A release's fixtures are written once. For the next release, change the folder and describe what is new in it.
"""

import contextlib
import io
import json
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
from castle_agents.trainers.config import bundled_configs, load_config

import castle_agents
from castle_agents.cli import main
from castle_agents.play import starting
from castle_agents.runs.config import RunConfig
from castle_env.documents import dump_document
from castle_env.packs.loading import bundled_packs
from support import released
from support.released import THIRD_FIXTURES as RELEASE

OWN_CODE = """\
import torch
from pettingzoo.utils import BaseWrapper

from castle_agents import Update


class Wrapper(BaseWrapper):
    pass


class Loss(torch.nn.Module):
    def __init__(self, *given):
        super().__init__()
        self.guess = torch.nn.Parameter(torch.ones(1))

    def forward(self, batch):
        return self.guess.square().sum()


class Greedy:
    def __init__(self, setup, num_envs, learning_rate):
        self.setup = setup
        self.network = setup.make_network()
        self.optimizer = torch.optim.Adam(self.network.parameters(), learning_rate)
        setup.restore(self.network, self.optimizer)
        self.envs = setup.make_env(num_envs, reward="progress")
        self.envs.reset(**setup.reset_arguments)

    def update(self, steps_done):
        observations, info = self.envs.reset()
        logits = self.network.masked_logits(torch.as_tensor(observations), torch.as_tensor(info["action_mask"]).bool())
        loss = -logits.log_softmax(1).max(1).values.mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        figures = {"loss": loss.item(), "learning_rate": self.optimizer.param_groups[0]["lr"]}
        return Update(self.envs.num_envs, 0, 0, self.envs.episodes.max() + 1, figures)

    def weights(self):
        return self.network.export()

    def state(self):
        return self.setup.state_of(self.network, self.optimizer)
"""
SHORT = """\
steps: 1024
evaluation: {every: 512, episodes: 20, judge: none}
precision: float32
"""
ROLLOUT = "num_envs: 32, rollout_steps: 8, batch_size: 128"
PPO = f"{ROLLOUT}, epochs: 1, learning_rate: {{start: 1e-2, end: 0}}"
IMITATION = f"{ROLLOUT}, buffer_size: 512, reuse: 1, optimizer: adam"
CONFIGS = {
    # The default widths would make megabytes of weights.
    "defaults": """\
steps: 98304
network: {policy: [2], value: [2]}
""",
    "variation": f"""{SHORT}\
game: {{version: v1, num_players: [2, 3]}}
network: {{shared: [2], policy: [], value: []}}
ppo: {{{PPO}, keep: 0.5}}
progress_reward: {{start: 2, end: 0, until: 0.9}}
variation: {{share: 0.5, invent: 0.7, renew_every: 1}}
""",
    "regret": f"""{SHORT}\
game: {{version: v1, pack: guardroom}}
network: {{shared: [2], policy: [], value: []}}
ppo: {{{PPO}, gamma: 0}}
reward: regret
""",
    "memory": f"""{SHORT}\
game: {{version: open, pack: guardroom}}
network: {{seat_encoder: {{table: 2, seat: 2}}, memory: 2, policy: [], value: [], activation: tanh}}
ppo: {{{PPO}, optimizer: soap}}
""",
    "own_parts": f"""{SHORT}\
game: {{pack: guardroom}}
network: {{shared: [2], policy: [], value: []}}
ppo: {{{PPO}}}
curriculum: {{extra_health: {{start: 4, end: 0}}}}
env: {{kind: pettingzoo, wrappers: ["own_code:Wrapper"]}}
losses: {{own: {{name: "own_code:Loss", weight: {{start: 1, end: 0.5}}}}}}
""",
    "teammates": f"""{SHORT}\
game: {{version: private, pack: guardroom, signals: 2}}
network: {{shared: [2], policy: [], value: []}}
ppo: {{{PPO}}}
teammates: {{policies: [heuristic, random], seat: any, draw: each}}
""",
    "speaker": f"""{SHORT}\
game: {{version: private, pack: guardroom, signals: 2}}
network: {{policy: [2], speaker: [2], activation: tanh, value: [2]}}
ppo: {{{PPO}}}
multi_agent: {{normalize_values: true, normalize_advantages: choices, separate_optimizers: true}}
""",
    "imitation": f"""{SHORT}\
game: {{version: v1, pack: guardroom}}
network: {{policy: [2]}}
imitation: {{{IMITATION}}}
""",
    "imitation_varied": f"""{SHORT}\
game: {{version: v1}}
network: {{policy: [2]}}
imitation: {{{IMITATION}, judge: expert, varied_cards: {{packs: 2, renew_every: 512}}}}
""",
    "imitation_team": f"""{SHORT}\
game: {{version: private, pack: guardroom, signals: 2}}
network: {{policy: [2], speaker: [2], activation: tanh}}
imitation: {{{IMITATION}, judge: solver}}
""",
    "imitation_seat": f"""{SHORT}\
game: {{version: private}}
network: {{shared: [2], memory: 2, policy: [], activation: tanh}}
imitation: {{{IMITATION}, judge: expert}}
teammates: {{policies: [partners/train], seat: any}}
""",
    "own_algorithm": f"""{SHORT}\
game: {{version: v1, pack: guardroom}}
network: {{policy: [2]}}
algorithm: {{name: "own_code:Greedy", arguments: {{num_envs: 256, learning_rate: 3e-3}}}}
""",
}
PLAYED_GAMES = {
    "open": "human heuristic --chapters 3 --health 12 --hints heuristic",
    "private": "heuristic:2413 human heuristic:2413 --env private --chapters 3 --health 12 --secret-code --defaults",
}


class StopAfterTwoUpdates:
    def __init__(self):
        self.updates = 0

    def on_update(self, steps, figures):
        self.updates += 1
        return self.updates < 2


def castle(line, typed=""):
    with (
        contextlib.redirect_stdout(io.StringIO()) as printed,
        mock.patch("sys.stdin", io.StringIO(typed)),
        mock.patch("sys.argv", ["castle", *line.split()]),
    ):
        try:
            main(line.split())
        except SystemExit as stop:
            assert stop.code == 0, line
    return printed.getvalue()


def flat_without_the_folder(config, flat=RunConfig.flat):
    """A run's event log holds these settings, and no path of the writer's machine belongs in the fixtures."""
    return flat(config) | {"game.pack": "pack.yaml"}


def write_json(name, value):
    Path(name).write_text(json.dumps(value, indent=1) + "\n")


def random_actions(module, game):
    env = module.env(**game)
    env.reset(seed=0)
    generator = np.random.default_rng(0)
    actions = []
    while not env.terminations[env.agent_selection]:
        actions.append(int(generator.choice(np.flatnonzero(env.last()[0]["action_mask"]))))
        env.step(actions[-1])
    return actions


def write_games():
    arrays = {}
    for release, module, games in released.PLAYTHROUGHS:
        for name, game in games.items() if release == RELEASE else ():
            actions = random_actions(module, game)
            seen = released.seen_along(game, actions, module)
            arrays |= {f"{name}/{key}": part for key, part in ({"actions": actions} | seen).items()}
    np.savez_compressed("playthroughs.npz", **arrays)
    write_json("packs.json", {name: released.cards_digest(name) for name in bundled_packs()})


def write_runs():
    Path("own_code.py").write_text(OWN_CODE)
    for name, config in CONFIGS.items():
        Path(f"{name}.yaml").write_text(f"format: 1\n{config}")
        with (
            mock.patch("sys.argv", ["castle", "train", f"{name}.yaml", "--out", f"stopped_{name}"]),
            mock.patch.object(RunConfig, "flat", flat_without_the_folder),
        ):
            castle_agents.train(f"{name}.yaml", f"stopped_{name}", callbacks=[StopAfterTwoUpdates()])
    arrays = {}
    for run in released.STOPPED_RUNS:
        if run.release == RELEASE:
            arrays[run.name] = released.run_outcomes(run)
            arrays[f"{run.name}/explained"] = released.run_explanations(run)
    np.savez_compressed("outcomes.npz", **arrays)


def write_resumed_tables():
    """What this release logs of the settings when it finishes each stopped run, those of earlier releases too."""
    tables = {}
    for run in released.STOPPED_RUNS:
        stored = Path.cwd() if run.release == RELEASE else run.release
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(shutil.copytree(stored, Path(folder, "copy"))):
            sys.modules.pop("own_code", None)
            with mock.patch("sys.path", [str(Path.cwd()), *sys.path]):
                castle(f"train {run.name} --resume {' '.join(run.trust)}")
            rows = released.table_of(f"{run.name}/progress.csv")
        tables[run.id] = [{key: float(row[key]) for key in row if key in released.SETTING_COLUMNS} for row in rows]
    write_json("resumed.json", tables)


def write_played_games():
    for name, arguments in PLAYED_GAMES.items():
        castle(f"play {arguments} --seed 7 --judge none --record {name}_unfinished.json", "1\nh\n2\nu\n1\n1\nq\n")
        castle(f"play {name}_unfinished.json --judge none --record {name}_finished.json", released.FIRST_CHOICES)
    # Only a browser seats two people in a private game. One of them has answered, and the other has not.
    seats = ["human", "human", "heuristic"]
    settings = starting.settings_for(seats, "private", None, chapters=2)
    session, _ = starting.new_session(settings, seats, 7, False, Path("private_waiting.json"))
    session.advance()
    session.answer(1, session.question_for(1).choices[0].action)


def write_reports():
    for release, name, arguments in released.BENCHMARKS:
        if release == RELEASE:
            Path(name).write_text(castle(f"benchmark {arguments} --json"))
    castle("benchmark apprentice --players 3 --chapters 4 --episodes 1 --record games")
    next(Path("games").iterdir()).rename("recording.json")
    Path("games").rmdir()


def write_bundled_configs():
    """Each with every key, as a run that began from it holds it."""
    for name in bundled_configs():
        path = Path("bundled", f"{name}.yaml")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dump_document(load_config(name)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_bundled_configs()
        write_games()
        write_played_games()
        write_runs()
        write_reports()
        write_resumed_tables()
        # Nothing reads a run's curve, which is larger than its weights.
        shutil.copytree(folder, RELEASE, ignore=shutil.ignore_patterns("__pycache__", ".lock", "curve.png"))
