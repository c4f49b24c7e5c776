"""The `teammates` section, for the trainers that can train one seat beside given partners."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from castle_agents.algorithms.common.config import NetworkRunConfig
from castle_agents.runs.config import Locate, changed
from castle_agents.teams.names import PolicyName, code_named, read_name
from castle_agents.wrappers.teammates import Draw, seated
from castle_env.documents import Integer, Keyword, Model, Problems, Several, check
from castle_env.packs.limits import MAX_PLAYERS

MAX_TEAMMATES = 256


class Teammates(Model):
    """Train one seat only. A folder of runs or a set of partners among the policies gives one of them for each game."""

    policies: Annotated[Several[str], Field(min_length=1, max_length=MAX_TEAMMATES)]
    seat: Annotated[Integer, Field(ge=0, lt=MAX_PLAYERS)] | Keyword[Literal["any"]] = 0
    """The learner's seat. With `any`, each game draws it."""
    draw: Keyword[Draw] = "none"
    """Fill the other seats in order; or draw a policy in each game for the whole `team`, or for `each` seat."""

    @property
    def fixed_seat(self) -> int | None:
        return None if self.seat == "any" else self.seat

    def by_seat(self, party_size: int, learner: Any = None) -> list[Any]:
        return seated(self.policies, self.draw, party_size, self.seat, learner)

    def names(self, locate: Locate) -> list[PolicyName]:
        """What the policies stand for, with absolute paths."""
        return [read_name(spec, lambda path: locate(path, "teammates.policies")) for spec in self.policies]


class TeammatesConfig(NetworkRunConfig):
    """A run that may train one seat beside teammates."""

    teammates: Teammates | None = None

    @property
    def imported_code(self) -> list[str]:
        return [*super().imported_code, *code_named(self.teammates.policies if self.teammates else ())]

    def team(self, size: int, learner: Any) -> list[Any]:
        return self.teammates.by_seat(size, learner) if self.teammates else super().team(size, learner)

    def with_paths(self, locate: Locate) -> Self:
        config = super().with_paths(locate)
        if not self.teammates:
            return config
        policies = tuple(name.located for name in self.teammates.names(locate))
        return changed(config, teammates=changed(self.teammates, policies=policies))

    def problems_with_paths(self, locate: Locate) -> Problems:
        for name in self.teammates.names(locate) if self.teammates else ():
            if name.problem:
                yield "teammates.policies", name.problem

    @check
    def _learner_has_a_seat(self) -> Problems:
        smallest, seat = min(self.game.party_sizes), self.teammates and self.teammates.seat
        if seat == "any" and len(self.game.party_sizes) > 1:
            yield "teammates.seat", "`any` needs one party size; give game.num_players one, or name a seat"
        elif isinstance(seat, int) and seat >= smallest:
            yield "teammates.seat", f"a party of {smallest} has no seat {seat}; seats count from 0"

    @check
    def _teammates_have_seats(self) -> Problems:
        others = max(self.game.party_sizes) - 1
        if self.teammates and self.teammates.draw == "none" and (named := len(self.teammates.policies)) > others:
            mend = "to draw among them, add `draw: team`"
            yield "teammates.policies", f"names {named}, but the party has {others} other seats; {mend}"
