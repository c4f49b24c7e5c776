"""What an import loads. `make lint` holds the layers."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TRAINING = ("torch", "stable_baselines3", "sb3_contrib", "castle_agents")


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
