"""The config of a multi-agent PPO run. Imports no torch."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from castle_agents.runs.config import several_party_sizes
from castle_agents.trainers.common.config import MAX_WIDTH, OwnPPO, OwnPPOConfig
from castle_env.documents import Model, Problems, check


class MultiAgent(Model):
    """Every seat learns from its own view. A step is one of the whole game, however many seats answer in it."""

    critic: Literal["own", "state"] = "state"
    """What the value network reads: each seat's own view, as in IPPO, or the state, as in MAPPO."""
    memory: Literal["none", "gru"] = "none"
    memory_size: int = Field(default=64, ge=1, le=MAX_WIDTH)
    networks: Literal["shared", "per_seat"] = "shared"


class MultiAgentConfig(OwnPPOConfig):
    """A run with multi-agent PPO."""

    multi_agent: MultiAgent
    ppo: OwnPPO = OwnPPO()

    @check
    def _agents_are_fixed(self) -> Problems:
        return several_party_sizes(self.game, "a multi-agent run")

    @check
    def _critic_stands_apart(self) -> Problems:
        for key in ("seat_encoder", "shared"):
            if getattr(self.network, key):
                yield f"network.{key}", "a multi-agent run's policy and value share nothing; use `policy` and `value`"
        if not self.network.policy:
            yield "network.policy", "a multi-agent run needs at least one hidden layer"
