"""The config of a run with the built-in PPO. Imports no torch, and none of the code that a config names."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from castle_agents.evaluation.loading import BUILT_IN, built_in_name, names_code, path_of
from castle_agents.evaluation.teammates import Draw, seated
from castle_agents.policies.user_code import CodeName, read_code
from castle_agents.runs.config import Locate, changed
from castle_agents.trainers.common.config import BatchedHyperparameters, BatchedRunConfig, Variation
from castle_agents.trainers.common.variation import common_traits
from castle_env.documents import Model, Problems, check
from castle_env.documents.words import quote, suggest_or_list
from castle_env.packs.codes import TRAITS
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.schema import Pack

MAX_TEAMMATES = 256


class MaskableHyperparameters(BatchedHyperparameters):
    """The `ppo` section, with what only the MaskablePPO trainer takes."""

    keep: float = Field(default=1.0, ge=0.01, le=1)
    """The share of a rollout that an epoch learns from. The decisions that teach most are likeliest to be in it."""
    target_kl: Annotated[float, Field(gt=0, le=1000)] | None = None


class Teammates(Model):
    """Train one seat only. A folder of runs among the policies gives one of them for each game."""

    policies: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_TEAMMATES)]
    seat: int = Field(default=0, ge=0, lt=MAX_PLAYERS)
    draw: Draw = "none"
    """Fill the other seats in order; or draw a policy in each game for the whole `team`, or for `each` seat."""

    def by_seat(self, party_size: int, learner: Any) -> list[Any]:
        return seated(self.policies, self.draw, party_size, self.seat, learner)

    def located(self, locate: Locate) -> tuple[str, ...]:
        return tuple(
            str((not built_in_name(spec) and path_of(locate(spec, "teammates.policies"))) or spec)
            for spec in self.policies
        )


class Env(Model):
    """What plays the games: the compiled batch, or PettingZoo AEC envs inside the user's `module:name` wrappers."""

    kind: Literal["vector", "pettingzoo"] = "vector"
    wrappers: Annotated[tuple[CodeName, ...], Field(max_length=16)] = ()

    @check
    def _wrappers_have_an_env(self) -> Problems:
        if self.wrappers and self.kind != "pettingzoo":
            yield "wrappers", "wrappers need `kind: pettingzoo`"


class PPOConfig(BatchedRunConfig):
    """A run with the built-in PPO."""

    ppo: MaskableHyperparameters = MaskableHyperparameters()
    variation: Variation = Variation()
    teammates: Teammates | None = None
    env: Env = Env()

    @property
    def own_code(self) -> list[str]:
        specs = self.teammates.policies if self.teammates else ()
        return super().own_code + [read_code(spec).name for spec in specs if names_code(spec) and spec.count(":") > 1]

    @property
    def imported_code(self) -> list[str]:
        specs = self.teammates.policies if self.teammates else ()
        teammates = [read_code(spec).name for spec in specs if names_code(spec)]
        return [*super().imported_code, *self.env.wrappers, *teammates]

    def team(self, size: int, learner: Any) -> list[Any]:
        return self.teammates.by_seat(size, learner) if self.teammates else super().team(size, learner)

    def with_paths(self, locate: Locate) -> Self:
        teammates = self.teammates and changed(self.teammates, policies=self.teammates.located(locate))
        return changed(super().with_paths(locate), teammates=teammates)

    def problems_with_paths(self, locate: Locate) -> Problems:
        for spec in self.teammates.located(locate) if self.teammates else ():
            if not (built_in_name(spec) or path_of(spec) or names_code(spec)):
                yield "teammates.policies", f"there is no policy or run {quote(spec)}{suggest_or_list(spec, BUILT_IN)}"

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
    def _learner_has_a_seat(self) -> Problems:
        smallest = min(self.game.party_sizes)
        if self.teammates and self.teammates.seat >= smallest:
            yield "teammates.seat", f"a party of {smallest} has no seat {self.teammates.seat}; seats count from 0"

    @check
    def _teammates_have_seats(self) -> Problems:
        others = max(self.game.party_sizes) - 1
        if self.teammates and self.teammates.draw == "none" and (named := len(self.teammates.policies)) > others:
            mend = "to draw among them, add `draw: team`"
            yield "teammates.policies", f"names {named}, but the party has {others} other seats; {mend}"

    @check
    def _teammates_play_the_batch(self) -> Problems:
        if self.teammates and self.env.kind != "vector":
            yield "teammates", "teammates need `env: {kind: vector}`"
