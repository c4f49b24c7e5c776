"""Altered copies of a pack, for training a policy that reads cards instead of knowing them."""

from __future__ import annotations

from random import Random
from typing import Any

import numpy as np

from castle_agents.algorithms.common.config import Variation
from castle_agents.algorithms.common.invention import Data, invented_effect, invented_steps
from castle_env.packs.codes import TRAITS
from castle_env.packs.limits import MAX_AMOUNT, MAX_ATTEMPTS
from castle_env.packs.loading import pack_from_data
from castle_env.packs.schema import Card, Item, Pack

_NUDGED = {"attack": MAX_AMOUNT, "amount": MAX_AMOUNT, "attempts": MAX_ATTEMPTS}


def common_traits(pack: Pack) -> list[str]:
    """The traits that every die shows. Any other, moved into a fight, might never be removed."""
    return [trait for trait in TRAITS if all(any(trait in face for face in who.die) for who in pack.cast)]


def varied(pack: Pack, variation: Variation, generator: np.random.Generator) -> Pack:
    """Swap some cards and items for invented ones. Then permute each one's traits and options, and nudge numbers."""
    chance, movable = Random(generator.bytes(16)), common_traits(pack)

    def alter(key: str, value: Any, traits: dict[str, str]) -> Any:
        if isinstance(value, dict):
            return {name: alter(name, part, traits) for name, part in value.items()}
        if isinstance(value, list):
            parts = [alter(key, part, traits) for part in value]
            return chance.sample(parts, len(parts)) if key == "choice" else parts
        if key in ("dice", "need", "trait", "revive"):
            return traits.get(value, value)
        if key in _NUDGED and chance.random() < variation.nudge:
            return min(max(value + chance.choice((-1, 1)), 1), _NUDGED[key])
        return value

    def alter_card(card: Card | Item) -> Data:
        if chance.random() < variation.invent:
            does = {"steps": invented_steps(card, chance)} if isinstance(card, Card) else invented_effect(chance)
            data = {"name": card.name, "copies": card.copies, **does}
        else:
            data = card.model_dump(mode="json", exclude_unset=True)
        return alter("", data, dict(zip(movable, chance.sample(movable, len(movable)), strict=True)))

    decks = {deck: list(map(alter_card, getattr(pack, deck))) for deck in ("items", "chapters", "bosses")}
    rest = pack.model_dump(mode="json", exclude_unset=True, exclude=set(decks))
    return pack_from_data(rest | decks, f"a varied copy of the pack {pack.name!r}")
