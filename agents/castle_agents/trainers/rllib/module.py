"""The config's network as a masked RLlib module."""

from __future__ import annotations

from typing import Any

from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from stable_baselines3.common.utils import ConstantSchedule
from torch import Tensor

from castle_agents.trainers.common.objective import ILLEGAL_LOGIT
from castle_agents.trainers.common.torch_network import TorchPolicy, policy_arguments


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    """Holds the same layers as any other run, so that weights start, save and load in the same way."""

    observation_space: Any
    action_space: Any
    model_config: Any

    def setup(self) -> None:
        self.layers = TorchPolicy(
            self.observation_space["observation"],
            self.action_space,
            ConstantSchedule(0),  # RLlib brings its own optimiser
            **policy_arguments(self.model_config["config"]),
        )

    def _forward(self, batch: dict[str, Any], **_others: Any) -> dict[str, Tensor]:
        seen, layers = batch[Columns.OBS], self.layers
        logits = layers.logits(layers.mlp_extractor.forward_actor(layers.features_extractor(seen["observation"])))
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(seen["action_mask"] == 0, ILLEGAL_LOGIT)}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.layers.predict_values(batch[Columns.OBS]["observation"])[:, 0]
