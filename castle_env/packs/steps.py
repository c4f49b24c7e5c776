"""Flattens the cards' nested steps into rows that point to one another, so that a game needs no call stack."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from castle_env.packs.codes import BETWEEN_CARDS, NO_CARD, TRAIT_COUNT, TRAITS, Kind, Who, need_bits
from castle_env.packs.limits import MAX_OPTIONS, MAX_PACK_STEPS
from castle_env.packs.schema import Card, Option, Step, Tally, Test

STEP = np.dtype(
    [
        ("next", "i4"),
        ("branches", "i4", MAX_OPTIONS),  # a choice's options, or the outcomes of a test or a tally
        ("card", "i2"),
        ("kind", "i1"),
        ("who", "i1"),
        ("level", "i1"),  # how many tests enclose it
        ("amount", "i1"),  # attack, damage, healing or penalty
        ("draw", "i1"),  # items drawn, loot too
        ("dice", "i1", TRAIT_COUNT),  # or a tally's count, under its trait
        ("per_player", "i1"),
        ("rest", "?"),
        ("shields", "?"),
        ("need", "i1"),  # what a test or a tally needs, or the traits printed on a fight
        ("attempts", "i1"),
        ("branch_count", "i1"),
        ("pay", "?"),
        ("strikes_weakest", "?"),
        ("revive", "i1"),  # a set of one trait, or none
        ("random", "?"),
    ],
    align=True,
)
MAX_ROWS = (MAX_PACK_STEPS + 1000) * (1 + MAX_OPTIONS)  # each step, its branches, and the end of each card
# Where each row stands in its card. The rules need none of this.
NESTING = np.dtype(
    [
        ("head", "i4"),  # of a step, its branch or its card's end; of a branch or a foot, its step
        ("depth", "i4"),  # how many heads lie above it. A foot has none.
        ("after", "i4"),  # the step that follows it, and all that is inside it; or its card's end
    ]
)


class _Place(NamedTuple):
    """Where a list of steps stands in its card."""

    card: int
    level: int
    then: int  # the row that follows the list
    head: int = 0  # these three are those of NESTING
    depth: int = 0
    after: int = BETWEEN_CARDS


@dataclass
class StepRows:
    rows: list[dict[str, Any]] = field(default_factory=list)
    sources: list[Step | Option | None] = field(default_factory=list)
    nesting: list[tuple[int, ...]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._add(Kind.END, _Place(NO_CARD, 0, BETWEEN_CARDS))

    def add_card(self, card: Card, number: int) -> int:
        """Returns the card's first row."""
        end = self._add(Kind.END, _Place(number, 0, BETWEEN_CARDS))
        return self._add_list(card.steps, _Place(number, 0, end, end, 1, end))

    def write(self, steps: Any) -> None:
        """Fill an array of STEP, a column at a time."""
        for name in STEP.names or ():
            if rows := [number for number, row in enumerate(self.rows) if name in row]:
                steps[name][rows] = [self.rows[number][name] for number in rows]

    def _add(self, kind: Kind, place: _Place, source: Step | Option | None = None) -> int:
        self.rows.append({"kind": kind, "card": place.card, "level": place.level, "next": place.then})
        self.sources.append(source)
        self.nesting.append((place.head, place.depth, place.after))
        return len(self.rows) - 1

    def _add_list(self, steps: Sequence[Step], place: _Place) -> int:
        for step in reversed(steps):
            row = self._add_step(step, place)
            place = _Place(place.card, place.level, row, place.head, place.depth, row)
        return place.then

    def _add_step(self, step: Step, place: _Place) -> int:
        key = next(key for key, value in vars(step).items() if value is not None)
        row = self._add(Kind[key.upper()], place, step)
        values = self.rows[row]
        values["who"] = Who[getattr(getattr(step, key), "who", "you").upper()]
        if fight := step.fight:
            values.update(amount=fight.attack, draw=fight.loot, rest=fight.allows_rest, shields=fight.shields)
            values.update(dice=[fight.dice.count(trait) for trait in TRAITS], need=need_bits(fight.dice))
            values.update(per_player=fight.per_player, strikes_weakest=fight.target == "weakest")
            values.update(revive=need_bits(filter(None, [fight.revive])))
        elif change := step.damage or step.heal:
            values.update(amount=change.amount)
        elif step.draw:
            values.update(draw=step.draw)
        elif discard := step.discard:
            values.update(amount=discard.penalty or 0, random=discard.random)
        elif tally := step.tally:
            values.update(need=need_bits([tally.need]), attempts=tally.attempts, per_player=tally.per_player)
            values.update(dice=[tally.count * (trait == tally.need) for trait in TRAITS])
            foot = self._add(Kind.TALLY_FOOT, place._replace(then=row, head=row, depth=0))
            self._fork(row, _outcomes(tally, "success", "failure", "shortfall"), place._replace(then=foot))
        elif test := step.test:
            values.update(need=need_bits(test.need), attempts=test.attempts)
            foot = self._add(Kind.NEXT_ROLLER, place._replace(then=row, head=row, depth=0))
            self._fork(row, _outcomes(test, "success", "failure"), place._replace(level=place.level + 1, then=foot))
        elif step.choice:
            self._fork(row, step.choice, place)
        return row

    def _fork(self, row: int, options: Sequence[Option], place: _Place) -> None:
        place = place._replace(head=row, depth=place.depth + 1)
        branches = [self._add_branch(option, place) for option in options]
        self.rows[row].update(branch_count=len(branches), branches=branches + [0] * (MAX_OPTIONS - len(branches)))

    def _add_branch(self, option: Option, place: _Place) -> int:
        row = self._add(Kind.BRANCH, place, option)
        inside = place._replace(head=row, depth=place.depth + 1)
        self.rows[row].update(next=self._add_list(option.steps, inside), pay=option.pay)
        return row


def _outcomes(step: Test | Tally, *names: str) -> list[Option]:
    return [Option.model_construct(label=name, steps=getattr(step, name)) for name in names]
