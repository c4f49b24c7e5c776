"""Estimates of what steps will do to a party, for the observation. The rules never read these.

They assume an average die and no items. An outlook has a row for each party size. Each function works on an array of
outlooks, or of rows of the step table, since a pool needs a quarter of a million. The order of the arithmetic is part
of v0, whose observations must stay the same to the bit.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.packs.codes import FACES, FAILURE, SHORTFALL, SUCCESS, TRAIT_COUNT, Kind, Who, face_bits
from castle_env.packs.encoding import EncodedPack
from castle_env.packs.limits import MAX_OPTIONS, MAX_PLAYERS

Outlooks = NDArray[np.float64]
Steps = Any  # an array of STEP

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
_EMPTY_HANDED = 1 / 3  # about how often a prisoner is

# These tables are by `who`. Bystanders are given another word first, and keep their own only where there are none.
_NOBODY = Who.BYSTANDERS
_HEADS = np.ones((len(Who), MAX_PLAYERS), int)
_HEADS[[Who.ALL, Who.OTHERS, _NOBODY]] = _SIZES, _SIZES - 1, 0 * _SIZES
_HARMED = np.zeros((len(Who), 1, COLUMNS + 1))
_HARMED[[Who.YOU, Who.ALL], :, HARM_YOU] = 1
_HARMED[[Who.ALL, Who.OTHERS], :, HARM_OTHERS] = 1
_HARMED[[Who.CHOSEN, Who.CHAMPION], :, HARM_ONE] = 1
_HARMED[Who.ROLLER, :, _HARM_ROLLER] = 1
# Who looks on, by who rolls for a tally. Where one prisoner rolls, that is as many as when YOU do.
_BYSTANDERS = np.full(len(Who), Who.OTHERS)
_BYSTANDERS[[Who.ALL, Who.OTHERS]] = _NOBODY, Who.YOU
_COLUMN = np.eye(COLUMNS + 1)
_HARM = _COLUMN[[HARM_YOU, HARM_OTHERS, HARM_ONE, FIGHT_HARM, _HARM_ROLLER]].sum(axis=0)


def finished(outlooks: Outlooks) -> Outlooks:
    """The outlooks as the estimates hold them."""
    columns = outlooks[..., :COLUMNS].copy()
    columns[..., HARM_ONE] += outlooks[..., _HARM_ROLLER]
    columns[..., TOLL] = _toll(outlooks)
    return columns


def readable_steps(encoded: EncodedPack) -> Steps:
    """A copy of the step table, with another word for `bystanders`."""
    steps = encoded.steps.copy()
    for row in np.flatnonzero(steps["who"] == Who.BYSTANDERS.value):
        tally = row
        while steps["kind"][tally] != Kind.TALLY.value:
            tally = encoded.nesting["head"][tally]
        steps["who"][row] = _BYSTANDERS[steps["who"][tally]]
    return steps


def of_rows(steps: Steps, nesting: Any) -> Outlooks:
    """The outlook of each step, of all of each branch, and at each card's end that of the whole card."""
    kinds = steps["kind"]
    outlooks = _of_plain_steps(steps)
    fights = np.flatnonzero(kinds == Kind.FIGHT.value)
    outlooks[fights] = _of_fights(steps.take(fights))
    for depth in range(nesting["depth"].max() | 1, 0, -2):
        rows = np.flatnonzero(nesting["depth"] == depth)[::-1]  # in the order of play
        for kind, of_forks in ((Kind.TEST, _of_tests), (Kind.TALLY, _of_tallies), (Kind.CHOICE, _of_choices)):
            if len(forks := rows[kinds[rows] == kind.value]):
                outlooks[forks] = of_forks(steps.take(forks), outlooks)
        heads, parts = nesting["head"][rows], outlooks[rows]
        np.maximum.at(outlooks[..., WORST_BLOW], heads, parts[..., WORST_BLOW])
        parts[..., WORST_BLOW] = 0
        np.add.at(outlooks, heads, parts)
        outlooks[..., ITEMS_LOST] += (steps["pay"] & (nesting["depth"] == depth - 1))[:, None]
    return outlooks


