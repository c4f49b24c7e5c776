"""The config of a run with the built-in PPO. Imports no torch, and none of the code that a config names."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from castle_agents.algorithms.common.config import (
    ENCODED_POLICY,
    FADING_PROGRESS,
    PPO_UPDATE,
    STATE_CRITIC_UPDATE,
    BatchedHyperparameters,
    BatchedRunConfig,
    gives_layers,
    paid_in_regret,
    rollout_shape,
)
from castle_agents.algorithms.common.teammates import TeammatesConfig
from castle_agents.networks.architecture import Architecture
from castle_agents.runs.config import Given
from castle_agents.user_code import CodeName
from castle_env.documents import Keyword, Model, Number, Problems, Several, check

# Among few cards, a policy soon settles on the first line of play that works, and never tries a better one.
_WIDE_EXPLORATION = {
    "batch_size": 2048,
    "entropy": {"start": 0.5, "end": 0.02, "shape": "geometric"},
    "gae_lambda": 0.9,
    "value_lambda": 0.9,
    "value_weight": 10,
}


class MaskableHyperparameters(BatchedHyperparameters):
    """The `ppo` section, with what only the MaskablePPO trainer takes."""

    target_kl: Annotated[Number, Field(gt=0, le=1000)] | None = None
    critic: Keyword[Literal["own", "state"]] = "own"
    """What the value network reads: the policy's own features or, beside teammates, the state."""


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
        is_paid_in_regret = given.says("reward", "regret")
        needs_state_critic = given.is_private and given.has("teammates") and not is_paid_in_regret
        explores_widely = given.has_few_cards and not (given.first_network or is_paid_in_regret)
        # Each PettingZoo env is an object of its own, so fewer of them play for longer.
        shape = (512, 64) if given.says("env.kind", "pettingzoo") else (1024 if explores_widely else 4096, 8)
        value = [128, 64] if needs_state_critic else [64]
        recipe: dict[str, Any] = {
            "steps": 40_000_000,
            "threads": 2,
            "network": {} if gives_layers(given) else ENCODED_POLICY | {"value": value},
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
        if needs_state_critic:
            # A seat's own critic cannot see its teammates' wounds, and would teach it to let them take every blow.
            recipe["ppo"] |= STATE_CRITIC_UPDATE | {"critic": "state"}
        if explores_widely:
            recipe["ppo"] |= _WIDE_EXPLORATION
            recipe |= {"steps": 10_000_000, "progress_reward": {"start": 1, "end": 0, "until": 0.25}}
        return paid_in_regret(recipe, given)

    @property
    def architecture(self) -> Architecture:
        return self.network.architecture(self.version, "state" if self.ppo.critic == "state" else "features")

    @property
    def imported_code(self) -> list[str]:
        return [*super().imported_code, *self.env.wrappers]

    @check
    def _teammates_play_the_batch(self) -> Problems:
        if self.teammates and self.env.kind != "vector":
            yield "teammates", "teammates need `env: {kind: vector}`"

    @check
    def _state_critic_has_teammates(self) -> Problems:
        if self.ppo.critic == "state" and not self.teammates:
            yield "ppo.critic", "`state` is for one seat beside `teammates`; a whole team has it under `multi_agent`"
