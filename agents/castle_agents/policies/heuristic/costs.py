"""One scale for every decision: what health, items and a card's consequences are worth to the team.

The unit is about one point of a healthy prisoner's health. Seats are the observation's, so 0 is whoever acts.
"""

from typing import Any

from castle_agents.policies.heuristic.weights import Weights
from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.state import HANDS
from castle_env.packs.codes import TRAIT_COUNT
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions.v0.observation import View

Seat = Any  # layout.SEAT
Item = Any  # layout.ITEM
Outlook = Any  # layout.OUTLOOK

ANY_SEAT = -1
NEVER = 1e9
_BLOWS_WEIGHED = 5


@inlined
def party_size(view: View) -> int:
    size = 0
    for place in range(MAX_PLAYERS):
        size += view.seats[place].present > 0
    return size


@inlined
def double_chance(seat: Seat, trait: int) -> float:
    """The observation gives symbols by trait and doubles in all. This split is exact for the standard dice."""
    return min(seat.doubles, seat.die[trait]) / 2 if seat.die[trait] > 0.25 else 0.0


@inlined
def face_chance(seat: Seat, trait: int) -> float:
    return seat.die[trait] - double_chance(seat, trait)


@inlined
def reserve(seat: Seat, weights: Weights) -> float:
    """Health, counting what the prisoner's items can add to it."""
    return seat.health + seat.kit.heal * weights.food_as_health + seat.kit.ward * weights.ward_as_health


@inlined
def _plight(view: View, health: float, weights: Weights) -> float:
    """The nearer the end, the less a point of health counts for itself, and the more as distance from death."""
    ahead = view.toll_ahead
    offset = weights.frailty_offset + weights.offset_by_toll * ahead
    scale = weights.frailty * (1 + weights.frailty_by_toll * ahead)
    return scale / (max(health, 0.0) + offset) - health * ahead / (ahead + weights.health_horizon)


@compiled
def loss(view: View, seat: Seat, amount: float, weights: Weights) -> float:
    """The cost of losing health: the more so, the less is left."""
    before = reserve(seat, weights)
    fatal = amount >= seat.health + seat.kit.heal and seat.kit.ward == 0
    death = weights.death if view.toll_ahead else weights.death_at_the_end
    return _plight(view, before - amount, weights) - _plight(view, before, weights) + death * fatal


@compiled
def gain(view: View, seat: Seat, amount: float, weights: Weights) -> float:
    before = reserve(seat, weights)
    return _plight(view, before, weights) - _plight(view, before + min(amount, view.full_health - seat.health), weights)


@compiled
def risk(view: View, seat: Seat, mean_harm: float, blow: float, weights: Weights) -> float:
    """The cost of harm that comes in blows of a size, or not at all."""
    if mean_harm <= 0:
        return 0.0
    blow = max(blow, mean_harm)
    return mean_harm / blow * loss(view, seat, max(min(blow, 1.0), blow - seat.kit.armour), weights)


@compiled
def fight_risk(view: View, seat: Seat, mean_harm: float, blow: float, weights: Weights) -> float:
    """The cost of harm that comes blow after blow, until the dice put an end to it."""
    if mean_harm <= 0:
        return 0.0
    again, chance, cost = mean_harm / (mean_harm + blow), 1.0, 0.0
    for blows in range(1, _BLOWS_WEIGHED + 1):
        chance *= again
        last = 1 - again * (blows < _BLOWS_WEIGHED)
        cost += chance * last * loss(view, seat, blows * max(1.0, blow - seat.kit.armour), weights)
    return cost


@compiled
def _harm_cost(view: View, seat: Seat, harm: float, outlook: Outlook, weights: Weights) -> float:
    if outlook.enemy_dice > 0:
        return fight_risk(view, seat, harm * weights.duel_harm, outlook.worst_blow, weights)
    return risk(view, seat, harm, outlook.worst_blow, weights)


@inlined
def future(view: View, weights: Weights) -> float:
    """From 0 to 1: how much use an item may yet be after this step."""
    later = view.later
    ahead = view.toll_ahead + later.fight_harm + later.harm_you + later.harm_others + later.harm_one
    return ahead / (ahead + weights.horizon)


@compiled
def outlook_cost(view: View, outlook: Outlook, one: int, weights: Weights) -> float:
    """`one` is the roller or the chosen prisoner, or ANY_SEAT where the team will pick whom it costs least."""
    cost = spared = neediest = missing = held = free = 0.0
    least = cheapest = NEVER
    for place in range(party_size(view)):
        seat = view.seats[place]
        cost += _harm_cost(view, seat, outlook.harm_you if seat.you else outlook.harm_others, outlook, weights)
        # Resting can spare one prisoner a fight, and that will be whoever it would cost most.
        fight = fight_risk(view, seat, outlook.fight_harm * weights.fight_harm, outlook.worst_blow, weights)
        cost, spared = cost + fight, max(spared, fight * (outlook.healing > 0))
        if one in (ANY_SEAT, place):
            least = min(least, _harm_cost(view, seat, outlook.harm_one, outlook, weights))
        neediest += gain(view, seat, 1.0, weights)
        missing += view.full_health - seat.health
        if seat.kit.hands:
            cheapest = min(cheapest, cost_of_one_item(view, place, weights))
        held, free = held + seat.kit.hands, free + HANDS - seat.kit.hands
    healed = min(outlook.healing, missing) * weights.healing * neediest / party_size(view)
    drawn = min(outlook.items_gained, view.items_left[0] + view.items_left[1] + view.items_left[2])
    items = (drawn + min(drawn, free)) / 2 * weights.item_gained - min(
        outlook.items_lost, held
    ) * cheapest * weights.item_lost
    return cost - spared * weights.spared + least - healed - items * future(view, weights)


@compiled
def worth(view: View, item: Item, place: int, weights: Weights) -> float:
    """What an item, or a whole kit, is worth in one prisoner's hands."""
    seat, size, mean = view.seats[place], party_size(view), 0.0
    for other in range(size):
        mean += view.seats[other].health / size
    # From -1 to 1. The weak need saving; the strong do the fighting.
    weakness = (mean - seat.health) / (mean + seat.health)
    saving = item.heal * weights.worth_heal * (1 + weights.for_weak_heal * weakness)
    saving += item.ward * weights.worth_ward * (1 + weights.for_weak_ward * weakness)
    saving += item.armour * weights.worth_armour * (1 + weights.for_weak_armour * weakness)
    spent = item.strike * weights.worth_strike + item.reroll * weights.worth_reroll
    spent += item.transmute * weights.worth_transmute
    lasting = item.extra_die * weights.worth_extra_die + item.echo * weights.worth_echo + item.mend * weights.worth_mend
    if item.second_chance:
        for trait in range(TRAIT_COUNT):
            lasting += min(item.trait[trait], 1) * face_chance(seat, trait) * weights.worth_second_chance
    attacking = spent * (1 - weights.for_strong_spent * weakness) + lasting * (
        1 - weights.for_strong_lasting * weakness
    )
    return saving + attacking


@compiled
def cost_of_one_item(view: View, place: int, weights: Weights) -> float:
    """About what a seat loses with its cheapest item. Only the actor's are seen one by one."""
    kit = view.seats[place].kit
    return worth(view, kit, place, weights) / max(kit.hands, 1)
