"""The heuristic in a fight: who rests, and when dice are worth an item."""

from castle_agents.policies.heuristic.costs import NEVER, double_chance, face_chance, future, gain, loss, party_size
from castle_agents.policies.heuristic.weights import Weights
from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import bit, count, has
from castle_env.packs.codes import TRAIT_COUNT
from castle_env.versions.v0.observation import View

Row = tuple[float, float, float]  # enemy dice by trait


@inlined
def _less(row: Row, trait: int, dice: float) -> Row:
    return (
        max(row[0] - dice * (trait == 0), 0.0),
        max(row[1] - dice * (trait == 1), 0.0),
        max(row[2] - dice * (trait == 2), 0.0),
    )


@inlined
def enemy_row(view: View) -> Row:
    return view.enemy[0] + 0.0, view.enemy[1] + 0.0, view.enemy[2] + 0.0


@inlined
def _fighters(view: View) -> int:
    seats = 0
    for place in range(party_size(view)):
        seats |= (view.seats[place].fighting > 0) << place
    return seats


@compiled
def blows_to_come(view: View, row: Row, seats: int, weights: Weights) -> float:
    """About how many rounds a row survives against some of the seats."""
    longest = total = 0.0
    traits = 0
    for trait in range(TRAIT_COUNT):
        if row[trait] == 0:
            continue
        miss, symbols = 1.0, 0.0
        for place in range(party_size(view)):
            if has(seats, place):
                seat = view.seats[place]
                extra = min(seat.kit.extra_die, 1) / TRAIT_COUNT
                miss *= (1 - face_chance(seat, trait)) * (1 - extra)
                symbols += extra + (2 * face_chance(seat, trait) if seat.kit.echo else seat.die[trait])
        rounds = miss / max(1 - miss, 0.01) + (row[trait] - 1) * weights.extra_dice / max(symbols, 0.01)
        longest, total, traits = max(longest, rounds), total + rounds, traits + 1
    return longest + (total - longest) * weights.other_traits + max(traits - 1, 0) * weights.mixed_row / count(seats)


@compiled
def round_cost(view: View, seats: int, weights: Weights) -> float:
    """The cost of a round that the enemy survives, before its dice are rolled."""
    cost = blows = worst = 0.0
    for place in range(party_size(view)):
        if has(seats, place):
            seat = view.seats[place]
            cost += loss(view, seat, seat.blow, weights) * (1 - seat.doubles * view.shields)
            blows += seat.blow
    if blows:
        return cost
    for place in range(party_size(view)):  # the enemy strikes the weakest, who is not among them
        seat = view.seats[place]
        worst = max(
            worst, has(seats, place) * loss(view, seat, view.amount, weights) * (1 - seat.doubles * view.shields)
        )
    return worst


@compiled
def choose_rest(view: View, weights: Weights) -> int:
    """Weigh this round's blows and healing, and the share of the fight that it will leave for later."""
    row, fighters, size = enemy_row(view), _fighters(view), party_size(view)
    whole_fight = NEVER
    for resting in range(size + 1):  # the last is nobody
        if resting == size or has(fighters, resting):
            others = fighters & ~bit(resting)
            healing = gain(view, view.seats[resting], 1.0, weights) if resting < size else 0.0
            each_round = round_cost(view, others, weights) - weights.later_rest_gain * healing
            whole_fight = min(whole_fight, blows_to_come(view, row, others, weights) * each_round)
    least, best = NEVER, size
    for resting in range(size + 1):
        if resting == size or view.seats[resting].waiting:
            others = fighters & ~bit(resting)
            blows = blows_to_come(view, row, others, weights)
            left = blows / (1 + blows)
            survives = min(left * (1 + weights.many_dice * (row[0] + row[1] + row[2] - 1)), 1.0)
            cost = survives * round_cost(view, others, weights) + left * whole_fight * weights.rest_of_fight
            if resting < size:
                cost -= weights.rest_gain * gain(view, view.seats[resting], 1.0, weights)
            if cost < least:
                least, best = cost, resting
    return actions.REST if best == 0 else actions.PASS


@compiled
def _cost_after_roll(view: View, row: Row, shielded: bool, weights: Weights) -> float:
    """This round's blows and the rest of the fight. `shielded` is for the actor; others' open rolls stand."""
    if row[0] + row[1] + row[2] == 0:
        return 0.0
    fighters = _fighters(view)
    cost = blows_to_come(view, row, fighters, weights) * round_cost(view, fighters, weights) * weights.spare_rounds
    for place in range(party_size(view)):
        seat = view.seats[place]
        double = shielded if place == 0 else max(seat.roll[0], seat.roll[1], seat.roll[2]) == 2
        if seat.fighting and not seat.resting and not seat.shielded and not (double and view.shields):
            cost += loss(view, seat, seat.blow, weights)
    return cost


