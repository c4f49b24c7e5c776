from functools import partial

import numpy as np
import pytest

from castle_agents.networks.weights_file import Layer, NetworkPolicy, save_network
from castle_env.engine.actions import ACTION_COUNT
from castle_env.versions.v0.layout import OBSERVATION_SIZE


@pytest.fixture
def castle(command):
    """Runs `castle benchmark`, and gives its exit status, stdout and stderr."""

    return partial(command, "benchmark")


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A folder of three runs, with untrained networks."""
    folder = tmp_path_factory.mktemp("ppo")
    for seed in range(3):
        generator, run = np.random.default_rng(seed), folder / f"seed-{seed}"
        heads = [[Layer(generator.normal(size=(n, OBSERVATION_SIZE)), np.zeros(n))] for n in (ACTION_COUNT, 1)]
        run.mkdir()
        save_network(NetworkPolicy([], *heads), run / "best.safetensors")
        log = f"steps,seconds,win_rate,ci_low,ci_high\n100,1,0.1,0,0.2\n200,2,0.{3 + seed},0.2,0.6\n300,3,0."
        (run / "progress.csv").write_text(log, "utf-8")
    return folder
