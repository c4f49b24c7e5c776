"""The game as a whole: for each phase, what may be done, what that does, and what comes next.

A move is an action at a decision. At a chance event it is one of `chance_ways` equally likely outcomes.
"""

from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.engine import actions, cards, fight, health, tally, trade, trials
from castle_env.engine.bits import bit, count, deck_size, lowest
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.items import distinct_hands
from castle_env.engine.state import (
    Game,
    PackRecord,
    Phase,
    ask,
    asked,
    done_with,
    go_to,
    is_decision,
    is_last,
    is_over,
    is_tallying,
    rolls_chapter_die,
)
from castle_env.packs.codes import DIE_SIDES, TRAIT_COUNT


@inlined
def _volunteering(game: Game, seat: int, action: int) -> int:
    """Someone must, so the last seat of the lap cannot pass."""
    return bit(action) | (0 if is_last(game, seat) else bit(actions.PASS))


@shared
@takes(2, "the legal actions")
def legal_actions(game: Game, pack: PackRecord) -> int:
    """The set of actions open to the seat that is asked."""
    return _legal_actions(game, pack)


@inlined
def _legal_actions(game: Game, pack: PackRecord) -> int:
    phase, seat = game.phase, asked(game)
    if phase == Phase.REST:
        return bit(actions.PASS) | bit(actions.REST)
    if phase == Phase.BLOW:
        return health.blow_actions(game, pack, seat)
    if phase == Phase.TURN:
        return _volunteering(game, seat, actions.TURN_CARD)
    if phase == Phase.STEP_FORWARD or phase == Phase.MEND:
        return _volunteering(game, seat, actions.STEP_FORWARD)
    if phase == Phase.SHARE:
        return trade.share_actions(game, pack)
    if phase == Phase.TRADE:
        return trade.trade_actions(game, pack, seat)
    if phase == Phase.MAKE_ROOM:
        return trade.room_actions(game, pack, seat)
    if phase == Phase.PAY:
        return trade.pay_actions(game, seat)
    if phase == Phase.DISCARD:
        return trade.discard_actions(game, pack, seat)
    if phase == Phase.CHOOSE:
        return cards.option_actions(game, pack)
    if phase == Phase.TEST:
        return trials.actions_after_roll(game, pack, seat)
    if phase == Phase.TRANSMUTE:
        return fight.transmute_actions(game, pack, seat)
    if phase == Phase.REROLL:
        return fight.reroll_actions(game, pack, seat)
    if phase == Phase.KEEP:
        return fight.keep_actions(game, seat)
    if phase == Phase.STRIKE:
        return fight.strike_actions(game, pack, seat)
    if phase == Phase.TALLY_REROLL or phase == Phase.TALLY_STRIKE:
        return tally.item_actions(game, pack, seat)
    return bit(actions.PASS)


@inlined
def chance_ways(game: Game, pack: PackRecord) -> int:
    if game.phase == Phase.DRAW_CARD:
        return cards.possible_cards(game, pack)
    if game.phase == Phase.DRAW_ITEM:
        return deck_size(game.item_deck)
    if game.phase == Phase.LOSE_ITEM:
        return distinct_hands(game, asked(game))
    return TRAIT_COUNT if rolls_chapter_die(game) else DIE_SIDES


@inlined
def _act(game: Game, pack: PackRecord, log: Log, action: int) -> None:
    phase, seat = game.phase, asked(game)
    if phase == Phase.BLOW:
        health.meet_blow(game, pack, log, seat, action)
    elif phase == Phase.TEST:
        trials.answer_roll(game, pack, log, seat, action)
    elif phase == Phase.KEEP:
        fight.keep(game, seat, action)
    elif action == actions.PASS and phase == Phase.DISCARD:
        trade.await_loss(game, pack, log, seat)
    elif action == actions.PASS:
        done_with(game, seat)
    elif phase == Phase.REST:
        fight.rest(game, log, seat)
    elif phase == Phase.TURN:
        game.you = seat
        ask(game, Phase.DRAW_CARD, bit(seat))
    elif phase == Phase.CHOOSE:
        cards.choose(game, pack, log, action - actions.OPTION)
    elif phase == Phase.STEP_FORWARD:
        tell(log, Event.STEPPED_FORWARD, seat, 0, 0)
        if game.fighters:
            fight.be_champion(game, log, seat)
        else:
            cards.carry_out(game, pack, log, bit(seat))
    elif phase == Phase.TRANSMUTE:
        fight.transmute(game, pack, log, seat, action)
    elif phase == Phase.REROLL:
        fight.change_roll(game, pack, log, seat, action)
    elif phase == Phase.STRIKE:
        fight.strike(game, pack, log, seat, action - actions.STRIKE)
    elif phase == Phase.MEND:
        fight.mend(game, pack, log, seat)
    elif phase == Phase.TALLY_REROLL or phase == Phase.TALLY_STRIKE:
        tally.use_item(game, pack, log, seat, action)
    else:
        trade.move_item(game, pack, log, seat, action)


