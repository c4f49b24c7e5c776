"""Every figure of a row, declared once in FIGURES. The JSON, the CSV and each table are made from that list.

To add one, declare it there, and give `report.Figures` its key.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

import numpy as np

from castle_agents.benchmark.report import AdjustedRate, Estimate, Figures, PackRate, PartyRate, Report, WinRate
from castle_agents.evaluation.habits import HABITS
from castle_agents.evaluation.runner import NOBODY
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.statistics import (
    Rate,
    bounded_mean,
    mean_of,
    over_runs,
    parts_of,
    pooled_adjusted_rate,
    pooled_difference,
    pooled_win_rate,
)
from castle_agents.planning.solver.kinds import KINDS
from castle_agents.reports.tables import Cell, percent, points

Cells = dict[str, Cell]
_STAGES_SHOWN = 6


@dataclass(frozen=True)
class Sample:
    """The games that a figure is computed from. Its arrays are by run, party size and castle."""

    series: Sequence[Sequence[Evaluation]]  # by run, and then by party size or pairing
    baseline: Sample | None = None  # the baseline's play of the same games
    intact: Sample | None = None  # these runs' own, where `series` is on a changed channel

    @property
    def first(self) -> Evaluation:
        """Any one series, for what they all share."""
        return self.series[0][0]

    @cached_property
    def outcomes(self) -> np.ndarray:
        """The OUTCOME of each game."""
        return self._by_castle([[played.outcomes for played in run] for run in self.series])

    @property
    def packs(self) -> np.ndarray:
        """The number of each castle's pack."""
        return self.outcomes["pack"][0, 0]

    @property
    def win_rate(self) -> WinRate:
        """The share of its games that were won."""
        return win_figures(pooled_win_rate(self.outcomes["won"], self.packs))

    def judged(self, part: str) -> np.ndarray:
        """A field of each series' `Judgement`."""
        return self._by_castle([[getattr(played.judgement, part) for played in run] for run in self.series])

    def _by_castle(self, by_series: list[list[np.ndarray]]) -> np.ndarray:
        """Series with indices of their own share no castle, so they are laid end to end."""
        replays = self.series[0][-1].index == self.first.index
        return np.array(by_series if replays else [[np.concatenate(run)] for run in by_series])


@dataclass(frozen=True)
class Figure:
    """One figure of a row."""

    name: str  # its key in the JSON
    compute: Callable[[Sample], Any]  # None where it does not apply
    table: str  # which table shows it: results, channel, differences, regret, habits or survival
    cells: Callable[[Any, Report], Cells]  # from a row's `Figures`: what that table shows, by heading
    legend: Mapping[str, str] = field(default_factory=dict)  # by heading, in which {baseline} is that row's name
    columns: Callable[[Any], Cells] | None = None  # from its value: those of the CSV, if not one by its own name

    def csv_cells(self, figures: Mapping[str, Any]) -> Cells:
        """Its columns of the CSV."""
        return self.columns(figures[self.name]) if self.columns else {self.name: figures[self.name]}


def figures_of(sample: Sample) -> Figures:
    """With several runs, rates, differences and regret are interquartile means, and the rest pools their games."""
    computed = {figure.name: figure.compute(sample) for figure in FIGURES}
    return cast("Figures", sample.win_rate | computed)


def by_party(sample: Sample) -> list[PartyRate]:
    """The win rate of each set of characters that was dealt, in whichever seats. The series have one party size."""
    if len(sample.first.settings.pool) > 1:  # each pack has its own
        return []
    characters = sample.first.settings.pack.cast
    parties, dealt = np.unique(np.sort(sample.outcomes["party"][0, 0], axis=1), axis=0, return_inverse=True)
    return [
        {
            "party": [characters[number].name for number in party if number != NOBODY],
            **win_figures(pooled_win_rate(sample.outcomes["won"][..., dealt.ravel() == place])),
        }
        for place, party in enumerate(parties)
    ]


def by_pack(sample: Sample) -> list[PackRate]:
    """The win rate on each pack that was drawn, if there are several."""
    names = sample.first.settings.pool.names
    return [
        {"pack": names[pack], **win_figures(pooled_win_rate(sample.outcomes["won"][..., sample.packs == pack]))}
        for pack in (np.unique(sample.packs) if len(names) > 1 else ())
    ]


def win_figures(rate: Rate) -> WinRate:
    """A win rate as a report has it."""
    return {"win_rate": rate.value, "ci_low": rate.low, "ci_high": rate.high, "episodes": rate.episodes}


