"""What each chapter and boss does to the party."""

from __future__ import annotations

import numpy as np

from castle_agents.balance.estimates import Row, gap_between, stored
from castle_agents.balance.games import Played
from castle_agents.evaluation.statistics import mean_of, wilson
from castle_env.packs.encoding import EncodedPack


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