@inlined
def _resolve_chance(game: Game, pack: PackRecord, log: Log, outcome: int) -> None:
    phase, seat = game.phase, asked(game)
    if phase == Phase.FIGHT_ROLL or phase == Phase.FIGHT_REROLL:
        fight.roll(game, pack, log, seat, outcome)
    elif phase == Phase.ENEMY_DIE:
        fight.add_enemy_die(game, log, outcome)
    elif phase == Phase.EXTRA_DIE:
        fight.roll_extra_die(game, pack, log, seat, outcome)
    elif phase == Phase.SECOND_ROLL:
        fight.roll_second_chance(game, pack, log, seat, outcome)
    elif phase == Phase.TEST_ROLL:
        trials.roll_for_test(game, pack, log, seat, outcome)
    elif phase == Phase.DRAW_CARD:
        cards.reveal(game, pack, log, outcome)
    elif phase == Phase.DRAW_ITEM:
        trade.draw_item(game, pack, log, outcome)
    elif phase == Phase.TALLY_ROLL:
        tally.roll(game, pack, log, seat, outcome)
    elif phase == Phase.FALLEN_DIE:
        fight.roll_fallen_die(game, pack, log, outcome)
    else:
        trade.lose_item(game, pack, log, seat, outcome)


@inlined
def _next_phase(game: Game, pack: PackRecord, log: Log) -> None:
    """Move on from a phase that has dealt with every seat."""
    phase = game.phase
    if phase == Phase.NEXT_STEP:
        seats = cards.begin_step(game, pack, log)
        if seats:
            cards.carry_out(game, pack, log, seats)
    elif phase == Phase.TRANSMUTE:
        fight.begin_round(game, pack)
    elif phase == Phase.BLOW and game.fighters:
        fight.begin_later_round(game, pack)
    elif phase == Phase.REST:
        fight.begin_attack(game, log)
    elif phase == Phase.FIGHT_ROLL or phase == Phase.FIGHT_REROLL or phase == Phase.KEEP:
        fight.begin_rerolls(game, pack, log)
    elif phase == Phase.REROLL:
        fight.begin_strikes(game, pack, log)
    elif phase == Phase.STRIKE and game.to_draw:
        fight.begin_reviving(game)
    elif phase == Phase.STRIKE or phase == Phase.FALLEN_DIE:
        fight.begin_mending(game)
    elif phase == Phase.MEND:
        if not fight.begin_defence(game, pack, log):
            cards.draw_items(game, pack)
    elif phase == Phase.SHARE:
        trade.begin_trade(game)
    elif phase == Phase.TRADE:
        trade.begin_making_room(game)
    elif phase == Phase.MAKE_ROOM:
        cards.end_trade(game, pack, log)
    elif is_tallying(game):
        tally.next_phase(game, pack, log)
    else:
        go_to(game, pack.steps[game.step].next)


@shared
@takes(8, "the rules")
def make_move(game: Game, pack: PackRecord, log: Log, move: int) -> int:
    """Make a legal move and every forced one after it, up to a real decision, a chance event or the end.

    Returns what is open there: the set of legal actions, or the number of outcomes.
    """
    while True:
        if is_decision(game):
            _act(game, pack, log, move)
        else:
            _resolve_chance(game, pack, log, move)
        while game.waiting == 0 and not is_over(game):
            _next_phase(game, pack, log)
        if is_over(game):
            return bit(actions.PASS)
        if is_decision(game):
            legal = _legal_actions(game, pack)
            # A lone prisoner is still asked to turn each card, so that a step never spans two cards.
            if count(legal) > 1 or (game.phase == Phase.TURN and game.size == 1):
                return legal
            move = lowest(legal)
        else:
            ways = chance_ways(game, pack)
            if ways > 1:
                return ways
            move = 0
