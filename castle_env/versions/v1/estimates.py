"""What v1's observation shows of a pack's cards, worked out once and already scaled. The rules never read it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.packs.codes import NO_CARD, TRAIT_COUNT, Kind, Who
from castle_env.packs.encoding import EncodedPack
from castle_env.versions.v0 import estimates as v0
from castle_env.versions.v1.fingerprints import fingerprint
from castle_env.versions.v1.layout import (
    AHEAD_SIZE,
    CARD_PRINTS,
    CHAPTER_DECK_SIZE,
    ITEM_PRINTS,
    PILE_SIZE,
    STEP_KINDS,
    TERMS_SIZE,
    WHOM,
    scales_of,
)

# A deck is added up a group of slots at a time, from a sum that is kept for each subset of each group.
GROUP_SLOTS = 4
SUBSETS = 1 << GROUP_SLOTS

ESTIMATE = np.dtype(
    [
        *((name, v0.ESTIMATE[name]) for name in v0.ESTIMATE.names or ()),
        # By row of the steps.
        ("terms", "f4", TERMS_SIZE),
        ("ahead", "f4", AHEAD_SIZE),
        # By group of slots, and then by subset.
        ("chapter_sums", "f4", CHAPTER_DECK_SIZE),
        ("item_sums", "f4", PILE_SIZE),
        # By item.
        ("pile", "f4", PILE_SIZE),
        ("item_fingerprint", "f4"),
        # By character.
        ("die_fingerprint", "f4"),
        # In the first row alone.
        ("item_slot_count", "i4"),
    ],
    align=True,
)
# Each of these is scaled as this field of the observation is.
_SHOWN_AS = {
    "terms": "terms",
    "ahead": "ahead",
    "chapter_sums": "chapter_deck",
    "item_sums": "item_deck",
    "pile": "drawn",
}


def estimate(encoded: EncodedPack) -> Any:
    """An array of ESTIMATE for a pack."""
    earlier, record = v0.estimate(encoded), encoded.record[0]
    piles = _piles(encoded, earlier)
    item_slots = record["item_slots"][: np.count_nonzero(record["item_slots"])]
    sums = {
        "chapter_sums": _subset_sums(_chapters(encoded)[record["chapter_slots"][: record["chapter_count"]]]),
        "item_sums": _subset_sums(piles[item_slots]),
    }
    estimates: Any = np.zeros(max(len(earlier), *map(len, sums.values())), ESTIMATE)
    for name in v0.ESTIMATE.names or ():
        estimates[name][: len(earlier)] = earlier[name]
    dice = np.concatenate([fingerprint(1, sorted(character.die)) for character in encoded.pack.cast])
    for name, rows in {**sums, "pile": piles, "item_fingerprint": piles[:, -1], "die_fingerprint": dice}.items():
        estimates[name][: len(rows)] = rows
    estimates["item_slot_count"][0] = len(item_slots)
    _fill_steps(estimates, encoded)
    for name, field in _SHOWN_AS.items():
        estimates[name] *= scales_of(field)
    return estimates


def _piles(encoded: EncodedPack, earlier: Any) -> NDArray[np.float32]:
    """Each item as a pile of one, by its number."""
    piles = np.zeros((len(encoded.items) + 1, PILE_SIZE), np.float32)
    for number, item in encoded.items.items():
        piles[number] = *earlier["item"][number], *fingerprint(ITEM_PRINTS, item)
    return piles


def _chapters(encoded: EncodedPack) -> NDArray[np.float32]:
    """Each chapter as a deck of one."""
    record, decks = encoded.record[0], np.zeros((len(encoded.pack.chapters), CHAPTER_DECK_SIZE), np.float32)
    for number, card in enumerate(encoded.pack.chapters):
        kind = record["steps"][record["cards"][number]["first_step"]]["kind"]
        begins_with = kind == Kind.FIGHT, kind in (Kind.TEST, Kind.TALLY), kind == Kind.CHOICE
        decks[number] = 1, *begins_with, *fingerprint(CARD_PRINTS, card)
    return decks


def _subset_sums(slots: NDArray[np.float32]) -> NDArray[np.float32]:
    groups = np.pad(slots, [(0, -len(slots) % GROUP_SLOTS), (0, 0)]).reshape(-1, GROUP_SLOTS, slots.shape[1])
    members = np.arange(SUBSETS)[:, None] >> np.arange(GROUP_SLOTS) & 1
    return (members @ groups).reshape(-1, slots.shape[1]).astype(np.float32)


def _fill_steps(estimates: Any, encoded: EncodedPack) -> None:
    steps = encoded.record[0]["steps"][: len(encoded.sources)]
    cards = [fingerprint(CARD_PRINTS, card).tolist() for card in encoded.cards]
    first_rows: dict[int, int] = {}
    for row, step in enumerate(steps):
        if (card := int(step["card"])) != NO_CARD:
            place = row - first_rows.setdefault(card, row)
            estimates["terms"][row] = _terms(step)
            estimates["ahead"][row] = *_summary(_following(steps, step)), *fingerprint(CARD_PRINTS, cards[card], place)


def _traits_in(bits: int) -> list[int]:
    return [bits >> trait & 1 for trait in range(TRAIT_COUNT)]


def _terms(step: Any) -> list[Any]:
    return [
        *(Who(step["who"]).name.lower() == whom for whom in WHOM),
        step["kind"] == Kind.TALLY,
        step["per_player"],
        step["strikes_weakest"],
        *_traits_in(step["revive"]),
        step["random"],
        step["amount"] * (step["kind"] == Kind.DISCARD),
        step["level"],
    ]


def _following(steps: Any, step: Any) -> Any:
    """The next step in the same list; or, at the foot of an outcome, the one after its test or tally."""
    following = steps[step["next"]]
    while following["kind"] in (Kind.NEXT_ROLLER, Kind.TALLY_FOOT):
        following = steps[steps[following["next"]]["next"]]
    return following


def _summary(step: Any) -> list[Any]:
    kinds = [Kind(step["kind"]).name.lower() == kind for kind in STEP_KINDS]
    return [*kinds, step["amount"], *(step["dice"] if step["kind"] == Kind.FIGHT else _traits_in(step["need"]))]
