"""Paired playouts of a choice's options, and the search for the position that suits an option best."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from castle_agents.balance.forecast import Forecast
from castle_agents.balance.games import finish
from castle_agents.evaluation.statistics import Rate, paired_difference
from castle_env.games import OPTION, Batch

_FIRST_GLANCES = 4
# The rounds of a search: how many positions go in, and the playouts that they share, as a multiple of the usual.
_ONE_CARD_ROUNDS = ((256, 1.5), (48, 1.0))
_FINALISTS, _WILD_CARDS, _LAST_FEW = 12, 8, 3


class Trials:
    """One choice, with every open option played out once from each position."""

    def __init__(
        self, positions: Batch, options: int, playouts: int, forecast: Forecast, generator: np.random.Generator
    ) -> None:
        self.positions, self._playouts, self._forecast, self._generator = positions, playouts, forecast, generator
        self.open = positions.masks()[:, OPTION : OPTION + options]
        self._won = self._play(np.arange(len(positions)), 1)[..., 0]
        self._glance = self._play(np.arange(len(positions)), _FIRST_GLANCES, to_the_end=False)

    def average_edge(self, option: int) -> Rate:
        """The option's gain over its strongest rival, across the positions where both are open."""
        shared = self.open & self.open[:, [option]]
        return _least(
            [
                paired_difference(self._won[shared[:, rival], option], self._won[shared[:, rival], rival])
                for rival in _rivals(np.asarray(shared.any(axis=0)), option)
            ]
        )

    def best_edge(self, option: int) -> tuple[int, Rate]:
        """The position that suits the option best, and its gain there over the strongest rival.

        The winner of a search owes part of its lead to luck, so the gain is measured on new playouts.
        """
        row = self._search(option)
        won = self._play(np.array([row]), self._playouts)[0]
        return row, _least([paired_difference(won[option], won[rival]) for rival in _rivals(self.open[row], option)])

    def _search(self, option: int) -> int:
        """Play ever fewer positions ever more often: first for one card, which is cheap, and then to the end."""
        offered = np.flatnonzero(self.open[:, option])
        rows = self._ranked(offered, self._glance[offered], option)
        for count, effort in _ONE_CARD_ROUNDS:
            rows = self._play_round(rows[:count], effort, option, to_the_end=False)
        rows = self._play_round(np.union1d(rows[:_FINALISTS], self._wild_cards(offered, option)), 1.0, option)
        return int(self._play_round(rows[:_LAST_FEW], 0.5, option)[0])

    def _wild_cards(self, rows: NDArray[np.intp], option: int) -> NDArray[np.intp]:
        """Positions where only this option won its playout, from most hurt to least. The forecast may miss them."""
        rows = rows[(self._won[rows, option] == 1) & (self._won[rows].sum(axis=1) == 1)]
        games = self.positions.games[rows]
        rows = rows[np.argsort(games["health"].sum(axis=1) / games["size"] / games["full_health"], kind="stable")]
        return rows[np.linspace(0, len(rows) - 1, min(_WILD_CARDS, len(rows)), dtype=int)]

    def _play_round(
        self, rows: NDArray[np.intp], effort: float, option: int, *, to_the_end: bool = True
    ) -> NDArray[np.intp]:
        plays = max(1, round(effort * self._playouts / len(rows)))
        return self._ranked(rows, self._play(rows, plays, to_the_end=to_the_end), option)

    def _ranked(self, rows: NDArray[np.intp], results: NDArray[np.float64], option: int) -> NDArray[np.intp]:
        gains = results[:, [option]] - results
        # One standard error of hope, or a game that is won whatever is picked would beat a near miss.
        hopes = gains.mean(axis=2) + gains.std(axis=2) / np.sqrt(gains.shape[2])
        is_rival = self.open[rows] & (np.arange(self.open.shape[1]) != option)
        return rows[np.argsort(-np.where(is_rival, hopes, np.inf).min(axis=1), kind="stable")]

    def _play(self, rows: NDArray[np.intp], plays: int, *, to_the_end: bool = True) -> NDArray[np.float64]:
        """Results by position, option and playout. Each playout has new cards and dice, the same for every option."""
        repeated = np.repeat(rows, plays)
        luck = self._generator.integers(2**64, size=len(repeated), dtype=np.uint64)
        results = np.zeros((len(repeated), self.open.shape[1]))
        for option, is_open in enumerate(self.open[repeated].T):
            if is_open.any():
                batch = self.positions.select(repeated[is_open])
                batch.episodes["streams"]["key"] = luck[is_open]
                cleared = batch.games["cleared"].copy()
                batch.advance(np.full(len(batch), OPTION + option))
                results[is_open, option] = finish(batch) if to_the_end else self._forecast.after_card(batch, cleared)
        return results.reshape(len(rows), plays, -1).transpose(0, 2, 1)


def _rivals(is_open: NDArray[np.bool_], option: int) -> list[int]:
    return [rival for rival in np.flatnonzero(is_open).tolist() if rival != option]


def _least(gains: list[Rate]) -> Rate:
    """The smallest of several gains. It is above zero only if they all are."""
    least = min(gains)
    return least._replace(low=min(gain.low for gain in gains), high=min(gain.high for gain in gains))
