"""What the private game's symbols mean: how often each is shown, and what it tells of whoever shows it."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.runner import Watcher
from castle_env.games import Batch, Settings
from castle_env.packs.limits import MAX_PLAYERS

_ITEM_COUNTS = 3  # none, one or two
_KINDS_OF_HANDS = _ITEM_COUNTS * 2 * 2  # by that count, whether there is food, and whether there is a ward
_CARDS_BESIDE_CHAPTERS = 2  # a start and a boss
_counting = threading.Lock()

Counts = NDArray[np.int64]


class Symbols(Watcher):
    """Counts the symbols of a series by seat, depth, symbol, and health or hands. Several threads may play it."""

    def __init__(self, settings: Settings) -> None:
        setups = settings.record
        self._first = settings.actions.index("signal_1")
        shape = MAX_PLAYERS, int(setups["chapters"].max()) + _CARDS_BESIDE_CHAPTERS, settings.signals
        self.by_health = np.zeros((*shape, int(setups["health"][:, settings.sizes].max()) + 1), np.int64)
        self.by_hands = np.zeros((*shape, _KINDS_OF_HANDS), np.int64)
        by_pack = (["", *(item.effect for item in encoded.items.values())] for encoded in settings.pool.encoded)
        self._effects = np.array(list(zip_longest(*by_pack, fillvalue="")))  # by item and pack

    @property
    def shown(self) -> Counts:
        """How often each seat showed each symbol."""
        return self.by_hands.sum(axis=(1, 3))

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        if not (is_symbol := actions >= self._first).any():
            return
        rows, games = rows[is_symbol], batch.games
        seats = batch.seats[rows]
        hands, place = games["hands"][rows, seats], (seats, games["cleared"][rows], actions[is_symbol] - self._first)
        effects = self._effects[hands, games["pack"][rows, None]]
        stores = (effects == "heal").any(axis=1) + 2 * (effects == "ward").any(axis=1)
        with _counting:
            np.add.at(self.by_health, (*place, games["health"][rows, seats]), 1)
            np.add.at(self.by_hands, (*place, np.count_nonzero(hands, axis=1) + _ITEM_COUNTS * stores), 1)

    def meanings(self, seats: Sequence[int]) -> dict[str, Any]:
        """What the symbols of these seats, taken together, tell. docs/private.md describes each key."""
        health, hands = (counts[list(seats)].sum(axis=0) for counts in (self.by_health, self.by_hands))
        times, levels = health.sum(axis=(0, 2)), np.arange(health.shape[2])
        usual = _ratio(health.sum(axis=1) @ levels, health.sum(axis=(1, 2)))  # by depth
        means = {
            "mean_health": health.sum(axis=0) @ levels,
            "health_over_usual": (health * (levels - usual[:, None, None])).sum(axis=(0, 2)),
            "mean_items": hands.sum(axis=0) @ (np.arange(_KINDS_OF_HANDS) % _ITEM_COUNTS),
            "bits_of_health": _information(health),
            "bits_of_hands": _information(hands),
        }
        return {
            "seats": list(seats),
            "times_shown": int(times.sum()),
            **{name: float(_ratio(means[name].sum(), times.sum())) for name in ("bits_of_health", "bits_of_hands")},
            "symbols": [
                {"symbol": symbol + 1, "share": float(_ratio(count, times.sum()))}
                | {name: float(sums[symbol] / count) if count else None for name, sums in means.items()}
                for symbol, count in enumerate(times)
            ],
            "likeliest": np.where(health.any(axis=1), health.argmax(axis=1) + 1, 0).tolist(),
            "likeliest_share": _ratio(health.max(axis=1), health.sum(axis=1)).round(2).tolist(),
        }


def _information(counts: Counts) -> NDArray[np.float64]:
    """For each symbol, the bits that all its showings tell a listener who knows the depth, as everyone does.

    `counts` is by depth, symbol and the thing that is told of. Over all symbols, the mean for one showing is the
    conditional mutual information. Counts alone would find some meaning in noise, so Miller and Madow's estimate of
    that is taken off.
    """
    by_symbol, by_value = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    totals = counts.sum(axis=(1, 2), keepdims=True)
    lift = np.where(counts > 0, _ratio(counts * totals, by_symbol * by_value), 1.0)
    own_freedom, freedom = ((each > 0).sum(axis=2, keepdims=True) - 1 for each in (counts, by_value))
    noise = (own_freedom.clip(0) - freedom * _ratio(by_symbol, totals)) / (2 * np.log(2))
    return ((counts * np.log2(lift)).sum(axis=(0, 2)) - noise.sum(axis=(0, 2))).clip(0)


def _ratio(parts: Any, wholes: Any) -> Any:
    """Zero where there is no whole."""
    return parts / np.maximum(wholes, 1)
