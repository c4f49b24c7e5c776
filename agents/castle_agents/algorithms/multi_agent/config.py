"""The config of a multi-agent PPO run. Imports no torch."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from castle_agents.algorithms.common.config import MAX_WIDTH, BatchedHyperparameters, BatchedRunConfig
from castle_agents.networks.architecture import Architecture
from castle_agents.runs.config import changed, several_party_sizes
from castle_env.documents import Model, Problems, check


class MultiAgent(Model):
    """Every seat learns from its own view. A step is one of the whole game, however many seats answer in it."""

    critic: Literal["own", "state"] = "state"
    """What the value network reads: each seat's own view, as in IPPO, or the state, as in MAPPO."""
    memory: Literal["none", "gru"] = "none"
    """`gru` is another way to set `network.memory`, to `memory_size`."""
    memory_size: int = Field(default=64, ge=1, le=MAX_WIDTH)
    networks: Literal["shared", "per_seat"] = "shared"
    normalize_advantages: Literal["steps", "choices"] = "steps"
    """Over every seat's every step, or only over those in which the seat had a choice."""
    normalize_values: bool = False
    """The critic learns targets that are scaled by their running mean and deviation, as in PopArt."""
    separate_optimizers: bool = False
    """The critic's gradient is clipped apart from the rest. Nothing else ties one parameter's step to another's."""


class MultiAgentConfig(BatchedRunConfig):
    """A run with multi-agent PPO."""

    multi_agent: MultiAgent
    ppo: BatchedHyperparameters = BatchedHyperparameters()

    @property
    def architecture(self) -> Architecture:
        """The critic shares no layer with the policy: it follows every step, and the policy only its own choices."""
        chosen = self.multi_agent
        network = changed(self.network, memory=chosen.memory_size) if chosen.memory == "gru" else self.network
        return network.architecture(self.version, "state" if chosen.critic == "state" else "observation")

    @check
    def _agents_are_fixed(self) -> Problems:
        return several_party_sizes(self.game, "a multi-agent run")

    @check
    def _memory_is_given_once(self) -> Problems:
        network = self.network
        if self.multi_agent.memory == "none":
            return
        if network.memory not in (None, self.multi_agent.memory_size):
            yield "multi_agent.memory", "`network.memory` gives another size; set this to none"
        elif not (network.memory or network.module or network.seat_encoder or network.shared or network.policy):
            yield "network.policy", "memory needs at least one hidden layer to read"