def estimate(rate: Rate) -> Estimate:
    """Any other figure as a report has it."""
    return {"value": rate.value, "ci_low": rate.low, "ci_high": rate.high}


def adjusted_rate(results: np.ndarray, packs: np.ndarray | None = None) -> WinRate:
    """From each game's luck-adjusted result, with the runs along the first axis."""
    return win_figures(pooled_adjusted_rate(results, packs))


def win_cell(rate: AdjustedRate, digits: int = 1) -> str:
    """A win rate with its interval."""
    return percent(rate["win_rate"], rate["ci_low"], rate["ci_high"], digits)


def adjusted_cell(figures: Figures) -> str:
    """A luck-adjusted rate, which is exact enough for another digit. One that met a bound tells only its other end."""
    if not (rate := figures["luck_adjusted"]):
        return ""
    bounds = {0.0: f"under {rate['ci_high']:.2%}", 1.0: f"over {rate['ci_low']:.2%}"}
    return bounds.get(rate["win_rate"]) or win_cell(rate, digits=2)


def points_cell(gain: Estimate | None, style: str = "+z.1f") -> str:
    """A figure in percentage points. Only the baseline has no difference from the baseline."""
    return points(gain["value"], gain["ci_low"], gain["ci_high"], style) if gain else "baseline"


def fewer_games_cell(plain: Any, adjusted: Any, key: str = "win_rate", least: float = 0) -> str:
    """How many times as many games the plain figure needs for an interval as narrow as the adjusted one.

    `key` names the figure, which lies from `least` to 1. An interval that one of those cuts short only seems narrow,
    so the two are then compared on their other side.
    """
    lower = key if adjusted["ci_low"] <= least and adjusted["ci_high"] < 1 else "ci_low"
    upper = key if adjusted["ci_high"] >= 1 and adjusted["ci_low"] > least else "ci_high"
    times = ((plain[upper] - plain[lower]) / (adjusted[upper] - adjusted[lower])) ** 2
    return f"{times:,.0f}x" if times >= 10 else f"{times:.2g}x"


def with_interval(name: str, key: str = "value") -> Callable[[Any], Cells]:
    """Makes the three columns of the CSV that an estimate has, even if it is None."""
    keys = {name: key, f"{name}_ci_low": "ci_low", f"{name}_ci_high": "ci_high"}
    return lambda value: {column: value and value[own] for column, own in keys.items()}


def _number(name: str, compute: Callable[[Sample], Any], table: str, heading: str, style: str, legend: str) -> Figure:
    """A figure that is one plain number, shown by a format such as `.1f`."""

    def cells(figures: Any, _: Report) -> Cells:
        return {} if figures[name] is None else {heading: format(figures[name], style)}

    return Figure(name, compute, table, cells, {heading: legend})


def _adjusted_cells(figures: Figures, report: Report) -> Cells:
    if not (rate := figures["luck_adjusted"]):
        return {}
    return {"Luck-adjusted": adjusted_cell(figures)} | _saving(report, figures, rate)


def _saving(report: Report, *compared: Any) -> Cells:
    """No number of games would take away the spread between a pool's packs."""
    return {"Fewer games": fewer_games_cell(*compared)} if report["packs"] == 1 else {}


def _difference(sample: Sample, other: Sample | None) -> Estimate | None:
    if not other:
        return None
    own, others = (each.outcomes["won"] for each in (sample, other))
    return estimate(pooled_difference(own, others, sample.packs, same_runs=other is sample.intact))


def has_table_of_differences(report: Report) -> bool:
    """They are a pool's headline, and with a judge they stand beside the adjusted ones."""
    return report["packs"] > 1 or report["judge"] is not None


def _difference_cells(figures: Figures, report: Report) -> Cells:
    is_shown = len(report["policies"]) > 1 and not has_table_of_differences(report)
    return {f"Points over {report['baseline']}": points_cell(figures["difference"])} if is_shown else {}


def _adjusted_difference(sample: Sample, other: Sample | None) -> Estimate | None:
    if not (other and sample.first.judgement):
        return None
    own, others = (each.judged("luck_adjusted") for each in (sample, other))
    of_games = bounded_mean(own.mean(axis=0) - others.mean(axis=0), -1.0, 1.0)
    same_runs = other is sample.intact
    return estimate(over_runs(of_games, own, others, packs=sample.packs, same_runs=same_runs, bounds=(-1.0, 1.0)))


