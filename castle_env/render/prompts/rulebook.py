"""What begins every prompt: the rules, and all that is printed on the pack's cards.

An observation sums up the cards to come in estimates. A prompt gives the cards themselves, here where a model's cache
can keep them, and its table says only which are gone.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache

from castle_env.games import Settings
from castle_env.packs.encoding import EncodedPack
from castle_env.packs.schema import Card, Item
from castle_env.plain_text import printable
from castle_env.render.words.cards import card_lines, item_words
from castle_env.render.words.rules import rules_of

_NO_ROW = -1
_HOW_TO_READ_A_CARD = """
On a card, | parts the instructions, and on the table >> marks the one under way.
A fight's loot is one item unless it says otherwise. Its dice for each prisoner are rolled as it begins."""


def rulebook_of(settings: Settings) -> str:
    """The same text for every seat, deal and difficulty of a game."""
    return _rulebook(rules_of(settings), settings.encoded, settings.party)


def rulebook_letters(settings: Settings) -> set[str]:
    """Every character in the rulebook of any pack of a game. One that is all ASCII adds none to those of the first."""
    packs = enumerate(settings.pool.packs)
    numbers = [number for number, pack in packs if not (number and pack.model_dump_json().isascii())]
    return set().union(*(rulebook_of(settings.of_pack(number)) for number in numbers))


def without_cards(rulebook: str) -> str:
    """A rulebook up to its list of the castle's cards, which is most of it."""
    rules, legend, _ = rulebook.partition(_HOW_TO_READ_A_CARD)
    return rules + legend


def card_in_a_line(encoded: EncodedPack, card: int, current_row: int = _NO_ROW) -> str:
    """A card's number, name and steps. Brackets hold what is inside a step, and `>>` marks the current one."""
    text, depth = "", 0
    for line in card_lines(encoded, card, current_row):
        joint = " [" if line.depth > depth else "]" * (depth - line.depth) + " | "
        text += joint * bool(text) + ">> " * line.current + line.text.removesuffix(":")
        depth = line.depth
    return f"C{card + 1} {printable(encoded.cards[card].name)}: {text or 'nothing happens'}{']' * depth}"


@lru_cache(maxsize=32)
def _rulebook(rules: str, encoded: EncodedPack, party: Sequence[int] | None) -> str:
    # The spaces that align the rules for a person's eye would cost a model tokens.
    unaligned = [" ".join(line.split()) for line in rules.splitlines()]
    return "\n".join([*unaligned, *_dice(encoded, party), *_items(encoded), *_cards(encoded)])


def _dice(encoded: EncodedPack, party: Sequence[int] | None) -> Iterator[str]:
    cast = encoded.pack.cast
    yield "\nTHE PRISONERS' DICE"
    for character in cast if party is None else (cast[number] for number in party):
        yield f"{printable(character.name)}: {', '.join(character.die)}"


def _items(encoded: EncodedPack) -> Iterator[str]:
    if encoded.items:
        yield "\nTHE ITEM DECK is shuffled, and nothing goes back into it."
    for number, item in encoded.items.items():
        shown = item_words(item)
        yield f"I{number} {shown.name}: {shown.effect}{_copies(item)}"


def _cards(encoded: EncodedPack) -> Iterator[str]:
    pack = encoded.pack
    chapters, bosses = len(pack.chapters), len(pack.bosses)
    decks = {
        "THE FIRST CARD": range(chapters + bosses, len(encoded.cards)),
        f"THE CHAPTERS are dealt {'at random' if pack.castle.shuffle else 'in this order'}.": range(chapters),
        "THE BOSS" + " is one of these, at random." * (bosses > 1): range(chapters, chapters + bosses),
    }
    yield _HOW_TO_READ_A_CARD
    for heading, cards in decks.items():
        if cards:
            yield heading
            yield from (card_in_a_line(encoded, card) + _copies(encoded.cards[card]) for card in cards)


def _copies(card: Card | Item) -> str:
    return f" ({card.copies} copies)" * (card.copies > 1)
