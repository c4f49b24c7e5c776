"""The config of a value-based run. Imports no torch."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from castle_agents.algorithms.common.config import (
    FADING_PROGRESS,
    NetworkRunConfig,
    ProgressReward,
    Rollouts,
    gives_layers,
    rollout_shape,
)
from castle_agents.networks.architecture import Architecture
from castle_agents.runs.config import Given, several_party_sizes
from castle_agents.runs.schedule import Scheduled, Share, value_at, within
from castle_env.documents import Keyword, Problems, check

# Narrower than PPO's, since it learns from every seat at every step.
_NETWORK = {"seat_encoder": {"table": 64, "seat": 32}, "policy": [], "value": [64, 32]}


class VDN(Rollouts):
    """The `vdn` section. A step is one of the whole game, however many seats answer in it."""

    mixer: Keyword[Literal["sum", "qmix"]] = "sum"
    """How the seats' values make the team's: added up as in VDN, or by QMIX's network, which reads the state."""
    epsilon: Annotated[Scheduled, within(0, 1)] = 0.1
    """The chance that a seat takes a random legal action."""
    q_lambda: Share = 0.65
    optimizer: Keyword[Literal["adam", "soap"]] = "adam"


class VDNConfig(NetworkRunConfig):
    """A run with VDN or QMIX in the private game, or with PQN in the open one."""

    vdn: VDN = VDN()
    progress_reward: ProgressReward = 1.0

    costs_memory = "vdn.num_envs, vdn.rollout_steps, vdn.batch_size or the widths under `network`"
    causes_divergence = "vdn.learning_rate, or the number of layers under `network`"

    @classmethod
    def recipe(cls, given: Given) -> dict[str, Any]:
        return {
            "steps": 20_000_000,
            "threads": 2,
            "network": {"layer_norm": True} | ({} if gives_layers(given) else _NETWORK),
            "vdn": {
                **rollout_shape(given, 2048, 8, "vdn"),
                "batch_size": 4096,
                "epochs": 1,
                "optimizer": "soap",
                "learning_rate": {"start": 8e-3, "end": 0},
                "epsilon": {"start": 0.4, "end": 0.15, "shape": "geometric"},
                "q_lambda": 0.6,
            },
            "progress_reward": FADING_PROGRESS,
            "evaluation": {"every": 2_000_000},
        }

    @property
    def architecture(self) -> Architecture:
        return self.network.architecture(self.version, "observation")

    def scheduled(self, steps_done: int) -> dict[str, float]:
        """Each schedule's value, under the name that the logs give it."""
        settings = {
            "learning_rate": self.vdn.learning_rate,
            "epsilon": self.vdn.epsilon,
            "progress_weight": self.progress_reward,
        }
        return {name: value_at(setting, steps_done / self.steps) for name, setting in settings.items()}

    @check
    def _team_is_fixed(self) -> Problems:
        if self.version.is_private:
            yield from several_party_sizes(self.game, "a VDN run in the private game")
        elif self.vdn.mixer == "qmix":
            yield "vdn.mixer", "the open game asks one seat at a time, so there is nothing to mix; set it to `sum`"

    @check
    def _has_no_memory(self) -> Problems:
        if self.network.memory:
            yield "network.memory", "a VDN run does not train a memory; set it to null"
