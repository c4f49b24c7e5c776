"""The config of a multi-agent PPO run. Imports no torch."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from castle_agents.algorithms.common.config import (
    MAX_WIDTH,
    BatchedRunConfig,
    paid_in_regret,
    rollout_shape,
)
from castle_agents.networks.architecture import Architecture
from castle_agents.runs.config import Given, changed, several_party_sizes
from castle_env.documents import Integer, Keyword, Model, Problems, Switch, check


class MultiAgent(Model):
    """Every seat learns from its own view. A step is one of the whole game, however many seats answer in it."""

    critic: Keyword[Literal["own", "state"]] = "state"
    """What the value network reads: each seat's own view, as in IPPO, or the state, as in MAPPO."""
    memory: Keyword[Literal["none", "gru"]] = "none"
    """`gru` is another way to set `network.memory`, to `memory_size`."""
    memory_size: Integer = Field(default=64, ge=1, le=MAX_WIDTH)
    networks: Keyword[Literal["shared", "per_seat"]] = "shared"
    normalize_advantages: Keyword[Literal["steps", "choices"]] = "steps"
    """Over every seat's every step, or only over those in which the seat had a choice."""
    normalize_values: Switch = False
    """The critic learns targets that are scaled by their running mean and deviation, as in PopArt."""
    separate_optimizers: Switch = False
    """The critic's gradient is clipped apart from the rest. Nothing else ties one parameter's step to another's."""


class MultiAgentConfig(BatchedRunConfig):
    """A run with multi-agent PPO."""

    multi_agent: MultiAgent = MultiAgent()

    @classmethod
    def recipe(cls, given: Given) -> dict[str, Any]:
        # A seat's own critic overrates what helps that seat, so IPPO's advantages lean on it little.
        is_independent = given.says("multi_agent.critic", "own")
        ppo = {
            **rollout_shape(given, 512, 32),
            **({"gae_lambda": 1, "value_lambda": 0.8} if is_independent else {"gae_lambda": 0.8}),
            "epochs": 1,
            "optimizer": "soap",
            "learning_rate": {"start": 3e-3, "end": 0},
            "entropy": {"start": 0.04, "end": 0.003, "shape": "geometric"},
            "value_weight": 5,
        }
        evaluation = {"every": 2_000_000, "episodes": 1000}
        return paid_in_regret({"steps": 20_000_000, "threads": 2, "ppo": ppo, "evaluation": evaluation}, given)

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
