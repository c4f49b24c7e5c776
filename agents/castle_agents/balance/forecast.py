"""A quick guess at the chance of winning, fitted to the pack. It steers a search, and no figure rests on it."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.balance.games import Series, finish
from castle_agents.planning.estimates import item_features
from castle_env.games import Batch

_NEWTON_STEPS = 8
_MOST_POSITIONS = 100_000


class Forecast:
    """For each party size, a logistic fit of winning to the health, items and depth between two cards."""

    def __init__(self, series: Series, games: int) -> None:
        self._items = item_features(series.settings)
        cards = int(series.settings.record[0]["chapters"]) + 2
        parts = []
        for batch in series.batches(min(games, _MOST_POSITIONS // cards)):
            seen = []
            for depth in range(batch.games["length"][0]):
                going = np.flatnonzero(~batch.finished)
                seen.append((going, self._features(batch.games[going])))
                won = finish(batch, depth=depth + 1)
            parts += [(features, won[going], batch.games["size"][going]) for going, features in seen]
        features, won, sizes = map(np.concatenate, zip(*parts, strict=True))
        self._weights = np.zeros((max(series.settings.sizes) + 1, features.shape[1]))
        for size in series.settings.sizes:
            self._weights[size] = _fit(features[sizes == size], won[sizes == size])

    def after_card(self, batch: Batch, cards_cleared: NDArray[np.int16]) -> NDArray[np.float64]:
        """Play each game to the end of the card after those cleared, and guess its chance from there."""
        chances, depths = np.empty(len(batch)), cards_cleared + 1
        for depth in np.unique(depths).tolist():
            rows = np.flatnonzero(depths == depth)
            part = batch.select(rows)
            won = finish(part, depth=depth)
            odds = (self._features(part.games) * self._weights[part.games["size"]]).sum(axis=1)
            chances[rows] = np.where(part.finished, won, _logistic(odds))
        return chances

    def _features(self, games: Any) -> NDArray[np.float64]:
        size, left = games["size"], 1 - games["cleared"] / games["length"]
        # An empty seat counts as full health, which is the same for every game of a size.
        health = np.where(games["health"] > 0, games["health"] / games["full_health"][:, None], 1.0)
        least = health.min(axis=1)
        state = np.column_stack([np.ones(len(size)), health.sum(axis=1), np.log(health).sum(axis=1), np.log(least)])
        held = self._items[games["hands"]].sum(axis=(1, 2))
        return np.column_stack([state, state * left[:, None], left**2, held])


def _logistic(odds: NDArray[np.float64]) -> NDArray[np.float64]:
    return (1 + np.tanh(odds / 2)) / 2


def _fit(features: NDArray[np.float64], won: NDArray[np.bool_]) -> NDArray[np.float64]:
    """With a ridge, which keeps the weights finite where every game ends the same way."""
    weights, ridge = np.zeros(features.shape[1]), np.eye(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = _logistic(features @ weights)
        curvature = features.T * (chance * (1 - chance)) @ features + ridge
        weights += np.linalg.solve(curvature, features.T @ (won - chance) - weights)
    return weights
