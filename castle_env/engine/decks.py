"""Running sums over the chapters that are left, so that observing a large pack costs no more than a small one."""

from typing import Any

import numpy as np

from castle_env.engine.bits import has, lowest, without_lowest
from castle_env.engine.compiling import inlined
from castle_env.engine.state import Game, Pack
from castle_env.packs.outlook import COLUMNS
from castle_env.packs.tables import CHAPTER_WORDS, WORD_BITS

DeckSums = Any  # DECK_SUMS

DECK_SUMS = np.dtype([("counted", "i8", CHAPTER_WORDS), ("outlook", "i4", COLUMNS), ("cards", "i4")], align=True)


@inlined
def forget_sums(sums: DeckSums) -> None:
    sums.cards = 0
    for word in range(CHAPTER_WORDS):
        sums.counted[word] = 0
    for column in range(COLUMNS):
        sums.outlook[column] = 0


@inlined
def update_sums(sums: DeckSums, game: Game, pack: Pack) -> None:
    for word in range(CHAPTER_WORDS):
        changed = sums.counted[word] ^ game.chapter_deck[word]
        while changed:
            place = lowest(changed)
            changed = without_lowest(changed)
            sign = 1 if has(game.chapter_deck[word], place) else -1
            outlook = pack.cards[pack.chapter_slots[word * WORD_BITS + place]].outlook[game.size - 1]
            sums.cards += sign
            for column in range(COLUMNS):
                sums.outlook[column] += sign * outlook[column]
        sums.counted[word] = game.chapter_deck[word]
