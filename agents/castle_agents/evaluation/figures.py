"""Turns the games that were played into the figures of a report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from castle_agents.evaluation.habits import HABITS, Habits
from castle_agents.evaluation.regret import Regret
from castle_agents.evaluation.runner import NOBODY
from castle_agents.evaluation.statistics import Rate, across_runs, mean_of, paired_difference, share_of
from castle_agents.planning.solver.kinds import KINDS
from castle_env.packs.tables import Tables

Figures = dict[str, Any]


@dataclass(frozen=True)
class Series:
    """One team's games with one party size."""

    outcomes: np.ndarray
    habits: Habits
    regret: Regret | None


Grid = Sequence[Sequence[Series]]  # by run, then by party size


def win_figures(rate: Rate) -> Figures:
    return {"win_rate": rate.value, "ci_low": rate.low, "ci_high": rate.high, "episodes": rate.episodes}


def figures_of(grid: Grid, baseline: Grid | None, tables: Tables) -> Figures:
    """With several runs, the win rate, difference and regret are interquartile means; the rest pools their games."""
    outcomes = _outcomes(grid)
    won, cleared = outcomes["won"], outcomes["cleared"]
    reached = np.bincount(cleared.ravel(), minlength=int(outcomes["length"].max()) + 1)[::-1].cumsum()[::-1]
    return {
        **win_figures(_win_rate(won)),
        "difference": None if baseline is None else _with_interval(_difference(won, _outcomes(baseline)["won"])),
        "mean_depth": float(cleared.mean()),
        "mean_steps": float(outcomes["steps"].mean()),
        "truncated": int(np.count_nonzero(~won & ~outcomes["lost"])),
        **_regret(grid),
        "habits": _habits(grid, outcomes.size),
        "survival": (reached / outcomes.size).tolist(),
        "losses_by_card": _losses_by_card(outcomes, tables),
    }


def by_party(grid: Grid, tables: Tables) -> list[Figures]:
    """The win rate of each set of characters that was dealt, in whichever seats."""
    found = []
    for outcomes in _outcomes(grid).swapaxes(0, 1):
        parties, dealt = np.unique(np.sort(outcomes["party"][0], axis=1), axis=0, return_inverse=True)
        for number, party in enumerate(parties):
            names = [tables.pack.cast[character].name for character in party if character != NOBODY]
            found.append({"party": names, **win_figures(_win_rate(outcomes["won"][:, dealt.ravel() == number]))})
    return found


def _outcomes(grid: Grid) -> np.ndarray:
    return np.array([[series.outcomes for series in run] for run in grid])


def _win_rate(won: np.ndarray) -> Rate:
    pooled = share_of(won)
    return pooled if len(won) == 1 else _no_narrower(across_runs(won), pooled, least=0.0)


def _difference(won: np.ndarray, baseline: np.ndarray) -> Rate:
    pooled = paired_difference(won, baseline)
    return pooled if len(won) == len(baseline) == 1 else _no_narrower(across_runs(won, baseline), pooled, least=-1.0)


def _no_narrower(rate: Rate, pooled: Rate, least: float) -> Rate:
    """No bootstrap can vary games that all ended alike, so keep at least the width that the dice alone give."""
    shift = rate.value - pooled.value
    low, high = min(rate.low, pooled.low + shift), max(rate.high, pooled.high + shift)
    return rate._replace(low=max(least, low), high=min(1.0, high))


def _with_interval(rate: Rate) -> Figures:
    return {"value": rate.value, "ci_low": rate.low, "ci_high": rate.high}


def _regret(grid: Grid) -> Figures:
    regrets = [[series.regret for series in run if series.regret] for run in grid]
    if not regrets[0]:
        return {"optimum": None, "regret": None}
    given_up = np.array([[regret.by_kind for regret in run] for run in regrets])  # run, size, kind, game
    totals = given_up.sum(axis=2)
    total = mean_of(totals) if len(grid) == 1 else across_runs(totals)
    by_kind = dict(zip(KINDS, given_up.mean(axis=(0, 1, 3)).tolist(), strict=True))
    return {
        "optimum": float(np.mean([regret.optimum for regret in regrets[0]])),
        "regret": {**_with_interval(total._replace(low=max(0.0, total.low))), "by_kind": by_kind},
    }


def _habits(grid: Grid, games: int) -> Figures:
    taken = np.sum([series.habits.taken for run in grid for series in run], axis=0).tolist()
    offered = np.sum([series.habits.offered for run in grid for series in run], axis=0).tolist()
    return {
        habit: {"per_game": times / games, "share_of_chances": times / chances if chances else None}
        for habit, times, chances in zip(HABITS, taken, offered, strict=True)
    }


def _losses_by_card(outcomes: np.ndarray, tables: Tables) -> list[Figures]:
    losses = np.bincount(outcomes["last_card"][outcomes["lost"]])
    worst_first = np.argsort(-losses, kind="stable")[: np.count_nonzero(losses)]
    return [{"card": tables.cards[card].name, "losses": int(losses[card])} for card in worst_first]
