"""What v1's observation shows of a pack's cards, worked out once and already scaled. The rules never read it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.packs.codes import BETWEEN_CARDS, Kind, Who
from castle_env.packs.encoding import EncodedPack
from castle_env.packs.memory import index_type, store_tables
from castle_env.versions.v0 import estimates as v0
from castle_env.versions.v0.outlook import traits_in
from castle_env.versions.v1.fingerprints import fingerprints, fingerprints_of_places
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

ESTIMATES = index_type(
    earlier=v0.ESTIMATES,
    # By character.
    dice=[("fingerprint", "f4")],
    # By slot of each deck, and then a row for the whole deck.
    chapter_slots=[("values", "f4", CHAPTER_DECK_SIZE)],
    item_slots=[("values", "f4", PILE_SIZE)],
    # By item. A pile's last number is an item's fingerprint.
    piles=[("values", "f4", PILE_SIZE)],
    # By row of the step table.
    steps=[("terms", "f4", TERMS_SIZE), ("ahead", "f4", AHEAD_SIZE)],
)
_WHOM = np.array([Who[whom.upper()] for whom in WHOM])
_STEP_KINDS = np.array([Kind[kind.upper()] for kind in STEP_KINDS])


def estimate(encoded: EncodedPack) -> Any:
    """An array of one ESTIMATES. It shares v0's, and so is good for as long as the encoded pack is kept."""
    record = encoded.record[0]
    cards = fingerprints(CARD_PRINTS, encoded.cards)
    chapters = _chapters(encoded, cards)[record["chapter_slots"][: record["chapter_count"]]]
    items = fingerprints(ITEM_PRINTS, encoded.items.values())
    piles = np.hstack([v0.item_rows(encoded), np.vstack([np.zeros((1, ITEM_PRINTS), np.float32), items])])
    item_slots = record["item_slots"][: np.count_nonzero(record["item_slots"])]
    terms = _terms(encoded.steps)
    ahead = _ahead(encoded, cards)
    terms[BETWEEN_CARDS] = ahead[BETWEEN_CARDS] = 0
    earlier = encoded.worked_out(v0.estimate)
    return store_tables(
        ESTIMATES,
        earlier=[earlier[name] for name in earlier.dtype.names],
        dice=[fingerprints(1, (sorted(character.die) for character in encoded.pack.cast))[:, 0]],
        chapter_slots=[_with_sum(chapters) * scales_of("chapter_deck")],
        item_slots=[_with_sum(piles[item_slots]) * scales_of("item_deck")],
        piles=[piles * scales_of("drawn")],
        steps=[terms * scales_of("terms"), ahead * scales_of("ahead")],
    )


def _chapters(encoded: EncodedPack, cards: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each card as a deck of one."""
    kinds = encoded.steps["kind"][encoded.record[0]["cards"]["first_step"][: len(cards)]]
    is_test = (kinds == Kind.TEST.value) | (kinds == Kind.TALLY.value)
    return np.column_stack([np.ones(len(cards)), kinds == Kind.FIGHT.value, is_test, kinds == Kind.CHOICE.value, cards])


def _with_sum(slots: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.vstack([slots, slots.sum(axis=0)])


def _terms(steps: Any) -> Any:
    return np.column_stack(
        [
            steps["who"][:, None] == _WHOM,
            steps["kind"] == Kind.TALLY.value,
            steps["per_player"],
            steps["strikes_weakest"],
            traits_in(steps["revive"]),
            steps["random"],
            steps["amount"] * (steps["kind"] == Kind.DISCARD.value),
            steps["level"],
        ]
    )


def _ahead(encoded: EncodedPack, cards: NDArray[np.float32]) -> Any:
    """For each row, the next step in its list; or, at the foot of an outcome, the one after its test or tally."""
    steps = encoded.steps
    is_foot = (steps["kind"] == Kind.NEXT_ROLLER.value) | (steps["kind"] == Kind.TALLY_FOOT.value)
    following = steps.take(np.where(is_foot, encoded.nesting["after"], np.arange(len(steps)))[steps["next"]])
    kinds = following["kind"][:, None]
    traits = np.where(kinds == Kind.FIGHT.value, following["dice"], traits_in(following["need"]))
    places = fingerprints_of_places(cards, np.bincount(steps["card"][1:]).tolist())
    return np.column_stack([kinds == _STEP_KINDS, following["amount"], traits, np.vstack([0 * places[:1], places])])
