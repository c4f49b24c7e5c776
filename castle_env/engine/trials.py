"""A card's test: prisoners roll one by one, and each meets their outcome before the next begins."""

from castle_env.compiler.decorators import compiled, inlined
from castle_env.engine import actions
from castle_env.engine.bits import bit, lowest, without_lowest
from castle_env.engine.dice import face_on, meets
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.items import holds, spend, traits_held
from castle_env.engine.state import Game, PackRecord, Phase, ask, go_to
from castle_env.packs.codes import FAILURE, NO_FACE, SUCCESS, Effect


@compiled
def next_roller(game: Game, pack: PackRecord, log: Log, rollers: int) -> None:
    test = pack.steps[game.step]
    game.to_roll[test.level] = without_lowest(rollers)
    if rollers:
        game.roller[test.level] = lowest(rollers)
        game.attempts = test.attempts
        tell(log, Event.TESTED, lowest(rollers), game.step, 0)
        ask(game, Phase.TEST_ROLL, bit(lowest(rollers)))
    else:
        game.roller[test.level] = 0
        go_to(game, test.next)


@inlined
def roll_for_test(game: Game, pack: PackRecord, log: Log, seat: int, side: int) -> None:
    game.face[seat] = face_on(game, pack, seat, side)
    game.phase = Phase.TEST
    tell(log, Event.ROLLED, seat, game.face[seat], 0)


@inlined
def actions_after_roll(game: Game, pack: PackRecord, seat: int) -> int:
    need = pack.steps[game.step].need
    # A passing roll may be rolled again too: nothing says that success is the better outcome.
    legal = bit(actions.PASS) | (bit(actions.REROLL) if holds(game, pack, seat, Effect.REROLL) else 0)
    if not meets(game.face[seat], need):
        legal |= (traits_held(game, pack, seat, Effect.STRIKE) & need) << actions.STRIKE
    return legal


@compiled
def answer_roll(game: Game, pack: PackRecord, log: Log, seat: int, action: int) -> None:
    test = pack.steps[game.step]
    passed = meets(game.face[seat], test.need)
    game.face[seat] = NO_FACE
    game.phase = Phase.TEST_ROLL
    if action == actions.REROLL:
        spend(game, pack, log, seat, Effect.REROLL, 0)
        return
    if action != actions.PASS:
        spend(game, pack, log, seat, Effect.STRIKE, action - actions.STRIKE)
        passed = True
    game.attempts = 0 if passed else game.attempts - 1
    if game.attempts == 0:
        tell(log, Event.PASSED if passed else Event.FAILED, seat, 0, 0)
        go_to(game, test.branches[SUCCESS if passed else FAILURE])