@compiled
def _cost_of_face(view: View, trait: int, double: bool, weights: Weights) -> float:
    row = _less(enemy_row(view), trait, 2.0 if double or view.seats[0].kit.echo else 1.0)
    for place in range(1, party_size(view)):
        seat = view.seats[place]
        for shown in range(TRAIT_COUNT):
            row = _less(row, shown, min(seat.roll[shown] * (1 + seat.kit.echo), 2.0))
    return _cost_after_roll(view, row, double, weights) - double * view.seats[0].kit.mend


@compiled
def _cost_of_roll(view: View, roll: Row, weights: Weights) -> float:
    trait = 0 if roll[0] else 1 if roll[1] else 2
    return _cost_of_face(view, trait, roll[trait] == 2, weights)


@inlined
def choose_reroll(view: View, legal: int, weights: Weights) -> int:
    if has(legal, actions.SECOND_CHANCE):
        return actions.SECOND_CHANCE
    seat = view.seats[0]
    saved = _cost_of_roll(view, seat.roll, weights)
    for trait in range(TRAIT_COUNT):
        doubles = double_chance(seat, trait)
        saved -= doubles * _cost_of_face(view, trait, True, weights)
        saved -= (face_chance(seat, trait) - doubles) * _cost_of_face(view, trait, False, weights)
    return actions.REROLL if saved > spending_bar(view, weights.reroll_use, weights) else actions.PASS


@inlined
def choose_face(view: View, weights: Weights) -> int:
    better = _cost_of_roll(view, view.new_roll, weights) < _cost_of_roll(view, view.seats[0].roll, weights)
    return actions.KEEP_NEW_FACE if better else actions.PASS


@inlined
def spending_bar(view: View, usual: float, weights: Weights) -> float:
    """What using an item now must save. Even in the last fight, a better moment may come."""
    return usual * max(future(view, weights), 0.3)


@compiled
def choose_strike(view: View, legal: int, weights: Weights) -> int:
    row = left = enemy_row(view)
    for place in range(party_size(view)):
        seat = view.seats[place]
        for trait in range(TRAIT_COUNT):
            left = _less(left, trait, seat.waiting * min(seat.kit.strike, seat.kit.trait[trait]) + 0.0)
    cost = _cost_after_roll(view, row, False, weights)
    most, best = spending_bar(view, weights.strike_use, weights), actions.PASS
    for trait in range(TRAIT_COUNT):
        if has(legal, actions.STRIKE + trait):
            if left[0] + left[1] + left[2] == 0:
                saved = cost / (row[0] + row[1] + row[2])
            else:  # a strike that does not finish the fight can usually wait for a round in which it would
                saved = (cost - _cost_after_roll(view, _less(row, trait, 1.0), False, weights)) * weights.early_strike
            if saved > most:
                most, best = saved, actions.STRIKE + trait
    return best


@compiled
def choose_transmutation(view: View, legal: int, weights: Weights) -> int:
    row, fighters = enemy_row(view), _fighters(view)
    fewest, best = NEVER, actions.PASS
    for number, (old, new) in enumerate(actions.TRANSMUTATIONS):
        if has(legal, actions.TRANSMUTE + number):
            blows = blows_to_come(view, _less(_less(row, old, 1.0), new, -1.0), fighters, weights)
            if blows < fewest:
                fewest, best = blows, actions.TRANSMUTE + number
    saved = (blows_to_come(view, row, fighters, weights) - fewest) * round_cost(view, fighters, weights)
    return best if saved > weights.transmute_use * future(view, weights) else actions.PASS


@inlined
def meet_blow(view: View, legal: int, weights: Weights) -> int:
    """Eat at the last moment, since food never does more good sooner. Ward what is fatal or dear."""
    seat = view.seats[0]
    fatal = seat.blow >= seat.health
    if has(legal, actions.WARD):
        dear = view.toll_ahead > 0 and loss(view, seat, seat.blow, weights) > weights.ward_use * future(view, weights)
        if dear or seat.blow >= min(seat.health + seat.kit.heal, view.full_health):
            return actions.WARD
    if fatal and has(legal, actions.EAT):
        return actions.EAT
    return actions.EAT + 1 if fatal and has(legal, actions.EAT + 1) else actions.PASS
