"""The algorithms that a config can choose. To add one, write its config and its trainer, and list them here."""

from __future__ import annotations

import threading
from contextlib import AbstractContextManager
from pkgutil import resolve_name
from typing import Any, NamedTuple

from castle_agents.algorithms.imitation.config import ImitationConfig
from castle_agents.algorithms.multi_agent.config import MultiAgentConfig
from castle_agents.algorithms.older_checkpoints import migrated
from castle_agents.algorithms.own_algorithm.config import OwnAlgorithmConfig
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.rllib.config import RLlibConfig
from castle_agents.algorithms.vdn.config import VDNConfig
from castle_agents.runs.checkpoint import Checkpoint
from castle_agents.runs.config import Given, RunConfig
from castle_agents.runs.trainer import StartTrainer, Trainer
from castle_env.packs.pools import Pool

# Two threads that import torch's parts at once can each meet a module that the other has half made.
_IMPORTING = threading.RLock()


class Algorithm(NamedTuple):
    """One kind of run."""

    run: str  # as a message calls it
    section: str | None  # a config that has this section chooses it
    config: type[RunConfig]
    trainer: str  # its `StartTrainer`, by name, since checking a config must not wait for torch


PPO = Algorithm("a PPO run", None, PPOConfig, "castle_agents.algorithms.ppo.trainer:start")
MULTI_AGENT = Algorithm(
    "a multi-agent run", "multi_agent", MultiAgentConfig, "castle_agents.algorithms.multi_agent.trainer:start"
)
ALGORITHMS = (
    PPO,
    MULTI_AGENT,
    Algorithm("a VDN run", "vdn", VDNConfig, "castle_agents.algorithms.vdn.trainer:start"),
    Algorithm("an imitation run", "imitation", ImitationConfig, "castle_agents.algorithms.imitation.trainer:start"),
    Algorithm("an RLlib run", "rllib", RLlibConfig, "castle_agents.algorithms.rllib.cluster:start"),
    Algorithm(
        "a run with your own algorithm",
        "algorithm",
        OwnAlgorithmConfig,
        "castle_agents.algorithms.own_algorithm.trainer:start",
    ),
)


def algorithm_of(config: RunConfig) -> Algorithm:
    """The algorithm that a loaded config is for."""
    return next(each for each in ALGORITHMS if type(config) is each.config)


def trainer_for(config: RunConfig) -> StartTrainer:
    """Import the trainer of a config's algorithm."""
    with _IMPORTING:
        return resolve_name(algorithm_of(config).trainer)


def start_trainer(config: RunConfig, pool: Pool, saved: Checkpoint | None) -> AbstractContextManager[Trainer]:
    """The `StartTrainer` of any config. It imports nothing until it is called."""
    return trainer_for(config)(config, pool, saved and migrated(saved, config))


def algorithm_named_in(data: Any) -> Algorithm | None:
    """The algorithm whose section a config's data has, if any."""
    return next((each for each in ALGORITHMS if each.section and Given(data).has(each.section)), None)


def algorithm_for(data: Any) -> Algorithm:
    """The algorithm that a config's data chooses. The seats of a private team have to learn apart."""
    given = Given(data)
    return algorithm_named_in(data) or (MULTI_AGENT if given.is_private and not given.has("teammates") else PPO)
