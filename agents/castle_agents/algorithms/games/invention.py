"""Cards and items made at random from the pack format's parts, as plain data."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from random import Random
from typing import Any, TypeVar

import numpy as np

from castle_agents.planning.estimates import health_costs
from castle_env.packs.codes import NEEDS, TRAITS
from castle_env.packs.schema import Card

Data = dict[str, Any]
_Value = TypeVar("_Value")

_STOCK_SIZE = 5000
_NEIGHBOURS = 50  # a card gives way to one of this many in the stock, those nearest to it in cost
_BOSS_SHARE = 0.1

# Each table gives a value's weight.
_STEP_COUNTS = {1: 7, 2: 3, 3: 0.5}
_FIRST_STEPS = {
    "fight": 8,
    "choice": 6,
    "test": 5,
    "tally": 1.5,
    "damage": 1.5,
    "heal": 0.7,
    "draw": 0.7,
    "discard": 0.5,
}
_INNER_STEPS = {"fight": 3, "test": 3, "damage": 4, "heal": 2, "draw": 2, "discard": 1, "choice": 0.5}
_PRIZES = {"heal": 2, "draw": 3, "test": 0.3}
_PENALTIES = {"damage": 6, "fight": 2, "discard": 1, "test": 0.3}
_SIMPLE_STEPS = {"damage": 3, "heal": 1, "draw": 1}
_FIGHTERS = {"all": 8, "you": 1.5, "chosen": 1.5, "others": 0.7, "champion": 0.7}
_TARGETS = {"you": 4, "all": 3, "chosen": 2, "others": 1}
_EFFECTS = {"heal": 5, "ward": 3, "strike": 4, "reroll": 3, "transmute": 2}
_EFFECTS |= {"armour": 2, "extra_die": 2, "echo": 2, "second_chance": 2, "mend": 2}
_AMOUNTS: dict[str, dict[int, float]] = {
    "heal": {1: 2, 2: 4, 3: 3, 4: 2, 5: 1, 6: 1, 8: 0.3},
    "armour": {1: 3, 2: 1, 3: 0.2},
    "mend": {1: 3, 2: 1.5, 3: 0.3},
}
_OFTEN_TWO_HANDED = ("armour", "extra_die", "echo", "mend")
_DEEPEST = 2


def _pick(chance: Random, weights: Mapping[_Value, float]) -> _Value:
    return chance.choices(list(weights), list(weights.values()))[0]


def _fight(chance: Random, who: str, most_dice: int) -> Data:
    everyone = who in ("all", "others")
    per_player = _pick(chance, {0: 5, 1: 5, 2: 0.7}) if everyone else _pick(chance, {0: 12, 1: 1})
    count = chance.randint(0 if per_player else 1, most_dice if everyone else 3)
    return {
        "who": who,
        "dice": chance.choices(TRAITS, [chance.random() ** 2 + 0.01 for _ in TRAITS], k=count),
        "per_player": per_player,
        "attack": _pick(chance, {1: 3, 2: 5, 3: 4, 4: 1.5, 5: 0.5}),
        "loot": _pick(chance, {0: 3, 1: 6, 2: 1.3, 3: 0.2}),
        "rest": chance.random() < 0.7,
        "shields": chance.random() < 0.8,
        "target": _pick(chance, {"all": 9, "weakest": 1}),
        "revive": chance.choice(TRAITS) if chance.random() < 0.08 else None,
    }


def _step(chance: Random, kinds: Mapping[str, float], depth: int, in_test: bool) -> Data:
    kind = _pick(chance, kinds if depth <= _DEEPEST else _SIMPLE_STEPS)
    who = _pick(chance, _FIGHTERS if kind == "fight" else _TARGETS)
    if in_test and chance.random() < 0.7:
        who = "roller"
    if kind == "fight":
        return {kind: _fight(chance, who, most_dice=5 - depth)}
    if kind in ("damage", "heal"):
        return {kind: {"who": who, "amount": chance.randint(1, 3 if who in ("all", "others") else 5)}}
    if kind == "draw":
        return {kind: _pick(chance, {1: 6, 2: 3, 3: 1, 4: 0.2})}
    if kind == "discard":
        return {kind: {"who": who, "random": chance.random() < 0.3, "penalty": _pick(chance, {None: 6, 2: 1, 3: 1})}}

    def steps(kinds: Mapping[str, float], counts: Mapping[int, float]) -> list[Data]:
        return [_step(chance, kinds, depth + 1, in_test or kind == "test") for _ in range(_pick(chance, counts))]

    if kind == "tally":  # only ever at the top of a card, so never inside another
        target = (
            {"per_player": 1, "count": chance.randint(0, 1)}
            if who in ("all", "others")
            else {"count": chance.randint(1, 3)}
        )
        hurt = {
            "who": _pick(chance, {"you": 2, "all": 2, "chosen": 1, "bystanders": 1}),
            "amount": chance.randint(1, 2),
        }
        outcomes = {"success": steps(_PRIZES, {0: 5, 1: 4}), "failure": steps(_PENALTIES, {0: 5, 1: 4})}
        tally = {"who": who, "need": chance.choice(TRAITS), "attempts": chance.randint(1, 4), **target, **outcomes}
        return {kind: tally | {"shortfall": [{"damage": hurt}]}}
    if kind == "test":
        test = {"who": who, "need": chance.sample(NEEDS, _pick(chance, {1: 5, 2: 4}))}
        outcomes = {"success": steps(_PRIZES, {0: 5, 1: 4}), "failure": steps(_PENALTIES, {0: 1, 1: 8, 2: 1.5})}
        return {kind: {**test, "attempts": _pick(chance, {1: 6, 2: 3, 3: 1}), **outcomes}}
    options = range(_pick(chance, {2: 6, 3: 3, 4: 1}))
    return {
        kind: [
            {
                "label": f"Option {n}",
                "pay": n > 0 and chance.random() < 0.3,
                "steps": steps(_INNER_STEPS, {0: 1, 1: 6, 2: 3}),
            }
            for n in options
        ]
    }


def _steps_of_a_card(chance: Random) -> list[Data]:
    steps = [_step(chance, _FIRST_STEPS, 0, in_test=False) for _ in range(_pick(chance, _STEP_COUNTS))]
    if chance.random() < _BOSS_SHARE:
        steps[-1] = {"fight": _fight(chance, "all", most_dice=10)}
    return steps


@cache
def _stock() -> tuple[list[list[Data]], np.ndarray]:
    """Invented cards and their costs. They are made once, since weighing one takes time."""
    chance = Random(0)
    cards = [_steps_of_a_card(chance) for _ in range(_STOCK_SIZE)]
    return cards, np.array([health_costs(Card.model_validate({"name": "Invented", "steps": steps})) for steps in cards])


def invented_steps(card: Card, chance: Random) -> list[Data]:
    """Other steps for a card, which cost about as much as its own, so that a pack stays about as hard."""
    cards, costs = _stock()
    distances = np.linalg.norm(costs - health_costs(card), axis=1)
    return cards[chance.choice(np.argsort(distances, kind="stable")[:_NEIGHBOURS].tolist())]


def invented_effect(chance: Random) -> Data:
    """What an item does."""
    effect = _pick(chance, _EFFECTS)
    item: Data = {"effect": effect, "hands": 1 + (chance.random() < (0.5 if effect in _OFTEN_TWO_HANDED else 0.12))}
    if effect in _AMOUNTS:
        item["amount"] = _pick(chance, _AMOUNTS[effect])
    if effect in ("strike", "second_chance"):
        item["trait"] = chance.choice(TRAITS)
    return item
