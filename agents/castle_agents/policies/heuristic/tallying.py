"""The heuristic at a tally: who rolls, and when a symbol is worth an item."""

import math

from castle_agents.policies.heuristic.costs import ANY_SEAT, double_chance, face_chance, outlook_cost, party_size
from castle_agents.policies.heuristic.fighting import spending_bar
from castle_agents.policies.heuristic.weights import Weights
from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import has
from castle_env.packs.codes import FAILURE, SHORTFALL, SUCCESS
from castle_env.versions.v0.observation import View


@inlined
def is_tally(view: View) -> bool:
    """Of a step that shows as a test."""
    return view.enemy[0] + view.enemy[1] + view.enemy[2] > 0


@inlined
def _trait(view: View) -> int:
    return 0 if view.need[0] else 1 if view.need[1] else 2


@compiled
def _cost(view: View, missing: float, pace: float, first: int, weights: Weights) -> float:
    """Above that of success, with `pace` symbols in a mean attempt. `first` is 0 if this attempt's dice are down."""
    if missing <= 0:
        return 0.0
    short = shortfalls = 0.0
    for attempts in range(first, first + int(view.attempts)):
        mean = attempts * pace  # the variance is about the same
        short = math.erfc((mean + 0.5 - missing) / math.sqrt(2 * mean + 0.01)) / 2
        shortfalls += short
    cost = 0.0
    for branch, weight in ((SHORTFALL, shortfalls), (FAILURE, short), (SUCCESS, -short)):
        cost += weight * outlook_cost(view, view.branches[branch], ANY_SEAT, weights)
    return cost


@inlined
def cost_of_rolling(view: View, place: int, weights: Weights) -> float:
    return _cost(view, view.enemy[_trait(view)] + 0.0, view.seats[place].die[_trait(view)] + 0.0, 1, weights)


@compiled
def use_item(view: View, legal: int, weights: Weights) -> int:
    seat, trait, pace = view.seats[0], _trait(view), 0.0
    for place in range(party_size(view)):
        pace += view.seats[place].fighting * view.seats[place].die[trait]
    missing = view.enemy_after[trait] + 0.0
    saved = _cost(view, missing, pace, 0, weights)
    if not has(legal, actions.REROLL):
        saved -= _cost(view, missing - 1, pace, 0, weights)
        return actions.STRIKE + trait if saved > spending_bar(view, weights.strike_use, weights) else actions.PASS
    doubles, shows = double_chance(seat, trait), face_chance(seat, trait)
    for symbols, chance in ((0, 1 - shows), (1, shows - doubles), (2, doubles)):
        saved -= chance * _cost(view, missing + seat.roll[trait] - symbols, pace, 0, weights)
    return actions.REROLL if saved > spending_bar(view, weights.reroll_use, weights) else actions.PASS
