"""The config's network as a masked RLlib module."""

from __future__ import annotations

from typing import Any

import torch
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from torch import Tensor

from castle_agents.networks.torch_network import TorchNetwork


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """Holds the same network as any other run, so that weights start, save and load in the same way."""

    model_config: Any

    def setup(self) -> None:
        config = self.model_config["config"]
        # RLlib seeds torch, and builds each seat's module in turn.
        self.network = TorchNetwork(config.architecture, seed=int(torch.randint(2**31, ())))

    def _forward(self, batch: dict[str, Any], **_others: Any) -> dict[str, Tensor]:
        seen = batch[Columns.OBS]
        return {Columns.ACTION_DIST_INPUTS: self.network.masked_logits(seen["observation"], seen["action_mask"])}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.network.values(self.network(batch[Columns.OBS]["observation"]).features)
