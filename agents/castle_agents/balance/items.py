"""What each item is worth: the same games, played with and without it."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from castle_agents.balance.estimates import Row, stored
from castle_agents.balance.games import Series, finish
from castle_agents.evaluation.statistics import paired_difference
from castle_agents.planning.experiments import find_item
from castle_agents.progress import Progress


def item_rows(series: Series, won_without: NDArray[np.bool_]) -> list[Row]:
    """Replay the series' first games with one more item, found before the first card. The best item comes first."""
    encoded, rows = series.settings.encoded, list[Row]()
    with Progress("Items", len(encoded.items) * len(won_without)) as bar:
        for number, item in encoded.items.items():
            won = []
            for batch in series.batches(len(won_without)):
                find_item(batch, number)
                won.append(finish(batch))
                bar.advance(len(batch))
            rows.append({"name": item.name, "effect": stored(paired_difference(np.concatenate(won), won_without))})
    return sorted(rows, key=lambda row: -row["effect"]["value"])
