"""Expectimax over the engine's own moves, up to the next of a few kinds of position, where the network takes over.

A usual decision is worth less than a network's error between unlike positions. So the network is asked only at a
horizon: a card just turned or cleared, the start of a round or an attempt, and either side of a draw. Between them
all is exact.
"""

from typing import Any

import numpy as np

from castle_agents.planning.expert.features import Record
from castle_agents.planning.expert.lanes import aligned_record
from castle_agents.planning.expert.network import ACTIVATIONS, evaluate
from castle_agents.planning.solver.graph import MOST_MOVES
from castle_agents.planning.solver.keys import GAME_WORDS, RAW_GAME
from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.engine.actions import ACTIONS
from castle_env.engine.bits import count, has, lowest, without_lowest
from castle_env.engine.events import LOG
from castle_env.engine.health import blow_to
from castle_env.engine.rules import chance_ways, legal_actions, make_move
from castle_env.engine.state import Game, Phase, asked, is_decision, is_over
from castle_env.engine.streams import mix

# A worth is the members' mean win probability, and how far the first member's lies above it.
MEAN, SPREAD = range(2)
_WORTH = ("worth", "f4", 2)

# Gifts, rerolls and transmutations multiply positions, so a line of play has only so many. The next decision sees on.
_ALLOWANCE = 2
_MOST_DEPTH, _MOST_POSITIONS = 256, 1_000_000  # past either, which takes a most unusual pack, all is a horizon
_MEMO_SIZE = 2**16
_AT_HORIZON = -1  # in place of an allowance, in a key
_SALTS = np.random.default_rng(0).integers(0, 2**63, GAME_WORDS) * 2 + 1


def _named(*prefixes: str) -> int:
    return sum(1 << action for action, name in enumerate(ACTIONS) if name.startswith(prefixes))


_EATING, _GIVING, _CHANGING_DICE = _named("eat_"), _named("give_", "discard_"), _named("reroll", "transmute_")

_FRAME = np.dtype(
    [
        ("raw", RAW_GAME),
        ("key", "u8"),
        ("allowance", "i8"),
        ("untried", "i8"),  # a set of actions, or a number of outcomes
        ("ways", "i8"),  # 0 at a decision
        ("move", "i8"),
        _WORTH,
    ],
    align=True,
)
_ENTRY = np.dtype([("key", "u8"), _WORTH], align=True)
# What the look-ahead of one network on one pack works in, and remembers.
MIND = np.dtype(
    [
        ("activations", ACTIVATIONS),
        ("visited", "i8"),
        ("sensible", "i8"),  # the root's actions, less those that another is known to match or beat
        ("frames", _FRAME, _MOST_DEPTH),
        ("moves", np.dtype([_WORTH]), MOST_MOVES),  # the root's
        ("log", LOG),
        ("memo", _ENTRY, _MEMO_SIZE),
    ],
    align=True,
)


def new_mind() -> Any:
    return aligned_record(MIND)


@inlined
def is_horizon(phase_before: int, cleared_before: int, game: Game) -> bool:
    if phase_before == Phase.DRAW_CARD or phase_before == Phase.DRAW_ITEM or game.phase == Phase.DRAW_ITEM:
        return True
    if game.cleared != cleared_before or (game.phase == Phase.TURN and phase_before != Phase.TURN):
        return True
    if game.phase == Phase.REST or (game.phase == Phase.FIGHT_ROLL and phase_before != Phase.REST):
        return game.waiting == game.fighters
    return game.phase == Phase.TALLY_ROLL and phase_before != Phase.TALLY_REROLL and game.waiting == game.tally_rollers


@inlined
def key_of(words: Any, allowance: int) -> Any:
    total = 0
    for word in range(GAME_WORDS):
        total += (words[word] ^ np.int64(np.uint64(words[word]) >> np.uint64(32))) * _SALTS[word]
    return mix(total, allowance)


@inlined
def _sensible(game: Game, pack: Record, legal: int) -> int:
    """Food heals no less later, and can always be eaten when it is needed. But it may turn a blow from the weakest."""
    seat = asked(game)
    if game.phase == Phase.BLOW and (
        pack.steps[game.step].strikes_weakest or game.health[seat] <= blow_to(game, pack, seat)
    ):
        return legal
    return legal & ~_EATING if game.phase == Phase.BLOW or game.phase == Phase.TRADE else legal


