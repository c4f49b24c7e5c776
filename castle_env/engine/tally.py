"""A tally: the rollers add up one trait over several attempts. An attempt is: roll, reroll, strike, and be judged.

As in a fight, a roll that its owner cannot change counts at once. A strike is certain, so it can wait for the rerolls.
"""

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import bit, has, lowest
from castle_env.engine.dice import face_on, is_double, meets
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.items import holds, spend, traits_held
from castle_env.engine.state import Game, PackRecord, Phase, Row, ask, done_with, go_to
from castle_env.packs.codes import FAILURE, NO_FACE, SHORTFALL, SUCCESS, Effect


@inlined
def target_of(game: Game, tally: Row) -> int:
    return tally.dice[lowest(tally.need)] + tally.per_player * game.size


@inlined
def symbols_for(face: int, need: int) -> int:
    return meets(face, need) * (1 + is_double(face))


@compiled
def begin_tally(game: Game, pack: PackRecord, log: Log, rollers: int) -> None:
    tally = pack.steps[game.step]
    game.tally_rollers, game.tally_missing, game.tally_attempts = rollers, target_of(game, tally), tally.attempts
    carry_on(game, pack, log)


@compiled
def carry_on(game: Game, pack: PackRecord, log: Log) -> None:
    """At the start, and after any of the tally's three lists."""
    tally = pack.steps[game.step]
    if game.tally_attempts:
        tell(log, Event.TALLYING, game.you, game.step, game.tally_rollers)
        ask(game, Phase.TALLY_ROLL, game.tally_rollers)
    elif game.tally_missing:
        tell(log, Event.TALLY_FAILED, game.you, 0, 0)
        game.tally_missing = 0
        go_to(game, tally.branches[FAILURE])
    else:
        game.tally_rollers = 0
        go_to(game, tally.next)


@inlined
def _may_reroll(game: Game, pack: PackRecord, seat: int) -> bool:
    return game.tally_missing > 0 and holds(game, pack, seat, Effect.REROLL)


@compiled
def _count(game: Game, pack: PackRecord, log: Log, seat: int, event: Event) -> None:
    symbols = symbols_for(game.face[seat], pack.steps[game.step].need)
    tell(log, event, seat, game.face[seat], symbols)
    game.face[seat], game.tally_missing = NO_FACE, max(game.tally_missing - symbols, 0)


@compiled
def roll(game: Game, pack: PackRecord, log: Log, seat: int, side: int) -> None:
    game.face[seat] = face_on(game, pack, seat, side)
    if _may_reroll(game, pack, seat):
        tell(log, Event.ROLLED, seat, game.face[seat], 0)
    else:
        _count(game, pack, log, seat, Event.ROLLED_AND_COUNTED)
    done_with(game, seat)


@compiled
def use_item(game: Game, pack: PackRecord, log: Log, seat: int, action: int) -> None:
    if action == actions.REROLL:
        spend(game, pack, log, seat, Effect.REROLL, 0)
        game.face[seat] = NO_FACE
        ask(game, Phase.TALLY_ROLL, bit(seat))
    else:
        spend(game, pack, log, seat, Effect.STRIKE, action - actions.STRIKE)
        game.tally_missing -= 1


@compiled
def item_actions(game: Game, pack: PackRecord, seat: int) -> int:
    if game.phase == Phase.TALLY_REROLL:
        return bit(actions.PASS) | bit(actions.REROLL) * _may_reroll(game, pack, seat)
    strikes = traits_held(game, pack, seat, Effect.STRIKE) & pack.steps[game.step].need
    return bit(actions.PASS) | (strikes << actions.STRIKE if game.tally_missing else 0)


@compiled
def next_phase(game: Game, pack: PackRecord, log: Log) -> None:
    """The lap of rerolls starts over after each, so that every one is made in the light of the last."""
    if game.phase == Phase.TALLY_STRIKE:
        _judge(game, pack, log)
        return
    have_rolled = game.phase == Phase.TALLY_ROLL
    ask(game, Phase.TALLY_REROLL if have_rolled else Phase.TALLY_STRIKE, 0)
    for seat in range(game.size):
        if game.face[seat] != NO_FACE and not have_rolled:
            _count(game, pack, log, seat, Event.KEPT_AND_COUNTED)
        if game.face[seat] != NO_FACE or (has(game.tally_rollers, seat) and not have_rolled):
            game.waiting |= bit(seat)


@inlined
def _judge(game: Game, pack: PackRecord, log: Log) -> None:
    tell(log, Event.TALLIED, game.you, game.tally_rollers, game.tally_missing)
    game.tally_attempts = game.tally_attempts - 1 if game.tally_missing else 0
    go_to(game, pack.steps[game.step].branches[SHORTFALL if game.tally_missing else SUCCESS])
