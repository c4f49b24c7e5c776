"""Altered copies of a pack, for training a policy that reads cards instead of knowing them."""

from __future__ import annotations

from typing import Any, get_args

import numpy as np

from castle_env.packs.limits import MAX_AMOUNT, MAX_ATTEMPTS
from castle_env.packs.loading import pack_from_data
from castle_env.packs.schema import Pack, Trait

_TRAITS: tuple[str, ...] = get_args(Trait)
_NUDGED = {"attack": MAX_AMOUNT, "amount": MAX_AMOUNT, "attempts": MAX_ATTEMPTS}


def varied(pack: Pack, nudge: float, generator: np.random.Generator) -> Pack:
    """Permute each card's and item's traits on its own, and move each number by 1 with chance `nudge`."""

    def alter(key: str, value: Any, traits: dict[str, str]) -> Any:
        if isinstance(value, dict):
            return {name: alter(name, part, traits) for name, part in value.items()}
        if isinstance(value, list):
            return [alter(key, part, traits) for part in value]
        if key in ("dice", "need", "trait"):
            return traits.get(value, value)
        if key in _NUDGED and generator.random() < nudge:
            return int(np.clip(value + generator.choice((-1, 1)), 1, _NUDGED[key]))
        return value

    # A trait that some die lacks stays where it is: moved into a fight, it could never be removed.
    movable = [trait for trait in _TRAITS if all(any(trait in face for face in who.die) for who in pack.cast)]

    def alter_card(card: dict[str, Any]) -> dict[str, Any]:
        return alter("", card, dict(zip(movable, generator.permutation(movable).tolist(), strict=True)))

    cards = pack.model_dump(mode="json", exclude_unset=True)
    for deck in ("items", "chapters", "bosses"):
        cards[deck] = [alter_card(card) for card in cards.get(deck, ())]
    return pack_from_data(cards, f"a varied copy of the pack {pack.name!r}")
