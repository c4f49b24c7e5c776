"""The config's network as an SB3 policy, and its weights as plain arrays."""

from __future__ import annotations

from itertools import chain, pairwise
from typing import Any, NamedTuple

import torch
import yaml
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor, MlpExtractor
from torch import nn

from castle_agents.policies import seat_encoder
from castle_agents.policies.layers import Layer
from castle_agents.policies.network import NetworkPolicy, load_network
from castle_agents.policies.own_module import OwnModule
from castle_agents.runs.trainer import DivergedError
from castle_agents.trainers.common.config import ActorCriticConfig, Network
from castle_agents.trainers.common.objective import ILLEGAL_LOGIT, LOGITS_EXPLODED, refuse_infinite
from castle_agents.trainers.common.torch_setup import stored
from castle_env.errors import CastleError
from castle_env.versions import EnvVersion

_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh}
_FIRST_SCORE_GAIN = 0.01  # as SB3 gives the last policy layer, so that all actions start out about as likely


class Features(NamedTuple):
    hidden: torch.Tensor
    scores: torch.Tensor | None  # a seat encoder's, which go past the later layers to the logits


class SharedLayers(BaseFeaturesExtractor):
    """What policy and value have in common: a seat encoder or a user's module, and then plain layers."""

    def __init__(self, observation_space: spaces.Box, network: Network, version: EnvVersion) -> None:
        widths, activation = network.seat_encoder, _ACTIVATIONS[network.activation]
        module = network.module and OwnModule(network.module, version)
        sizes = [module.width if module else widths.table if widths else observation_space.shape[0], *network.shared]
        super().__init__(observation_space, sizes[-1])
        self.module = module
        encoder_sizes = seat_encoder.layer_sizes(version, **dict(widths)) if widths else {}
        self.encoder: Any = nn.ModuleDict({name: nn.Linear(*pair) for name, pair in encoder_sizes.items()})
        self.version = version
        self.activate = torch.relu_ if network.activation == "relu" else torch.tanh_
        self.layers = nn.Sequential(*(part for pair in pairwise(sizes) for part in (nn.Linear(*pair), activation())))

    def forward(self, observations: torch.Tensor) -> Features:
        scores = None
        if self.module:
            observations = self.module(observations)
        elif self.encoder:
            observations, scores = seat_encoder.encode(self.version, observations, self.encoder, self.activate, torch)
        return Features(self.layers(observations), scores)


class Heads(MlpExtractor):
    def forward_actor(self, features: Any) -> Any:
        return features._replace(hidden=self.policy_net(features.hidden))

    def forward_critic(self, features: Any) -> torch.Tensor:
        return self.value_net(features.hidden)


class TorchPolicy(MaskableActorCriticPolicy):
    """Takes `policy_arguments`, in stock MaskablePPO too."""

    features_extractor: Any
    mlp_extractor: Heads

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        for name, layer in self.features_extractor.encoder.items():
            if name in seat_encoder.SCORING_LAYERS:
                self.init_weights(layer, _FIRST_SCORE_GAIN)

    def logits(self, actor: Features) -> torch.Tensor:
        logits = self.action_net(actor.hidden)
        return logits if actor.scores is None else logits + actor.scores

    @torch.no_grad()
    def refuse_divergence(self) -> None:
        refuse_infinite(self)
        features = self.features_extractor(torch.ones((1, *(self.observation_space.shape or ())), device=self.device))
        if not self.logits(self.mlp_extractor.forward_actor(features)).abs().max() < -ILLEGAL_LOGIT:
            raise DivergedError(LOGITS_EXPLODED)

    def _build_mlp_extractor(self) -> None:
        self.mlp_extractor = Heads(self.features_dim, self.net_arch, self.activation_fn, self.device)

    def _get_action_dist_from_latent(self, latent_pi: Any) -> MaskableDistribution:
        return self.action_dist.proba_distribution(action_logits=self.logits(latent_pi))


def policy_arguments(config: ActorCriticConfig) -> dict[str, Any]:
    """The `policy_kwargs` that build the config's network."""
    network = config.network
    return {
        "net_arch": {"pi": list(network.policy), "vf": list(network.value)},
        "activation_fn": _ACTIVATIONS[network.activation],
        "features_extractor_class": SharedLayers,
        "features_extractor_kwargs": {"network": network, "version": config.version},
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


def export(config: ActorCriticConfig, policy: Any) -> NetworkPolicy:
    """A copy of the weights, which later updates leave alone."""

    def copied(layer: nn.Linear) -> Layer:
        return Layer(layer.weight.numpy(force=True).copy(), layer.bias.numpy(force=True).copy())

    encoder, stacked = _linear_layers(policy)
    shared, actor, critic = (list(map(copied, part)) for part in stacked)
    first_stage = {name: copied(each) for name, each in encoder.items()}
    return NetworkPolicy(
        shared,
        actor,
        critic,
        config.network.activation,
        first_stage,
        config.version,
        stored(policy.features_extractor.module, config.version),
    )


def start_from(config: ActorCriticConfig, policy: Any) -> None:
    """Give `policy` the weights of an earlier run with the same network."""
    source = str(config.start_from)
    try:
        saved = load_network(source, to_play=False)
    except CastleError as error:
        raise CastleError(f"start_from: {error}") from None
    if saved.version is not config.version:
        raise CastleError(f"start_from: {source} needs `game.version: {saved.version.name}`")
    shape = {
        **({"module": saved.module.code.model_dump()} if saved.module else {}),
        **({"seat_encoder": saved.encoder_widths} if saved.encoder else {}),
        "shared": [len(layer.bias) for layer in saved.shared],
        "policy": [len(layer.bias) for layer in saved.policy[:-1]],
        "value": [len(layer.bias) for layer in saved.value[:-1]],
        "activation": saved.activation,
    }
    if shape != config.network.model_dump(mode="json", exclude_none=True):
        needed = yaml.safe_dump(shape, default_flow_style=True, sort_keys=False, width=1000).strip()
        raise CastleError(f"start_from: {source} needs `network: {needed}`")
    if saved.module:
        policy.features_extractor.module.load(saved.module.arrays, saved.module.width)
    encoder, stacked = _linear_layers(policy)
    for module, layer in zip(chain(encoder.values(), *stacked), saved.named_layers().values(), strict=True):
        module.load_state_dict({name: torch.tensor(array) for name, array in layer._asdict().items()})
