from functools import partial
from pathlib import Path

import pytest

from castle_agents.experiments.config import load_config

REFERENCE = Path(__file__).parents[1] / "reference"

TINY = """\
steps: 1000
threads: 1
progress_reward: 1
game: {pack: cards.yaml, num_players: 2}
network: {shared: [16], policy: [8], value: [8]}
ppo: {num_envs: 8, rollout_steps: 16, batch_size: 64, epochs: 1, optimizer: adam, learning_rate: 1e-3, entropy: 0.01,
  keep: 1, clip: 0.2, gae_lambda: 0.9, value_weight: 0.5}
evaluation: {every: 256, episodes: 20}
precision: float32
"""


@pytest.fixture(autouse=True)
def without_curves(no_curves):
    pass


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A config of 8 updates, with its pack beside it. The current folder is another one."""
    folder = tmp_path / "mes réglages"
    folder.mkdir()
    (folder / "cards.yaml").write_bytes((REFERENCE / "crossroads.yaml").read_bytes())
    (folder / "tiny.yaml").write_text(TINY, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    return folder / "tiny.yaml"


@pytest.fixture
def setup_for(tiny):
    def setup(*overrides):
        config = load_config(tiny, overrides)
        return config, config.game.pool

    return setup


@pytest.fixture
def castle_train(command):
    """Runs the command in this process, and gives its exit status, stdout and stderr."""

    return partial(command, "train")
