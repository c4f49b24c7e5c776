"""What generated cards, items and dice do. `naming` gives them their words."""

from __future__ import annotations

import json
import zlib
from functools import cache
from typing import NamedTuple

from castle_env.packs.generator.chance import Chance, Data, data_file
from castle_env.packs.generator.costs import TRAITS, UNIT, blows_to_each

_DEEPEST = 3  # a list at this depth holds only steps without lists of their own
_SEVERAL = ("all", "others", "bystanders")
_JSON = json.JSONEncoder(sort_keys=True, check_circular=False)
BRANCHING = ("test", "tally", "choice")


class Place(NamedTuple):
    """Where a step stands in its card."""

    depth: int = 0
    in_test: bool = False
    in_tally: bool = False
    has_bystanders: bool = False
    is_repeated: bool = False  # for each roller, or for each attempt

    @cache  # noqa: B019 (there are few places)
    def below(self, **changes: bool) -> Place:
        """The place of a list inside this step."""
        return self._replace(depth=self.depth + 1, **changes)


def chapter(chance: Chance, kind: str | None = None) -> list[Data]:
    """A chapter's steps. `kind` is that of its main step."""
    while True:
        main = _step(chance, kind or chance.pick("main"), Place())
        steps = [*_steps(chance, "before", Place(1)), main, *_steps(chance, "after", Place(1))]
        if not _is_held_out(steps):
            return steps


def boss(chance: Chance) -> list[Data]:
    """A boss's steps, which end in a fight, or in a choice of fights."""
    while True:
        fights = [{"fight": _fight(chance, "boss", chance.pick("boss.who"))} for _ in range(chance.pick("boss.ways"))]
        last = {"choice": [{"steps": [fight]} for fight in fights]} if fights[0] != fights[-1] else fights[0]
        steps = [*_steps(chance, "prelude", Place()), last]
        if not _is_held_out(steps):
            return steps


def start(chance: Chance) -> list[Data]:
    """The start card's steps. A pack without any has no start card."""
    drawn = chance.pick("start.draw")
    return [{"draw": drawn}, *_steps(chance, "after", Place(_DEEPEST))] if drawn else []


def item(chance: Chance, effect: str) -> Data:
    """What an item with this effect does."""
    does = {"effect": effect, "hands": chance.pick(f"{effect}.hands")}
    if effect in ("strike", "second_chance"):
        return does | {"trait": chance.one_of(TRAITS)}
    return does | chance.keys(effect, "amount") if effect in ("heal", "armour", "mend") else does


def die(chance: Chance) -> list[str]:
    """A character's faces. Every trait is among them, so that it can end any fight alone."""
    traits = chance.shuffled([*TRAITS, *(chance.one_of(TRAITS) for _ in TRAITS)])
    doubles = chance.pick("die.doubles")
    return sorted(f"double {trait}" if side < doubles else trait for side, trait in enumerate(traits))


def checksum(steps: list[Data]) -> int:
    """A number that stands for what a card does."""
    return zlib.crc32(_JSON.encode(steps).encode())


def _is_held_out(steps: list[Data]) -> bool:
    """Chance alone would now and then make a card of `unseen`, on which no agent may be trained."""
    return checksum(steps) in data_file("odds")["held out"]


def _steps(chance: Chance, role: str, place: Place) -> list[Data]:
    """A list of steps, each of another kind."""
    wanted = chance.pick(f"{role}.count")
    kinds: list[str] = []
    while len(kinds) < wanted:
        kind = chance.pick(role)
        is_too_deep = kind in BRANCHING and place.depth >= _DEEPEST
        is_misplaced = kind == "tally" and (place.in_tally or place.is_repeated)
        if not (is_too_deep or is_misplaced or kind in kinds):
            kinds.append(kind)
    return [_step(chance, kind, place) for kind in kinds]


