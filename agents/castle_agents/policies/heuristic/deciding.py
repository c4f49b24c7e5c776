"""The heuristic's answer to each kind of decision."""

from castle_agents.policies.heuristic import fighting, tallying, trading
from castle_agents.policies.heuristic.costs import (
    ANY_SEAT,
    NEVER,
    cost_of_one_item,
    fight_risk,
    gain,
    loss,
    outlook_cost,
    party_size,
    risk,
)
from castle_agents.policies.heuristic.weights import Weights
from castle_env.compiler.decorators import compiled, inlined, shared, takes
from castle_env.engine import actions
from castle_env.engine.bits import bit, has, lowest
from castle_env.packs.codes import FAILURE, SUCCESS, TRAIT_COUNT
from castle_env.packs.limits import MAX_OPTIONS
from castle_env.versions.v0.observation import View
from castle_env.versions.v0.vocabulary import Decision, ShownStep

_ANY_DOUBLE = TRAIT_COUNT


@inlined
def _cost_of_turning(view: View, place: int, weights: Weights) -> float:
    seat, card = view.seats[place], view.next_card
    stakes = view.stakes[0] + view.stakes[1] + view.stakes[2]
    harm = max(card.harm_you - weights.stakes * stakes * (seat.odds - 1 / TRAIT_COUNT), 0.0)
    cost = risk(view, seat, harm, card.worst_blow, weights) - risk(
        view, seat, card.harm_others, card.worst_blow, weights
    )
    return cost + weights.unknown_card * (loss(view, seat, 1.0, weights) - stakes * seat.odds)


@inlined
def _cost_of_stepping_forward(view: View, place: int, weights: Weights) -> float:
    seat = view.seats[place]
    if view.step[ShownStep.HEAL] or view.decision[Decision.MEND]:
        return -gain(view, seat, view.amount, weights)
    if view.step[ShownStep.DAMAGE]:
        return loss(view, seat, seat.blow, weights)
    if view.step[ShownStep.DISCARD]:
        return cost_of_one_item(view, place, weights) + (loss(view, seat, seat.blow, weights) if seat.blow else 0.0)
    if view.step[ShownStep.FIGHT]:
        blows = max(fighting.blows_to_come(view, fighting.enemy_row(view), bit(place), weights), 0.1)
        return fight_risk(view, seat, blows * view.amount * (1 - seat.doubles * view.shields), view.amount, weights)
    if tallying.is_tally(view):
        return tallying.cost_of_rolling(view, place, weights)
    miss = (1 - seat.odds) ** (view.attempts + seat.kit.reroll / 2)
    success = outlook_cost(view, view.branches[SUCCESS], place, weights)
    return (1 - miss) * success + miss * outlook_cost(view, view.branches[FAILURE], place, weights)


@compiled
def _volunteer(view: View, action: int, weights: Weights) -> int:
    """Take the action unless a seat that is still to be asked would do it at less cost."""
    least, best = NEVER, 0
    for place in range(party_size(view)):
        if view.seats[place].waiting:
            if action == actions.TURN_CARD:
                cost = _cost_of_turning(view, place, weights)
            else:
                cost = _cost_of_stepping_forward(view, place, weights)
            if cost < least:
                least, best = cost, place
    return action if best == 0 else actions.PASS


@inlined
def _choose_option(view: View, legal: int, weights: Weights) -> int:
    least, best = NEVER, 0
    for option in range(MAX_OPTIONS):
        if has(legal, actions.OPTION + option):
            cost = outlook_cost(view, view.branches[option], ANY_SEAT, weights)
            if cost < least:
                least, best = cost, option
    return actions.OPTION + best


@inlined
def _answer_test_roll(view: View, legal: int, weights: Weights) -> int:
    seat, passed = view.seats[0], False
    for trait in range(TRAIT_COUNT):
        passed |= seat.roll[trait] * view.need[trait] > 0 or seat.roll[trait] * view.need[_ANY_DOUBLE] == 2
    if passed or view.attempts > 1:
        return actions.PASS
    stake = outlook_cost(view, view.branches[FAILURE], 0, weights) - outlook_cost(
        view, view.branches[SUCCESS], 0, weights
    )
    by_reroll = stake * seat.odds - fighting.spending_bar(view, weights.reroll_use, weights)
    strikes = legal >> actions.STRIKE
    if strikes and stake > fighting.spending_bar(view, weights.strike_use, weights):
        return actions.STRIKE + lowest(strikes)
    return actions.REROLL if has(legal, actions.REROLL) and by_reroll > 0 else actions.PASS


@shared
@takes(10, "the heuristic")
def decide(view: View, legal: int, weights: Weights) -> int:
    """The action for an observation in plain units, out of a set of legal ones."""
    asked = view.decision
    if legal == bit(lowest(legal)):
        return lowest(legal)
    if asked[Decision.REST]:
        return fighting.choose_rest(view, weights)
    if asked[Decision.TRADE]:
        return trading.trade(view, legal, weights)
    if asked[Decision.TURN] or asked[Decision.STEP_FORWARD] or asked[Decision.MEND]:
        return _volunteer(view, lowest(legal & ~bit(actions.PASS)), weights)
    if asked[Decision.BLOW]:
        return fighting.meet_blow(view, legal, weights)
    if asked[Decision.SHARE]:
        return trading.share(view, weights)
    if asked[Decision.MAKE_ROOM]:
        return trading.make_room(view, legal, weights)
    if asked[Decision.PAY]:
        return trading.pay(view, legal, weights)
    if asked[Decision.DISCARD]:
        return trading.discard(view, legal, weights)
    if asked[Decision.CHOOSE]:
        return _choose_option(view, legal, weights)
    if asked[Decision.TEST] and tallying.is_tally(view):
        return tallying.use_item(view, legal, weights)
    if asked[Decision.TEST]:
        return _answer_test_roll(view, legal, weights)
    if asked[Decision.TRANSMUTE]:
        return fighting.choose_transmutation(view, legal, weights)
    if asked[Decision.REROLL]:
        return fighting.choose_reroll(view, legal, weights)
    if asked[Decision.KEEP]:
        return fighting.choose_face(view, weights)
    return fighting.choose_strike(view, legal, weights)
