"""Estimates of what steps will do to a party, for the observation. The rules never read these.

They assume an average die and no items. Every array has a row for each party size.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from castle_env.packs.codes import FACES, TRAIT_COUNT, TRAITS, face_bits, need_bits
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.schema import Fight, Option, Step, Tally, Test

Outlook = NDArray[np.float64]

HARM_YOU, HARM_OTHERS, HARM_ONE, FIGHT_HARM, WORST_BLOW, HEALING, ITEMS_GAINED, ITEMS_LOST, ENEMY_DICE = range(9)
SHOWN = 9  # the columns above are shown for every outlook
STAKES = 9  # one for each trait: the health that hangs on YOU's die showing it
TOLL = STAKES + TRAIT_COUNT  # everything as one number: the health that the party loses
_HARM_ROLLER = TOLL + 1  # not yet known to be YOU or anyone else
COLUMNS = _HARM_ROLLER

_SIZES = np.arange(1, MAX_PLAYERS + 1)
_ITEM_IN_HEALTH = 2.0
_SINGLE, _DOUBLE = 2 / 9, 1 / 9  # the chance of each such face on the average die
USUAL_SYMBOLS = _SINGLE + 2 * _DOUBLE  # of each trait, in one roll
_HARMED = {
    "you": [HARM_YOU],
    "all": [HARM_YOU, HARM_OTHERS],
    "others": [HARM_OTHERS],
    "chosen": [HARM_ONE],
    "roller": [_HARM_ROLLER],
    "champion": [HARM_ONE],
    "nobody": [],
}
# Who looks on, by who rolls for a tally. Where one prisoner rolls, that is as many as when YOU do.
_BYSTANDERS = {"all": "nobody", "others": "you", "you": "others", "chosen": "others", "roller": "others"}
_EMPTY_HANDED = 1 / 3  # about how often a prisoner is


def nothing() -> Outlook:
    return np.zeros((MAX_PLAYERS, _HARM_ROLLER + 1))


def finished(outlook: Outlook) -> Outlook:
    """The outlook as the estimates hold it."""
    columns = outlook[:, :COLUMNS].copy()
    columns[:, HARM_ONE] += outlook[:, _HARM_ROLLER]
    columns[:, TOLL] = _toll(outlook)
    return columns


def in_turn(outlooks: Iterable[Outlook]) -> Outlook:
    """The outlook of several things that all happen."""
    total = nothing()
    for outlook in outlooks:
        worst = np.maximum(total[:, WORST_BLOW], outlook[:, WORST_BLOW])
        total += outlook
        total[:, WORST_BLOW] = worst
    return total


def of_steps(steps: Iterable[Step]) -> Outlook:
    return in_turn(map(of_step, steps))


def of_option(option: Option) -> Outlook:
    outlook = of_steps(option.steps)
    outlook[:, ITEMS_LOST] += option.pay
    return outlook


def of_step(step: Step) -> Outlook:
    if step.fight:
        return _of_fight(step.fight)
    if step.test:
        return of_test(step.test, usual_odds(step.test))
    if step.tally:
        return _of_tally(with_bystanders_named(step.tally))
    if step.choice:
        options = np.array([of_option(option) for option in step.choice])
        cheapest = np.argmin([_toll(option) for option in options], axis=0)
        return options[cheapest, np.arange(MAX_PLAYERS)]
    outlook = nothing()
    if step.damage:
        outlook[:, [*_HARMED[step.damage.who], WORST_BLOW]] = step.damage.amount
        outlook[_heads(step.damage.who) == 0] = 0
    elif step.heal:
        outlook[:, HEALING] = step.heal.amount * _heads(step.heal.who)
    elif step.discard:
        outlook[:, ITEMS_LOST] = _heads(step.discard.who)
        if penalty := step.discard.penalty:
            outlook[:, _HARMED[step.discard.who]], outlook[:, WORST_BLOW] = penalty * _EMPTY_HANDED, penalty
            outlook[_heads(step.discard.who) == 0] = 0
    else:
        outlook[:, ITEMS_GAINED] = step.draw
    return outlook


def harm_in(outlook: Outlook) -> Outlook:
    """Only the health that is lost."""
    harm, columns = nothing(), [HARM_YOU, HARM_OTHERS, HARM_ONE, FIGHT_HARM, _HARM_ROLLER]
    harm[:, columns] = outlook[:, columns]
    return harm


def usual_odds(test: Test) -> float:
    """The chance that the average die passes."""
    need = need_bits(test.need)
    once = sum(_DOUBLE if "double" in face else _SINGLE for face in FACES[1:] if face_bits(face) & need)
    return 1 - max(0.0, 1 - once) ** test.attempts


def of_test(test: Test, odds: float) -> Outlook:
    success, failure = of_steps(test.success), of_steps(test.failure)
    each = odds * success + (1 - odds) * failure
    rollers = _heads(test.who)
    outlook = each * rollers[:, None]
    outlook[:, WORST_BLOW] = np.maximum(success[:, WORST_BLOW], failure[:, WORST_BLOW]) * (rollers > 0)
    outlook[:, _HARM_ROLLER] = 0
    outlook[:, _HARMED[test.who]] += (each[:, _HARM_ROLLER] * (rollers > 0))[:, None]
    if test.who == "you":
        for trait in set(test.need) & set(TRAITS):
            outlook[:, STAKES + TRAITS.index(trait)] += np.maximum(_toll(failure) - _toll(success), 0)
    return outlook


def with_bystanders_named(part: Any, bystanders: str = "") -> Any:
    """A copy of a card, or of any part of one, with another word for `bystanders`. Only outlooks can read it."""
    if isinstance(part, tuple):
        return tuple(with_bystanders_named(each, bystanders) for each in part)
    if not isinstance(part, BaseModel):
        return part
    inside = _BYSTANDERS[part.who] if isinstance(part, Tally) else bystanders
    values = {name: with_bystanders_named(value, inside) for name, value in part}
    return part.model_copy(update=values | ({"who": bystanders} if values.get("who") == "bystanders" else {}))


def _of_tally(tally: Tally) -> Outlook:
    shortfalls, failing, rollers = np.zeros((MAX_PLAYERS, 1)), np.zeros((MAX_PLAYERS, 1)), _heads(tally.who)
    for row, size in enumerate(_SIZES):
        short = np.ones(1)  # the chance of each total below the target
        for _ in range(tally.attempts):
            for _ in range(rollers[row]):
                short = np.convolve(short, [1 - _SINGLE - _DOUBLE, _SINGLE, _DOUBLE])
            failing[row] = short[: tally.count + tally.per_player * size].sum()
            shortfalls[row] += failing[row]
    shortfall, success, failure = lists = [of_steps(each) for each in (tally.shortfall, tally.success, tally.failure)]
    outlook = shortfalls * shortfall + (1 - failing) * success + failing * failure
    outlook[:, WORST_BLOW] = np.max(lists, axis=0)[:, WORST_BLOW]
    if tally.who == "you":
        stake = _toll(shortfall) + _toll(failure) - _toll(success)
        outlook[:, STAKES + TRAITS.index(tally.need)] += np.maximum(stake, 0)
    outlook[rollers == 0] = 0
    return outlook


def _of_fight(fight: Fight) -> Outlook:
    printed = [fight.dice.count(trait) for trait in TRAITS]
    fighters = np.maximum(_heads(fight.who), 1)
    dice = len(fight.dice) + fight.per_player * _SIZES
    # A third of those that fall stand again, and a third of those: half as many more in all.
    rows = [
        [count + (trait == fight.revive) * -(-n // 2) for trait, count in zip(TRAITS, printed, strict=True)]
        for n in dice.tolist()
    ]
    rolls = np.array([_rolls_to_clear(tuple(sorted(row)), fight.per_player * size) for size, row in enumerate(rows, 1)])
    blows = np.maximum(rolls - (fighters + 1) / 2, 0.5) / fighters
    harm = fight.attack * blows * (1 - TRAIT_COUNT * _DOUBLE * fight.shields)
    outlook = nothing()
    harmed = [FIGHT_HARM] if fight.who == "all" else _HARMED[fight.who]
    outlook[:, [HARM_ONE] if fight.target == "weakest" and fight.who in ("all", "others") else harmed] = harm[:, None]
    outlook[:, WORST_BLOW] = fight.attack
    outlook[:, HEALING] = (1 + blows) * (fighters > 1) * fight.rest
    outlook[:, ITEMS_GAINED] = fight.loot
    outlook[:, ENEMY_DICE] = dice
    if fight.who in ("you", "champion") and fight.dice:
        outlook[:, STAKES:TOLL] = np.outer(harm, printed) / len(fight.dice)
    outlook[_heads(fight.who) == 0] = 0
    return outlook


@cache
def _rolls_to_clear(row: tuple[int, ...], unrolled: int) -> float:
    """The mean number of times that the average die is rolled before a row is empty."""

    def after(trait: int, change: int, unrolled: int) -> float:
        changed = [max(0, count + change * (place == trait)) for place, count in enumerate(row)]
        return _rolls_to_clear(tuple(sorted(changed)), unrolled)

    if unrolled:
        return sum(after(trait, 1, unrolled - 1) for trait in range(TRAIT_COUNT)) / TRAIT_COUNT
    standing = [trait for trait, count in enumerate(row) if count]
    if not standing:
        return 0.0
    onward = sum(_SINGLE * after(trait, -1, 0) + _DOUBLE * after(trait, -2, 0) for trait in standing)
    return (1 + onward) / (len(standing) * (_SINGLE + _DOUBLE))


def _heads(who: str) -> NDArray[np.int_]:
    return {"all": _SIZES, "others": _SIZES - 1, "nobody": 0 * _SIZES}.get(who, np.ones_like(_SIZES))


def _toll(outlook: Outlook) -> Outlook:
    harm = outlook[:, [HARM_YOU, HARM_ONE, _HARM_ROLLER]].sum(axis=1)
    harm += outlook[:, HARM_OTHERS] * (_SIZES - 1) + outlook[:, FIGHT_HARM] * _SIZES
    return harm - outlook[:, HEALING] + _ITEM_IN_HEALTH * (outlook[:, ITEMS_LOST] - outlook[:, ITEMS_GAINED])
