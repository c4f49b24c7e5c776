"""Imports point one way: scripts -> castle_agents -> envs, render -> engine -> packs."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TRAINING = ("torch", "stable_baselines3", "sb3_contrib", "castle_agents")
SCRIPTS = ("scripts", "support", *(path.stem for path in (ROOT / "scripts").glob("*.py")))
ABOVE_ENGINE = ("castle_env.envs", "castle_env.render", "castle_env.dark_castle_v0")
FORBIDDEN = {
    "agents/castle_agents": SCRIPTS,
    "castle_env": (*SCRIPTS, *TRAINING),
    "castle_env/render": ("castle_env.envs", "castle_env.dark_castle_v0"),
    "castle_env/engine": ABOVE_ENGINE,
    "castle_env/packs": (*ABOVE_ENGINE, "castle_env.engine"),
    "castle_env/documents": (*ABOVE_ENGINE, "castle_env.engine", "castle_env.packs"),
}


def imports_in(path):
    """Every name that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import, which this test cannot follow"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_nothing_imports_from_a_layer_above_it(folder):
    imports = [(path, name) for path in (ROOT / folder).rglob("*.py") for name in imports_in(path)]
    above = tuple(f"{layer}." for layer in FORBIDDEN[folder])
    assert imports
    assert [(path, name) for path, name in imports if f"{name}.".startswith(above)] == []


def test_playing_loads_no_training_library_and_rendering_is_loaded_only_when_asked_for():
    program = f"""
import sys
import gymnasium
from castle_env import dark_castle_v0

def loaded():
    return [name for name in {(*TRAINING, "castle_env.render", "PIL", "matplotlib")} if name in sys.modules]

env = dark_castle_v0.env(render_mode="ansi")
env.reset(seed=0)
env.step(1)
gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=2)
print(loaded())
env.render()
print(loaded())
"""
    result = subprocess.run([sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True)
    assert result.stdout.splitlines() == ["[]", "['castle_env.render']"], result.stderr