def _adjusted_difference_cells(figures: Figures, report: Report) -> Cells:
    if not ((plain := figures["difference"]) and has_table_of_differences(report)):
        return {}
    cells: Cells = {"Difference": points_cell(plain)}
    if adjusted := figures["luck_adjusted_difference"]:
        cells |= {"Luck-adjusted": points_cell(adjusted, "+z.2f")} | _saving(report, plain, adjusted, "value", -1)
    return cells


def _channel(sample: Sample) -> dict[str, Any] | None:
    if not sample.intact:
        return None
    return {
        "intact": sample.intact.win_rate,
        "difference": _difference(sample, sample.intact),
        "luck_adjusted_difference": _adjusted_difference(sample, sample.intact),
    }


def _channel_cells(figures: Figures, report: Report) -> Cells:
    if not (test := figures["channel"]):
        return {}
    rates: Cells = {"Intact": win_cell(test["intact"]), str(report["channel"]).capitalize(): win_cell(figures)}
    gains = {"Difference": test["difference"], "Luck-adjusted": test["luck_adjusted_difference"]}
    return rates | {heading: points_cell(gain) for heading, gain in gains.items() if gain}


def _channel_columns(test: Any) -> Cells:
    columns = with_interval("intact", "win_rate")(test["intact"]) if test else {}
    for name in ("difference", "luck_adjusted_difference") if test else ():
        columns |= with_interval(f"channel_{name}")(test[name])
    return columns


def _best(sample: Sample, applies: object) -> float | None:
    """The judge's value of the open game as it is dealt."""
    return float(sample.judged("start")[0].mean()) if sample.first.judgement and applies else None


def _regret(sample: Sample) -> dict[str, Any] | None:
    if not (judgement := sample.first.judgement) or judgement.regret is None:
        return None
    given_up = sample.judged("regret")  # with a last axis for the kind of decision
    totals = given_up.sum(axis=3)
    total = over_runs(mean_of(totals), totals, packs=sample.packs)
    value = max(0.0, total.value)
    total = total._replace(value=value, low=max(0.0, total.low), high=value + total.high - total.value)
    by_kind = dict(zip(KINDS, parts_of(value, given_up.mean(axis=(0, 1, 2))).tolist(), strict=True))
    return {**estimate(total), "exact": judgement.exact, "by_kind": by_kind}


def _regret_cells(figures: Figures, report: Report) -> Cells:
    if not figures["regret"]:
        return {}
    kinds: Cells = {kind.capitalize(): f"{100 * part:z.2f}" for kind, part in figures["regret"]["by_kind"].items()}
    return {"Regret" if report["signals"] is None else "Gap": points_cell(figures["regret"], "z.2f"), **kinds}


def _regret_columns(regret: Any) -> Cells:
    kinds = {f"regret_{kind}": part for kind, part in regret["by_kind"].items()} if regret else {}
    return with_interval("regret")(regret) | kinds


def _habits(sample: Sample) -> dict[str, Any]:
    taken = np.sum([played.habits.taken for run in sample.series for played in run], axis=0).tolist()
    offered = np.sum([played.habits.offered for run in sample.series for played in run], axis=0).tolist()
    return {
        habit: {"per_game": times / sample.outcomes.size, "share_of_chances": times / chances if chances else None}
        for habit, times, chances in zip(HABITS, taken, offered, strict=True)
    }


def _habit_cells(figures: Figures, _: Report) -> Cells:
    def cell(habit: Any) -> str:
        share = habit["share_of_chances"]
        return "no chance" if share is None else f"{habit['per_game']:.1f} ({share:.0%})"

    return {name.capitalize(): cell(habit) for name, habit in figures["habits"].items()}


def _survival(sample: Sample) -> list[float]:
    longest = int(sample.outcomes["length"].max())
    reached = np.where(sample.outcomes["won"], longest, sample.outcomes["cleared"])  # a pool's castles differ in length
    ended = np.bincount(reached.ravel(), minlength=longest + 1)
    return (ended[::-1].cumsum()[::-1] / sample.outcomes.size).tolist()


def _survival_cells(figures: Figures, report: Report) -> Cells:
    last = len(report["policies"][0]["survival"]) - 1
    depths = {round(stage * (last - 1) / (_STAGES_SHOWN - 1)) for stage in range(_STAGES_SHOWN)} - {0} | {last}
    return {str(depth): f"{figures['survival'][depth]:.1%}" for depth in sorted(depths)}


