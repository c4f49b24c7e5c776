"""Expectimax over the engine's own moves, up to the next of a few kinds of position, where the network takes over.

A usual decision is worth less than a network's error between unlike positions. So the network is asked only at a
horizon: a card just turned or cleared, the start of a round or an attempt, and either side of a draw. Between them
all is exact.
"""

import numpy as np

from castle_agents.planning.expert.features import you_matters
from castle_agents.planning.expert.hashing import key_of
from castle_agents.planning.expert.mind import LAP_MEMO_SIZE, MEMO_SIZE, MOST_DEPTH, copy_value, set_worth
from castle_agents.planning.expert.network import MEMBERS, evaluate
from castle_agents.planning.expert.vocabulary import Record
from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.engine.actions import ACTIONS, PASS, SECOND_CHANCE, STEP_FORWARD, WARD
from castle_env.engine.bits import bit, count, has, lowest, without_lowest
from castle_env.engine.dice import face_on, is_double, trait_of
from castle_env.engine.fight import attackers, standing, weakest_among
from castle_env.engine.health import blow_to
from castle_env.engine.items import traits_held
from castle_env.engine.rules import make_move
from castle_env.engine.state import HANDS, TRADE_PHASES, Game, Phase, asked, is_decision, is_over, is_trading
from castle_env.engine.streams import mix
from castle_env.packs.codes import DIE_SIDES, FACES, TRAIT_COUNT, Effect

Stage = tuple[int, int, int]  # a game's phase, step and cards cleared

_MOST_WORK = 400_000  # for one move: past it, which takes a most unusual pack, all is a horizon
_MANY_CARDS = 16
_LIGHT_BLOW = 2
_SIDE_BITS = 4
_LAPS = sum(1 << phase for phase in (Phase.TURN, Phase.REST, *TRADE_PHASES))


def _named(*prefixes: str) -> int:
    return sum(1 << action for action, name in enumerate(ACTIONS) if name.startswith(prefixes))


EATING, CHANGING_DICE = _named("eat_"), _named("reroll", "transmute_")
_MISS = len(FACES)  # in place of a face that removes no die; one more for a double


@inlined
def stage_of(game: Game) -> Stage:
    """As much of a game as `is_horizon` needs to know of it before a move."""
    return np.int64(game.phase), np.int64(game.step), np.int64(game.cleared)  # type: ignore[return-value]


@inlined
def is_horizon(before: Stage, game: Game) -> bool:
    """Whether the network takes over at a game that one move led to."""
    phase, step, cleared = before
    if phase == Phase.DRAW_CARD or phase == Phase.DRAW_ITEM or game.phase == Phase.DRAW_ITEM:
        return True
    if game.cleared != cleared or (game.phase == Phase.TURN and phase != Phase.TURN):
        return True
    if is_trading(game):  # a draw of the last item has no chance event
        return game.step != step or not (phase == Phase.SHARE or phase == Phase.TRADE or phase == Phase.MAKE_ROOM)
    if game.phase == Phase.REST or (game.phase == Phase.FIGHT_ROLL and phase != Phase.REST):
        return game.waiting == game.fighters
    return game.phase == Phase.TALLY_ROLL and phase != Phase.TALLY_REROLL and game.waiting == game.tally_rollers


@inlined
def sensible(game: Game, pack: Record, legal: int) -> int:
    """Food heals no less later, and can always be eaten when it is needed. But it may turn a blow from the weakest."""
    seat = asked(game)
    if game.phase == Phase.BLOW and (
        pack.steps[game.step].strikes_weakest or game.health[seat] <= blow_to(game, pack, seat)
    ):
        return legal
    return legal & ~EATING if game.phase == Phase.BLOW or game.phase == Phase.TRADE else legal


@inlined
def allowance_at(game: Game) -> int:
    """How many rerolls and transmutations a line of play from here may have. They multiply its positions.

    This and `_promising` narrow only the decisions that lie ahead. When one comes, all its actions are tried.
    """
    is_before_roll = game.phase == Phase.REST or game.phase == Phase.FIGHT_ROLL or game.phase == Phase.EXTRA_DIE
    return 1 if is_before_roll and count(game.fighters) > 2 else 2


@inlined
def _is_life_at_stake(game: Game, pack: Record) -> bool:
    """Whether this round's blow, and the next, would be too much for someone who has no shield now."""
    exposed = attackers(game) & ~game.shielded
    return exposed != 0 and game.health[lowest(weakest_among(game, exposed))] <= 2 * pack.steps[game.step].amount


