"""The config of a run with the built-in PPO. Imports no torch, and none of the code that a config names."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from castle_agents.algorithms.common.config import (
    ENCODED_POLICY,
    FADING_PROGRESS,
    PPO_UPDATE,
    BatchedHyperparameters,
    BatchedRunConfig,
    gives_layers,
    paid_in_regret,
    rollout_shape,
)
from castle_agents.algorithms.common.teammates import TeammatesConfig
from castle_agents.runs.config import Given
from castle_agents.user_code import CodeName
from castle_env.documents import Keyword, Model, Number, Problems, Several, check


class MaskableHyperparameters(BatchedHyperparameters):
    """The `ppo` section, with what only the MaskablePPO trainer takes."""

    target_kl: Annotated[Number, Field(gt=0, le=1000)] | None = None


class Env(Model):
    """What plays the games: the compiled batch, or PettingZoo AEC envs inside the user's `module:name` wrappers."""

    kind: Keyword[Literal["vector", "pettingzoo"]] = "vector"
    wrappers: Annotated[Several[CodeName], Field(max_length=16)] = ()

    @check
    def _wrappers_have_an_env(self) -> Problems:
        if self.wrappers and self.kind != "pettingzoo":
            yield "wrappers", "wrappers need `kind: pettingzoo`"


class PPOConfig(TeammatesConfig, BatchedRunConfig):
    """A run with the built-in PPO."""

    ppo: MaskableHyperparameters = MaskableHyperparameters()
    env: Env = Env()

    @classmethod
    def recipe(cls, given: Given) -> dict[str, Any]:
        # Each PettingZoo env is an object of its own, so fewer of them play for longer.
        shape = (512, 64) if given.says("env.kind", "pettingzoo") else (4096, 8)
        recipe = {
            "steps": 40_000_000,
            "threads": 2,
            "network": {} if gives_layers(given) else ENCODED_POLICY | {"value": [64]},
            "ppo": {
                **rollout_shape(given, *shape),
                "keep": 1 if given.has("network.memory") else 0.5,
                "batch_size": 8192,
                **PPO_UPDATE,
                "gae_lambda": 0.7,
                "value_lambda": 0.85,
                "value_weight": 30,
            },
            "progress_reward": FADING_PROGRESS,
            "evaluation": {"every": 2_000_000},
        }
        return paid_in_regret(recipe, given)

    @property
    def imported_code(self) -> list[str]:
        return [*super().imported_code, *self.env.wrappers]

    @check
    def _teammates_play_the_batch(self) -> Problems:
        if self.teammates and self.env.kind != "vector":
            yield "teammates", "teammates need `env: {kind: vector}`"
