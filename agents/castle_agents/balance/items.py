"""What each item is worth: the same games, played with and without it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from castle_agents.balance.estimates import Row, stored
from castle_agents.balance.games import Array, Series, finish
from castle_agents.evaluation.statistics import paired_difference
from castle_agents.progress import Progress
from castle_env.engine.bits import bit
from castle_env.engine.compiling import kernel
from castle_env.engine.items import insert
from castle_env.engine.state import Phase, ask
from castle_env.engine.trade import share_actions


def item_rows(series: Series, won_without: NDArray[np.bool_]) -> list[Row]:
    """Replay the series' first games with one more item, found before the first card. The best item comes first."""
    tables, rows = series.settings.tables, list[Row]()
    with Progress("Items", len(tables.items) * len(won_without)) as bar:
        for number, item in tables.items.items():
            won = []
            for batch in series.batches(len(won_without)):
                _find_item(batch.episodes, tables.record, number)
                won.append(finish(batch))
                bar.advance(len(batch))
            rows.append({"name": item.name, "effect": stored(paired_difference(np.concatenate(won), won_without))})
    return sorted(rows, key=lambda row: -row["effect"]["value"])


@kernel
def _find_item(episodes: Array, packs: Array, item: int) -> None:
    # The deck keeps all its copies, so that both games of a pair go on to draw the same items.
    for row in range(len(episodes)):
        game = episodes[row].game
        insert(game.drawn, item)
        ask(game, Phase.SHARE, bit(game.you))
        episodes[row].legal = share_actions(game, packs[0])