@inlined
def _could_strike_down(game: Game, pack: Record) -> bool:
    """Whether the seats that have yet to strike hold as many strikes as the enemy has dice."""
    dice = 0
    for trait in range(TRAIT_COUNT):
        dice += game.enemy[trait]
    for seat in range(game.size):
        for hand in range(HANDS):
            dice -= has(game.waiting, seat) and pack.items[game.hands[seat, hand]].effect == Effect.STRIKE
    return dice <= 0


@inlined
def _promising(game: Game, pack: Record, legal: int, allowance: int) -> int:
    """The actions worth trying at a decision that lies ahead.

    A second chance is free, so it is taken at once, and a double that hits or shields is not rolled again. Unless a
    life is at stake, the weakest is mended, a light blow is not warded, and a strike is kept until strikes could end
    the fight.
    """
    seat, fight = asked(game), pack.steps[game.step]
    if game.phase == Phase.REROLL:
        if has(legal, SECOND_CHANCE):
            return bit(SECOND_CHANCE)
        if is_double(game.face[seat]) and (fight.shields or has(standing(game), trait_of(game.face[seat]))):
            return bit(PASS)
    elif game.phase == Phase.BLOW and game.fighters and has(legal, WARD):
        if blow_to(game, pack, seat) <= _LIGHT_BLOW and not _is_life_at_stake(game, pack):
            return sensible(game, pack, legal) & ~bit(WARD)
    elif game.phase == Phase.MEND and not _is_life_at_stake(game, pack):
        return bit(STEP_FORWARD if has(weakest_among(game, game.waiting), seat) else PASS)
    elif game.phase == Phase.STRIKE and not (
        fight.revive or _could_strike_down(game, pack) or _is_life_at_stake(game, pack)
    ):
        return bit(PASS)
    return sensible(game, pack, legal) & ~(0 if allowance else CHANGING_DICE)


@inlined
def _alike_sides(game: Game, pack: Record) -> int:
    """A frame's `alike`, for a roll in a fight. Faces of a trait that the enemy lacks differ only in being doubles."""
    seat, alike, firsts = asked(game), 0, 0
    telling = standing(game) | traits_held(game, pack, seat, Effect.SECOND_CHANCE)
    for side in range(DIE_SIDES):
        face = face_on(game, pack, seat, side)
        kind = face if has(telling, trait_of(face)) else _MISS + is_double(face)
        # `firsts` has four bits for each kind: 1 + the first side that is of it.
        if not firsts >> kind * _SIDE_BITS & 15:
            firsts |= side + 1 << kind * _SIDE_BITS
        alike += 1 << ((firsts >> kind * _SIDE_BITS & 15) - 1) * _SIDE_BITS
    return alike


@inlined
def _remember(mind: Record, frame: Record) -> None:
    entry = mind.memo[frame.slot]
    entry.key, entry.worth = frame.key, frame.worth


@inlined
def _arrive(
    mind: Record, pack: Record, network: Record, frame: Record, before: Stage, moves: int, salt: int, must_stop: bool
) -> bool:
    """At the position in a frame, where `moves` are open. Returns whether its worth is known; if not, it is opened.

    A decision with only one promising action is passed through.
    """
    game = frame.raw.game
    mind.visited += 1
    is_in_lap = has(_LAPS, before[0])
    while is_decision(game) and not is_horizon(before, game):
        moves = _promising(game, pack, moves, frame.allowance)
        if count(moves) > 1:
            break
        before = stage_of(game)
        moves = make_move(game, pack, mind.log, lowest(moves))
    if is_over(game):
        set_worth(frame.worth, 1.0 if game.phase == Phase.WON else 0.0, 0.0, 1)
        return True
    stops = must_stop or is_horizon(before, game)
    if stops and not you_matters(game, pack, network.vocabulary):
        game.you = 0  # so that one answer serves whoever turned the card
    first, stop = frame.first_member, frame.stop_member
    key = key_of(frame.raw, network.reading + (-(first * MEMBERS + stop) if stops else frame.allowance))
    frame.key, frame.slot = key ^ np.uint64(salt), key & np.uint64(MEMO_SIZE - 1)
    if is_in_lap:
        frame.slot = np.uint64(MEMO_SIZE) + (key & np.uint64(LAP_MEMO_SIZE - 1))
    if mind.memo[frame.slot].key == frame.key:
        frame.worth = mind.memo[frame.slot].worth
        return True
    if stops:
        evaluate(frame.raw, pack, network, first, stop)
        one, other = network.values[first], network.values[stop - 1]
        set_worth(frame.worth, (one + other) / 2, (one - other) / 2, 1)
        _remember(mind, frame)
        return True
    if is_decision(game):
        frame.untried, frame.ways = moves, 0
        set_worth(frame.worth, -1.0, 0.0, 0)
    else:
        frame.untried = frame.ways = moves
        is_own_roll = (
            game.phase == Phase.FIGHT_ROLL or game.phase == Phase.FIGHT_REROLL or game.phase == Phase.SECOND_ROLL
        )
        frame.alike = _alike_sides(game, pack) if is_own_roll else 0
        set_worth(frame.worth, 0.0, 0.0, 0)
    return False


