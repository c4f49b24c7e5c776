"""The config's network as an SB3 policy, and its weights as plain arrays."""

from __future__ import annotations

from itertools import chain, pairwise
from typing import Any

import torch
import yaml
from gymnasium import spaces
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import nn

from castle_agents.policies import seat_encoder
from castle_agents.policies.network import Layer, NetworkPolicy, load_network
from castle_agents.training.settings import Network
from castle_env.errors import CastleError

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}


class SharedLayers(BaseFeaturesExtractor):
    """What policy and value have in common: a seat encoder and then plain layers. There may be neither."""

    def __init__(self, observation_space: spaces.Box, network: Network) -> None:
        widths, activation = network.seat_encoder, _ACTIVATIONS[network.activation]
        sizes = [seat_encoder.output_size(widths.table) if widths else observation_space.shape[0], *network.shared]
        super().__init__(observation_space, sizes[-1])
        encoder_sizes = seat_encoder.layer_sizes(**dict(widths)) if widths else {}
        self.encoder: Any = nn.ModuleDict({name: nn.Linear(*pair) for name, pair in encoder_sizes.items()})
        self.activate = torch.relu_ if network.activation == "relu" else torch.tanh_
        self.layers = nn.Sequential(*(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), activation())))

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        if self.encoder:
            observations = seat_encoder.encode(observations, self.encoder, self.activate, torch)
        return self.layers(observations)


def policy_arguments(network: Network) -> dict[str, Any]:
    """The `policy_kwargs` that build this network, in stock MaskablePPO too."""
    return {
        "net_arch": {"pi": list(network.policy), "vf": list(network.value)},
        "activation_fn": _ACTIVATIONS[network.activation],
        "features_extractor_class": SharedLayers,
        "features_extractor_kwargs": {"network": network},
    }


def _linear_layers(policy: Any) -> tuple[dict[str, nn.Linear], list[list[nn.Linear]]]:
    """The encoder's layers; and the shared, policy and value ones."""
    parts = (
        policy.features_extractor.layers,
        (*policy.mlp_extractor.policy_net, policy.action_net),
        (*policy.mlp_extractor.value_net, policy.value_net),
    )
    stacked = [[module for module in part if isinstance(module, nn.Linear)] for part in parts]
    return dict(policy.features_extractor.encoder.items()), stacked


def export(policy: MaskableActorCriticPolicy, network: Network) -> NetworkPolicy:
    """A copy of the weights, which later updates leave alone."""

    def copied(layer: nn.Linear) -> Layer:
        return Layer(layer.weight.numpy(force=True).copy(), layer.bias.numpy(force=True).copy())

    encoder, stacked = _linear_layers(policy)
    shared, actor, critic = (list(map(copied, part)) for part in stacked)
    return NetworkPolicy(
        shared, actor, critic, network.activation, {name: copied(each) for name, each in encoder.items()}
    )


def start_from(source: str, policy: MaskableActorCriticPolicy, network: Network) -> None:
    """Give `policy` the weights of an earlier run with the same network."""
    saved = load_network(source)
    shape = {
        **({"seat_encoder": saved.encoder_widths} if saved.encoder else {}),
        "shared": [len(layer.bias) for layer in saved.shared],
        "policy": [len(layer.bias) for layer in saved.policy[:-1]],
        "value": [len(layer.bias) for layer in saved.value[:-1]],
        "activation": saved.activation,
    }
    if shape != network.model_dump(mode="json", exclude_none=True):
        needed = yaml.safe_dump(shape, default_flow_style=True, sort_keys=False, width=1000).strip()
        raise CastleError(f"start_from: {source} needs `network: {needed}`")
    encoder, stacked = _linear_layers(policy)
    for module, layer in zip(chain(encoder.values(), *stacked), saved.named_layers().values(), strict=True):
        module.load_state_dict({name: torch.tensor(array) for name, array in layer._asdict().items()})
