"""The observation's layout, declared once. The space, the docs, `decode` and the compiled view all come from here.

A field holds its plain value divided by its unit. Units are powers of two, so decoding is exact.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from castle_env.engine.actions import ACTIONS
from castle_env.engine.state import DECISION_COUNT, HANDS, INBOX_SIZE, Phase
from castle_env.errors import CastleError
from castle_env.packs.codes import NEEDS, TRAITS, Effect, Kind
from castle_env.packs.limits import (
    MAX_AMOUNT,
    MAX_ATTEMPTS,
    MAX_DEALT,
    MAX_DRAW,
    MAX_ENEMY_DICE,
    MAX_ITEMS,
    MAX_OPTIONS,
    MAX_PLAYERS,
)


@dataclass(frozen=True)
class Field:
    name: str
    meaning: str
    most: float = 1
    unit: float = 1
    labels: Sequence[str] = ()  # makes it one number for each label
    parts: Sequence[Field] = ()  # makes it a group
    repeats: int = 0  # makes it a list of such groups


def _item(items: int, hands: int) -> list[Field]:
    amounts = (Effect.HEAL, Effect.ARMOUR, Effect.MEND)
    return [
        *(
            Field(effect.name.lower(), "Its amount.", items * MAX_AMOUNT, 2)
            if effect in amounts
            else Field(effect.name.lower(), "Has this effect.", items)
            for effect in Effect
        ),
        Field("trait", "Of a strike or a second chance.", items, labels=TRAITS),
        Field("hands", "Hands that it takes.", hands, 2),
    ]


ITEM = _item(1, HANDS)
OUTLOOK = [
    Field("harm_you", "Health that YOU loses.", 64, 4),
    Field("harm_others", "Health that each other prisoner loses.", 64, 4),
    Field("harm_one", "Health that a chosen prisoner, or the roller, loses.", 64, 4),
    Field("fight_harm", "Health that each loses in fights of the whole party, with nobody resting.", 64, 4),
    Field("worst_blow", "The largest single blow.", MAX_AMOUNT, 4),
    Field("healing", "Health gained over the party, by resting too where a fight allows it.", 64, 4),
    Field("items_gained", "Items drawn.", 16, 2),
    Field("items_lost", "Items paid or discarded.", 16, 2),
    Field("enemy_dice", "Enemy dice to beat.", 64, 8),
]
SEAT = [
    Field("present", "The seat is taken."),
    Field("asked", "It is this seat's decision."),
    Field("you", "Turned the current or last card."),
    Field("waiting", "Has yet to answer in this lap."),
    Field("health", "Health.", MAX_AMOUNT, 8),
    Field("peril", "1 divided by health.", 1, 0.5),
    Field("die", "Mean symbols of each trait in one roll.", 2, labels=TRAITS),
    Field("doubles", "The chance of rolling a double."),
    Field("odds", "The chance that a roll hits the enemy, passes the test, or meets the next card's stakes.", 1, 0.5),
    Field("fighting", "Is in the fight."),
    Field("resting", "Sits this round out."),
    Field("shielded", "Is shielded in this round."),
    Field("roll", "A roll that can still be changed: 1 for a single, 2 for a double.", 2, labels=TRAITS),
    Field("blow", "What this fight or damage step takes, after armour.", MAX_AMOUNT, 2),
    Field("fatal", "That blow would be the end."),
    Field("kit", "Both hands, added up.", parts=_item(HANDS, HANDS)),
    Field("incoming", "The items sent here in this trade, added up.", parts=_item(INBOX_SIZE, HANDS * INBOX_SIZE)),
]
SHOWN_KINDS = int(Kind.DRAW)
DECISIONS = [Phase(phase).name.lower() for phase in range(DECISION_COUNT)]
FIELDS = [
    Field("decision", "What is being asked.", labels=DECISIONS),
    Field("step", "The kind of step under way.", labels=[Kind(kind).name.lower() for kind in range(SHOWN_KINDS)]),
    Field("amount", "The step's attack, damage or healing; or what is being mended.", MAX_AMOUNT, 2),
    Field("enemy", "Enemy dice standing; the printed ones while the fighter is chosen.", MAX_ENEMY_DICE, 2, TRAITS),
    Field("enemy_after", "Enemy dice left if the open rolls are kept.", MAX_ENEMY_DICE, 2, TRAITS),
    Field("may_rest", "The fight allows resting."),
    Field("shields", "Doubles shield in this fight."),
    Field("loot", "Items that the fight gives.", MAX_DRAW),
    Field("need", "What the test needs.", labels=NEEDS),
    Field("attempts", "Attempts left, this one included.", MAX_ATTEMPTS, 2),
    Field("new_roll", "What a second chance brought: 1 for a single, 2 for a double.", 2, labels=TRAITS),
    Field("to_share", "Drawn items that are still to be sent.", MAX_DRAW, 2),
    Field("full_health", "Starting health.", MAX_AMOUNT, 16),
    Field("least_health", "The weakest prisoner's health.", MAX_AMOUNT, 8),
    Field("total_health", "The whole party's health.", MAX_PLAYERS * MAX_AMOUNT, 32),
    Field("cards_left", "Cards not yet cleared, this one included.", MAX_DEALT + 2, 8),
    Field("last_card", "Only the boss is left."),
    Field("seats", "The observer, then the seats after theirs.", parts=SEAT, repeats=MAX_PLAYERS),
    Field("hands", "The observer's first and second item.", parts=ITEM, repeats=HANDS),
    Field("offered", "The item being shared out, or the next one sent to the observer.", parts=ITEM),
    Field("branches", "A choice's options; or a test's success, then its failure.", parts=OUTLOOK, repeats=MAX_OPTIONS),
    Field("branch_odds", "The chance of passing, or hitting in, each option's first test or fight.", labels="1234"),
    Field("later", "The rest of this card.", parts=OUTLOOK),
    Field("next_card", "The mean over the cards that could come next.", parts=OUTLOOK),
    Field("stakes", "Health that hangs on YOU rolling each trait on the next card.", 64, 2, TRAITS),
    Field("toll_ahead", "Health that the cards not yet turned will cost each prisoner.", 256, 16),
    Field("items_left", "Items in the deck.", MAX_ITEMS, 16, ("food", "spent", "lasting")),
]


def _dtype(fields: Sequence[Field]) -> np.dtype:
    """A record with the fields by name, and all of their numbers again as one array, `values`."""
    named = np.dtype(
        [
            (f.name, _dtype(f.parts) if f.parts else "f4", (n,) if (n := f.repeats or len(f.labels)) else ())
            for f in fields
        ]
    )
    places: Any = named.fields
    overlaid: Any = {**places, "values": (np.dtype(("f4", named.itemsize // 4)), 0)}
    return np.dtype(overlaid)


def _numbers(fields: Sequence[Field], prefix: str = "") -> Iterator[tuple[str, Field]]:
    for field in fields:
        name = prefix + field.name
        for group in [f"{name}[{place}]" for place in range(field.repeats)] or [name]:
            if field.parts:
                yield from _numbers(field.parts, f"{group}.")
            else:
                yield from [(f"{group}.{label}", field) for label in field.labels] or [(group, field)]


VIEW = _dtype(FIELDS)
NAMES = tuple(name for name, _ in _numbers(FIELDS))
OBSERVATION_SIZE = len(NAMES)
UNITS = np.array([field.unit for _, field in _numbers(FIELDS)], np.float32)
SCALES = 1 / UNITS
HIGHS = np.array([field.most / field.unit for _, field in _numbers(FIELDS)], np.float32)
# Stored with weights, which mean nothing under another layout.
LAYOUT_DIGEST = hashlib.sha256(repr((NAMES, UNITS.tolist(), ACTIONS)).encode()).hexdigest()[:16]


def new_views(count: int) -> Any:
    """An unwritten array of VIEW. `np.empty(count, VIEW)` would spend microseconds on walking the fields."""
    return np.ndarray(count, VIEW, np.empty(count * OBSERVATION_SIZE, np.float32).data)


def decode(observation: ArrayLike | dict[str, Any]) -> dict[str, Any]:
    """One observation as nested dicts of named fields, in plain units: `decode(o)["seats"][0]["health"]`."""
    values = np.asarray(observation["observation"] if isinstance(observation, dict) else observation)
    if values.shape != (OBSERVATION_SIZE,):
        raise CastleError(f"decode takes one observation of {OBSERVATION_SIZE} numbers, not shape {values.shape}")
    return _read(FIELDS, iter((values * UNITS).tolist()))


def _read(fields: Sequence[Field], numbers: Iterator[float]) -> dict[str, Any]:
    def value(field: Field) -> Any:
        if field.repeats:
            return [_read(field.parts, numbers) for _ in range(field.repeats)]
        if field.parts:
            return _read(field.parts, numbers)
        return {label: next(numbers) for label in field.labels} if field.labels else next(numbers)

    return {field.name: value(field) for field in fields}
