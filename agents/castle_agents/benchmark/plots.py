"""The plots of a report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from castle_agents.benchmark.ad_hoc import partner_words
from castle_agents.benchmark.figures import adjusted_cell
from castle_agents.benchmark.report import Interval, Marks, Pooled, Report, Row, in_brackets, marks_of, runs_by_name
from castle_agents.benchmark.scores import own_rows
from castle_agents.benchmark.tables import codes_in, regret_quality
from castle_agents.evaluation.statistics import over_rates
from castle_agents.reports.drawing import add_legend, colour, draw_intervals, label, line_style, panels
from castle_agents.runs.logs import PLAIN_RATE

_ADJUSTED = "#B2182B"
_SHIFT = 0.2
_CODES_IN_A_ROW = 4


def plots_of(report: Report) -> dict[str, Figure]:
    """Each plot that the report has the figures for, by name."""
    policies = report["policies"]
    plots = {"win-rates": win_rates(report), "survival": survival(report)}
    if report["cross_play"]:
        plots["cross-play"] = cross_play(report)
    rows: list[Pooled] = [*own_rows(report), *report["references"]]
    if any(run["curve"] for row in rows for run in row["runs"]):
        plots["learning-curves"] = learning_curves(rows, report["task"])
    if len(policies) > 1:
        plots["differences"] = differences(report)
    if policies[0]["regret"]:
        plots["regret"] = regret(policies, regret_quality(report))
    if report["partners"]:
        plots["partners"] = partners(report)
    if any(codes_in(report)):
        plots["symbols"] = symbols(report)
    return plots


def _players(size: int | str) -> str:
    return f"{size} player{'s' * (size != 1)}"


def _game(report: Report) -> str:
    beside = f", beside the {report['partners']['set']} partners" if report["partners"] else ""
    return label(report["pack"]) + beside + (f", on a {report['channel']} channel" if report["channel"] else "")


def _tick(row: Marks) -> str:
    return label(row["name"]) + in_brackets([label(mark) for mark in marks_of(row)], "\n")


def _note(policy: Marks, *more: str) -> str:
    """What follows a policy's name in a legend."""
    return in_brackets(list(more)) + in_brackets([label(mark) for mark in marks_of(policy)], "\n ")


def _interval(axes: Axes, place: float, estimate: Interval, text: str, *, adjusted: bool) -> None:
    """A plain figure's interval, or a luck-adjusted one's."""
    ink = _ADJUSTED if adjusted else "black"
    high = estimate["ci_high"]
    axes.plot([estimate["ci_low"], high], [place] * 2, color=ink, marker="|", linewidth=2.4 if adjusted else 1.2)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.annotate(text, (high, place), (5, 0), textcoords="offset points", va="center", bbox=backing, color=ink)


def _rows_of_policies(report: Report, policies: Sequence[Row], title: str) -> tuple[Figure, list[Axes]]:
    judged = any(policy["luck_adjusted"] for policy in policies)
    title += "\nUpper, black: as played. Lower, red: luck-adjusted." * judged
    figure, row = panels(len(report["players"]), 2.9, 1.5 + (0.56 if judged else 0.36) * len(policies), title)
    row[0].set_yticks(range(len(policies)), list(map(_tick, policies)))
    row[0].set_ylim(len(policies) - 0.45, -0.55)
    for axes, size in zip(row, report["players"], strict=True):
        axes.set_title(_players(size), fontsize=10)
        axes.grid(False, axis="y")
    return figure, row


def differences(report: Report) -> Figure:
    policies = [policy for policy in report["policies"] if policy["difference"]]
    title = f"Points of win rate over {label(report['baseline'])} on the same games, with 95% intervals"
    figure, row = _rows_of_policies(report, policies, title)
    for place, axes in enumerate(row):
        for number, policy in enumerate(policies):
            adjusted = policy["by_size"][place]["luck_adjusted_difference"]
            if plain := policy["by_size"][place]["difference"]:
                text = f"{100 * plain['value']:+z.1f}"
                _interval(axes, number - _SHIFT * bool(adjusted), plain, text, adjusted=False)
            if adjusted:
                _interval(axes, number + _SHIFT, adjusted, f"{100 * adjusted['value']:+z.1f}", adjusted=True)
        axes.axvline(0, color="black", linewidth=0.8)
        axes.margins(x=0.22)
        axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
    return figure