@inlined
def _next_move(frame: Record) -> int:
    if not frame.ways:
        action, frame.untried = lowest(frame.untried), without_lowest(frame.untried)
        return action
    frame.untried, frame.weight = frame.untried - 1, 1
    if frame.alike:
        while not frame.alike >> frame.untried * _SIDE_BITS & 15:  # side 0 always stands for itself
            frame.untried -= 1
        frame.weight = frame.alike >> frame.untried * _SIDE_BITS & 15
    return frame.untried


@inlined
def _choose_members(frame: Record, move: int, child: Record) -> None:
    """Over many cards the members take turns, since the mean over the cards is then a mean over both as well."""
    takes_turns = frame.raw.game.phase == Phase.DRAW_CARD and frame.ways >= _MANY_CARDS
    child.first_member = move % MEMBERS if takes_turns else 0
    child.stop_member = child.first_member + 1 if takes_turns else MEMBERS


@inlined
def _take_in(frame: Record, child: Record) -> None:
    worth = frame.worth
    worth.lines = min(worth.lines + child.lines, _MOST_WORK + 1)
    if frame.ways:
        worth.mean += child.mean * frame.weight
        worth.spread += child.spread * frame.weight
    elif child.mean > worth.mean:
        copy_value(child, worth)


@shared
@takes(2, "the expert's expectimax")
def expectimax(mind: Record, pack: Record, network: Record, before: Stage, moves: int, allowance: int) -> None:
    """Leaves the worth of `mind.start`, where a move from `before` has left `moves` open, in `mind.frames[0]`.

    A search that is cut short depends on how much of it the memo saved. So one with too many lines of play is begun
    again with keys of its own, which nothing in the memo matches. Either way, the result depends on the position alone.
    """
    salt = depth = limit = 0
    stage, must_stop = before, False
    mind.frames[0].raw, mind.frames[0].allowance = mind.start, allowance
    mind.frames[0].first_member, mind.frames[0].stop_member = 0, MEMBERS
    open_moves = moves
    while True:
        is_known = _arrive(mind, pack, network, mind.frames[depth], stage, open_moves, salt, must_stop)
        frame = mind.frames[depth]
        while is_known and depth:
            depth -= 1
            frame = mind.frames[depth]
            _take_in(frame, mind.frames[depth + 1].worth)
            is_known = not frame.untried and (salt != 0 or frame.worth.lines <= _MOST_WORK)
            if is_known:
                if frame.ways:
                    frame.worth.mean /= frame.ways
                    frame.worth.spread /= frame.ways
                _remember(mind, frame)
        if is_known:
            if salt:
                frame.worth.lines = mind.visited - (limit - _MOST_WORK)
            return
        if not salt and (frame.worth.lines > _MOST_WORK or depth + 2 == MOST_DEPTH):
            mind.fresh_starts += 1
            salt, depth, limit = np.int64(mix(0, mind.fresh_starts)) | 1, 0, mind.visited + _MOST_WORK  # type: ignore[assignment]
            stage, open_moves, mind.frames[0].raw = before, moves, mind.start
            continue
        move, child = _next_move(frame), mind.frames[depth + 1]
        child.raw, child.allowance = frame.raw, frame.allowance - (not frame.ways and has(CHANGING_DICE, move))
        _choose_members(frame, move, child)
        stage, open_moves = stage_of(frame.raw.game), make_move(child.raw.game, pack, mind.log, move)
        depth += 1
        must_stop = salt != 0 and (depth + 1 == MOST_DEPTH or mind.visited > limit)
