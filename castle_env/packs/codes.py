"""A pack's keywords, and the numbers that stand for them in the engine's tables."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Literal, Self, get_args

Trait = Literal["might", "cunning", "wisdom"]
Need = Literal["might", "cunning", "wisdom", "double"]
Face = Literal["might", "cunning", "wisdom", "double might", "double cunning", "double wisdom"]

TRAITS: tuple[str, ...] = get_args(Trait)
TRAIT_COUNT = len(TRAITS)
NEEDS: tuple[str, ...] = get_args(Need)
DIE_SIDES = 6

# A face is its place in this list, so that 0 can mean a die that is not on the table.
FACES: tuple[str, ...] = ("", *get_args(Face))
NO_FACE = 0
NO_ITEM = 0
NO_CARD = -1
BETWEEN_CARDS = 0  # the row of the step table that belongs to no card


class Kind(IntEnum):
    """What a row of the step table does: a step that a card can have, or a joint between steps."""

    FIGHT = 0
    DAMAGE = 1
    HEAL = 2
    DISCARD = 3
    TEST = 4
    DRAW = 5
    CHOICE = 6
    BRANCH = 7  # the head of an option, or of an outcome
    NEXT_ROLLER = 8  # the foot of a test's outcomes
    END = 9
    TALLY = 10
    TALLY_FOOT = 11  # the foot of a tally's three lists


class Who(IntEnum):
    YOU = 0
    ALL = 1
    OTHERS = 2
    CHOSEN = 3
    ROLLER = 4
    BYSTANDERS = 5
    CHAMPION = 6


class Effect(IntEnum):
    """What an item can do: its number, and the key that a pack gives with it, if any."""

    takes: str | None

    HEAL = 0, "amount"
    WARD = 1
    STRIKE = 2, "trait"
    REROLL = 3
    TRANSMUTE = 4
    ARMOUR = 5, "amount"
    EXTRA_DIE = 6
    ECHO = 7
    SECOND_CHANCE = 8, "trait"
    MEND = 9, "amount"

    def __new__(cls, number: int, takes: str | None = None) -> Self:
        effect = int.__new__(cls, number)
        effect._value_ = number
        effect.takes = takes
        return effect

    @property
    def word(self) -> str:
        """What a pack calls it."""
        return self.name.lower()


def effects_taking(key: str) -> tuple[str, ...]:
    """The effects with which an item has this key, `trait` or `amount`."""
    return tuple(effect.word for effect in Effect if effect.takes == key)


SUCCESS, FAILURE, SHORTFALL = 0, 1, 2  # the branches of a tally; a test has the first two


def need_bits(needs: Iterable[str]) -> int:
    """A test's needs as bits: one for each trait, then one for any double."""
    return sum(1 << NEEDS.index(need) for need in set(needs))


def face_bits(face: str) -> int:
    """The needs that a face meets."""
    return need_bits(face.split())
