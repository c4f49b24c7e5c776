"""The rules that span a card or a pack, and would otherwise show only in the middle of a game."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from castle_env.documents import Problems
from castle_env.documents.problems import Place
from castle_env.documents.words import fold_name, quote, suggest_or_list
from castle_env.packs import limits
from castle_env.packs.codes import TRAITS

# The models of `schema`, which imports this file.
Card = Any
Character = Any
Pack = Any
Step = Any

_DECK_LIMITS = {"chapters": limits.MAX_CHAPTERS, "bosses": limits.MAX_BOSSES, "items": limits.MAX_ITEMS}


def _deck(pack: Pack, key: str) -> Iterator[tuple[Place, Any]]:
    return (((key, index), card) for index, card in enumerate(getattr(pack, key)))


def _cards(pack: Pack) -> list[tuple[Place, Card]]:
    return [*([(("start",), pack.start)] if pack.start else []), *_deck(pack, "chapters"), *_deck(pack, "bosses")]


def _walk(owner: object, key: str, place: Place, level: int = 1) -> Iterator[tuple[Place, Step, int]]:
    """Every step in `owner.key` and below it, with the nesting level of its list."""
    for index, step in enumerate(getattr(owner, key)):
        here = (*place, key, index)
        yield here, step, level
        for outcome in ("success", "failure") if step.test else ():
            yield from _walk(step.test, outcome, (*here, "test"), level + 1)
        for outcome in ("shortfall", "success", "failure") if step.tally else ():
            yield from _walk(step.tally, outcome, (*here, "tally"), level + 1)
        for number, option in enumerate(step.choice or ()):
            yield from _walk(option, "steps", (*here, "choice", number), level + 1)


def _pack_steps(pack: Pack) -> Iterator[tuple[Place, Step, int]]:
    for place, card in _cards(pack):
        yield from _walk(card, "steps", place)


def steps_are_in_their_places(card: Card) -> Problems:
    for place, step, level in _walk(card, "steps", ()):
        for kind in step.model_fields_set:
            who = getattr(getattr(step, kind), "who", None)
            if who == "roller" and "test" not in place:
                yield (*place, kind, "who"), "'roller' only means someone under a test's success or failure"
            if who == "bystanders" and "tally" not in place:
                yield (
                    (*place, kind, "who"),
                    "'bystanders' only means someone under a tally's three lists of instructions",
                )
        if step.tally and "tally" in place:
            yield (*place, "tally"), "a tally cannot be inside another; put it after that one"
        if level == limits.MAX_NESTING + 1 and place[-1] == 0:
            yield place[:-1], f"lists of instructions are nested {level} deep, over the limit of {limits.MAX_NESTING}"


def decks_are_within_limits(pack: Pack) -> Problems:
    for key, limit in _DECK_LIMITS.items():
        count = sum(card.copies for _, card in _deck(pack, key))
        if count > limit:
            yield key, f"{count} {key}, copies counted, is over the limit of {limit}"


def enough_chapters(pack: Pack) -> Problems:
    count, dealt = sum(card.copies for card in pack.chapters), pack.castle.chapters
    if count < dealt:
        cause = f"{dealt} chapters are dealt, but the pack has only {count}"
        yield "castle.chapters", f"{cause}; add some, or set castle: {{chapters: {count}}}"


def one_start_card(pack: Pack) -> Problems:
    if pack.start and pack.start.copies != 1:
        yield "start.copies", "the start card is turned once, so it takes no copies"


def steps_are_within_limit(pack: Pack) -> Problems:
    count = sum(1 for _ in _pack_steps(pack))
    if count > limits.MAX_PACK_STEPS:
        yield "", f"{count:,} instructions in all is over the limit of {limits.MAX_PACK_STEPS:,}"


def names_are_unique(pack: Pack, standard: tuple[Character, ...]) -> Problems:
    groups: tuple[tuple[str, set[str], Iterable[tuple[Place, Any]]], ...] = (
        ("card", set(), _cards(pack)),
        ("item", set(), _deck(pack, "items")),
        ("character", {fold_name(each.name) for each in standard}, _deck(pack, "characters")),
    )
    for noun, taken, members in groups:
        for place, member in members:
            if (name := fold_name(member.name)) in taken:
                hint = "" if noun == "character" else ", or use copies"
                yield (*place, "name"), f"another {noun} is already named {quote(member.name)}; rename one{hint}"
            taken.add(name)


def party_is_known(pack: Pack, standard: tuple[Character, ...]) -> Problems:
    known = [character.name for character in (*standard, *pack.characters)]
    party = [fold_name(name) for name in pack.castle.party]
    for seat, name in enumerate(pack.castle.party):
        if party[seat] not in map(fold_name, known):
            yield ("castle", "party", seat), f"unknown character {quote(name)}{suggest_or_list(name, known)}"
        elif party[seat] in party[:seat]:
            yield ("castle", "party", seat), f"the character {quote(name)} is repeated"


def fights_can_end(pack: Pack) -> Problems:
    """Anyone may play alone, so every die must show every trait that an enemy can have."""
    dice = [(place, {face.split()[-1] for face in each.die}) for place, each in _deck(pack, "characters")]
    if all(len(shown) == len(TRAITS) for _, shown in dice):
        return
    first_fight: dict[str, str] = {}
    transmutes = any(item.effect == "transmute" for item in pack.items)
    for place, card in _cards(pack):
        for fight in (step.fight for _, step, _ in _walk(card, "steps", place) if step.fight):
            for trait in TRAITS if fight.per_player or transmutes else filter(None, (*fight.dice, fight.revive)):
                first_fight.setdefault(trait, card.name)
    for place, shown in dice:
        for trait, card_name in first_fight.items():
            if trait not in shown:
                yield (
                    (*place, "die"),
                    f"no face shows {trait}, so alone it can never finish the fight on {quote(card_name)}",
                )
