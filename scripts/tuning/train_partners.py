"""Trains networks like those of the partner suite, with today's bundled configs, in about 25 minutes on one core.

The suite itself is frozen, so this writes to a folder of your choice. It is a start for a suite of your own.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

import castle_agents
from castle_agents.networks.weights_file import LAST_WEIGHTS, load_network, save_network

_SILENT = {"game.signals": 0, "network.speaker": None}
_SHORT_PPO = {"steps": 4_000_000, "ppo.num_envs": 256, "ppo.batch_size": 1024}
_REGRET = {"steps": 1_200_000, "network.memory": None}

# For each network: a bundled config, and what is changed in it. Each has a seed of its own.
RECIPES: dict[str, tuple[str, dict[str, Any]]] = {
    "taught-1": ("private/imitate", {"seed": 101, "steps": 1_000_000}),
    "taught-2": ("private/imitate", {"seed": 102, "steps": 1_000_000}),
    "taught-3": ("private/imitate", {"seed": 103, "steps": 400_000}),
    "taught-silent-1": ("private/imitate", {"seed": 104, "steps": 500_000, **_SILENT}),
    "regret-1": ("private/regret", {"seed": 105, **_REGRET}),
    "mappo-silent": ("private/mappo", {"seed": 106, **_SHORT_PPO}),
    "taught-4": ("private/imitate", {"seed": 201, "steps": 1_000_000}),
    "taught-5": ("private/imitate", {"seed": 202, "steps": 1_000_000}),
    "taught-6": ("private/imitate", {"seed": 203, "steps": 400_000}),
    "taught-silent-2": ("private/imitate", {"seed": 204, "steps": 500_000, **_SILENT}),
    "regret-2": ("private/regret", {"seed": 205, **_REGRET}),
    "ippo-silent": ("private/ippo", {"seed": 206, **_SHORT_PPO}),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder for the runs and their weights")
    out = parser.parse_args().out
    for name, (config, changes) in RECIPES.items():
        changes = {"threads": 1, "evaluation.every": changes["steps"], "evaluation.episodes": 1000} | changes
        run = castle_agents.train(config, out / name, changes, resume=True)
        network = load_network(Path(run) / LAST_WEIGHTS)
        network.value = ()  # a partner only plays, and a critic is half of a file
        save_network(network, out / f"{name}.safetensors", {"config": config, "changes": changes})


if __name__ == "__main__":
    main()
