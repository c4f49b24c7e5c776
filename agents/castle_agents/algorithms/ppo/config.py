"""The config of a run with the built-in PPO. Imports no torch, and none of the code that a config names."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from castle_agents.algorithms.common.config import BatchedHyperparameters, BatchedRunConfig, Variation
from castle_agents.algorithms.common.teammates import TeammatesConfig
from castle_agents.algorithms.common.variation import common_traits
from castle_agents.user_code import CodeName
from castle_env.documents import Model, Problems, check
from castle_env.packs.codes import TRAITS
from castle_env.packs.schema import Pack


class MaskableHyperparameters(BatchedHyperparameters):
    """The `ppo` section, with what only the MaskablePPO trainer takes."""

    keep: float = Field(default=1.0, ge=0.01, le=1)
    """The share of a rollout that an epoch learns from. The decisions that teach most are likeliest to be in it."""
    target_kl: Annotated[float, Field(gt=0, le=1000)] | None = None


class Env(Model):
    """What plays the games: the compiled batch, or PettingZoo AEC envs inside the user's `module:name` wrappers."""

    kind: Literal["vector", "pettingzoo"] = "vector"
    wrappers: Annotated[tuple[CodeName, ...], Field(max_length=16)] = ()

    @check
    def _wrappers_have_an_env(self) -> Problems:
        if self.wrappers and self.kind != "pettingzoo":
            yield "wrappers", "wrappers need `kind: pettingzoo`"


class PPOConfig(TeammatesConfig, BatchedRunConfig):
    """A run with the built-in PPO."""

    ppo: MaskableHyperparameters = MaskableHyperparameters()
    variation: Variation = Variation()
    env: Env = Env()

    @property
    def imported_code(self) -> list[str]:
        return [*super().imported_code, *self.env.wrappers]

    def problems_with_pack(self, pack: Pack) -> Problems:
        yield from super().problems_with_pack(pack)
        if self.variation.invent and (lacking := [trait for trait in TRAITS if trait not in common_traits(pack)]):
            cause = f"invented fights can have any trait, but a die in the pack never shows {lacking[0]}"
            yield "variation.invent", cause

    @check
    def _private_seats_learn_apart(self) -> Problems:
        if self.version.is_private and not self.teammates:
            yield "game.version", "a whole private team needs a `multi_agent` section; or give one seat `teammates`"

    @check
    def _memory_meets_whole_games(self) -> Problems:
        if self.network.memory and self.ppo.keep < 1:
            yield "ppo.keep", "a network with memory learns from each game's decisions in order; set it to 1"

    @check
    def _judge_knows_the_cards(self) -> Problems:
        if self.reward == "regret" and self.variation.share:
            yield "variation.share", "with `reward: regret`, the judge would have to learn each pack anew; set it to 0"

    @check
    def _teammates_play_the_batch(self) -> Problems:
        if self.teammates and self.env.kind != "vector":
            yield "teammates", "teammates need `env: {kind: vector}`"
