"""Drawing and trading items, and giving them up.

A trade has three parts. YOU sends each drawn item to a seat's inbox; each holder may send theirs; then each seat takes
what came, making room where it must. No item moves twice, so full hands can swap and nothing loops.
"""

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import bit, deck_size, draw
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.health import eat, eating_actions, is_worth_eating, take_blow
from castle_env.engine.items import distinct_hands, hands_needed, holders, insert, remove
from castle_env.engine.state import HANDS, Game, PackRecord, Phase, ask, done_with, is_last, seat_after
from castle_env.packs.codes import NO_ITEM, Effect


@compiled
def begin_draw(game: Game, count: int) -> bool:
    """Returns whether there is anything to draw."""
    game.to_draw = min(count, deck_size(game.item_deck))
    ask(game, Phase.DRAW_ITEM, bit(game.you))
    return game.to_draw > 0


@compiled
def draw_item(game: Game, pack: PackRecord, log: Log, place: int) -> None:
    item = draw(game.item_deck, pack.item_slots, place)
    insert(game.drawn, item)
    tell(log, Event.DREW, game.you, item, 0)
    game.to_draw -= 1
    if game.to_draw == 0:
        game.phase = Phase.SHARE


@inlined
def begin_trade(game: Game) -> None:
    ask(game, Phase.TRADE, holders(game))


@inlined
def begin_making_room(game: Game) -> None:
    recipients = 0
    for seat in range(game.size):
        if game.inbox[seat, 0] != NO_ITEM:
            recipients |= bit(seat)
    ask(game, Phase.MAKE_ROOM, recipients)


@inlined
def offered(game: Game, seat: int) -> int:
    """The item that a seat is asked about, apart from those in its hands."""
    if game.phase == Phase.SHARE:
        return game.drawn[0]
    return game.inbox[seat, 0]


@inlined
def _sending_actions(game: Game, pack: PackRecord, item: int, place: int) -> int:
    legal = (bit(game.size - 1) - 1) << (actions.GIVE + place * actions.OTHER_SEATS)
    # Only an item that forces hits can be worse than an empty hand: it can end a fight that was good for resting.
    effect = pack.items[item].effect
    if effect == Effect.ECHO or effect == Effect.EXTRA_DIE:
        legal |= bit(actions.DISCARD + place)
    return legal


@inlined
def share_actions(game: Game, pack: PackRecord) -> int:
    return bit(actions.TAKE) | _sending_actions(game, pack, game.drawn[0], actions.OFFERED)


@inlined
def trade_actions(game: Game, pack: PackRecord, seat: int) -> int:
    legal = bit(actions.PASS) | eating_actions(game, pack, seat)
    for hand in range(distinct_hands(game, seat)):
        legal |= _sending_actions(game, pack, game.hands[seat, hand], hand)
    return legal


@inlined
def _riddance(game: Game, pack: PackRecord, seat: int, item: int, place: int) -> int:
    return bit((actions.EAT if is_worth_eating(game, pack, seat, item) else actions.DISCARD) + place)


@inlined
def room_actions(game: Game, pack: PackRecord, seat: int) -> int:
    item = game.inbox[seat, 0]
    if hands_needed(game.hands[seat], pack) + pack.items[item].hands <= HANDS:
        return bit(actions.TAKE)
    legal = _riddance(game, pack, seat, item, actions.OFFERED)
    for hand in range(distinct_hands(game, seat)):
        legal |= _riddance(game, pack, seat, game.hands[seat, hand], hand)
    return legal


@inlined
def _giving_up_actions(game: Game, seat: int) -> int:
    return (bit(distinct_hands(game, seat)) - 1) << actions.DISCARD


@inlined
def pay_actions(game: Game, seat: int) -> int:
    return _giving_up_actions(game, seat) | (0 if is_last(game, seat) else bit(actions.PASS))


@inlined
def discard_actions(game: Game, pack: PackRecord, seat: int) -> int:
    if game.hands[seat, 0] == NO_ITEM:
        return bit(actions.PASS)
    losing = bit(actions.PASS) if pack.steps[game.step].random else _giving_up_actions(game, seat)
    return losing | eating_actions(game, pack, seat)


@compiled
def await_loss(game: Game, pack: PackRecord, log: Log, seat: int) -> None:
    """A prisoner in a discard step who picks no item. One with empty hands has nothing to meet a penalty with."""
    if game.hands[seat, 0] != NO_ITEM:
        game.phase = Phase.LOSE_ITEM
    elif pack.steps[game.step].amount:
        take_blow(game, pack, log, seat)
    else:
        done_with(game, seat)


@inlined
def lose_item(game: Game, pack: PackRecord, log: Log, seat: int, hand: int) -> None:
    game.phase = Phase.DISCARD
    move_item(game, pack, log, seat, actions.DISCARD + hand)


@compiled
def _pick_up(game: Game, seat: int, place: int) -> int:
    if place != actions.OFFERED:
        return remove(game.hands[seat], place)
    if game.phase == Phase.SHARE:
        return remove(game.drawn, 0)
    return remove(game.inbox[seat], 0)


@compiled
def move_item(game: Game, pack: PackRecord, log: Log, seat: int, action: int) -> None:
    """Eat, discard, take or give an item, in any phase of a trade, a payment or a discard step."""
    if action >= actions.GIVE:
        place, others = divmod(action - actions.GIVE, actions.OTHER_SEATS)
        item, recipient = _pick_up(game, seat, place), seat_after(game, seat, others + 1)
        insert(game.inbox[recipient], item)
        tell(log, Event.GAVE, seat, item, recipient)
    elif action == actions.TAKE:
        item = _pick_up(game, seat, actions.OFFERED)
        if game.phase == Phase.SHARE:
            insert(game.inbox[seat], item)
            tell(log, Event.GAVE, seat, item, seat)
        else:
            insert(game.hands[seat], item)
    elif action >= actions.DISCARD:
        item = _pick_up(game, seat, action - actions.DISCARD)
        tell(log, Event.PAID if game.phase == Phase.PAY else Event.DISCARDED, seat, item, 0)
        if game.phase == Phase.PAY:
            game.waiting = 0
        elif game.phase == Phase.DISCARD:
            done_with(game, seat)
    else:
        eat(game, pack, log, seat, _pick_up(game, seat, action - actions.EAT))
    if (game.phase == Phase.SHARE or game.phase == Phase.MAKE_ROOM) and offered(game, seat) == NO_ITEM:
        done_with(game, seat)
