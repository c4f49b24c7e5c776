"""About what each row of a pack's step table will do to a party of one size, with average dice and no items.

The value network reads cards by these figures. It learns how far each is out, so they need only be quick and regular.
"""

import numpy as np

from castle_agents.planning.expert import vocabulary as rows
from castle_agents.planning.expert.vocabulary import USUAL_HITS, Record
from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine.bits import count, has
from castle_env.packs.codes import FAILURE, SHORTFALL, SUCCESS, TRAIT_COUNT, Kind, Who

_ITEM_IN_HEALTH = 2.0
_EMPTY_HANDED = 1 / 3  # about how often a prisoner is
_DOUBLES = 1 / 3  # of the average die's faces
_CLOSE_OPTIONS = 1.5  # in the party's health: an option that costs this much more is taken e times less often


@compiled
def add_toll(toll: Array, other: Array, times: float) -> None:
    for column in range(rows.TOLL_COLUMNS):
        toll[column] += other[column] * times


@inlined
def _heads(who: int, size: int) -> int:
    if who == Who.OTHERS or who == Who.BYSTANDERS:
        return size - 1
    return size if who == Who.ALL else 1


@compiled
def _add_harm(toll: Array, who: int, size: int, harm: float) -> None:
    """To each of `who`, leaving the total as it is."""
    toll[rows.TO_YOU] += harm * (who == Who.YOU or who == Who.ALL)
    toll[rows.TO_OTHERS] += harm * (size > 1 and (who == Who.OTHERS or who == Who.BYSTANDERS or who == Who.ALL))
    toll[rows.TO_CHOSEN] += harm * (who == Who.CHOSEN or who == Who.CHAMPION)
    toll[rows.TO_ROLLER] += harm * (who == Who.ROLLER)


@compiled
def _add_blows(toll: Array, step: Record, size: int, blows: float) -> float:
    """So many blows of the step's amount to each prisoner that it names. Returns the harm for each of the party."""
    blows_each = blows * _heads(step.who, size) / size
    _add_harm(toll, step.who, size, blows * step.amount)
    toll[rows.BLOWS_TAKEN] += blows_each
    toll[rows.SPREAD] += blows_each * step.amount * step.amount / 4
    toll[rows.NET] += blows_each * step.amount
    return blows_each * step.amount


@inlined
def _add_items(toll: Array, size: int, gained: float, lost: float) -> None:
    toll[rows.ITEMS_GAINED] += gained
    toll[rows.ITEMS_LOST] += lost
    toll[rows.NET] += (lost - gained) * _ITEM_IN_HEALTH / size


@inlined
def dice_to_fell(standing: float, all_standing: float, fight: Record, trait: int) -> float:
    """Of one trait, counting those that revive: a third of all that fall, and a third of those."""
    return standing + all_standing / 2 * has(fight.revive, trait)


@inlined
def _weigh_fight(toll: Array, fight: Record, size: int) -> None:
    fighters = _heads(fight.who, size)
    unrolled = fight.per_player * size / TRAIT_COUNT
    all_dice = fight.dice[0] + fight.dice[1] + fight.dice[2] + TRAIT_COUNT * unrolled
    longest = total = 0.0
    for trait in range(TRAIT_COUNT):
        dice = dice_to_fell(fight.dice[trait] + unrolled, all_dice, fight, trait)
        rolls = (dice + 0.3 * min(dice, 1.0)) / USUAL_HITS  # the last double is half wasted
        longest = max(longest, rolls)
        total += rolls
    rounds = max(0.75 * longest + 0.25 * total - (fighters + 1) / 2, 0.5) / fighters
    blows = rounds * (1 - _DOUBLES * fight.shields) / (fighters if fight.strikes_weakest else 1)
    harm = _add_blows(toll, fight, size, blows)
    for trait in range(TRAIT_COUNT):
        share = (fight.dice[trait] + unrolled) / max(all_dice, 1.0)
        toll[rows.BY_TRAIT + trait] = harm * share
        toll[rows.YOUR_STAKES + trait] = harm * share * size * (fight.who == Who.YOU)
    toll[rows.RESTING] = rounds * (fight.rest and fighters > 1) / size
    toll[rows.NET] -= toll[rows.RESTING]
    _add_items(toll, size, fight.draw, 0.0)


@inlined
def usual_odds(need: int) -> float:
    """That one roll of the average die meets a test's need."""
    by_trait = count(need & (1 << TRAIT_COUNT) - 1) / TRAIT_COUNT
    return by_trait + (1 - by_trait) * _DOUBLES * has(need, TRAIT_COUNT)


