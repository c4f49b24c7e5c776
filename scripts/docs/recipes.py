"""Writes the table of the algorithms' recipes, from what an almost empty config comes to."""

from __future__ import annotations

from functools import reduce
from typing import Any

from castle_agents.algorithms.common.config import SeatEncoder
from castle_agents.experiments.config import load_config
from castle_agents.runs.schedule import Schedule
from scripts.pages.parts import table

CONFIGS: dict[str, dict[str, Any]] = {
    "PPO": {"seed": 0},
    "PPO on a small pack": {"game": {"pack": "guardroom"}},
    "Multi-agent PPO": {"game": {"version": "private"}},
    "VDN": {"game": {"version": "private"}, "vdn": {"mixer": "sum"}},
    "RLlib": {"rllib": {"runners": 1}},
}
KEYS = (
    "steps threads progress_reward evaluation.every network.seat_encoder network.value ppo.num_envs ppo.rollout_steps "
    "ppo.batch_size ppo.epochs ppo.optimizer ppo.learning_rate ppo.keep ppo.entropy ppo.gae_lambda ppo.value_lambda "
    "ppo.value_weight"
)


def recipe_table() -> str:
    """A row for each key that a recipe sets."""
    configs = [load_config(config) for config in CONFIGS.values()]
    rows = [[f"`{key.removeprefix('ppo.')}`", *(_cell(config, key) for config in configs)] for key in KEYS.split()]
    return table(("Key", *CONFIGS), rows)


def _cell(config: object, key: str) -> str:
    """It is empty where the algorithm has no such key."""
    if hasattr(config, "vdn"):
        key = key.replace("ppo.", "vdn.")
    return _in_words(reduce(lambda section, name: getattr(section, name, None), key.split("."), config))


def _in_words(value: object) -> str:
    match value:
        case Schedule():
            shape = f", {value.shape}" if value.shape != "linear" else ""
            until = f", until {value.until:g}" if value.until < 1 else ""
            return f"{value.start:g} to {value.end:g}{shape}{until}"
        case SeatEncoder():
            return f"{value.table}, {value.seat}"
        case tuple():
            return ", ".join(map(str, value))
        case int():
            return f"{value:,}"
        case float():
            return f"{value:g}"
    return str(value or "")
