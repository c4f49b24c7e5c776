"""The `teammates` section, for the trainers that can train one seat beside given partners."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import Field

from castle_agents.algorithms.common.config import NetworkRunConfig
from castle_agents.runs.config import Locate, changed
from castle_agents.teams import partners
from castle_agents.teams.loading import (
    BUILT_IN,
    built_in_name,
    names_code,
    partner_named,
    path_of,
    pool_in,
    split_ending,
)
from castle_agents.user_code import read_code
from castle_agents.wrappers.teammates import Draw, seated
from castle_env.documents import Model, Problems, check
from castle_env.documents.words import quote, suggest_or_list
from castle_env.packs.limits import MAX_PLAYERS

MAX_TEAMMATES = 256


class Teammates(Model):
    """Train one seat only. A folder of runs or a set of partners among the policies gives one of them for each game."""

    policies: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_TEAMMATES)]
    seat: Annotated[int, Field(ge=0, lt=MAX_PLAYERS)] | Literal["any"] = 0
    """The learner's seat. With `any`, each game draws it."""
    draw: Draw = "none"
    """Fill the other seats in order; or draw a policy in each game for the whole `team`, or for `each` seat."""

    @property
    def fixed_seat(self) -> int | None:
        return None if self.seat == "any" else self.seat

    @property
    def without_endings(self) -> list[str]:
        """The policies, less any code that follows an @."""
        return [str(split_ending(spec)[0]) for spec in self.policies]

    def by_seat(self, party_size: int, learner: Any = None) -> list[Any]:
        return seated(self.policies, self.draw, party_size, self.seat, learner)

    def located(self, locate: Locate) -> Self:
        """A copy in which the paths are absolute."""

        def found(spec: str) -> str | None:
            path = not built_in_name(spec) and path_of(locate(spec, "teammates.policies"))
            return str(path) if path else None

        def absolute(spec: str) -> str:
            base, ending = split_ending(spec)
            return found(spec) or (f"{path}@{ending}" if ending and (path := found(str(base))) else spec)

        return changed(self, policies=tuple(map(absolute, self.policies)))


class TeammatesConfig(NetworkRunConfig):
    """A run that may train one seat beside teammates."""

    teammates: Teammates | None = None

    @property
    def own_code(self) -> list[str]:
        specs = self.teammates.without_endings if self.teammates else ()
        return super().own_code + [read_code(spec).name for spec in specs if names_code(spec) and spec.count(":") > 1]

    @property
    def imported_code(self) -> list[str]:
        specs = self.teammates.without_endings if self.teammates else ()
        return [*super().imported_code, *(read_code(spec).name for spec in specs if names_code(spec))]

    def team(self, size: int, learner: Any) -> list[Any]:
        return self.teammates.by_seat(size, learner) if self.teammates else super().team(size, learner)

    def with_paths(self, locate: Locate) -> Self:
        return changed(super().with_paths(locate), teammates=self.teammates and self.teammates.located(locate))

    def problems_with_paths(self, locate: Locate) -> Problems:
        for spec in self.teammates.located(locate).without_endings if self.teammates else ():
            if not (built_in_name(spec) or path_of(spec) or names_code(spec) or partner_named(spec) or pool_in(spec)):
                suite = [partners.PREFIX + name for name in (*partners.SETS, *partners.suite())]
                known = suite if spec.lower().startswith("partner") else BUILT_IN
                yield "teammates.policies", f"there is no policy or run {quote(spec)}{suggest_or_list(spec, known)}"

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
