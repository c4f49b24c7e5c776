"""The algorithms that a config can choose. To add one, write its config and its trainer, and list them here."""

from __future__ import annotations

import threading
from contextlib import AbstractContextManager
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from castle_agents.algorithms.imitation.config import ImitationConfig
from castle_agents.algorithms.multi_agent.config import MultiAgentConfig
from castle_agents.algorithms.own_algorithm.config import OwnAlgorithmConfig
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.rllib.config import RLlibConfig
from castle_agents.runs.checkpoint import Checkpoint
from castle_agents.runs.config import RunConfig
from castle_agents.runs.trainer import StartTrainer, Trainer
from castle_env.documents import Model
from castle_env.documents.annotations import field_shapes
from castle_env.documents.problems import Place
from castle_env.packs.schema import Pack

# Two threads that import torch's parts at once can each meet a module that the other has half made.
_IMPORTING = threading.RLock()


class Algorithm(NamedTuple):
    """One kind of run."""

    run: str  # as a message calls it
    section: str | None  # a config that has this section chooses it
    config: type[RunConfig]
    trainer: str  # its `StartTrainer`, by name, since checking a config must not wait for torch


DEFAULT = Algorithm("a PPO run", None, PPOConfig, "castle_agents.algorithms.ppo.trainer:start")
ALGORITHMS = (
    DEFAULT,
    Algorithm(
        "a multi-agent run", "multi_agent", MultiAgentConfig, "castle_agents.algorithms.multi_agent.trainer:start"
    ),
    Algorithm("an imitation run", "imitation", ImitationConfig, "castle_agents.algorithms.imitation.trainer:start"),
    Algorithm("an RLlib run", "rllib", RLlibConfig, "castle_agents.algorithms.rllib.cluster:start"),
    Algorithm(
        "a run with your own algorithm",
        "algorithm",
        OwnAlgorithmConfig,
        "castle_agents.algorithms.own_algorithm.trainer:start",
    ),
)


def trainer_for(config: RunConfig) -> StartTrainer:
    """Import the trainer of a config's algorithm."""
    with _IMPORTING:
        return resolve_name(next(each.trainer for each in ALGORITHMS if type(config) is each.config))


def start_trainer(config: RunConfig, pack: Pack, saved: Checkpoint | None) -> AbstractContextManager[Trainer]:
    """The `StartTrainer` of any config. It imports nothing until it is called."""
    return trainer_for(config)(config, pack, saved)


@cache
def keys_of(section: type[Model]) -> dict[Place, type[Model]]:
    """The place of every key, those in sections too, with the section that declares it."""
    keys: dict[Place, type[Model]] = {}
    for name, shape in field_shapes(section).items():
        keys[(name,)] = section
        inner: Any = shape.parts[0] if shape.kind == "union" else shape
        if inner.kind == "model":
            keys |= {(name, *place): owner for place, owner in keys_of(inner.build).items()}
    return keys