def _losses_by_card(sample: Sample) -> list[dict[str, Any]]:
    packs = sample.first.settings.pool.encoded
    losses: Counter[str] = Counter()
    places, counts = np.unique(sample.outcomes[["pack", "last_card"]][sample.outcomes["lost"]], return_counts=True)
    for (pack, card), count in zip(places.tolist(), counts.tolist(), strict=True):
        losses[packs[pack].cards[card].name] += count
    return [{"card": name, "losses": count} for name, count in losses.most_common()]


_LUCK = {
    "Luck-adjusted": "the same figure with the luck of the dice and cards subtracted, which narrows its interval.",
    "Fewer games": "the plain figure would need this many times as many games for an interval as narrow.",
}
_POINTS_OVER = "the win rate minus the baseline's on the same games, in percentage points."

# In the order of their columns. The plain win rate comes before them all, since `Figures` is itself a `WinRate`.
FIGURES = (
    Figure(
        "luck_adjusted",
        lambda sample: sample.first.judgement and adjusted_rate(sample.judged("luck_adjusted"), sample.packs),
        "results",
        _adjusted_cells,
        _LUCK,
        with_interval("luck_adjusted", "win_rate"),
    ),
    Figure(
        "difference",
        lambda sample: _difference(sample, sample.baseline),
        "results",
        _difference_cells,
        {"Points over {baseline}": _POINTS_OVER},
        with_interval("difference"),
    ),
    Figure(
        "luck_adjusted_difference",
        lambda sample: _adjusted_difference(sample, sample.baseline),
        "differences",
        _adjusted_difference_cells,
        {"Difference": _POINTS_OVER, **_LUCK},
        with_interval("luck_adjusted_difference"),
    ),
    Figure(
        "channel",
        _channel,
        "channel",
        _channel_cells,
        {
            "Intact": "the win rate when each seat hears the signals that the others show.",
            "Muted": "the win rate when no seat hears the others' signals.",
            "Shuffled": "the win rate when each seat hears random signals in place of the others'.",
            "Permuted": "the win rate when the signals are relabelled in each game.",
            "Difference": "the second win rate minus the first, in points. It is below zero if signals matter.",
            **_LUCK,
        },
        _channel_columns,
    ),
    _number(
        "mean_depth",
        lambda sample: float(sample.outcomes["cleared"].mean()),
        "results",
        "Mean depth",
        ".1f",
        "the number of cards that the party cleared, on average.",
    ),
    _number(
        "mean_steps",
        lambda sample: float(sample.outcomes["steps"].mean()),
        "habits",
        "Decisions",
        ".0f",
        "the team's decisions in an average game.",
    ),
    Figure(
        "truncated",
        lambda sample: int(np.count_nonzero(~sample.outcomes["won"] & ~sample.outcomes["lost"])),
        "results",
        lambda row, report: {"Cut short": row["truncated"]} if any(r["truncated"] for r in report["policies"]) else {},
        {"Cut short": "the games that reached the step limit. They count as not won."},
    ),
    Figure(
        "optimum",
        lambda sample: _best(sample, sample.first.judgement and sample.first.judgement.exact),
        "regret",
        lambda row, _: {} if row["optimum"] is None or row["ceiling"] else {"Optimum": f"{row['optimum']:.2%}"},
        {"Optimum": "the win rate of perfect play."},
    ),
    _number(
        "ceiling",
        lambda sample: _best(sample, sample.first.settings.is_private),
        "regret",
        "Ceiling",
        ".2%",
        "the win rate of the best play with nothing hidden, as the judge values it.",
    ),
    Figure(
        "regret",
        _regret,
        "regret",
        _regret_cells,
        {
            "Regret": "the points lost by not taking the best action. The next columns split it by kind of decision.",
            "Gap": "the points lost against that ceiling. The next columns split it by kind of decision.",
            "Resting": "who sits out a round of a fight.",
            "Giving": "who carries, eats or gives up which item.",
            "Using": "whether to spend an item on a roll or a blow.",
            "Choosing": "which option of a card to take, and who steps forward.",
            "Turning": "who turns the next card.",
        },
        _regret_columns,
    ),
    Figure(
        "habits",
        _habits,
        "habits",
        _habit_cells,
        {
            "Rests": "rounds of a fight that a prisoner sits out, to heal.",
            "Gives": "items handed to another prisoner.",
            "Uses": "items used or eaten.",
        },
        lambda habits: {f"{name}_per_game": habit["per_game"] for name, habit in habits.items()},
    ),
    Figure("survival", _survival, "survival", _survival_cells, columns=lambda _: {}),
    Figure("losses_by_card", _losses_by_card, "", lambda *_: {}, columns=lambda _: {}),
)
