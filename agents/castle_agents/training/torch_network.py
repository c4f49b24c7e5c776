"""The config's network as an SB3 policy, and its weights as plain arrays."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from castle_agents.policies.network import Layer, NetworkPolicy, load_network
from castle_agents.training.settings import Network
from castle_env.errors import CastleError

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class SharedLayers(BaseFeaturesExtractor):
    """The layers that policy and value have in common; there may be none."""

    def __init__(self, observation_space: spaces.Box, widths: Sequence[int], activation: type[nn.Module]) -> None:
        sizes = [observation_space.shape[0], *widths]
        super().__init__(observation_space, sizes[-1])
        self.layers = nn.Sequential(*(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), activation())))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations)


def policy_arguments(network: Network) -> dict[str, Any]:
    """The `policy_kwargs` that build this network, in stock MaskablePPO too."""
    activation = _ACTIVATIONS[network.activation]
    return {
        "net_arch": {"pi": list(network.policy), "vf": list(network.value)},
        "activation_fn": activation,
        "features_extractor_class": SharedLayers,
        "features_extractor_kwargs": {"widths": network.shared, "activation": activation},
    }


def _linear_layers(policy: MaskableActorCriticPolicy) -> list[list[nn.Linear]]:
    """The shared, policy and value layers."""
    parts = (
        policy.features_extractor.modules(),
        (*policy.mlp_extractor.policy_net, policy.action_net),
        (*policy.mlp_extractor.value_net, policy.value_net),
    )
    return [[module for module in part if isinstance(module, nn.Linear)] for part in parts]


def export(policy: MaskableActorCriticPolicy, network: Network) -> NetworkPolicy:
    """A copy of the weights, which later updates leave alone."""
    shared, actor, critic = (
        [Layer(layer.weight.numpy(force=True).copy(), layer.bias.numpy(force=True).copy()) for layer in part]
        for part in _linear_layers(policy)
    )
    return NetworkPolicy(shared, actor, critic, network.activation)


def start_from(source: str, policy: MaskableActorCriticPolicy, network: Network) -> None:
    """Give `policy` the weights of an earlier run with the same network."""
    saved = load_network(source)
    widths = {
        "shared": tuple(len(layer.bias) for layer in saved.shared),
        "policy": tuple(len(layer.bias) for layer in saved.policy[:-1]),
        "value": tuple(len(layer.bias) for layer in saved.value[:-1]),
    }
    if {**widths, "activation": saved.activation} != dict(network):
        shape = ", ".join(f"{part}: {list(sizes)}" for part, sizes in widths.items())
        raise CastleError(f"start_from: {source} needs `network: {{{shape}, activation: {saved.activation}}}`")
    modules = (module for part in _linear_layers(policy) for module in part)
    for module, layer in zip(modules, (*saved.shared, *saved.policy, *saved.value), strict=True):
        module.load_state_dict({name: torch.tensor(array) for name, array in layer._asdict().items()})
