"""The config of an RLlib run. Imports no Ray."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from castle_agents.algorithms.common.config import ActorCriticConfig
from castle_agents.algorithms.ray_session import checked_address
from castle_agents.runs.config import several_party_sizes
from castle_env.documents import Integer, Keyword, Model, Problems, check

MAX_RUNNERS = 1024


class RLlib(Model):
    """Train with Ray RLlib."""

    policies: Keyword[Literal["shared", "per_seat"]] = "shared"
    runners: Integer = Field(default=1, ge=1, le=MAX_RUNNERS)
    """Processes that play the games. Each takes one CPU and an even share of `ppo.num_envs`."""
    address: Annotated[str, AfterValidator(checked_address)] | None = None
    """The cluster to join. Without one, a local Ray is started."""


class RunnersEnv(Model):
    """RLlib plays the PettingZoo AEC env."""

    kind: Keyword[Literal["pettingzoo"]] = "pettingzoo"


class RLlibConfig(ActorCriticConfig):
    """A run with RLlib's PPO."""

    rllib: RLlib
    env: RunnersEnv = RunnersEnv()

    may_change = (*ActorCriticConfig.may_change, "rllib.runners", "rllib.address")

    @property
    def uses_global_generators(self) -> bool:
        """RLlib seeds them, and shuffles its minibatches with NumPy's."""
        return True

    @check
    def _agents_are_fixed(self) -> Problems:
        return several_party_sizes(self.game, "an RLlib run")

    @check
    def _has_the_built_in_network(self) -> Problems:
        if self.network.module:
            yield "network.module", "an RLlib run trains the built-in network; remove `rllib` to train your own"
        if self.network.memory:
            yield "network.memory", "an RLlib run keeps no memory; remove `rllib` to train a network that has one"

    @check
    def _learns_on_a_cpu(self) -> Problems:
        if self.device != "cpu":
            yield "device", "an RLlib run learns on `cpu`"
        if self.precision == "bfloat16":
            yield "precision", "an RLlib run learns in `float32`"

    @check
    def _runners_share_the_envs(self) -> Problems:
        runners, envs = self.rllib.runners, self.ppo.num_envs
        if envs % runners:
            yield "rllib.runners", f"{runners} runners cannot share ppo.num_envs, which is {envs}, evenly"
