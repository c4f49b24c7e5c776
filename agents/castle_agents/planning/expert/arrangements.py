"""Values a decision in a trade by searching the arrangements that it can end in, and not the orders of gifts.

An arrangement says where each item goes that can still move. It is played out by the engine's own moves, and whoever
ends up with too much makes room as well as they can.

Where there are few, all are tried. Beyond that, the search frees one item at a time: the drawn ones, and then the
holders' from the last to be asked to the first. It tries the freed item with every seat, alone and in exchange. After
each gain it goes round all the free items again. So it finds the value of passing on its way, as the next seat will.
"""

import numpy as np

from castle_agents.planning.expert.expectimax import EATING, allowance_at, expectimax, stage_of
from castle_agents.planning.expert.mind import TRIED_SIZE, copy_value
from castle_agents.planning.expert.vocabulary import Record
from castle_env.compiler.decorators import compiled, inlined, shared, takes
from castle_env.engine import actions
from castle_env.engine.bits import bit, count, has, lowest, without_lowest
from castle_env.engine.items import hands_needed
from castle_env.engine.rules import make_move
from castle_env.engine.state import HANDS, Game, Phase, asked, seat_after
from castle_env.engine.streams import mix
from castle_env.packs.codes import NO_ITEM, Effect
from castle_env.packs.limits import MAX_PLAYERS

Arrangement = int  # three bits for each of the trade's items: a seat, _DISCARDED or _EATEN

_DISCARDED, _EATEN = MAX_PLAYERS, MAX_PLAYERS + 1
_DRAWN = -1  # in place of a holder
_PLACE_BITS = 3
_FEW_ARRANGEMENTS = 16
_MOST_LINES = 2_000_000  # past this, which takes a most unusual pack, only what the root's actions need is tried


@inlined
def _place(arrangement: Arrangement, item: int) -> int:
    return arrangement >> item * _PLACE_BITS & 7


@inlined
def _moved(arrangement: Arrangement, items: int, place: int) -> Arrangement:
    """With a set of items sent to a place."""
    while items:
        shift = lowest(items) * _PLACE_BITS
        arrangement, items = arrangement & ~(7 << shift) | place << shift, without_lowest(items)
    return arrangement


@inlined
def _items_at(arrangement: Arrangement, place: int, among: int) -> int:
    """The set of the first `among` items that go to a place."""
    items = 0
    for item in range(among):
        items |= (_place(arrangement, item) == place) << item
    return items


@compiled
def _hands_taken(trade: Record, pack: Record, arrangement: Arrangement, seat: int) -> int:
    hands = trade.taken_hands[seat]
    for item in range(trade.count):
        hands += pack.items[trade.items[item]].hands * (_place(arrangement, item) == seat)
    return hands


@inlined
def _is_overfull(trade: Record, pack: Record, arrangement: Arrangement, place: int) -> bool:
    return place < _DISCARDED and _hands_taken(trade, pack, arrangement, place) > HANDS


@inlined
def _has_food(trade: Record, pack: Record, items: int) -> bool:
    found = False
    for item in range(trade.count):
        found |= has(items, item) and pack.items[trade.items[item]].effect == Effect.HEAL
    return found


@compiled
def _scattered(trade: Record, pack: Record, size: int, arrangement: Arrangement, items: int) -> Arrangement:
    """With each of a set of items sent from where it is to the other seat that has most room."""
    while items:
        item, roomiest, fewest_taken = lowest(items), _DISCARDED, 0
        for seat in range(size):
            taken = _hands_taken(trade, pack, arrangement, seat)
            if seat != _place(arrangement, item) and (roomiest == _DISCARDED or taken < fewest_taken):
                roomiest, fewest_taken = seat, taken
        arrangement, items = _moved(arrangement, bit(item), roomiest), without_lowest(items)
    return arrangement


