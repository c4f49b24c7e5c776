"""Estimates with 95% intervals.

Arrays have one game to a column. Rows above one another replay the same castles, as party sizes do, so they are
averaged first and never counted as independent games.
"""

from __future__ import annotations

import math
from functools import cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONFIDENCE = 0.95
_UNSEEN_GAMES = 3
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
_IQM_VARIANCE = 1.2  # of the interquartile mean of normal scores, as a multiple of their mean's
_ROUNDING = 1e-9
_BLOCKS = 100
_UNBOUNDED = (-math.inf, math.inf)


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
    share = float(wins / games)
    pull = _Z**2 / games
    centre = (share + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((share * (1 - share) + pull / 4) / games) / (1 + pull)
    low = centre - reach if share > 0 else 0.0
    high = centre + reach if share < 1 else 1.0
    return Rate(share, float(low), float(high), round(games))


def share_of(won: ArrayLike) -> Rate:
    """The share of games won. Over several rows, Wilson's interval for as many games as they are worth."""
    by_game = _by_game(won)
    share = by_game.mean()
    spread = by_game.var()
    worth = min(np.size(won), len(by_game) * share * (1 - share) / spread) if spread else len(by_game)
    return wilson(share * worth, worth)._replace(value=float(np.mean(np.asarray(won))), episodes=np.size(won))


def mean_of(values: ArrayLike) -> Rate:
    """A mean with its normal interval. If the games are all alike, it leaves room for 3 that differ by a whole unit."""
    by_game = _by_game(values)
    games = len(by_game)
    mean = float(by_game.mean())
    if np.ptp(by_game) > _ROUNDING:
        reach = _Z * float(by_game.std(ddof=1)) / math.sqrt(games)
    else:
        reach = min(1.0, _UNSEEN_GAMES / games)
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
    A mean beyond a bound is moved there with its whole interval, since it is no surer for being impossible.
    """
    by_game = _by_game(values)
    games = len(by_game)
    mean = float(by_game.mean())
    spread = float(by_game.std())
    value = min(max(mean, least), most)
    unseen = min(1.0, _UNSEEN_GAMES / games)
    low = value - unseen * (value - least)
    high = value + unseen * (most - value)
    if games > _UNSEEN_GAMES and spread:
        lean = float((((by_game - mean) / spread) ** 3).mean()) / (6 * math.sqrt(games))
        student = _Z + (_Z**3 + _Z) / (4 * (games - 1))
        below, above = (each / (1 - lean * each) ** 2 for each in (lean - student, lean + student))
        error = spread / math.sqrt(games - 1)
        low = min(low, value + below * error)
        high = max(high, value + above * error)
    return Rate(value, max(low, least), min(high, most), np.size(values))


def paired_difference(won: ArrayLike, baseline_won: ArrayLike) -> Rate:
    """The gain in win rate over a baseline that played the same games.

    The interval adds half a game to each of the four ways that a pair can end, so it never shrinks to a point.
    """
    gains = _by_game(won) - _by_game(baseline_won)
    games = len(gains) + 2
    total = float(gains.sum())
    reach = _Z * math.sqrt(float(gains @ gains) + 1 - total**2 / games)
    return Rate(
        float(gains.mean()), max(-1.0, (total - reach) / games), min(1.0, (total + reach) / games), np.size(won)
    )


def gap_between(share: Rate, other: Rate) -> Rate | None:
    """The difference between shares of separate games, with Newcombe's interval from their Wilson intervals."""
    if not (share.episodes and other.episodes):
        return None
    gap = share.value - other.value
    below = math.hypot(share.value - share.low, other.high - other.value)
    above = math.hypot(share.high - share.value, other.value - other.low)
    return Rate(gap, gap - below, gap + above, share.episodes + other.episodes)


def parts_of(total: float, estimates: ArrayLike) -> NDArray[np.float64]:
    """From estimates of parts that cannot be negative, the nearest figures that are not, scaled to add up to `total`.

    What the negative ones lack is taken from all the others alike. Noise makes small parts, so those give way first.
    """
    parts = np.asarray(estimates, float)
    if not (total > 0 and (parts > 0).any()):
        return np.zeros(len(parts))
    excess = np.sort(parts)[::-1].cumsum() - (parts.sum() if parts.sum() > _ROUNDING else total)
    parts = (parts - max(0.0, (excess / np.arange(1, len(parts) + 1)).max())).clip(0)
    return parts * (total / parts.sum())


def interquartile_mean(scores: ArrayLike) -> NDArray[np.float64]:
    """The mean along the last axis, less the top and bottom quarters. Under four scores, none is left out."""
    ordered = np.sort(scores, axis=-1)
    cut = ordered.shape[-1] // 4
    return ordered[..., cut : ordered.shape[-1] - cut].mean(axis=-1)


def pooled_win_rate(won: np.ndarray, packs: np.ndarray | None = None) -> Rate:
    """The win rate of several runs, or one, from whether each game was won, as [run, party size, game]."""
    return over_runs(share_of(won), won, packs=packs, bounds=(0.0, 1.0))


def pooled_adjusted_rate(results: np.ndarray, packs: np.ndarray | None = None) -> Rate:
    """The same from each game's luck-adjusted result."""
    return over_runs(bounded_mean(results, 0.0, 1.0), results, packs=packs, bounds=(0.0, 1.0))


def pooled_difference(
    won: np.ndarray, baseline: np.ndarray, packs: np.ndarray | None = None, *, same_runs: bool = False
) -> Rate:
    """The gain over a baseline's runs on the same games. Both are as for `pooled_win_rate`."""
    of_games = paired_difference(won, baseline)
    return over_runs(of_games, won, baseline, packs=packs, same_runs=same_runs, bounds=(-1.0, 1.0))


def block_means(results: ArrayLike, packs: np.ndarray) -> NDArray[np.float64]:
    """One run's results as 100 independent figures with the same mean. Games of several packs are grouped by pack."""
    by_game = _by_game(results)
    blocks = (packs if np.ptp(packs) else np.arange(len(by_game))) % _BLOCKS
    return by_game.mean() + np.bincount(blocks, by_game - by_game.mean(), _BLOCKS) * _BLOCKS / len(by_game)


def over_blocks(
    runs: np.ndarray, games: int, baseline: np.ndarray | None = None, bounds: tuple[float, float] = _UNBOUNDED
) -> Rate:
    """As `over_runs`, from the `block_means` of each run's `games`."""
    gains = runs.mean(axis=0) - (0 if baseline is None else baseline.mean(axis=0))
    mean = float(gains.mean())
    reach = _student_quantile(_BLOCKS - 1) * float(gains.std(ddof=1)) / math.sqrt(_BLOCKS)
    reach = max(reach, min(1.0, _UNSEEN_GAMES / games))
    of_games = Rate(mean, mean - reach, mean + reach, games)
    return over_runs(of_games, runs, baseline, bounds=bounds)._replace(episodes=games)


def over_rates(runs: np.ndarray) -> tuple[float, float, float]:
    """The interquartile mean and its interval, where only each run's (win rate, low, high) is known.

    The luck of the games is taken as shared by the runs, so the interval errs on the wide side.
    """
    rate, low, high = runs.mean(axis=0)
    value = float(interquartile_mean(runs[:, 0]))
    reach = _reach_of_seeds([runs[:, :1]], less_luck=False)
    return value, max(0.0, value - math.hypot(reach, rate - low)), min(1.0, value + math.hypot(reach, high - rate))


def over_runs(
    of_games: Rate,
    runs: np.ndarray,
    baseline: np.ndarray | None = None,
    *,
    packs: np.ndarray | None = None,
    same_runs: bool = False,
    bounds: tuple[float, float] = _UNBOUNDED,
) -> Rate:
    """The interquartile mean of the runs' means, less the baseline's, with an interval for seeds, packs and games.

    Those sources of error are independent, so their reaches add as squares.

    Args:
        of_games: The same figure from all the games together, whose interval shows only the luck of the games.
        runs: A result for each game, with the runs along the first axis.
        baseline: The same for the runs that these are compared with.
        packs: The number of each game's pack. Several are taken as a sample of packs like them.
        same_runs: Whether the baseline is those very runs under other conditions, so that each has a twin.
        bounds: What the figure is known to lie between.
    """
    groups = [np.array([_by_game(run) for run in group]) for group in (runs, baseline) if group is not None]
    of_packs = _reach_of_packs(groups, packs) if packs is not None and np.ptp(packs) else 0.0
    if not of_packs and all(len(group) == 1 for group in groups):
        return of_games
    own, *other = (float(interquartile_mean(group.mean(axis=1))) for group in groups)
    least, most = bounds
    value = min(max(least, own - sum(other)), most)
    reach = math.hypot(of_packs, _reach_of_seeds([groups[0] - groups[1]] if same_runs else groups))
    low = value - math.hypot(reach, of_games.value - of_games.low)
    high = value + math.hypot(reach, of_games.high - of_games.value)
    return Rate(value, max(least, low), min(most, high), runs[0].size)


def _reach_of_packs(groups: list[NDArray[np.float64]], packs: np.ndarray) -> float:
    """Half of the jackknife's interval over packs, less the part that the luck of the games explains."""
    own, *other = (group.mean(axis=0) for group in groups)
    gains = own - sum(other)
    _, places, games = np.unique(packs, return_inverse=True, return_counts=True)
    without_each = (gains.sum() - np.bincount(places, gains)) / (len(gains) - games)
    freedom = len(games) - 1
    from_luck = gains.var(ddof=1) / len(gains)
    return math.sqrt(max(0.0, _student_quantile(freedom) ** 2 * freedom * without_each.var() - _Z**2 * from_luck))


def _reach_of_seeds(groups: list[NDArray[np.float64]], *, less_luck: bool = True) -> float:
    """Half of Welch's interval over groups of [run, game], less the part that the luck of the games explains."""
    groups = [group for group in groups if len(group) > 1]
    runs = np.array([len(group) for group in groups])
    errors = (
        np.array([group.mean(axis=1).var(ddof=1) for group in groups]) / runs * np.where(runs < 4, 1, _IQM_VARIANCE)
    )
    if not errors.any():
        return 0.0
    # Rounded down, since Welch's own figure is too generous for two or three runs.
    freedom = int(errors.sum() ** 2 / (errors**2 / (runs - 1)).sum() + _ROUNDING)
    from_luck = sum(group.var(axis=0, ddof=1).mean() / group.size for group in groups) if less_luck else 0.0
    return math.sqrt(max(0.0, _student_quantile(freedom) ** 2 * errors.sum() - _Z**2 * from_luck))


@cache
def _student_quantile(freedom: int) -> float:
    """The t that holds CONFIDENCE between -t and t. The angle arctan(t / √freedom) has the density cos^(freedom-1)."""
    edges = np.linspace(0, np.pi / 2, 10_001)
    mass = np.cumsum(np.cos((edges[1:] + edges[:-1]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE, mass / mass[-1], edges[1:]))


def _by_game(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, float)
    return array.reshape(-1, array.shape[-1]).mean(axis=0)
