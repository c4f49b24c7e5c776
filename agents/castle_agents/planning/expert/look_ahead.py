"""The expert's view of one position: what it is worth, and what each move from it is."""

from castle_agents.planning.expert.arrangements import search_trade
from castle_agents.planning.expert.expectimax import CHANGING_DICE, allowance_at, expectimax, sensible, stage_of
from castle_agents.planning.expert.mind import copy_value
from castle_agents.planning.expert.vocabulary import Record
from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.engine.bits import count, has, lowest, without_lowest
from castle_env.engine.rules import chance_ways, legal_actions, make_move
from castle_env.engine.state import Game, Phase, is_decision


@inlined
def _value_move(mind: Record, pack: Record, network: Record, move: int, allowance: int) -> Record:
    mind.start = mind.root
    moves = make_move(mind.start.game, pack, mind.log, move)
    expectimax(mind, pack, network, stage_of(mind.root.game), moves, allowance)
    copy_value(mind.frames[0].worth, mind.moves[move])
    return mind.moves[move]


@shared
@takes(1, "the expert's look-ahead")
def look_ahead(mind: Record, pack: Record, network: Record, game: Game) -> None:
    """Leaves the worth of a game that is not over in `mind.worth`, and that of each move in `mind.moves`.

    The network must have been turned to the game.
    """
    mind.root.game = game
    mind.root.game.pack = 0  # so that it is the same position in any pool
    if not is_decision(game):
        ways, mean, spread = chance_ways(game, pack), 0.0, 0.0
        for outcome in range(ways):
            worth = _value_move(mind, pack, network, outcome, allowance_at(game))
            mean, spread = mean + worth.mean, spread + worth.spread
        mind.worth.mean, mind.worth.spread = mean / ways, spread / ways
        return
    untried = legal_actions(game, pack)
    mind.sensible, mind.worth.mean = sensible(game, pack, untried), -1
    if game.phase == Phase.SHARE or game.phase == Phase.TRADE:
        search_trade(mind, pack, network, untried)
        return
    while untried:
        action, untried = lowest(untried), without_lowest(untried)
        worth = _value_move(mind, pack, network, action, allowance_at(game) - has(CHANGING_DICE, action))
        if has(mind.sensible, action) and worth.mean > mind.worth.mean:
            copy_value(worth, mind.worth)


@inlined
def best_action(mind: Record) -> int:
    """At the decision last looked at. Of equal actions the first, which is to pass."""
    actions = mind.sensible
    while count(actions) > 1 and mind.moves[lowest(actions)].mean != mind.worth.mean:
        actions = without_lowest(actions)
    return lowest(actions)
