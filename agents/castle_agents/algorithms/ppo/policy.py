"""The config's network as a policy of SB3's."""

from __future__ import annotations

from typing import Any

from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from castle_agents.algorithms.common.extra_losses import ExtraLosses
from castle_agents.networks.torch_network import TorchNetwork


class _Heads:
    """Stands where SB3 expects the hidden layers of both heads, and gives their logits and values outright."""

    def __init__(self, network: TorchNetwork) -> None:
        self._network = network

    def __call__(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs = self._network(observations)
        return outputs.logits, self._network.values(outputs.features)[:, None]

    def forward_actor(self, observations: Tensor) -> Tensor:
        return self._network(observations).logits

    def forward_critic(self, observations: Tensor) -> Tensor:
        return self(observations)[1]


class NetworkAsSB3Policy(MaskableActorCriticPolicy):
    """Stock MaskablePPO can train it too, if the network has no memory. It leaves the extra losses out."""

    action_net: Any
    mlp_extractor: Any
    value_net: Any

    def __init__(self, *arguments: Any, network: TorchNetwork, losses: ExtraLosses | None, **settings: Any) -> None:
        self._parts = network, losses  # a module can be given submodules only once it has been initialised
        super().__init__(*arguments, **settings)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network, self.losses = self._parts
        self.mlp_extractor, self.action_net, self.value_net = _Heads(self.network), nn.Identity(), nn.Identity()
        arguments: dict[str, Any] = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **arguments)
