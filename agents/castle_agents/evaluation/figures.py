"""Turns the games that were played into the figures of a report."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from castle_agents.evaluation.habits import HABITS
from castle_agents.evaluation.runner import NOBODY
from castle_agents.evaluation.series import Evaluation, Judgement
from castle_agents.evaluation.statistics import (
    Rate,
    bounded_mean,
    mean_of,
    over_runs,
    pooled_difference,
    pooled_win_rate,
)
from castle_agents.planning.solver.kinds import KINDS
from castle_env.packs.encoding import EncodedPack

Figures = dict[str, Any]
Grid = Sequence[Sequence[Evaluation]]  # by run, then by party size


def win_figures(rate: Rate) -> Figures:
    """A win rate as a report has it."""
    return {**with_interval(rate, "win_rate"), "episodes": rate.episodes}


def figures_of(grid: Grid, baseline: Grid | None, encoded: EncodedPack) -> Figures:
    """With several runs, the win rate, difference and regret are interquartile means; the rest pools their games."""
    outcomes = _outcomes(grid)
    won, cleared = outcomes["won"], outcomes["cleared"]
    reached = np.bincount(cleared.ravel(), minlength=int(outcomes["length"].max()) + 1)[::-1].cumsum()[::-1]
    return {
        **win_figures(pooled_win_rate(won)),
        "difference": None if baseline is None else with_interval(pooled_difference(won, _outcomes(baseline)["won"])),
        "mean_depth": float(cleared.mean()),
        "mean_steps": float(outcomes["steps"].mean()),
        "truncated": int(np.count_nonzero(~won & ~outcomes["lost"])),
        **_luck_adjusted(grid, baseline),
        **_regret(grid),
        **_ceiling(grid),
        "habits": _habits(grid, outcomes.size),
        "survival": (reached / outcomes.size).tolist(),
        "losses_by_card": _losses_by_card(outcomes, encoded),
    }


def channel_figures(grid: Grid, intact: Grid) -> Figures:
    """A row's win rate with the channel intact, and what the changed channel of `grid` gains over it."""
    won, intact_won = _outcomes(grid)["won"], _outcomes(intact)["won"]
    return {
        "intact": win_figures(pooled_win_rate(intact_won)),
        "difference": with_interval(pooled_difference(won, intact_won, same_runs=True)),
        "luck_adjusted_difference": _luck_adjusted(grid, intact, same_runs=True)["luck_adjusted_difference"],
    }


def by_party(grid: Grid, encoded: EncodedPack) -> list[Figures]:
    """The win rate of each set of characters that was dealt, in whichever seats. The series have one party size."""
    found, outcomes = [], _outcomes(grid)
    parties, dealt = np.unique(np.sort(outcomes["party"][0, 0], axis=1), axis=0, return_inverse=True)
    for number, party in enumerate(parties):
        names = [encoded.pack.cast[character].name for character in party if character != NOBODY]
        found.append({"party": names, **win_figures(pooled_win_rate(outcomes["won"][..., dealt.ravel() == number]))})
    return found


def _outcomes(grid: Grid) -> np.ndarray:
    return np.array([[played.outcomes for played in run] for run in grid])


def _judged(grid: Grid, part: Callable[[Judgement], Any]) -> np.ndarray:
    return np.array([[part(played.judgement) for played in run if played.judgement] for run in grid])


def with_interval(rate: Rate, name: str = "value") -> Figures:
    """An estimate as a report has it, with its value under this name."""
    return {name: rate.value, "ci_low": rate.low, "ci_high": rate.high}


def _luck_adjusted(grid: Grid, baseline: Grid | None, *, same_runs: bool = False) -> Figures:
    rate = gain = None
    if grid[0][0].judgement:
        results = _judged(grid, lambda judgement: judgement.luck_adjusted)
        rate = with_interval(over_runs(bounded_mean(results, 0.0, 1.0), results), "win_rate")
        if baseline:
            others = _judged(baseline, lambda judgement: judgement.luck_adjusted)
            pooled = bounded_mean(results.mean(axis=0) - others.mean(axis=0), -1.0, 1.0)
            gain = with_interval(over_runs(pooled, results, others, same_runs=same_runs))
    return {"luck_adjusted": rate, "luck_adjusted_difference": gain}


def _regret(grid: Grid) -> Figures:
    first = grid[0][0].judgement
    optimum = float(_judged(grid[:1], lambda judgement: judgement.start).mean()) if first and first.exact else None
    if first is None or first.regret is None:
        return {"optimum": optimum, "regret": None}
    given_up = _judged(grid, lambda judgement: judgement.regret)  # run, size, game, kind
    totals = given_up.sum(axis=3)
    total = over_runs(mean_of(totals), totals)
    total = total._replace(low=min(total.value, max(0.0, total.low)))
    by_kind = dict(zip(KINDS, given_up.mean(axis=(0, 1, 2)).tolist(), strict=True))
    return {"optimum": optimum, "regret": {**with_interval(total), "exact": first.exact, "by_kind": by_kind}}


def _ceiling(grid: Grid) -> Figures:
    """A private game's: the judge's value of the start of the open one. Regret is then the gap to it."""
    if not (grid[0][0].judgement and grid[0][0].settings.is_private):
        return {}
    return {"ceiling": float(_judged(grid[:1], lambda judgement: judgement.start).mean())}


def _habits(grid: Grid, games: int) -> Figures:
    taken = np.sum([played.habits.taken for run in grid for played in run], axis=0).tolist()
    offered = np.sum([played.habits.offered for run in grid for played in run], axis=0).tolist()
    return {
        habit: {"per_game": times / games, "share_of_chances": times / chances if chances else None}
        for habit, times, chances in zip(HABITS, taken, offered, strict=True)
    }


def _losses_by_card(outcomes: np.ndarray, encoded: EncodedPack) -> list[Figures]:
    losses = np.bincount(outcomes["last_card"][outcomes["lost"]])
    worst_first = np.argsort(-losses, kind="stable")[: np.count_nonzero(losses)]
    return [{"card": encoded.cards[card].name, "losses": int(losses[card])} for card in worst_first]
