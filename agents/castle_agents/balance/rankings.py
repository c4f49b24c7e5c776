"""The rows that rank a pack's parties, cards and items."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.balance.games import Played, Series
from castle_agents.evaluation.statistics import Rate, gap_between, mean_of, paired_difference, wilson
from castle_agents.progress import Progress
from castle_env.packs.encoding import EncodedPack

Row = dict[str, Any]


def stored(rate: Rate | None) -> Row | None:
    """An estimate as a report holds it, or None where no game says anything."""
    if rate is None or not rate.episodes:
        return None
    return {"value": rate.value, "ci_low": rate.low, "ci_high": rate.high, "episodes": rate.episodes}


def size_rows(series: Series, played: Played, random_games: int) -> list[Row]:
    """The heuristic's win rate and that of random play, for each party size."""
    with Progress("Random play", random_games) as bar:
        by_luck = series.wins(random_games, bar, "random")

    def rate(won: NDArray[np.bool_], size: int) -> Row | None:
        of_size = won[played.sizes[: len(won)] == size]
        return stored(wilson(of_size.sum(), len(of_size)))

    sizes = series.settings.sizes
    return [{"players": size, "heuristic": rate(played.won, size), "random": rate(by_luck, size)} for size in sizes]


def party_rows(series: Series, played: Played) -> list[Row]:
    """By size, and then strongest first. Seat orders are counted together."""
    parties, which, games = np.unique(played.parties, axis=0, return_inverse=True, return_counts=True)
    rates = map(wilson, np.bincount(which.ravel(), played.won), games)
    names = ([series.settings.pack.cast[number].name for number in party if number >= 0] for party in parties)
    # By the middle of the interval, so that a party with two games and two wins does not head the list.
    ranked = sorted(zip(names, rates, strict=True), key=lambda pair: (len(pair[0]), -pair[1].low - pair[1].high))
    return [{"players": len(party), "characters": party, "win_rate": stored(rate)} for party, rate in ranked]


def item_rows(series: Series, won_without: NDArray[np.bool_]) -> list[Row]:
    """Replay the series' first games with one more item, found before the first card. The best item comes first."""
    items = series.settings.encoded.items
    rows: list[Row] = []
    with Progress("Items", len(items) * len(won_without)) as bar:
        for number, item in items.items():
            won = series.wins(len(won_without), bar, item=number)
            rows.append({"name": item.name, "effect": stored(paired_difference(won, won_without))})
    return sorted(rows, key=lambda row: -row["effect"]["value"])


def card_rows(encoded: EncodedPack, played: Played) -> dict[str, list[Row]]:
    """The chapters, the bosses and the start card, each kind with its deadliest first."""
    count = len(encoded.cards)
    # A castle that holds two copies of a card is still one castle.
    ordered = np.sort(played.castles)
    distinct = np.diff(ordered, prepend=-1) != 0
    holding = np.bincount(ordered[distinct], minlength=count)
    wins_holding = np.bincount(ordered[distinct & played.won[:, None]], minlength=count)
    deaths = np.bincount(played.castles[played.fatal], minlength=count)
    turned = played.castles[played.turned]
    turns = np.bincount(turned, minlength=count)
    losses = np.split(played.health_lost[played.turned][np.argsort(turned, kind="stable")], turns.cumsum())

    rows = []
    for number, card in enumerate(encoded.cards):
        with_it = wilson(wins_holding[number], holding[number])
        without_it = wilson(played.won.sum() - wins_holding[number], len(played.won) - holding[number])
        rows.append(
            {
                "name": card.name,
                "effect": stored(gap_between(with_it, without_it)),
                "deaths": stored(wilson(deaths[number], turns[number])),
                "health_lost": stored(mean_of(losses[number])) if turns[number] else None,
            }
        )
    first_boss = len(encoded.pack.chapters)
    start = first_boss + len(encoded.pack.bosses)
    kinds = {"start": rows[start:], "chapters": rows[:first_boss], "bosses": rows[first_boss:start]}
    return {kind: sorted(cards, key=_deadliest_first) for kind, cards in kinds.items()}


def _deadliest_first(row: Row) -> list[float]:
    signs = {"effect": 1, "deaths": -1, "health_lost": -1}
    return [sign * row[name]["value"] if row[name] else np.inf for name, sign in signs.items()]
