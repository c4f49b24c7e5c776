"""The compiled entry points behind positions: what is open in a game, and making a move with no chance sampled."""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import kernel
from castle_env.engine.events import LOG
from castle_env.engine.rules import chance_ways, legal_actions, make_move
from castle_env.engine.state import asked, is_decision, is_over
from castle_env.games.places import Places, pack_of

Array = Any
NOBODY = -1  # in place of a seat, at a chance event or the end

_UNWANTED_LOG = np.zeros(1, LOG)


@kernel
def survey(games: Array, packs: Places, seats: Array, legal: Array, outcomes: Array) -> None:
    """Write who decides and their actions as bits, or the number of chance outcomes."""
    for row in range(len(games)):
        game = games[row]
        seats[row], legal[row], outcomes[row] = NOBODY, 0, 0
        if is_decision(game):
            seats[row], legal[row] = asked(game), legal_actions(game, pack_of(packs, game))
        elif not is_over(game):
            outcomes[row] = chance_ways(game, pack_of(packs, game))


@kernel
def move_each(games: Array, packs: Places, moves: Array) -> None:
    for row in range(len(games)):
        make_move(games[row], pack_of(packs, games[row]), _UNWANTED_LOG[0], moves[row])


@kernel
def move_one(games: Array, packs: Places, move: int) -> tuple[int, int, int, int]:
    """Returns the phase that follows, and what `survey` would write."""
    game = games[0]
    moves = make_move(game, pack_of(packs, game), _UNWANTED_LOG[0], move)
    if is_decision(game):
        return game.phase, asked(game), moves, 0
    return game.phase, NOBODY, 0, 0 if is_over(game) else moves
