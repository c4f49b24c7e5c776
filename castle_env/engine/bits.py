"""Sets held as bits: seats, legal actions, and the cards left in a deck."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from castle_env.compiler.decorators import compiled, inlined
from castle_env.packs.encoding import WORD_BITS

Deck = Any  # an array of 64-bit words, with one bit for each slot


@intrinsic
def count(typing_context: Any, bits: Any) -> Any:
    """How many members a set has."""
    return types.int64(types.int64), lambda context, builder, signature, values: builder.ctpop(values[0])


@intrinsic
def lowest(typing_context: Any, bits: Any) -> Any:
    """A set's lowest member."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@inlined
def bit(member: int) -> int:
    return 1 << member


@inlined
def has(bits: int, member: int) -> bool:
    return (bits >> member) & 1 != 0


@inlined
def without_lowest(bits: int) -> int:
    return bits & (bits - 1)


@compiled
def nth(bits: int, place: int) -> int:
    """The member at a place, counted from the lowest."""
    for _ in range(place):
        bits = without_lowest(bits)
    return lowest(bits)


@inlined
def first_slots(size: int, word: int) -> int:
    """One word of a full deck of some size."""
    slots = max(0, size - word * WORD_BITS)
    return bit(slots) - 1 if slots < WORD_BITS else -1


@inlined
def deck_size(deck: Deck) -> int:
    size = 0
    for word in range(len(deck)):
        size += count(deck[word])
    return size


@compiled
def nth_slot(deck: Deck, place: int) -> int:
    word = 0
    while place >= count(deck[word]):
        place -= count(deck[word])
        word += 1
    return word * WORD_BITS + nth(deck[word], place)


@inlined
def remove_slot(deck: Deck, slot: int) -> None:
    deck[slot // WORD_BITS] &= ~bit(slot % WORD_BITS)


@compiled
def draw(deck: Deck, slots: Any, place: int) -> int:
    """Take the card at a place in a deck. Of several copies the last goes, so that equal decks are equal bits."""
    slot = nth_slot(deck, place)
    card = slots[slot]
    while (
        slot + 1 < len(slots) and slots[slot + 1] == card and has(deck[(slot + 1) // WORD_BITS], (slot + 1) % WORD_BITS)
    ):
        slot += 1
    remove_slot(deck, slot)
    return card
