"""What no player can do, for measuring a pack: look through the castle, or find an item before the first card."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.compiler.decorators import kernel, takes
from castle_env.engine import streams
from castle_env.engine.bits import bit
from castle_env.engine.cards import is_boss, possible_cards, reveal
from castle_env.engine.events import LOG
from castle_env.engine.items import insert
from castle_env.engine.state import Phase, ask
from castle_env.engine.trade import share_actions
from castle_env.games import Batch

Array = Any


def castles_of(batch: Batch) -> NDArray[np.int16]:
    """Every card that each new game would turn if it went all the way.

    Games that end early turn fewer cards, so judging a card by the games that turned it would flatter it.
    """
    castles = np.empty((len(batch), batch.games["length"][0]), np.int16)
    _turn_every_card(batch.episodes.copy(), batch.settings.encoded.record, np.zeros(1, LOG), castles)
    return castles


@kernel
@takes(1, "the look through a castle")
def _turn_every_card(episodes: Array, packs: Array, logs: Array, castles: Array) -> None:
    pack = packs[0]
    for row in range(len(episodes)):
        episode = episodes[row]
        game = episode.game
        for depth in range(game.length):
            game.cleared = depth
            ways, stream = possible_cards(game, pack), streams.BOSS if is_boss(game, depth) else streams.CHAPTERS
            reveal(game, pack, logs[0], streams.random_below(episode.streams, stream, ways) if ways > 1 else 0)
            castles[row, depth] = pack.steps[game.step].card


def find_item(batch: Batch, item: int) -> None:
    """Give each new game one more item, to be shared out first."""
    _find_item(batch.episodes, batch.settings.encoded.record, item)


@kernel
def _find_item(episodes: Array, packs: Array, item: int) -> None:
    # The deck keeps all its copies, so that both games of a pair go on to draw the same items.
    for row in range(len(episodes)):
        game = episodes[row].game
        insert(game.drawn, item)
        ask(game, Phase.SHARE, bit(game.you))
        episodes[row].legal = share_actions(game, packs[0])
