"""A report as one picture."""

from __future__ import annotations

import math
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from castle_agents.balance.options import NEVER
from castle_agents.balance.rankings import Row
from castle_agents.balance.report import Report
from castle_agents.balance.tables import heading, name_of, shortened
from castle_agents.reports.drawing import draw_intervals, frame, label

_MOST_OPTIONS = 14
_ROW_INCHES, _FRAME_ROWS = 0.22, 4
_WIN_RATE, _POINTS = "Games won (%)", "Points of win rate"


class _Panel(NamedTuple):
    title: str
    unit: str
    rows: list[Row]
    measures: dict[str, str]  # each with its name in the legend


def plot_of(report: Report) -> Figure:
    shown = shortened(report)
    options = [row for row in report["options"] if row["best_edge"]]
    options.sort(key=lambda row: (row["verdict"] != NEVER, row["best_edge"]["value"]))
    edges = {"best_edge": "at best", "average_edge": "on average"}
    left = [
        _Panel("Party sizes", _WIN_RATE, shown["sizes"], {"heuristic": "heuristic", "random": "random"}),
        _Panel("Strongest and weakest parties", _WIN_RATE, shown["parties"], {"win_rate": ""}),
        _Panel("Items: starting with one", _POINTS, shown["items"], {"effect": ""}),
    ]
    right = [
        _card_panel("Chapters", shown["chapters"]),
        _card_panel("Bosses", shown["bosses"]),
        _Panel("Weakest options, against the strongest other", _POINTS, options[:_MOST_OPTIONS], edges),
    ]
    columns = [[panel for panel in column if panel.rows] for column in (left, right)]
    heights = [[len(panel.rows) + _FRAME_ROWS for panel in column] for column in columns]
    figure = Figure(figsize=(13, 0.6 + _ROW_INCHES * max(map(sum, heights))), layout="constrained")
    figure.suptitle(heading(report | {"pack": label(report["pack"])}), fontsize=12)
    for side, column, ratios in zip(figure.subfigures(1, 2, squeeze=False)[0], columns, heights, strict=True):
        stack = side.subplots(len(column), squeeze=False, height_ratios=[rows - _FRAME_ROWS + 1 for rows in ratios])
        for axes, panel in zip(stack[:, 0], column, strict=True):
            _draw(axes, panel)
    return figure


def _card_panel(kind: str, rows: list[Row]) -> _Panel:
    if any(row["effect"] for row in rows):
        return _Panel(f"{kind}: castles with the card, against the rest", _POINTS, rows, {"effect": ""})
    return _Panel(f"{kind}: how often the card ends the game", "Share of its turns (%)", rows, {"deaths": ""})


def _draw(axes: Axes, panel: _Panel) -> None:
    series = [[_in_points(row[measure]) for row in panel.rows] for measure in panel.measures]
    handles = draw_intervals(axes, series, [_tick(row) for row in panel.rows])
    axes.axvline(0, color="black", linewidth=0.8)
    for tick, row in zip(axes.get_yticklabels(), panel.rows, strict=True):
        if row.get("verdict") == NEVER:
            tick.set_fontweight("bold")
    axes.set_title(panel.title, fontsize=10, loc="left")
    marked = any(row.get("verdict") == NEVER for row in panel.rows)
    axes.set_xlabel(panel.unit + f" (bold: {NEVER})" * marked, fontsize=9)
    axes.tick_params(labelsize=8.5)
    frame(axes)
    if len(handles) > 1:
        axes.legend(handles, panel.measures.values(), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def _in_points(estimate: Row | None) -> list[float]:
    return [100 * estimate[key] if estimate else math.nan for key in ("value", "ci_low", "ci_high")]


def _tick(row: Row) -> str:
    if "characters" in row:
        return ", ".join(map(label, row["characters"]))
    return label(name_of(row)) + (f": {label(row['label'])}" if "label" in row else "")
