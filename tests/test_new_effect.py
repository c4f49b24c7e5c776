"""Follows the manual's steps for a new item effect in a copy of the source, and then uses it everywhere."""

import ast
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from castle_env.packs.codes import Effect

ROOT = Path(__file__).parents[1]
# What is added at the end of each module. A function of the same name takes the place of the one above it.
THORNS = {
    "engine/health.py": """
_meet_blow_without_thorns = meet_blow

@compiled
def meet_blow(game, pack, log, seat, action):
    if action == actions.PASS and game.fighters and game.enemy[0] and holds(game, pack, seat, Effect.THORNS):
        game.enemy[0] -= 1
    _meet_blow_without_thorns(game, pack, log, seat, action)
""",
    "engine/rules.py": """
_next_phase_without_thorns = _next_phase

@inlined
def _next_phase(game, pack, log):
    if game.phase == Phase.BLOW and game.fighters and not fight.standing(game):
        ask(game, Phase.MEND, 0)
    else:
        _next_phase_without_thorns(game, pack, log)
""",
    "render/words/cards.py": '_EFFECTS["thorns"] = "a blow in a fight fells a might die"',
    "versions/__init__.py": """
V2 = EnvVersion("dark_castle_v2", V1.turns, V1.actions, V1.layout, V1.observer, [*V1.effects, "thorns"])
""",
}
PACK = """
format: 1
name: Briars
castle: {chapters: 0, health: 4, party: [Smith, Tailor]}
items: [{name: Briar coat, effect: %s}]
bosses: [{name: Ogre, steps: [{draw: 1}, {fight: {dice: [might, might, might, might], attack: 2}}]}]
"""
CONFIG = """
format: 1
steps: 512
game: {version: dark_castle_v2, pack: thorns.yaml}
network: {policy: [8], value: [8]}
ppo: {num_envs: 32, rollout_steps: 16, batch_size: 256, epochs: 1}
evaluation: {episodes: 20}
"""


def declare_effect(path, member):
    module = ast.parse(path.read_text(encoding="utf-8"))
    (effects,) = (node for node in module.body if isinstance(node, ast.ClassDef) and node.name == Effect.__name__)
    effects.body += ast.parse(member).body
    path.write_text(ast.unparse(module), encoding="utf-8")


@pytest.fixture
def castle(tmp_path):
    """Runs the command from the changed copy, and gives its exit status and its output."""
    for package in (ROOT / "castle_env", ROOT / "agents" / "castle_agents"):
        shutil.copytree(package, tmp_path / package.name, ignore=shutil.ignore_patterns("__pycache__"))
    declare_effect(tmp_path / "castle_env/packs/codes.py", f"THORNS = {len(Effect)}")
    for name, addition in THORNS.items():
        with (tmp_path / "castle_env" / name).open("a", encoding="utf-8") as module:
            module.write(addition)
    with (tmp_path / "castle_agents/planning/expert/store.py").open("a", encoding="utf-8") as module:
        module.write("FITTING_ROUNDS = 60")  # enough for one card
    files = {"thorns.yaml": PACK % "thorns", "idle.yaml": PACK % "strike, trait: wisdom", "tiny.yaml": CONFIG}
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")

    def run(line, status=0):
        command, variables = [sys.executable, "-m", "castle_agents", *line.split()], {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.mark.slow
def test_a_new_effect_goes_through_train_benchmark_solve_and_replay(castle, tmp_path):
    optimum, without = (
        json.loads(castle(f"solve {name}.yaml --json"))["win_probability"] for name in ("thorns", "idle")
    )
    assert optimum > without + 0.05
    castle("train tiny.yaml --out run")
    policies = "run heuristic search:8 expert optimal"
    report = json.loads(castle(f"benchmark {policies} --pack thorns.yaml --episodes 200 --json --record games"))
    regrets = {row["name"]: row["regret"]["value"] for row in report["policies"]}
    assert report["optimum"] == pytest.approx(optimum)
    assert regrets["optimal"] == pytest.approx(0, abs=1e-9) and regrets["expert"] < 0.02
    game = min((tmp_path / "games").glob("run-*.json"))
    assert "fells a might die" in castle(f"replay {game} --print")
    refusal = castle("benchmark pretrained --pack thorns.yaml --episodes 1", status=2)
    assert "does not know the effect thorns" in refusal