@inlined
def _list_items(game: Game, pack: Record, trade: Record) -> Arrangement:
    """Returns the arrangement in which all keep what they hold, and each drawn item goes where there is most room."""
    trade.count = drawn = arrangement = 0
    while drawn < len(game.drawn) and game.drawn[drawn] != NO_ITEM:
        trade.items[drawn], trade.holders[drawn] = game.drawn[drawn], _DRAWN
        arrangement = _moved(arrangement, bit(drawn), _DISCARDED)
        trade.count = drawn = drawn + 1
    for places in range(game.size - 1, -1, -1):
        seat = seat_after(game, game.you, places)
        trade.taken_hands[seat] = hands_needed(game.inbox[seat], pack)
        if game.phase == Phase.TRADE and not has(game.waiting, seat):
            trade.taken_hands[seat] += hands_needed(game.hands[seat], pack)
            continue
        for hand in range(HANDS):
            if game.hands[seat, hand] != NO_ITEM:
                trade.items[trade.count], trade.holders[trade.count] = game.hands[seat, hand], seat
                arrangement = _moved(arrangement, bit(trade.count), seat)
                trade.count += 1
    return _scattered(trade, pack, game.size, arrangement, bit(drawn) - 1)


@compiled
def _action_for(game: Game, trade: Record, item: int, place: int) -> int:
    """The action by which the seat that is asked sends an item to a place: `pass` where it cannot, or need not."""
    seat = asked(game)
    if game.phase == Phase.SHARE:
        if trade.holders[item] != _DRAWN or trade.items[item] != game.drawn[0]:
            return actions.PASS
        if place == seat:
            return actions.TAKE
        hand = actions.OFFERED
    else:
        if trade.holders[item] != seat or place == seat:
            return actions.PASS
        hand = 0 if game.hands[seat, 0] == trade.items[item] else 1
    if place >= _DISCARDED:
        return (actions.DISCARD if place == _DISCARDED else actions.EAT) + hand
    return actions.GIVE + hand * actions.OTHER_SEATS + (place - seat) % game.size - 1


@compiled
def _play_out(mind: Record, pack: Record, network: Record, legal: int, arrangement: Arrangement) -> bool:
    """Leaves an arrangement's worth in `mind.frames[0]`. Returns whether the rules allow it."""
    mind.start = mind.root
    game, trade, unsent = mind.start.game, mind.trade, bit(mind.trade.count) - 1
    _, step, cleared = before = stage_of(game)
    while (game.phase == Phase.SHARE or game.phase == Phase.TRADE) and game.step == step and game.cleared == cleared:
        action, items = actions.PASS, unsent
        while items and action == actions.PASS:
            item, items = lowest(items), without_lowest(items)
            action = _action_for(game, trade, item, _place(arrangement, item))
            unsent &= ~((action != actions.PASS) << item)
        if not has(legal, action):
            return False
        legal = make_move(game, pack, mind.log, action)
    expectimax(mind, pack, network, before, legal, allowance_at(mind.root.game))
    mind.worth.lines += mind.frames[0].worth.lines
    return True


@inlined
def _credit(mind: Record, action: int) -> None:
    if not has(mind.trade.valued, action) or mind.frames[0].worth.mean > mind.moves[action].mean:
        copy_value(mind.frames[0].worth, mind.moves[action])
    mind.trade.valued |= bit(action)


@compiled
def _consider(mind: Record, pack: Record, network: Record, legal: int, arrangement: Arrangement) -> None:
    """Value an arrangement, for each of the root's actions that can begin it. The best so far is `trade.best`."""
    trade, game = mind.trade, mind.root.game
    slot = mix(0, arrangement) & np.uint64(TRIED_SIZE - 1)
    if trade.tried[slot] == arrangement:
        return
    trade.tried[slot], openings = arrangement, 0
    for item in range(trade.count):
        openings |= bit(_action_for(game, trade, item, _place(arrangement, item)))
    if openings != bit(actions.PASS):
        openings &= ~bit(actions.PASS)
    if openings & ~legal or (mind.worth.lines > _MOST_LINES and not openings & ~trade.valued):
        return
    if not _play_out(mind, pack, network, legal, arrangement):
        return
    if openings & EATING:
        openings &= EATING
    elif mind.frames[0].worth.mean > mind.worth.mean:
        copy_value(mind.frames[0].worth, mind.worth)
        trade.best = arrangement
    while openings:
        _credit(mind, lowest(openings))
        openings = without_lowest(openings)


