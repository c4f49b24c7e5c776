"""The heuristic with items: who should hold what, and what to give up."""

from castle_agents.policies.heuristic.costs import NEVER, Item, cost_of_one_item, party_size, worth
from castle_agents.policies.heuristic.weights import Weights
from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import bit, has, lowest
from castle_env.engine.state import HANDS
from castle_env.versions.v0.observation import View


@inlined
def _item_at(view: View, place: int) -> Item:
    return view.offered if place == actions.OFFERED else view.hands[place]


@compiled
def _added_worth(view: View, item: Item, place: int, held: bool, weights: Weights) -> float:
    """An item's worth to a seat, less what it already has of that lasting effect from another item."""
    kit = view.seats[place].kit
    lasting = item.armour + item.extra_die + item.echo + item.mend
    value = worth(view, item, place, weights)
    if lasting == 0:
        return value
    alike = item.armour * kit.armour + item.extra_die * kit.extra_die + item.echo * kit.echo + item.mend * kit.mend
    return value * max(1 + held - alike / lasting**2, 0.0)


@inlined
def _overload(view: View, place: int, hands: float) -> float:
    seat = view.seats[place]
    return max(seat.kit.hands + seat.incoming.hands + hands - HANDS, 0.0)


@compiled
def _worth_of_sending(view: View, item: Item, place: int, may_pass_on: bool, weights: Weights) -> float:
    """What an item adds to a seat, less what it pushes out of their hands."""
    seat, spare = view.seats[place], 0.0
    for other in range(party_size(view)):
        spare += HANDS - view.seats[other].kit.hands - view.seats[other].incoming.hands
    pushed_out = _overload(view, place, item.hands) - _overload(view, place, 0.0)
    each = (weights.overload + worth(view, seat.kit, place, weights) / HANDS) / 2
    if may_pass_on and spare >= item.hands * (view.to_share > 0) and seat.kit.hands:
        each *= weights.passing_on
    edible = item.heal > 0 and view.full_health - seat.health >= item.heal
    return _added_worth(view, item, place, False, weights) - pushed_out * (
        min(each, weights.eating_early) if edible else each
    )


@inlined
def share(view: View, weights: Weights) -> int:
    most, best = -NEVER, 0
    for place in range(party_size(view)):
        value = _worth_of_sending(view, view.offered, place, True, weights)
        if value > most:
            most, best = value, place
    return actions.GIVE + actions.OFFERED * actions.OTHER_SEATS + best - 1 if best else actions.TAKE


@inlined
def trade(view: View, legal: int, weights: Weights) -> int:
    most, best = weights.giving_margin, actions.PASS
    for hand in range(HANDS):
        item, first = view.hands[hand], actions.GIVE + hand * actions.OTHER_SEATS
        if not has(legal, first):
            continue
        freed = _overload(view, 0, 0.0) - _overload(view, 0, -item.hands)
        kept = _added_worth(view, item, 0, True, weights) - freed * weights.overload
        for place in range(1, party_size(view)):
            gained = _worth_of_sending(view, item, place, view.seats[place].waiting > 0, weights) - kept
            if gained > most:
                most, best = gained, first + place - 1
    return best


@compiled
def _cost_of_losing(view: View, place: int, eaten: bool, weights: Weights) -> float:
    item = _item_at(view, place)
    value = _added_worth(view, item, 0, place != actions.OFFERED, weights)
    if eaten:
        wasted = max(item.heal - (view.full_health - view.seats[0].health), 0) / item.heal
        return value * wasted + weights.eating_early
    return value


@compiled
def _cheapest_to_lose(view: View, legal: int, may_eat: bool, by_hand: bool, weights: Weights) -> tuple[int, float]:
    least, best = NEVER, actions.PASS
    for place in range(actions.OFFERED + 1):
        eaten = may_eat and has(legal, actions.EAT + place)
        if eaten or has(legal, actions.DISCARD + place):
            cost = _cost_of_losing(view, place, eaten, weights)
            if by_hand and place != actions.OFFERED and view.offered.hands == HANDS and view.hands[1].hands:
                cost += _cost_of_losing(view, 1 - place, False, weights)  # both hands must be emptied
            if cost < least:
                least, best = cost, (actions.EAT if eaten else actions.DISCARD) + place
    return best, least


@inlined
def make_room(view: View, legal: int, weights: Weights) -> int:
    return _cheapest_to_lose(view, legal, True, True, weights)[0]


@inlined
def discard(view: View, legal: int, weights: Weights) -> int:
    # Eating only spares an item when it leaves nothing else to take.
    only_food = view.hands[0].heal > 0 and (view.hands[1].heal > 0 or view.hands[1].hands == 0)
    if has(legal, actions.PASS):  # chance picks the item
        spares_it = (view.hands[0].heal > 0 and view.hands[1].heal > 0) or (only_food and view.amount == 0)
        return lowest(legal & ~bit(actions.PASS)) if spares_it else actions.PASS
    only_food &= view.amount == 0 or view.hands[1].hands > 0  # empty hands may be fined
    return _cheapest_to_lose(view, legal, only_food, False, weights)[0]


@inlined
def pay(view: View, legal: int, weights: Weights) -> int:
    action, cost = _cheapest_to_lose(view, legal, False, False, weights)
    for place in range(1, party_size(view)):
        if view.seats[place].waiting and cost_of_one_item(view, place, weights) < cost:
            return actions.PASS
    return action
