"""The config of a multi-agent PPO run. Imports no torch."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import Field

from castle_agents.algorithms.common.config import (
    ENCODED_POLICY,
    FADING_PROGRESS,
    MAX_WIDTH,
    PPO_UPDATE,
    STATE_CRITIC_UPDATE,
    BatchedRunConfig,
    gives_layers,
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
    signalling: Keyword[Literal["policy", "value"]] = "policy"
    """Signals are learnt by the policy gradient, or tell what a seat's secrets add to the critic's value."""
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
        has_memory = given.has("network.memory") or given.says("multi_agent.memory", "gru")
        is_independent = given.says("multi_agent.critic", "own")
        # Memory and IPPO learn from long stretches of play, and a judge's reward has little noise to average out.
        needs_long_rollouts = has_memory or is_independent or given.says("reward", "regret")
        recipe = _with_long_rollouts(given) if needs_long_rollouts else _usual(given)
        if is_independent:
            # A seat's own critic overrates what helps that seat, so IPPO's advantages lean on it little.
            recipe["ppo"] |= {"gae_lambda": 1, "value_lambda": 0.8}
        return paid_in_regret({"steps": 20_000_000, "threads": 2} | recipe, given)

    @property
    def architecture(self) -> Architecture:
        """The critic shares no layer with the policy: it follows every step, and the policy only its own choices."""
        chosen = self.multi_agent
        network = changed(self.network, memory=chosen.memory_size) if chosen.memory == "gru" else self.network
        return network.architecture(self.version, "state" if chosen.critic == "state" else "observation")

    @property
    def has_value_code(self) -> bool:
        """Whether there are symbols, and they tell the critic's value."""
        return self.multi_agent.signalling == "value" and self.symbols > 0

    @check
    def _value_code_has_its_parts(self) -> Problems:
        if not self.has_value_code:
            return
        if self.multi_agent.critic != "state":
            yield "multi_agent.signalling", "`value` needs a critic that reads the state; set it to `policy`"
        elif self.architecture.memory:
            yield "multi_agent.signalling", "`value` does not train a memory; set it to `policy`"
        elif self.reward == "regret":
            yield "multi_agent.signalling", "`value` needs a critic of the game's own reward; set it to `policy`"
        elif self.network.speaker is None:
            yield "network.speaker", "`multi_agent.signalling: value` trains it; give its widths, such as [32]"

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


def _usual(given: Given) -> dict[str, Any]:
    network: dict[str, Any] = {} if gives_layers(given) else ENCODED_POLICY | {"value": [128, 64]}
    multi_agent: dict[str, Any] = {"normalize_advantages": "choices", "separate_optimizers": True}
    if _tells_values(given):
        earlier = given.first_network and given.first_network.architecture.speaker
        network["speaker"] = list(earlier or [32])
        multi_agent["signalling"] = "value"
    return {
        "network": network,
        "multi_agent": multi_agent,
        "ppo": {**rollout_shape(given, 2048, 8), "keep": 0.5, **PPO_UPDATE, **STATE_CRITIC_UPDATE},
        "progress_reward": FADING_PROGRESS,
        "evaluation": {"every": 2_000_000},
    }


def _with_long_rollouts(given: Given) -> dict[str, Any]:
    return {
        "ppo": {
            **rollout_shape(given, 512, 32),
            "epochs": 1,
            "optimizer": "soap",
            "learning_rate": {"start": 3e-3, "end": 0},
            "entropy": {"start": 0.04, "end": 0.003, "shape": "geometric"},
            "gae_lambda": 0.8,
            "value_weight": 5,
        },
        "evaluation": {"every": 2_000_000, "episodes": 1000},
    }


def _tells_values(given: Given) -> bool:
    """Whether the symbols are to tell the critic's value. A warm start keeps the kind of code that it has."""
    if not (given.is_private and given.game and given.game.signals != 0):
        return False
    if given.has("multi_agent.signalling"):
        return given.says("multi_agent.signalling", "value")
    first = given.first_network
    # Only `ValueCode` leaves the first symbol's logit at zero.
    has_another_code = first and not (first.speaker and not first.speaker[-1].weight[0].any())
    return not (given.switches_off("network.speaker") or has_another_code)