@compiled
def _add_stake(toll: Array, step: Record, size: int, stake: float) -> None:
    """What hangs on the dice of a test or a tally, for each of the party."""
    toll[rows.AT_STAKE] += stake
    for trait in range(TRAIT_COUNT):
        toll[rows.YOUR_STAKES + trait] += stake * size * (has(step.need, trait) and step.who == Who.YOU)


@inlined
def _weigh_test(toll: Array, test: Record, size: int, own: Array) -> None:
    success = own[test.branches[SUCCESS] % rows.STEP_ROWS]
    failure = own[test.branches[FAILURE] % rows.STEP_ROWS]
    rollers = _heads(test.who, size)
    failing = (1 - usual_odds(test.need)) ** np.float64(test.attempts)
    add_toll(toll, success, rollers * (1 - failing))
    add_toll(toll, failure, rollers * failing)
    harm = toll[rows.TO_ROLLER] / rollers
    toll[rows.TO_ROLLER] = 0
    _add_harm(toll, test.who, size, harm)
    _add_stake(toll, test, size, rollers * (failure[rows.NET] - success[rows.NET]))


@inlined
def _weigh_tally(toll: Array, tally: Record, size: int, own: Array) -> None:
    success = own[tally.branches[SUCCESS] % rows.STEP_ROWS]
    failure = own[tally.branches[FAILURE] % rows.STEP_ROWS]
    shortfall = own[tally.branches[SHORTFALL] % rows.STEP_ROWS]
    target = tally.dice[0] + tally.dice[1] + tally.dice[2] + tally.per_player * size
    failing = 1.0
    for attempt in range(1, tally.attempts + 1):
        rolls = attempt * _heads(tally.who, size)
        failing = 1 / (1 + np.exp(2.5 * (rolls * USUAL_HITS + 0.6 - target) / np.sqrt(rolls)))  # about a normal curve
        add_toll(toll, shortfall, failing)
    add_toll(toll, success, 1 - failing)
    add_toll(toll, failure, failing)
    _add_stake(toll, tally, size, shortfall[rows.NET] + failure[rows.NET] - success[rows.NET])


@inlined
def _weigh_choice(toll: Array, choice: Record, size: int, own: Array) -> None:
    """Mostly the cheapest option, and a little of those that come close."""
    least = np.inf
    for option in range(choice.branch_count):
        least = min(least, own[choice.branches[option] % rows.STEP_ROWS, rows.NET])
    shares = 0.0
    for option in range(choice.branch_count):
        branch = own[choice.branches[option] % rows.STEP_ROWS]
        share = np.exp((least - branch[rows.NET]) * size / _CLOSE_OPTIONS)
        add_toll(toll, branch, share)
        shares += share
    add_toll(toll, toll, 1 / shares - 1)


@inlined
def _weigh_row(pack: Record, row: int, size: int, own: Array) -> None:
    step = pack.steps[row]
    toll = own[row]
    heads = _heads(step.who, size)
    if heads == 0:
        return
    if step.kind == Kind.FIGHT:
        _weigh_fight(toll, step, size)
    elif step.kind == Kind.DAMAGE:
        _add_blows(toll, step, size, 1.0)
    elif step.kind == Kind.HEAL:
        toll[rows.HEALING] = step.amount * heads / size
        toll[rows.NET] = -toll[rows.HEALING]
    elif step.kind == Kind.DISCARD:
        _add_blows(toll, step, size, _EMPTY_HANDED * (step.amount > 0))
        _add_items(toll, size, 0.0, heads * (1 - _EMPTY_HANDED))
    elif step.kind == Kind.TEST:
        _weigh_test(toll, step, size, own)
    elif step.kind == Kind.TALLY:
        _weigh_tally(toll, step, size, own)
    elif step.kind == Kind.CHOICE:
        _weigh_choice(toll, step, size, own)
    else:
        _add_items(toll, size, step.draw, step.pay)
        inner = step.next
        while step.kind == Kind.BRANCH and inner > row:
            add_toll(toll, own[inner % rows.STEP_ROWS], 1.0)
            inner = pack.steps[inner].next


@compiled
def weigh_steps(pack: Record, steps: int, size: int, vocabulary: Record) -> None:
    """Writes `own` and `later` for the first so many rows.

    A row stands after the one that follows it in play, and before its own branches. A branch has its list's toll.
    """
    own = vocabulary.own
    later = vocabulary.later
    for row in range(steps):
        for column in range(rows.TOLL_COLUMNS):
            own[row, column] = later[row, column] = 0
    for row in range(steps - 1, -1, -1):
        _weigh_row(pack, row, size, own)
    for row in range(steps):
        step = pack.steps[row]
        if step.kind != Kind.END and step.kind != Kind.BRANCH:
            add_toll(later[row], later[step.next], 1.0)
            add_toll(later[row], own[step.next], step.kind != Kind.NEXT_ROLLER and step.kind != Kind.TALLY_FOOT)
