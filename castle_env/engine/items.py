"""What is in a prisoner's hands."""

from typing import Any

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.bits import bit
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.state import HANDS, Game, PackRecord
from castle_env.packs.codes import NO_ITEM, Effect

Items = Any  # a sorted list of item numbers, with the empty places last


@compiled
def insert(items: Items, item: int) -> None:
    for place in range(len(items)):
        if item > items[place]:
            items[place], item = item, items[place]


@compiled
def remove(items: Items, place: int) -> int:
    item = items[place]
    for later in range(place + 1, len(items)):
        items[later - 1] = items[later]
    items[len(items) - 1] = NO_ITEM
    return item


@inlined
def hands_needed(items: Items, pack: PackRecord) -> int:
    hands = 0
    for place in range(len(items)):
        if items[place] == NO_ITEM:
            break
        hands += pack.items[items[place]].hands
    return hands


@inlined
def holders(game: Game) -> int:
    seats = 0
    for seat in range(game.size):
        if game.hands[seat, 0] != NO_ITEM:
            seats |= bit(seat)
    return seats


@inlined
def strength(game: Game, pack: PackRecord, seat: int, effect: Effect) -> int:
    """The amount of an effect that a prisoner holds, or 0. Two such items count once, at the larger amount."""
    amount = 0
    for hand in range(HANDS):
        item = pack.items[game.hands[seat, hand]]
        if item.effect == effect:
            amount = max(amount, item.amount)
    return amount


@inlined
def holds(game: Game, pack: PackRecord, seat: int, effect: Effect) -> bool:
    return strength(game, pack, seat, effect) > 0


@inlined
def traits_held(game: Game, pack: PackRecord, seat: int, effect: Effect) -> int:
    traits = 0
    for hand in range(HANDS):
        item = pack.items[game.hands[seat, hand]]
        if item.effect == effect:
            traits |= bit(item.trait)
    return traits


@compiled
def spend(game: Game, pack: PackRecord, log: Log, seat: int, effect: Effect, trait: int) -> None:
    """Use up one item. An effect that has no trait is filed under trait 0."""
    first = pack.items[game.hands[seat, 0]]
    hand = 0 if first.effect == effect and first.trait == trait else 1
    tell(log, Event.SPENT, seat, remove(game.hands[seat], hand), 0)


@inlined
def distinct_hands(game: Game, seat: int) -> int:
    """How many hands are worth naming: two copies of one item are one choice."""
    first, second = game.hands[seat, 0], game.hands[seat, 1]
    return (first != NO_ITEM) + (second != NO_ITEM and second != first)
