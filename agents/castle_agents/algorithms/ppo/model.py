"""All that PPO trains."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.common.config import BatchedRunConfig
from castle_agents.algorithms.common.extra_losses import ExtraLosses
from castle_agents.networks.torch_network import Outputs, TorchNetwork

Statistics = dict[str, Tensor]
Loss = Callable[[], tuple[Tensor, Statistics]]


class ActorCritic(nn.Module):
    """Seat `n` has network `n`, or the only one. With bfloat16 the layers run in it, but weights and losses do not.

    Attributes:
        critics: The networks whose value heads learn apart from the policy. If there are none, the value head reads
            the policy's features.
    """

    def __init__(self, config: BatchedRunConfig, networks: Sequence[TorchNetwork], losses: ExtraLosses | None) -> None:
        super().__init__()
        self.networks: Any = nn.ModuleList(networks)
        self.critics: list[TorchNetwork] = []
        self.losses = losses
        self.speaks = True  # whether symbols are among the actions that PPO learns
        self.architecture = networks[0].architecture
        self.device = torch_setup.device_named(config.device)
        self.dtype = torch_setup.dtype_for(config.precision, self.device)

    def forward(
        self, network: TorchNetwork, observations: Tensor, memories: Tensor, batch_sizes: list[int] | None = None
    ) -> tuple[Outputs, Any]:
        """One network's outputs, and its values unless the critics are apart."""
        with self.autocast():
            outputs = network(observations, memories, batch_sizes, speaking=self.speaks)
            return outputs, None if self.critics else network.values(outputs.features)

    def autocast(self) -> torch.autocast:
        """The context in which the layers run."""
        return torch_setup.computing_in(self.dtype, self.device)

    def tensor(self, array: Any) -> Tensor:
        """An array on the model's device."""
        return torch.as_tensor(array, device=self.device)

    def value_targets(self, returns: Tensor) -> Tensor:
        """A rollout's returns in the units that the critics predict, which they may move. Call it once a rollout."""
        return returns

    def side_losses(self, generator: np.random.Generator) -> list[Loss]:
        """Losses beside PPO's that pick their own rows, for one gradient step."""
        return []

    def clipped_together(self) -> list[list[Tensor]]:
        """The parameters, in the groups whose gradients are clipped as one."""
        return [list(self.parameters())]
