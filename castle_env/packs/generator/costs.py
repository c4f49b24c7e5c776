"""How much health a pack takes, reckoned in thousandths without playing it.

The observation has estimates of the same kind, but those use floats, and a later version may improve them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache, reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.packs.schema import Card, Pack, Step, Tally, Test

Costs = NDArray[np.int64]  # a row for each party size, and a column for each of the sums below

UNIT = 1000
TRAITS = ("might", "cunning", "wisdom")
SIZES = (1, 2, 3, 4)

# Sums over the party. Harm is kept apart by where it falls, since a team can share out some kinds and not others.
MELEE, DUEL, BLOWS, RESTS, SPREAD, AIMED, HEALING, GAINED, LOST = range(9)
_IN_HEALTH = np.array([10, 10, 0, -6, 10, 10, -7, -20, 15], np.int64)  # in tenths, to tell which option is taken
_GEAR = ("armour", "extra_die", "echo", "mend")
_NOTHING = np.zeros((len(SIZES), len(_IN_HEALTH)), np.int64)
_USUAL_SIZE = 3


def _heads(who: str, size: int) -> int:
    return {"all": size, "others": size - 1, "bystanders": size // 2}.get(who, 1)


@cache
def _each(who: str, column: int) -> Costs:
    """One of something for each prisoner that a step is aimed at."""
    costs = _NOTHING.copy()
    costs[:, column] = [UNIT * _heads(who, size) for size in SIZES]
    return costs


@cache
def _rolls_to_clear(row: tuple[int, ...], unrolled: int) -> int:
    """The mean number of rolls that empty a row. Of nine rolls, two are a given trait's single and one its double."""

    def after(trait: int, change: int, unrolled: int) -> int:
        changed = (max(0, count + change * (place == trait)) for place, count in enumerate(row))
        return _rolls_to_clear(tuple(sorted(changed)), unrolled)

    if unrolled:
        return sum(after(trait, 1, unrolled - 1) for trait in range(len(row))) // len(row)
    onward = [2 * after(trait, -1, 0) + after(trait, -2, 0) for trait, count in enumerate(row) if count]
    return (9 * UNIT + sum(onward)) // (3 * len(onward)) if onward else 0


def _fight_terms(fight: dict[str, Any]) -> tuple[Any, ...]:
    """All that the length of a fight hangs on, as a key for the cache."""
    dice = fight.get("dice", ())
    row = tuple(sorted(dice.count(trait) for trait in TRAITS))
    tricks = bool(fight.get("revive")), fight.get("target") == "weakest"
    return fight["who"], row, fight.get("per_player", 0), fight.get("rest", True), fight.get("shields", True), *tricks


