"""Packs a game's record into a short key, and finds keys in a hash table.

A key has one bit for each bit of the record that has ever been seen to change, given out as they are met. So it is
as short as the pack allows, and nothing here needs to know what the record's fields mean.
"""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined, kernel
from castle_env.engine.bits import bit, lowest, without_lowest
from castle_env.engine.state import GAME
from castle_env.engine.streams import mix
from castle_env.packs.encoding import WORD_BITS

Array = Any
Codec = Any  # CODEC

GAME_WORDS = GAME.itemsize * 8 // WORD_BITS
GAME_BITS = GAME_WORDS * WORD_BITS
# A game that can also be read as plain words.
RAW_GAME = np.dtype({"names": ["game", "words"], "formats": [GAME, np.dtype(("i8", GAME_WORDS))], "offsets": [0, 0]})
CODEC = np.dtype(
    [
        ("first", "i8", GAME_WORDS),  # the first position, whose key is all zeros
        ("bits_used", "i8"),
        ("key_bit", "i2", GAME_BITS),  # 1 + the key's bit for each of the record's; 0 for none yet
        ("record_bit", "i2", GAME_BITS),
    ],
    align=True,
)
EMPTY = 0  # a free slot. Nodes 0 and 1 are the loss and the win, which are never looked up.


@inlined
def rekey(codec: Codec, old: Array, new: Array, key: Array) -> None:
    """Turn the key of one record into that of another. The key must have room for GAME_BITS."""
    for word in range(GAME_WORDS):
        changed = old[word] ^ new[word]
        while changed:
            place = word * WORD_BITS + lowest(changed)
            changed = without_lowest(changed)
            if codec.key_bit[place] == 0:
                codec.record_bit[codec.bits_used] = place
                codec.bits_used += 1
                codec.key_bit[place] = codec.bits_used
            _flip(key, codec.key_bit[place] - 1)


@inlined
def unpack(codec: Codec, key: Array, words: Array) -> None:
    copy_words(codec.first, words, GAME_WORDS)
    for word in range(len(key)):
        bits = key[word]
        while bits:
            _flip(words, codec.record_bit[word * WORD_BITS + lowest(bits)])
            bits = without_lowest(bits)


@inlined
def _flip(words: Array, place: int) -> None:
    words[np.uint64(place) // np.uint64(WORD_BITS)] ^= bit(place & (WORD_BITS - 1))


@inlined
def copy_words(source: Array, target: Array, count: int) -> None:
    for word in range(count):
        target[word] = source[word]


@inlined
def home_slot(slots: Array, key: Array, width: int) -> Any:
    hashed = np.uint64(0)
    for word in range(width):
        hashed = mix(hashed, key[word])
    return np.int64(hashed >> np.uint64(1)) & (len(slots) - 1)


@inlined
def find_slot(slots: Array, keys: Array, key: Array, slot: int) -> int:
    """From a key's home slot, the slot that holds its node, or the free one where it belongs."""
    while slots[slot] != EMPTY:
        difference = 0
        for word in range(keys.shape[1]):
            difference |= keys[slots[slot], word] ^ key[word]
        if difference == 0:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def fill_slots(slots: Array, keys: Array, first: int, stop: int) -> None:
    for node in range(first, stop):
        slot = home_slot(slots, keys[node], keys.shape[1])
        while slots[slot] != EMPTY:
            slot = (slot + 1) & (len(slots) - 1)
        slots[slot] = node


@kernel
def find_nodes(codecs: Array, slots: Array, keys: Array, raw_games: Array, key: Array, nodes: Array) -> None:
    """Each game's node, or EMPTY where it is not in the table."""
    codec = codecs[0]
    for row in range(len(raw_games)):
        for word in range(len(key)):
            key[word] = 0
        rekey(codec, codec.first, raw_games[row].words, key)
        overflow = 0
        for word in range(keys.shape[1], len(key)):
            overflow |= key[word]
        nodes[row] = EMPTY if overflow else slots[find_slot(slots, keys, key, home_slot(slots, key, keys.shape[1]))]
