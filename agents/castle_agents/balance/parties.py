"""Win rates by the size of the party, and by who is in it."""

from __future__ import annotations

import numpy as np

from castle_agents.balance.estimates import Row, stored
from castle_agents.balance.games import Played, Series, finish
from castle_agents.evaluation.statistics import wilson
from castle_agents.progress import Progress


def size_rows(series: Series, played: Played, random_games: int) -> list[Row]:
    parts = []
    with Progress("Random play", random_games) as bar:
        for batch in series.batches(random_games):
            parts.append(finish(batch, "random"))
            bar.advance(len(batch))
    by_luck, rows = np.concatenate(parts), []
    for size in series.settings.sizes:
        row: Row = {"players": size}
        for policy, won in (("heuristic", played.won), ("random", by_luck)):
            of_size = won[played.sizes[: len(won)] == size]
            row[policy] = stored(wilson(of_size.sum(), len(of_size)))
        rows.append(row)
    return rows


def party_rows(series: Series, played: Played) -> list[Row]:
    """By size, and then strongest first. Seat orders are counted together."""
    parties, which, games = np.unique(played.parties, axis=0, return_inverse=True, return_counts=True)
    rates = map(wilson, np.bincount(which.ravel(), played.won), games)
    names = ([series.settings.pack.cast[number].name for number in party if number >= 0] for party in parties)
    # By the middle of the interval, so that a party with two games and two wins does not head the list.
    ranked = sorted(zip(names, rates, strict=True), key=lambda pair: (len(pair[0]), -pair[1].low - pair[1].high))
    return [{"players": len(party), "characters": party, "win_rate": stored(rate)} for party, rate in ranked]
