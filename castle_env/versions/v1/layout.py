"""The fields of v1's observation. The first are v0's, unchanged."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from castle_env.engine.state import HANDS, INBOX_SIZE
from castle_env.packs.codes import TRAITS
from castle_env.packs.limits import (
    MAX_AMOUNT,
    MAX_ATTEMPTS,
    MAX_CHAPTERS,
    MAX_DEALT,
    MAX_DRAW,
    MAX_ENEMY_DICE,
    MAX_ITEMS,
    MAX_PLAYERS,
    MAX_TALLY,
)
from castle_env.versions.layout import Field, Layout
from castle_env.versions.v0 import layout as v0

# These lists are literal, so that the engine can grow and leave v1 as it is.
WHOM = ("you", "all", "others", "chosen", "roller", "bystanders", "champion")
STEP_KINDS = ("fight", "damage", "heal", "discard", "test", "tally", "draw", "choice")
CARD_PRINTS, ITEM_PRINTS = 4, 2


def _fingerprint(meaning: str, numbers: int, most: int, unit: int = 1) -> Field:
    return Field("fingerprint", meaning, most, unit, [str(number + 1) for number in range(numbers)])


def _pile(items: int, unit: int) -> list[Field]:
    """v0's description of an item, added up over at most so many."""
    summed = [replace(field, most=field.most * items, unit=field.unit * unit) for field in v0.ITEM]
    return [*summed, _fingerprint("The items' fingerprints, added up.", ITEM_PRINTS, items, unit)]


TERMS = [
    Field("who", "Whom the instruction is aimed at.", labels=WHOM),
    Field("tally", "The instruction is a tally, which `step` shows as a test."),
    Field("per_player", "Enemy dice, or symbols of a tally, for each prisoner.", MAX_ENEMY_DICE, 2),
    Field("weakest", "The enemy strikes only the weakest attackers."),
    Field("revive", "The trait on which a fallen enemy die stands again.", labels=TRAITS),
    Field("random", "Chance picks the item to discard."),
    Field("penalty", "What a prisoner with nothing to discard loses.", MAX_AMOUNT, 2),
    Field("nesting", "How many tests enclose the instruction.", 4),
]
AHEAD = [
    Field("step", "The kind of instruction that follows this one, if the card has another.", labels=STEP_KINDS),
    Field("amount", "That instruction's attack, damage, healing or penalty.", MAX_AMOUNT, 2),
    Field("traits", "That instruction's printed enemy dice, or the traits that it needs.", MAX_ENEMY_DICE, 2, TRAITS),
    _fingerprint("Of this card's instructions, and of the place among them that the game has reached.", CARD_PRINTS, 1),
]
CHAPTER_DECK = [
    Field("cards", "Chapters in the deck.", MAX_CHAPTERS, 32),
    Field("fights", "Those that begin with a fight.", MAX_CHAPTERS, 16),
    Field("tests", "Those that begin with a test or a tally.", MAX_CHAPTERS, 16),
    Field("choices", "Those that begin with a choice.", MAX_CHAPTERS, 16),
    _fingerprint("The chapters' fingerprints, added up.", CARD_PRINTS, MAX_CHAPTERS, 16),
]
SEAT = [
    Field("first", "Is `player_0`, with whom a test or a discard for several prisoners begins."),
    Field("roller", "Is the roller of the nearest test. Each test further out adds half as much.", 2),
    Field("yet_to_roll", "Has yet to take the nearest test. Each test further out adds half as much.", 2),
    Field("tallying", "Rolls for the tally that is under way, or whose outcome is being carried out."),
    Field("mending", "Rolled a double, and has yet to mend someone with it."),
    Field("chances_used", "Second chances used this round: 1 for might, 2 for cunning and 4 for wisdom.", 7, 4),
    Field("own_fingerprint", "The fingerprints of its die and of the items in its hands, added up.", 1 + HANDS),
    Field("incoming_fingerprint", "Those of the items sent here in this trade, added up.", INBOX_SIZE),
]
ADDED = [
    Field("terms", "What else is printed on the instruction under way.", parts=TERMS),
    Field("ahead", "The instructions still to come on this card.", parts=AHEAD),
    Field("fallen", "Enemy dice that fell in this round, and may stand again.", MAX_ENEMY_DICE, 2),
    Field("tally_missing", "Symbols that the tally lacks, also while its shortfall is carried out.", MAX_TALLY, 2),
    Field("tally_attempts", "Attempts left at the tally, likewise.", MAX_ATTEMPTS, 2),
    Field("depth", "Cards cleared.", MAX_DEALT + 2, 8),
    Field("chapter_deck", "The chapters that may yet be turned.", parts=CHAPTER_DECK),
    Field("item_deck", "The items in the deck, added up.", parts=_pile(MAX_ITEMS, 8)),
    Field("drawn", "The drawn items that are to be shared out after `offered`, added up.", parts=_pile(MAX_DRAW, 1)),
    Field("more_seats", "More of each seat, in the order of `seats`.", parts=SEAT, repeats=MAX_PLAYERS),
]
LAYOUT = Layout(ADDED, after=v0.LAYOUT)
TERMS_SIZE, AHEAD_SIZE, CHAPTER_DECK_SIZE = (Layout(group).size for group in (TERMS, AHEAD, CHAPTER_DECK))
PILE_SIZE = len(Layout(v0.ITEM).names) + ITEM_PRINTS


@cache
def scales_of(field: str) -> NDArray[np.float32]:
    """What a field's plain values are multiplied by, with one entry for each of its numbers."""
    return np.reciprocal(LAYOUT.units[[name == field or name.startswith(f"{field}.") for name in LAYOUT.names]])