def _who(chance: Chance, kind: str, place: Place) -> str:
    if place.in_test and (place.is_repeated or chance.pick("falls on roller")):
        return "roller"
    if place.has_bystanders and chance.pick("falls on bystanders"):
        return "bystanders"
    return chance.pick(f"{kind}.who")


def _step(chance: Chance, kind: str, place: Place) -> Data:
    if kind == "draw":
        return {kind: 1 if place.is_repeated else chance.pick("draw")}
    if kind == "choice":
        return {kind: _options(chance, place.below())}
    who = _who(chance, kind, place)
    reach = "many" if who in _SEVERAL or place.is_repeated else "one"
    if kind == "fight":
        size = "scuffle" if place.is_repeated else "melee" if who in (*_SEVERAL, "champion") else "duel"
        return {kind: _fight(chance, size, who)}
    if kind == "discard":
        return {kind: {"who": who, **chance.keys(kind, "random", "penalty")}}
    if kind == "test":
        return {kind: _test(chance, who, place)}
    if kind == "tally":
        return {kind: _tally(chance, who, place)}
    return {kind: {"who": who, "amount": chance.pick(f"{kind} to {reach}")}}


def _fight(chance: Chance, size: str, who: str) -> Data:
    fight = {"who": who, **chance.keys(size, "per_player", "loot"), **chance.keys("fight", "shields", "revive")}
    if who in _SEVERAL:
        fight |= chance.keys("fight", "rest", "target")
    # Dice that come with the party take the place of printed ones.
    printed = chance.pick(f"{size}.dice") - 2 * fight.get("per_player", 0)
    dice: list[str] = []
    for _ in range(printed):
        dice.append(dice[-1] if dice and chance.pick("dice match") else chance.pick("trait"))
    if dice:
        fight["dice"] = tuple(sorted(dice, key=TRAITS.index))
    # A long fight has a weak attack, or one card would decide the game.
    strongest = chance.pick(f"{size}.most harm") * UNIT // blows_to_each(fight)
    return fight | {"attack": max(1, min(chance.pick(f"{size}.attack"), strongest))}


def _test(chance: Chance, who: str, place: Place) -> Data:
    inside = place.below(in_test=True, is_repeated=place.is_repeated or who in _SEVERAL)
    test = {"who": who, "need": chance.pick("test.need").split(), **chance.keys("test", "attempts")}
    return test | _outcomes(chance, inside)


def _tally(chance: Chance, who: str, place: Place) -> Data:
    inside = place.below(in_tally=True, has_bystanders=who != "all")
    tally = {"who": who, "need": chance.pick("trait"), **chance.keys("tally", "attempts")}
    tally |= chance.keys("tally", "per_player") if who in _SEVERAL else {}
    count = chance.pick("tally.count") - tally.get("per_player", 0)
    shortfall = _steps(chance, "shortfall", inside._replace(is_repeated=True))
    return tally | _given(count=count, shortfall=shortfall) | _outcomes(chance, inside)


def _outcomes(chance: Chance, place: Place) -> Data:
    while True:
        if outcomes := _given(success=_steps(chance, "prize", place), failure=_steps(chance, "penalty", place)):
            return outcomes


def _options(chance: Chance, place: Place) -> list[Data]:
    """The options of one choice are of a kind, so that the best is seldom plain at a glance."""
    mood = chance.pick("choice.mood")
    wanted = chance.pick("choice.options")
    options: list[Data] = [{}] if mood == "bargains" else []
    while len(options) < wanted:
        pay = bool(options) and chance.pick("option.pay")
        steps = _steps(chance, "peril", place) if mood != "gifts" and not pay else []
        steps += _steps(chance, "gift", place) if mood != "perils" else []
        steps += _steps(chance, "after", place) if pay or mood == "perils" else []
        if (option := _given(pay=pay, steps=steps)) not in options:
            options.append(option)
    return chance.shuffled(options)


def _given(**values: object) -> Data:
    return {key: value for key, value in values.items() if value}
