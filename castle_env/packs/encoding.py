"""A checked pack as the flat arrays that compiled code reads."""

from __future__ import annotations

import hashlib
from collections import deque
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from castle_env.packs.codes import DIE_SIDES, FACES, NO_CARD, NO_ITEM, TRAITS, Effect
from castle_env.packs.limits import MAX_BOSSES, MAX_CHAPTERS, MAX_CHARACTERS, MAX_ITEMS
from castle_env.packs.memory import Keeper, shared_zeros
from castle_env.packs.schema import STANDARD_CHARACTERS, Card, Item, Pack
from castle_env.packs.steps import MAX_ROWS, NESTING, STEP, StepRows

WORD_BITS = 64
CHAPTER_WORDS = MAX_CHAPTERS // WORD_BITS
ITEM_WORDS = MAX_ITEMS // WORD_BITS

ITEM = np.dtype([("effect", "i1"), ("trait", "i1"), ("amount", "i1"), ("hands", "i1")])
CHARACTER = np.dtype([("die", "i1", DIE_SIDES)])
CARD = np.dtype([("first_step", "i4")], align=True)

# One record, so that it travels through compiled calls as one pointer. A slot is one copy of a card.
PACK = np.dtype(
    [
        ("full_item_deck", "i8", ITEM_WORDS),
        ("chapter_count", "i2"),
        ("boss_count", "i2"),
        ("character_count", "i2"),
        ("start", "i2"),
        ("shuffle", "?"),
        ("chapter_slots", "i2", MAX_CHAPTERS),
        ("boss_slots", "i2", MAX_BOSSES),
        ("item_slots", "i2", MAX_ITEMS),
        ("characters", CHARACTER, len(STANDARD_CHARACTERS) + MAX_CHARACTERS),
        ("items", ITEM, 1 + MAX_ITEMS),
        ("cards", CARD, 1 + MAX_CHAPTERS + MAX_BOSSES),
        ("steps", STEP, MAX_ROWS),  # last: only the rows that a pack has are its own
    ],
    align=True,
)
_STEPS_START = PACK.itemsize - PACK["steps"].itemsize


class EncodedPack(Keeper):
    """A pack as one record of numbers, and the way back from those to its cards. Read-only, and shared between envs."""

    def __init__(self, pack: Pack, digest: bytes) -> None:
        super().__init__()
        self.pack = pack
        self.digest = digest  # of all that the pack holds
        self.cards: list[Card] = [*pack.chapters, *pack.bosses, *([pack.start] if pack.start else [])]
        # Hands are sorted by item number, so number items by what they do and not by their place in the file.
        self.items: dict[int, Item] = dict(enumerate(sorted(pack.items, key=_what_it_does), start=1))
        rows = StepRows()
        first_steps = [rows.add_card(card, number) for number, card in enumerate(self.cards)]
        self.sources = rows.sources  # the step or option behind each row
        self.record: Any = shared_zeros(1, PACK, _STEPS_START + len(self.sources) * STEP.itemsize)
        self.record[0]["cards"]["first_step"][: len(first_steps)] = first_steps
        self.steps: Any = self.record[0]["steps"][: len(self.sources)]
        rows.write(self.steps)
        self.nesting: Any = np.array(rows.nesting, NESTING)
        self._fill_characters()
        self._fill_items()
        self._fill_cards()

    def __reduce__(self) -> tuple[Any, ...]:
        return encode_pack, (self.pack,)

    def _fill_characters(self) -> None:
        record = self.record[0]
        record["character_count"] = len(self.pack.cast)
        for row, character in zip(record["characters"], self.pack.cast, strict=False):
            row["die"] = [FACES.index(face) for face in character.die]

    def _fill_items(self) -> None:
        record = self.record[0]
        record["items"][0]["effect"] = -1  # an empty hand
        for number, item in self.items.items():
            record["items"][number] = _what_it_does(item)
        slots = _slots(list(self.items.values()), first=1)
        record["item_slots"][: len(slots)] = slots
        record["full_item_deck"] = np.packbits(record["item_slots"] != NO_ITEM, bitorder="little").view("<i8")

    def _fill_cards(self) -> None:
        record, pack = self.record[0], self.pack
        chapters, bosses = _slots(pack.chapters, first=0), _slots(pack.bosses, first=len(pack.chapters))
        record["chapter_slots"][: len(chapters)], record["chapter_count"] = chapters, len(chapters)
        record["boss_slots"][: len(bosses)], record["boss_count"] = bosses, len(bosses)
        record["start"] = len(self.cards) - 1 if pack.start else NO_CARD
        record["shuffle"] = pack.castle.shuffle


_in_use: WeakValueDictionary[bytes, EncodedPack] = WeakValueDictionary()
_latest: deque[EncodedPack] = deque(maxlen=32)  # kept even if nothing else holds them


def encode_pack(pack: Pack) -> EncodedPack:
    """Encode a pack for compiled code. Equal packs give the same object."""
    digest = hashlib.sha256(pack.model_dump_json().encode()).digest()
    encoded = _in_use.get(digest) or _in_use.setdefault(digest, EncodedPack(pack, digest))
    if encoded not in list(_latest):
        _latest.append(encoded)
    return encoded


def _what_it_does(item: Item) -> tuple[int, int, int, int]:
    return Effect[item.effect.upper()], TRAITS.index(item.trait) if item.trait else 0, item.amount, item.hands


def _slots(cards: Sequence[Card | Item], first: int) -> list[int]:
    return [number for number, card in enumerate(cards, first) for _ in range(card.copies)]
