"""Estimates with 95% intervals.

Arrays have one game to a column. Rows above one another replay the same castles, as party sizes do, so they are
averaged first and never counted as independent games.
"""

from __future__ import annotations

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95
RESAMPLES = 10_000
_UNSEEN_GAMES = 3
_TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
_Z = NormalDist().inv_cdf(_TAILS[1])


class Rate(NamedTuple):
    """A win rate, or another figure, with its interval and the number of games behind it.

    Attributes:
        value: The figure. A rate lies from 0 to 1.
        low: The lower end of its 95% interval.
        high: The upper end.
        episodes: The number of games.
    """

    value: float
    low: float
    high: float
    episodes: int


def wilson(wins: float, games: float) -> Rate:
    """A share with its Wilson score interval."""
    if not games:
        return Rate(0.0, 0.0, 1.0, 0)
    share, pull = float(wins / games), _Z**2 / games
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((share * (1 - share) + pull / 4) / games) / (1 + pull)
    low, high = (centre - reach if share > 0 else 0.0), (centre + reach if share < 1 else 1.0)
    return Rate(share, float(low), float(high), round(games))


def share_of(won: ArrayLike) -> Rate:
    """The share of games won. Over several rows, Wilson's interval for as many games as they are worth."""
    by_game = _by_game(won)
    share, spread = by_game.mean(), by_game.var()
    worth = min(np.size(won), len(by_game) * share * (1 - share) / spread) if spread else len(by_game)
    return wilson(share * worth, worth)._replace(value=float(np.mean(np.asarray(won))), episodes=np.size(won))


def mean_of(values: ArrayLike) -> Rate:
    """A mean with its normal interval."""
    by_game = _by_game(values)
    mean = float(by_game.mean())
    reach = _Z * float(by_game.std(ddof=1 if len(by_game) > 1 else 0)) / math.sqrt(len(by_game))
    return Rate(mean, mean - reach, mean + reach, np.size(values))


def ratio_of(totals: NDArray[np.float64], counts: NDArray[np.float64]) -> Rate:
    """The ratio of two sums over the games, with the delta method's interval."""
    if not counts.any():
        return Rate(0.0, 0.0, 1.0, 0)
    ratio = totals.sum() / counts.sum()
    return mean_of(ratio + (totals - ratio * counts) / counts.mean())


def bounded_mean(values: ArrayLike, least: float, most: float) -> Rate:
    """A mean that is known to lie between two bounds, from values that may be skewed or all alike.

    The interval is DiCiccio and Efron's ABC, which leans towards the long tail. It also leaves room for a result at
    either bound in 3 games of as many as were played, since one so rare may not have been seen (the rule of three).
    """
    by_game = _by_game(values)
    games, mean, spread = len(by_game), float(by_game.mean()), float(by_game.std())
    value = min(max(mean, least), most)
    unseen = min(1.0, _UNSEEN_GAMES / games)
    low, high = value - unseen * (value - least), value + unseen * (most - value)
    if games > _UNSEEN_GAMES and spread:
        lean = float((((by_game - mean) / spread) ** 3).mean()) / (6 * math.sqrt(games))
        student = _Z + (_Z**3 + _Z) / (4 * (games - 1))
        below, above = (each / (1 - lean * each) ** 2 for each in (lean - student, lean + student))
        error = spread / math.sqrt(games - 1)
        low, high = min(low, mean + below * error), max(high, mean + above * error)
    return Rate(value, max(low, least), min(high, most), np.size(values))


def paired_difference(won: ArrayLike, baseline_won: ArrayLike) -> Rate:
    """The gain in win rate over a baseline that played the same games.

    The interval adds half a game to each of the four ways that a pair can end, so it never shrinks to a point.
    """
    gains = _by_game(won) - _by_game(baseline_won)
    games, total = len(gains) + 2, float(gains.sum())
    reach = _Z * math.sqrt(float(gains @ gains) + 1 - total**2 / games)
    return Rate(
        float(gains.mean()), max(-1.0, (total - reach) / games), min(1.0, (total + reach) / games), np.size(won)
    )


def interquartile_mean(scores: ArrayLike) -> NDArray[np.float64]:
    """The mean along the last axis, less the top and bottom quarters. Under four scores, none is left out."""
    ordered = np.sort(scores, axis=-1)
    cut = ordered.shape[-1] // 4
    return ordered[..., cut : ordered.shape[-1] - cut].mean(axis=-1)


def across_runs(runs: ArrayLike, baseline_runs: ArrayLike | None = None, *, same_runs: bool = False) -> Rate:
    """The interquartile mean over runs (the first axis) of each one's mean; less the baseline's, if one is given.

    The bootstrap draws runs again with replacement, and the luck of the games from its normal limit, which keeps
    the correlation between runs that played the same games. With `same_runs`, the baseline is those very runs under
    other conditions, and each is drawn together with its twin.
    """
    own = [_by_game(run) for run in np.asarray(runs)]
    other = [] if baseline_runs is None else [_by_game(run) for run in np.asarray(baseline_runs)]
    table = np.array(own + other)
    means, covariance = table.mean(axis=1), np.atleast_2d(np.cov(table, ddof=0)) / table.shape[1]
    generator = np.random.default_rng(0)
    scores = generator.multivariate_normal(means, covariance, RESAMPLES, check_valid="ignore")
    value, resampled = 0.0, np.zeros(RESAMPLES)
    places = None
    for sign, first, stop in ((1, 0, len(own)), (-1, len(own), len(table))):
        if stop > first:
            if places is None or not same_runs:
                places = generator.integers(0, stop - first, (RESAMPLES, stop - first))
            value += sign * float(interquartile_mean(means[first:stop]))
            resampled += sign * interquartile_mean(np.take_along_axis(scores, first + places, axis=1))
    low, high = np.quantile(resampled, _TAILS).tolist()
    return Rate(value, min(low, value), max(high, value), np.asarray(runs)[0].size)


def pooled_win_rate(won: np.ndarray) -> Rate:
    """The win rate of several runs, or one, from whether each game was won, as [run, party size, game]."""
    return over_runs(share_of(won), won)


def pooled_difference(won: np.ndarray, baseline: np.ndarray, *, same_runs: bool = False) -> Rate:
    """The gain over a baseline's runs on the same games. Both are as for `pooled_win_rate`."""
    return over_runs(paired_difference(won, baseline), won, baseline, same_runs=same_runs)


def over_runs(pooled: Rate, runs: np.ndarray, baseline: np.ndarray | None = None, *, same_runs: bool = False) -> Rate:
    """`across_runs`, or with a single run the figure of all its games, which is `pooled`.

    No bootstrap can vary games that all ended alike, so the interval keeps at least the width that the dice alone give.
    """
    if len(runs) == 1 and (baseline is None or len(baseline) == 1):
        return pooled
    rate, least = across_runs(runs, baseline, same_runs=same_runs), 0.0 if baseline is None else -1.0
    value = min(max(least, rate.value), 1.0)
    low, high = min(rate.low, pooled.low + value - pooled.value), max(rate.high, pooled.high + value - pooled.value)
    return Rate(value, max(least, low), min(1.0, high), rate.episodes)


def _by_game(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, float)
    return array.reshape(-1, array.shape[-1]).mean(axis=0)