def after_rows(steps: Steps, after: Any, outlooks: Outlooks) -> Outlooks:
    """What the rest of its card brings after each row. `outlooks` are those of `of_rows`."""
    later = np.zeros_like(outlooks)
    known = steps["kind"][after] == Kind.END.value
    while len(rows := np.flatnonzero(~known & known[after])):
        first, rest = outlooks[after[rows]], later[after[rows]]
        later[rows] = first + rest
        later[rows, :, WORST_BLOW] = np.maximum(first[..., WORST_BLOW], rest[..., WORST_BLOW])
        known[rows] = True
    return later


def swings(steps: Steps, trials: Any, outlooks: Outlooks) -> tuple[Outlooks, Outlooks]:
    """For these rows, what passing a test adds, or the harm in a fight; and the part of it that is usual."""
    kinds = steps["kind"][trials]
    swing = outlooks[trials] * _HARM * (kinds == Kind.FIGHT.value)[:, None, None]
    usual = swing.copy()
    are_tests = kinds == Kind.TEST.value
    tests = steps.take(trials[are_tests])
    swing[are_tests] = _of_tests(tests, outlooks, 1) - _of_tests(tests, outlooks, 0)
    usual[are_tests] = _usual_odds(tests) * swing[are_tests]
    return swing, usual


def traits_in(bits: Any) -> NDArray[np.int_]:
    """Sets of traits, as rows of 0 and 1."""
    return bits[:, None] >> np.arange(TRAIT_COUNT) & 1


def _of_plain_steps(steps: Steps) -> Outlooks:
    """Damage, healing, discards and draws. Any other row gets nothing."""
    kinds, amounts, heads = steps["kind"][:, None], steps["amount"][:, None], _HEADS[steps["who"]]
    is_damage, is_discard = kinds == Kind.DAMAGE.value, kinds == Kind.DISCARD.value
    blows = amounts * (is_damage | is_discard) * (heads > 0)
    outlooks = np.where(is_discard, blows * _EMPTY_HANDED, blows)[..., None] * _HARMED[steps["who"]]
    outlooks[..., WORST_BLOW] = blows
    outlooks[..., HEALING] = amounts * heads * (kinds == Kind.HEAL.value)
    outlooks[..., ITEMS_LOST] = heads * is_discard
    outlooks[..., ITEMS_GAINED] = steps["draw"][:, None]
    return outlooks


def _of_choices(choices: Steps, outlooks: Outlooks) -> Outlooks:
    options = outlooks[choices["branches"]]
    is_offered = np.arange(MAX_OPTIONS) < choices["branch_count"][:, None]
    cheapest = np.where(is_offered[..., None], _toll(options), np.inf).argmin(axis=1)
    return options[np.arange(len(choices))[:, None], cheapest, np.arange(MAX_PLAYERS)]


def _usual_odds(tests: Steps) -> Any:
    odds = [_odds_of(*test) for test in zip(tests["need"].tolist(), tests["attempts"].tolist(), strict=True)]
    return np.array(odds).reshape(-1, 1, 1)


@cache
def _odds_of(need: int, attempts: int) -> float:
    """The chance that the average die passes a test."""
    once = sum(_DOUBLE if "double" in face else _SINGLE for face in FACES[1:] if face_bits(face) & need)
    return 1 - max(0.0, 1 - once) ** attempts


def _of_tests(tests: Steps, branches: Outlooks, odds: Any = None) -> Outlooks:
    odds = _usual_odds(tests) if odds is None else odds
    success, failure = (branches[tests["branches"][:, outcome]] for outcome in (SUCCESS, FAILURE))
    each = odds * success + (1 - odds) * failure
    rollers = _HEADS[tests["who"]]
    outlooks = each * rollers[..., None]
    outlooks[..., WORST_BLOW] = np.maximum(success[..., WORST_BLOW], failure[..., WORST_BLOW]) * (rollers > 0)
    outlooks[..., _HARM_ROLLER] = 0
    outlooks += (each[..., _HARM_ROLLER] * (rollers > 0))[..., None] * _HARMED[tests["who"]]
    _add_stakes(outlooks, tests, _toll(failure) - _toll(success))
    return outlooks


def _add_stakes(outlooks: Outlooks, trials: Steps, stakes: Any) -> None:
    needs = traits_in(trials["need"] * (trials["who"] == Who.YOU.value))
    outlooks[..., STAKES:TOLL] += np.maximum(stakes, 0)[..., None] * needs[:, None]


