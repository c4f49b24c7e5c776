"""Migrates the checkpoints of earlier releases as they are loaded, so that no trainer knows of older forms.

Those gave the parameters other names, and did not say which parameter each of the optimiser's entries belongs to. So
each table of names here maps the old names to today's, in the order that the old optimiser had.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from castle_agents.algorithms.multi_agent.config import MultiAgentConfig
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.rllib.config import RLlibConfig
from castle_agents.networks.architecture import Architecture
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_agents.runs.config import RunConfig

if TYPE_CHECKING:
    from castle_agents.networks.torch_network import TorchNetwork

_KINDS = ("weight", "bias")


def migrated(saved: Checkpoint, config: RunConfig) -> Checkpoint:
    """The checkpoint as today's trainer of this config would have written it."""
    arrays, details = saved.state
    if isinstance(config, RLlibConfig) and "format" not in details:
        names = _sb3_names(_network(config.architecture), "")
        arrays = {
            re.sub(r"/layers\.([^/]+)", lambda found: "/" + names.get(found[1], found[1]), name): array
            for name, array in arrays.items()
        }
        return saved._replace(state=TrainerState(arrays, details | {"format": 2}))
    if not isinstance(config, PPOConfig | MultiAgentConfig) or "parameters" in details:
        return saved
    network = _network(config.architecture)
    names = _sb3_names(network, "network.") if isinstance(config, PPOConfig) else _multi_agent_names(network, config)
    renamed = {f"weights/{old}": f"weights/{new}" for old, new in names.items()}
    arrays = {renamed.get(name, name): array for name, array in arrays.items()}
    buffers = tuple(name for name, _ in network.named_buffers())
    parameters = [name for name in names.values() if not name.endswith(buffers)]
    return saved._replace(state=TrainerState(arrays, details | {"parameters": parameters}))


def _network(architecture: Architecture) -> TorchNetwork:
    """Only a network knows the order of the parameters in a user's module."""
    from castle_agents.networks.torch_network import TorchNetwork  # checking a config must not wait for torch

    return TorchNetwork(architecture)


def _sb3_names(network: TorchNetwork, prefix: str) -> dict[str, str]:
    """Those of SB3's own policy, whose `Sequential`s counted their activations too."""
    hidden_policy = len(network.policy) - 1
    hidden_value = len(network.value) - 1
    layers = {
        **{f"features_extractor.encoder.{name}": f"encoder.{name}" for name in network.encoder},
        **{f"features_extractor.layers.{2 * n}": f"shared.{n}" for n in range(len(network.shared))},
        **{f"mlp_extractor.policy_net.{2 * n}": f"policy.{n}" for n in range(hidden_policy)},
        **{f"mlp_extractor.value_net.{2 * n}": f"value.{n}" for n in range(hidden_value)},
        "action_net": f"policy.{hidden_policy}",
        "value_net": f"value.{hidden_value}",
    }
    names = {f"features_extractor.{name}": name for name in _of_module(network)} | _of_layers(layers)
    return {old: prefix + new for old, new in names.items()}


def _multi_agent_names(network: TorchNetwork, config: MultiAgentConfig) -> dict[str, str]:
    """Those of separate actors and critics."""
    first, *later = (name for name, _ in network.named_layers() if name.startswith(("shared.", "policy.")))
    actor = {name: name for name in _of_module(network)} | _of_layers({"first.0": first})
    if network.memory:
        actor |= {f"gru.{kind}_{of}": f"memory.{n}.{kind}" for kind in _KINDS for n, of in enumerate(("ih", "hh"))}
    actor |= _of_layers({f"policy.{n}": name for n, name in enumerate(later)})
    critic = _of_layers({f"value.{n}": f"value.{n}" for n in range(len(network.value))})
    actors = config.game.party_sizes[0] if config.multi_agent.networks == "per_seat" else 1
    critics = actors if config.multi_agent.critic == "own" else 1
    return {
        **{f"actors.{n}.{old}": f"networks.{n}.{new}" for n in range(actors) for old, new in actor.items()},
        **{f"critics.{n}.{old}": f"networks.{n}.{new}" for n in range(critics) for old, new in critic.items()},
    }


def _of_layers(layers: dict[str, str]) -> dict[str, str]:
    return {f"{old}.{kind}": f"{new}.{kind}" for old, new in layers.items() for kind in _KINDS}


def _of_module(network: TorchNetwork) -> list[str]:
    return [name for name, _ in (*network.named_parameters(), *network.named_buffers()) if name.startswith("module.")]
