"""Altered copies of a pack, for training a policy that reads cards instead of knowing them."""

from __future__ import annotations

from random import Random
from typing import Any

import numpy as np

from castle_agents.algorithms.common.config import Variation
from castle_agents.algorithms.games.invention import Data, invented_effect, invented_steps
from castle_env.packs.codes import TRAITS
from castle_env.packs.limits import MAX_AMOUNT, MAX_ATTEMPTS
from castle_env.packs.loading import pack_from_data
from castle_env.packs.schema import Card, Item, Pack

_NUDGED = {"attack": MAX_AMOUNT, "amount": MAX_AMOUNT, "attempts": MAX_ATTEMPTS}


def common_traits(pack: Pack) -> list[str]:
    """The traits that every die shows. Any other, moved into a fight, might never be removed."""
    return [trait for trait in TRAITS if all(any(trait in face for face in who.die) for who in pack.cast)]


def packs_in_play(variation: Variation, num_envs: int, steps_done: int) -> list[tuple[int | None, np.ndarray]]:
    """Each copy's number with its envs, after None with those of the pack itself. A new copy replaces the oldest."""
    own, altered = np.split(np.arange(num_envs), [num_envs - round(num_envs * variation.share)])
    oldest = steps_done // variation.renew_every
    copies = [oldest + (slot - oldest) % variation.packs for slot in range(variation.packs)]
    shares = zip([None, *copies], [own, *np.array_split(altered, variation.packs)], strict=True)
    return [(copy, envs) for copy, envs in shares if len(envs)]


def altered_copy(pack: Pack, variation: Variation, seed: int, number: int) -> Pack:
    """Swap some cards and items for invented ones. Then permute each one's traits and options, and nudge numbers."""
    chance = Random(np.random.default_rng((seed, number)).bytes(16))
    movable = common_traits(pack)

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
    return pack_from_data(
        rest | decks | {"name": f"Altered copy {number + 1}"}, f"a varied copy of the pack {pack.name!r}"
    )
