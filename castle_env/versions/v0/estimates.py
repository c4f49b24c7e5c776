"""What v0's observation shows of a pack's cards, worked out once. The rules never read it."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.compiler.decorators import inlined
from castle_env.compiler.records import rows_at
from castle_env.compiler.vectors import LANES
from castle_env.packs.codes import DIE_SIDES, NEEDS, TRAIT_COUNT, TRAITS, Kind, face_bits
from castle_env.packs.encoding import WORD_BITS, EncodedPack
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.memory import index_type, store_tables
from castle_env.versions.v0 import outlook
from castle_env.versions.v0.vocabulary import EFFECTS, ITEM_GROUPS

Estimates = Any  # an array of one ESTIMATES

# Cards' outlooks are whole numbers of this fraction, so that sums over a deck are exact.
GRAIN = 1 / 64
_LARGEST_OUTLOOK = 10_000
_SHOWN = ("f4", outlook.SHOWN)
_WHOLE = [("values", "i4", LANES)]  # padded, so that a running sum stays in whole registers

# The first four tables have a row for each party size of each thing.
ESTIMATES = index_type(
    # By row of the step table: the rest of the card after it, and a branch's place in the next table.
    steps=[("later", *_SHOWN), ("branch", "i4")],
    branches=[
        ("base", *_SHOWN),  # all of it, less the part that `swing` gives
        ("swing", *_SHOWN),  # what passing its test adds, or the harm in its fight
        ("trial", "i4"),  # its first test or fight
    ],
    # By card, with a size's rows together. Each boss has the mean of them all, since nobody knows which it will be.
    cards=_WHOLE,
    # By slot of the chapter deck: the sum over the slots before it.
    chapters_before=_WHOLE,
    # By item: its amount under its effect, its trait, and its hands.
    items=[("values", "f4", len(EFFECTS) + TRAIT_COUNT + 1)],
    # By word of the item deck: the slots of each group.
    item_groups=[("slots", "i8", len(ITEM_GROUPS))],
    characters=[
        ("symbols", "f4", TRAIT_COUNT),  # mean symbols of each trait in one roll
        ("odds", "f4", 1 << len(NEEDS)),  # the chance that one roll meets each set of needs
    ],
)


@inlined
def _for_size(table: Any, size: int, number: int) -> Any:
    return rows_at(table)[np.uint64(number * MAX_PLAYERS + size - 1)]  # unsigned, so never checked for being negative


@inlined
def step_of(estimates: Estimates, size: int, row: int) -> Any:
    return _for_size(estimates[0].steps, size, row)


@inlined
def branch_of(estimates: Estimates, size: int, row: int) -> Any:
    return _for_size(estimates[0].branches, size, step_of(estimates, size, row).branch)


@inlined
def card_of(estimates: Estimates, size: int, card: int) -> Any:
    cards = rows_at(estimates[0].cards)
    return cards[np.uint64((size - 1) * (len(cards) // MAX_PLAYERS) + card)]


@inlined
def sum_before(estimates: Estimates, size: int, slot: int) -> Any:
    return _for_size(estimates[0].chapters_before, size, slot)


@inlined
def item_of(estimates: Estimates, item: int) -> Any:
    return rows_at(estimates[0].items)[np.uint64(item)]


@inlined
def character_of(estimates: Estimates, character: int) -> Any:
    return rows_at(estimates[0].characters)[np.uint64(character)]


def estimate(encoded: EncodedPack) -> Estimates:
    steps = outlook.readable_steps(encoded)
    outlooks = outlook.of_rows(steps, encoded.nesting)
    later = outlook.after_rows(steps, encoded.nesting["after"], outlooks)
    is_branch = steps["kind"] == Kind.BRANCH.value
    trials = _first_trials(steps, encoded.nesting["head"])[is_branch]
    swing, usual = outlook.swings(steps, trials, outlooks)
    cards, chapters_before = _cards(encoded, outlooks[steps["kind"] == Kind.END.value][1:])
    return store_tables(
        ESTIMATES,
        # The small tables that every step reads come first, and so share a page of memory.
        item_groups=[_item_groups(encoded)],
        characters=list(zip(*(_die(character.die) for character in encoded.pack.cast), strict=True)),
        items=[item_rows(encoded)],
        cards=[cards.swapaxes(0, 1).reshape(-1, LANES)],
        chapters_before=[chapters_before.reshape(-1, LANES)],
        steps=[_shown(later), (is_branch.cumsum() - 1).repeat(MAX_PLAYERS)],
        branches=[_shown(outlooks[is_branch] - usual), _shown(swing), trials.repeat(MAX_PLAYERS)],
    )


def _first_trials(steps: Any, heads: Any) -> Any:
    """For each row that heads a list, the first test or fight in it, or 0. A list's rows run backwards."""
    rows = np.flatnonzero((steps["kind"] == Kind.TEST.value) | (steps["kind"] == Kind.FIGHT.value))
    trials = np.zeros(len(steps), np.intp)
    np.maximum.at(trials, heads[rows], rows)
    return trials


def _shown(outlooks: outlook.Outlooks) -> outlook.Outlooks:
    return outlook.finished(outlooks)[..., : outlook.SHOWN].reshape(-1, outlook.SHOWN)


def _cards(encoded: EncodedPack, outlooks: outlook.Outlooks) -> tuple[Any, Any]:
    table = encoded.record[0]
    cards = np.zeros((len(outlooks), MAX_PLAYERS, LANES), np.int32)
    cards[..., : outlook.COLUMNS] = np.rint(
        outlook.finished(outlooks).clip(-_LARGEST_OUTLOOK, _LARGEST_OUTLOOK) / GRAIN
    )
    chapters, bosses = table["chapter_slots"][: table["chapter_count"]], table["boss_slots"][: table["boss_count"]]
    cards[bosses] = cards[bosses].mean(axis=0)
    return cards, np.concatenate([0 * cards[:1], cards[chapters].cumsum(axis=0)])


def item_rows(encoded: EncodedPack) -> NDArray[np.float32]:
    """A row for each item's number: its amount under its effect, its trait, and its hands."""
    rows = [
        [*(item.amount * (item.effect == effect) for effect in EFFECTS), *(item.trait == t for t in TRAITS), item.hands]
        for item in encoded.items.values()
    ]
    return np.array([[0] * (len(EFFECTS) + TRAIT_COUNT + 1), *rows], np.float32)


def _item_groups(encoded: EncodedPack) -> Any:
    groups = [ITEM_GROUPS.index(EFFECTS.get(item.effect, "lasting")) for item in encoded.items.values()]
    words = encoded.record[0]["item_slots"].reshape(-1, 1, WORD_BITS)
    in_group = np.array([-1, *groups])[words[words[:, 0, 0] > 0]] == np.arange(len(ITEM_GROUPS))[:, None]
    return np.packbits(in_group, axis=-1, bitorder="little").view("<i8")[..., 0]


@cache
def _die(faces: tuple[str, ...]) -> tuple[Any, Any]:
    symbols = [sum(len(face.split()) for face in faces if trait in face) / DIE_SIDES for trait in TRAITS]
    bits = np.array([face_bits(face) for face in faces])
    return symbols, (np.arange(1 << len(NEEDS))[:, None] & bits != 0).mean(axis=1)