@compiled
def _try_moving(mind: Record, pack: Record, network: Record, legal: int, item: int, free: int) -> None:
    """Consider one item at every other place, and the ways that the first `free` items can make room for it there."""
    trade, size, base = mind.trade, mind.root.game.size, mind.trade.best
    home = _place(base, item)
    if _is_overfull(trade, pack, base, home):
        _consider(mind, pack, network, legal, _scattered(trade, pack, size, base, _items_at(base, home, free)))
    for place in range(size):
        if place == home:
            continue
        moved, theirs = _moved(base, bit(item), place), _items_at(base, place, free)
        is_overfull, has_made_room = _is_overfull(trade, pack, moved, place), False
        for other in range(free):
            for seat in range(size if has(theirs, other) else 0):
                displaced = _moved(moved, bit(other), seat)
                fits = not (_is_overfull(trade, pack, displaced, seat) or _is_overfull(trade, pack, displaced, place))
                if seat == home or (is_overfull and fits):
                    has_made_room |= is_overfull and fits and home != _DISCARDED
                    _consider(mind, pack, network, legal, displaced)
        # Where all can be kept, nothing is gained by giving something up. But food that has no room is eaten.
        if not has_made_room or _has_food(trade, pack, theirs | bit(item)):
            _consider(mind, pack, network, legal, moved)
        if count(theirs) > 1 and _is_overfull(trade, pack, _moved(moved, bit(lowest(theirs)), home), place):
            _consider(mind, pack, network, legal, _moved(moved, theirs, home))
            _consider(mind, pack, network, legal, _scattered(trade, pack, size, moved, theirs))
        if theirs and is_overfull:
            _consider(
                mind, pack, network, legal, _moved(_moved(base, _items_at(base, home, free), place), theirs, home)
            )


@shared
@takes(3, "the expert's trades")
def search_trade(mind: Record, pack: Record, network: Record, legal: int) -> None:
    """Leaves the worth of `mind.root`, at SHARE or TRADE, in `mind.worth`, and that of each action in `mind.moves`."""
    trade, game = mind.trade, mind.root.game
    for slot in range(TRIED_SIZE):
        trade.tried[slot] = -1
    mind.worth.mean, mind.worth.lines, trade.valued = -1, 0, 0
    _consider(mind, pack, network, legal, _list_items(game, pack, trade))
    ways = np.int64(game.size) ** trade.count
    for number in range(ways if ways <= _FEW_ARRANGEMENTS else 0):
        arrangement, digits = 0, number
        for item in range(trade.count):
            arrangement, digits = _moved(arrangement, bit(item), digits % game.size), digits // game.size
        _consider(mind, pack, network, legal, arrangement)
    for free in range(1, trade.count + 1):
        item, settled = free - 1, free - 1
        while settled < free:
            before = trade.best
            _try_moving(mind, pack, network, legal, item, free)
            item, settled = (item + 1) % free, settled + 1 if trade.best == before else 1
    # Each of the root's actions gets a last try, next to the best arrangement. Only here is an item thrown away.
    for item in range(trade.count):
        if _action_for(game, trade, item, _DISCARDED) != actions.PASS:
            _try_moving(mind, pack, network, legal, item, trade.count)
            for place in range(_DISCARDED, _EATEN + 1):
                _consider(mind, pack, network, legal, _moved(trade.best, bit(item), place))