def _of_tallies(tallies: Steps, branches: Outlooks) -> Outlooks:
    terms = tallies["who"], tallies["attempts"], tallies["dice"].sum(axis=1), tallies["per_player"]
    chances = np.array([_chances_in_tally(*tally) for tally in np.transpose(terms).tolist()])
    shortfalls, failing = chances[:, 0], chances[:, 1]
    lists = [branches[tallies["branches"][:, outcome]] for outcome in (SHORTFALL, SUCCESS, FAILURE)]
    shortfall, success, failure = lists
    outlooks = shortfalls * shortfall + (1 - failing) * success + failing * failure
    outlooks[..., WORST_BLOW] = np.max(lists, axis=0)[..., WORST_BLOW]
    _add_stakes(outlooks, tallies, _toll(shortfall) + _toll(failure) - _toll(success))
    outlooks[_HEADS[tallies["who"]] == 0] = 0
    return outlooks


@cache
def _chances_in_tally(who: int, attempts: int, count: int, per_player: int) -> Any:
    """By party size, the mean number of shortfalls, and then the chance of failing."""
    shortfalls, failing = chances = np.zeros((2, MAX_PLAYERS, 1))
    for row, size in enumerate(_SIZES):
        short = np.ones(1)  # the chance of each total below the target
        for _ in range(attempts):
            for _ in range(_HEADS[who, row]):
                short = np.convolve(short, [1 - _SINGLE - _DOUBLE, _SINGLE, _DOUBLE])
            failing[row] = short[: count + per_player * size].sum()
            shortfalls[row] += failing[row]
    return chances


def _of_fights(fights: Steps) -> Outlooks:
    who, attack, printed = fights["who"], fights["amount"][:, None], fights["dice"]
    terms = np.column_stack([fights["per_player"], fights["revive"], printed]).tolist()
    rolls = np.array([_rolls_in_fight(*fight) for fight in terms]).reshape(-1, MAX_PLAYERS)
    fighters = np.maximum(_HEADS[who], 1)
    blows = np.maximum(rolls - (fighters + 1) / 2, 0.5) / fighters
    harm = attack * blows * (1 - TRAIT_COUNT * _DOUBLE * fights["shields"][:, None])
    harmed = _HARMED[who]
    harmed[who == Who.ALL.value] = _COLUMN[FIGHT_HARM]
    harmed[fights["strikes_weakest"] & ((who == Who.ALL.value) | (who == Who.OTHERS.value))] = _COLUMN[HARM_ONE]
    outlooks = harm[..., None] * harmed
    outlooks[..., WORST_BLOW] = attack
    outlooks[..., HEALING] = (1 + blows) * (fighters > 1) * fights["rest"][:, None]
    outlooks[..., ITEMS_GAINED] = fights["draw"][:, None]
    dice = printed.sum(axis=1, keepdims=True)
    outlooks[..., ENEMY_DICE] = dice + fights["per_player"][:, None] * _SIZES
    at_stake = printed * ((who == Who.YOU.value) | (who == Who.CHAMPION.value))[:, None]
    outlooks[..., STAKES:TOLL] = harm[..., None] * at_stake[:, None] / np.maximum(dice, 1)[:, None]
    outlooks[_HEADS[who] == 0] = 0
    return outlooks


@cache
def _rolls_in_fight(per_player: int, revive: int, *printed: int) -> list[float]:
    """By party size, the mean number of rolls that win it."""
    rolls = []
    for size in range(1, MAX_PLAYERS + 1):
        # A third of those that fall stand again, and a third of those: half as many more in all.
        revived = -(-(sum(printed) + per_player * size) // 2)
        row = [count + (revive >> trait & 1) * revived for trait, count in enumerate(printed)]
        rolls.append(_rolls_to_clear(tuple(sorted(row)), per_player * size))
    return rolls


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


def _toll(outlooks: Outlooks) -> Any:
    harm = outlooks[..., HARM_YOU] + outlooks[..., HARM_ONE] + outlooks[..., _HARM_ROLLER]
    harm += outlooks[..., HARM_OTHERS] * (_SIZES - 1) + outlooks[..., FIGHT_HARM] * _SIZES
    return harm - outlooks[..., HEALING] + _ITEM_IN_HEALTH * (outlooks[..., ITEMS_LOST] - outlooks[..., ITEMS_GAINED])