@cache
def _of_fighting(
    who: str, row: tuple[int, ...], per_player: int, rest: bool, shields: bool, revives: bool, at_weakest: bool
) -> tuple[Costs, Costs]:
    """What a fight costs whatever its attack, and what each point of attack adds."""
    fixed = _NOTHING.copy()
    for place, size in enumerate(SIZES):
        if fighters := _heads(who, size):
            rolls = _rolls_to_clear(row, per_player * size) * (3 if revives else 2) // 2
            rolls = rolls * 4 // 5 if who in ("chosen", "champion") and size > 1 else rolls
            resting = rest and fighters > 1
            attackers = fighters - resting
            blows = max(rolls - UNIT * (attackers + 1) // 2, UNIT // 2)
            fixed[place, RESTS] = resting * (UNIT + blows // attackers)
            blows = blows * 3 // (2 * attackers + 1) if at_weakest else blows
            fixed[place, BLOWS] = blows * 2 // 3 if shields else blows
    by_attack = _NOTHING.copy()
    by_attack[:, DUEL if who in ("you", "chosen", "roller") else MELEE] = fixed[:, BLOWS]
    return fixed, by_attack


def blows_to_each(fight: dict[str, Any]) -> int:
    """How many blows each fighter takes, in a party of the usual size."""
    fixed, _ = _of_fighting(*_fight_terms(fight))
    sharers = _USUAL_SIZE if fight["who"] == "champion" else _heads(fight["who"], _USUAL_SIZE)
    return int(fixed[SIZES.index(_USUAL_SIZE), BLOWS]) // sharers


@cache
def _test_odds(who: str, need: tuple[str, ...], attempts: int) -> tuple[Costs, Costs]:
    """How many rollers pass, and how many fail. The team chooses a die that suits the test."""
    traits = len(set(need) & set(TRAITS))
    ninths = 3 * traits + (3 - traits) * ("double" in need)
    missing = [9 - ninths - (who == "chosen" and size > 1 and traits > 0) for size in SIZES]
    failing = np.array([[UNIT * misses**attempts // 9**attempts] for misses in missing], np.int64)
    rollers = np.array([[_heads(who, size)] for size in SIZES], np.int64)
    return rollers * (UNIT - failing), rollers * failing


def _of_test(test: Test) -> Costs:
    passing, failing = _test_odds(test.who, test.need, test.attempts)
    return (passing * of_steps(test.success) + failing * of_steps(test.failure)) // UNIT


@cache
def _short_of(target: int, rolls: int) -> int:
    """The chance that so many rolls leave a tally short."""
    if target <= 0 or not rolls:
        return UNIT * (target > 0)
    return sum(ways * _short_of(target - symbols, rolls - 1) for symbols, ways in enumerate((6, 2, 1))) // 9


@cache
def _tally_odds(who: str, count: int, per_player: int, attempts: int) -> Costs:
    """How often the shortfall, the success and the failure follow."""
    odds = np.zeros((3, len(SIZES), 1), np.int64)
    for place, size in enumerate(SIZES):
        if rollers := _heads(who, size):
            short = [_short_of(count + per_player * size, rollers * made) for made in range(1, attempts + 1)]
            odds[:, place, 0] = sum(short), UNIT - short[-1], short[-1]
    return odds


def _of_tally(tally: Tally) -> Costs:
    short, passing, failing = _tally_odds(tally.who, tally.count, tally.per_player, tally.attempts)
    outcomes = passing * of_steps(tally.success) + failing * of_steps(tally.failure)
    return (short * of_steps(tally.shortfall) + outcomes) // UNIT


def _of_harm(who: str) -> Costs:
    return _each(who, SPREAD if who in ("all", "others", "bystanders") else AIMED)


def _of_step(step: Step) -> Costs:
    if fight := step.fight:
        fixed, by_attack = _of_fighting(*_fight_terms(vars(fight)))
        return fixed + fight.attack * by_attack + fight.loot * _each("you", GAINED)
    if step.damage:
        return step.damage.amount * _of_harm(step.damage.who)
    if step.heal:
        return step.heal.amount * _each(step.heal.who, HEALING)
    if step.discard:
        return _each(step.discard.who, LOST) + (step.discard.penalty or 0) * _of_harm(step.discard.who) // 3
    if step.test:
        return _of_test(step.test)
    if step.tally:
        return _of_tally(step.tally)
    if step.choice:
        options = np.array([of_steps(option.steps) + option.pay * _each("you", LOST) for option in step.choice])
        return options[(options @ _IN_HEALTH).argmin(axis=0), range(len(SIZES))]
    return (step.draw or 0) * _each("you", GAINED)


def of_steps(steps: Sequence[Step]) -> Costs:
    """What a list of steps costs on average, when the cheapest option is always taken."""
    return reduce(add, map(_of_step, steps)) if steps else _NOTHING


def _of_deck(cards: Iterable[Card]) -> Costs:
    return np.array([costs for card in cards for costs in [of_steps(card.steps)] * card.copies])


def features(pack: Pack) -> list[list[int]]:
    """For each party size, the figures of which a pack's fair health is a weighted sum."""
    dealt = pack.castle.chapters
    chapters = _of_deck(pack.chapters)[: None if pack.castle.shuffle else dealt]
    roads = chapters.sum(axis=0) * dealt // len(chapters) + of_steps(pack.start.steps if pack.start else ())
    bosses = _of_deck(pack.bosses).sum(axis=0) // len(pack.bosses)
    deck = sum(item.copies for item in pack.items)
    food = sum(item.copies * item.amount for item in pack.items if item.effect == "heal")
    gear = sum(item.copies * item.amount for item in pack.items if item.effect in _GEAR)
    figures = []
    for size, road, boss in zip(SIZES, roads.tolist(), bosses.tolist(), strict=True):
        own = pack.characters[: size if size == len(pack.castle.party) else None]
        doubles = UNIT * sum("double" in face for each in own for face in each.die) // len(own) - 2 * UNIT
        fighting = road[MELEE] + road[DUEL] + boss[MELEE] + boss[DUEL]
        road[GAINED] = min(road[GAINED], deck * UNIT)
        found = road[GAINED] * gear // deck
        figures.append(
            [
                UNIT,
                *road,
                boss[MELEE] + boss[DUEL] + boss[SPREAD] + boss[AIMED],
                boss[RESTS],
                road[GAINED] * food // deck,
                fighting * found // (found + size * UNIT),  # hands fill up, so each further piece does less
                fighting * doubles // UNIT,
            ]
        )
    return figures