@inlined
def _rationed(game: Game) -> int:
    return _GIVING if game.phase == Phase.TRADE else _CHANGING_DICE


@inlined
def _open(frame: Record, moves: int, allowance: int) -> None:
    frame.untried, frame.allowance = moves, allowance
    frame.ways = 0 if is_decision(frame.raw.game) else moves
    _settle(frame, 0.0 if frame.ways else -1.0, 0.0)


@inlined
def _settle(target: Record, mean: float, spread: float) -> None:
    target.worth[MEAN], target.worth[SPREAD] = mean, spread


@inlined
def _copy_worth(source: Record, target: Record) -> None:
    _settle(target, source.worth[MEAN], source.worth[SPREAD])


@inlined
def _take_in(frame: Record, child: Record) -> None:
    if frame.ways:
        _settle(frame, frame.worth[MEAN] + child.worth[MEAN], frame.worth[SPREAD] + child.worth[SPREAD])
    elif child.worth[MEAN] > frame.worth[MEAN]:
        _copy_worth(child, frame)


@inlined
def _entry_for(mind: Record, frame: Record) -> Record:
    return mind.memo[frame.key & np.uint64(_MEMO_SIZE - 1)]


@inlined
def _remember(mind: Record, frame: Record) -> None:
    entry = _entry_for(mind, frame)
    entry.key = frame.key
    _copy_worth(frame, entry)


@inlined
def _try_next(mind: Record, pack: Record, network: Record, frame: Record, child: Record, must_stop: bool) -> bool:
    """Make a frame's next move. Returns whether the child's worth is known; if not, it is opened."""
    before, game = frame.raw.game, child.raw.game
    if frame.ways:
        frame.untried -= 1
        frame.move, allowance = frame.untried, frame.allowance
    else:
        frame.move, frame.untried = lowest(frame.untried), without_lowest(frame.untried)
        allowance = frame.allowance - has(_rationed(before), frame.move)
    child.raw = frame.raw
    moves = make_move(game, pack, mind.log, frame.move)
    if is_over(game):
        _settle(child, 1.0 if game.phase == Phase.WON else 0.0, 0.0)
        return True
    stops = must_stop or is_horizon(before.phase, before.cleared, game)
    child.key = key_of(child.raw.words, _AT_HORIZON if stops else allowance)
    if _entry_for(mind, child).key == child.key:
        _copy_worth(_entry_for(mind, child), child)
        return True
    if stops:
        evaluate(game, pack, network, mind.activations)
        first, second = mind.activations.values[0], mind.activations.values[1]
        _settle(child, (first + second) / 2, (first - second) / 2)
        _remember(mind, child)
        return True
    if is_decision(game):
        moves = _sensible(game, pack, moves) & ~(0 if allowance else _rationed(game))
    _open(child, moves, allowance)
    return False


@shared
@takes(2, "the expert's look-ahead")
def look_ahead(mind: Record, pack: Record, network: Record, game: Game) -> None:
    """Leaves the game's worth in `mind.frames[0]`, and that of each move in `mind.moves`."""
    root, depth, limit = mind.frames[0], 0, mind.visited + _MOST_POSITIONS
    root.raw.game = game
    _open(root, legal_actions(game, pack) if is_decision(game) else chance_ways(game, pack), _ALLOWANCE)
    mind.sensible = 0 if root.ways else _sensible(game, pack, root.untried)
    while True:
        frame = mind.frames[depth]
        if frame.untried:
            mind.visited += 1
            must_stop = depth + 2 == _MOST_DEPTH or mind.visited > limit
            if not _try_next(mind, pack, network, frame, mind.frames[depth + 1], must_stop):
                depth += 1
                continue
        else:
            if frame.ways:
                _settle(frame, frame.worth[MEAN] / frame.ways, frame.worth[SPREAD] / frame.ways)
            if depth == 0:
                return
            _remember(mind, frame)
            depth -= 1
        child = mind.frames[depth + 1]
        if depth == 0:
            _copy_worth(child, mind.moves[root.move])
        if depth or root.ways or has(mind.sensible, root.move):
            _take_in(mind.frames[depth], child)


@inlined
def best_action(mind: Record) -> int:
    """Of equal actions the first, which is to pass."""
    actions = mind.sensible
    while count(actions) > 1 and mind.moves[lowest(actions)].worth[MEAN] != mind.frames[0].worth[MEAN]:
        actions = without_lowest(actions)
    return lowest(actions)