def partners(report: Report) -> Figure:
    policies = report["policies"]
    by_partner = [policy["ad_hoc"]["by_partner"] for policy in policies if policy["ad_hoc"]]
    teams = by_partner[0]
    title = f"Luck-adjusted win rates beside each of {partner_words(report)}, with 95% intervals"
    figure, (axes,) = panels(1, 5.5, 1.4 + len(teams) * (0.2 + 0.09 * len(policies)), title)
    rates = [[(team["win_rate"], team["ci_low"], team["ci_high"]) for team in own] for own in by_partner]
    handles = draw_intervals(axes, rates, [team["partner"] for team in teams])
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    add_legend(figure, handles, [policy["name"] for policy in policies], list(map(_note, policies)))
    return figure


def win_rates(report: Report) -> Figure:
    policies = report["policies"]
    figure, row = _rows_of_policies(report, policies, f"Win rates on {_game(report)}, with 95% intervals")
    sizes = [size for policy in policies for size in policy["by_size"]]
    highest = max(max(s["ci_high"], (s["luck_adjusted"] or s)["ci_high"], s["optimum"] or 0) for s in sizes)
    for place, axes in enumerate(row):
        for number, policy in enumerate(policies):
            plain = policy["by_size"][place]
            adjusted = plain["luck_adjusted"]
            bars: list[tuple[float, Any]] = (
                [(number - _SHIFT, plain), (number + _SHIFT, adjusted)] if adjusted else [(number, plain)]
            )
            for height, rate in bars:
                axes.barh(height, rate["win_rate"], 0.36 if adjusted else 0.6, color=colour(number), alpha=0.6)
                text = adjusted_cell(plain).partition(" (")[0] if rate is adjusted else f"{rate['win_rate']:.1%}"
                _interval(axes, height, rate, text, adjusted=rate is adjusted)
        if (optimum := policies[0]["by_size"][place]["optimum"]) is not None:
            axes.axvline(optimum, color="black", linestyle="--", linewidth=1)
            axes.set_title(f"{axes.get_title()} (dashed: the optimum, {optimum:.1%})", fontsize=10)
        axes.set_xlim(0, highest * 1.28)
        ticks = MaxNLocator(5, steps=[1, 2, 5]).tick_values(0, highest)
        axes.set_xticks([tick for tick in ticks if 0 <= tick <= min(1, highest * 1.28)])
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def survival(report: Report) -> Figure:
    policies = report["policies"]
    figure, row = panels(len(report["players"]), 3.0, 3.6, f"Survival by depth on {_game(report)}", 2.2)
    for place, axes in enumerate(row):
        for number, policy in enumerate(policies):
            axes.plot(policy["by_size"][place]["survival"], marker=".", **line_style(number))
        axes.set_title(_players(report["players"][place]), fontsize=10)
        axes.set(xlabel="Cards cleared", ylim=(0, 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    row[0].set_ylabel("Games that get this far")
    add_legend(figure, list(row[0].lines), [policy["name"] for policy in policies], list(map(_note, policies)))
    return figure


def cross_play(report: Report) -> Figure:
    matrices = [np.array([[cell["win_rate"] for cell in row] for row in c["matrix"]]) for c in report["cross_play"]]
    names = [_tick(runs_by_name(report)[name]) for name in report["cross_play"][0]["names"]]
    side = 1.0 + 0.62 * len(names)
    highest = max(float(np.max(matrices)), 0.01)
    figure, row = panels(len(matrices), side, side + 1.7, f"Cross-play win rates on {_game(report)}")
    for axes, matrix, cross in zip(row, matrices, report["cross_play"], strict=True):
        axes.imshow(matrix, cmap="Blues", vmin=0, vmax=highest, aspect="auto")
        for (first, others), rate in np.ndenumerate(matrix):
            ink = "white" if rate > 0.6 * highest else "black"
            axes.text(others, first, f"{rate:.1%}", ha="center", va="center", color=ink, fontsize=9)
        axes.set_xticks(range(len(names)), names, rotation=35, ha="right")
        axes.set_title(_players(cross["players"]), fontsize=10)
        axes.set_xlabel("Other seats")
        axes.spines[:].set_visible(False)
        axes.grid(False)
    row[0].set_yticks(range(len(names)), names)
    row[0].set_ylabel("First seat")
    return figure


def learning_curves(rows: Sequence[Pooled], task: Mapping[str, Any] | None = None) -> Figure:
    """In a task, whatever has no curve is a level line."""
    title = f"Learning curves on {task['name']}" if task else "Learning curves"
    figure, (axes,) = panels(1, 7.0, 4.2, f"{title}, with 95% bands for the games and the seeds")
    names = []
    notes = []
    highest = 0.01
    for number, row in enumerate(rows):
        style: dict[str, Any] = line_style(number) | ({"linestyle": "--", "linewidth": 1.3} if "kind" in row else {})
        said = ["reference"] * ("kind" in row)
        if curves := [run["curve"] for run in row["runs"] if run["curve"]]:
            steps = min((curve["steps"] for curve in curves), key=lambda each: each[-1])
            points = [[np.interp(steps, curve["steps"], curve[key]) for key in PLAIN_RATE] for curve in curves]
            rates, lows, highs = np.transpose([over_rates(runs) for runs in np.transpose(points, (2, 0, 1))])
            axes.fill_between(steps, lows, highs, color=colour(number), alpha=0.15, linewidth=0)
            axes.plot(steps, rates, marker=".", **style)
            highest = max(highest, *(max(curve["ci_high"]) for curve in curves))
            shortfall = str(row.get("shortfall", ""))
            said += [shortfall] if shortfall else [f"IQM of {len(curves)}"] * (len(curves) > 1)
        elif task:
            style["linestyle"] = ":"
            axes.axhline(row["win_rate"], **style)
            highest = max(highest, row["win_rate"])
            said = ["on the test games"]
        else:
            continue
        names.append(row["name"])
        notes.append(_note(row, *said))
    axes.set(xlabel="Training steps", ylabel="Win rate in the runs' own evaluations", xlim=(0, None))
    axes.set_ylim(0, 1.1 * highest)  # the band of two seeds may be far taller than any curve
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    add_legend(figure, list(axes.lines), names, notes)
    return figure


def symbols(report: Report) -> Figure:
    """For each code, the symbol that is shown most at each depth and health."""
    codes = list(codes_in(report))
    count = report["signals"] or 0
    title = "The signal shown most at each depth and health.\nThe paler it is, the more often others are shown."
    figure, row = panels(len(codes), 2.9, 3.6, title, most_in_a_row=_CODES_IN_A_ROW)
    inks = np.array([to_rgba("white"), *(to_rgba(colour(symbol)) for symbol in range(count))])
    for axes, (run, where, code) in zip(row, codes, strict=True):
        cells = inks[np.transpose(code["likeliest"])]
        cells[..., 3] = ((np.transpose(code["likeliest_share"]) * count - 1) / (count - 1)).clip(0, 1)
        axes.imshow(cells, origin="lower", aspect="auto", interpolation="nearest")
        told = f"{code['bits_of_health']:.2f} bits of health"
        axes.set_title(f"{_tick(run)}{where}\n{told}", fontsize=10)
        axes.set(xlabel="Cards cleared", ylabel="Health")
        axes.grid(False)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    row[0].set_ylim(0.5, max(len(code["likeliest"][0]) for *_, code in codes) - 0.5)
    add_legend(figure, [Patch(color=ink) for ink in inks[1:]], [f"Signal {n + 1}" for n in range(count)])
    return figure


def regret(rows: Sequence[Row], quality: str) -> Figure:
    figure, (axes,) = panels(1, 6.4, max(2.4, 1.3 + 0.3 * len(rows)), f"Regret by kind of decision, {quality}")
    by_kind = [row["regret"]["by_kind"] for row in rows if row["regret"]]
    kinds = list(by_kind[0])
    parts = 100 * np.array([list(each.values()) for each in by_kind])
    totals = parts.sum(axis=1)
    starts = parts.cumsum(axis=1) - parts
    bars = [axes.barh(range(len(rows)), parts[:, n], 0.65, starts[:, n], color=colour(n)) for n in range(len(kinds))]
    axes.bar_label(bars[-1], [f"{total:.2f}" for total in totals], padding=4)
    axes.set_yticks(range(len(rows)), list(map(_tick, rows)))
    axes.set(xlabel="Points of win probability given up in a game", xlim=(0, max(1.15 * totals.max(), 0.1)))
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    add_legend(figure, bars, kinds)
    return figure
