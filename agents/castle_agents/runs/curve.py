"""The picture of a run's learning curve, which the run keeps up to date in its folder."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from castle_agents.runs.logs import ADJUSTED_RATE, PLAIN_RATE
from castle_env.errors import CastleError
from castle_env.plain_text import printable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SHARE_OF_THE_TIME = 0.01  # that a run may spend on drawing again
_MOST_MARKERS = 40
DRAWING = threading.Lock()  # Matplotlib is not safe in several threads at once


class CurveFile:
    """Draws at the first evaluation and at the end. In between it skips any that would slow the run."""

    def __init__(self, path: Path, budget: int) -> None:
        self._path = path
        self._budget = budget
        self._not_before = 0.0

    @property
    def is_due(self) -> bool:
        """Whether the run has trained long enough since the last drawing to pay for another."""
        return time.monotonic() >= self._not_before

    def draw(self, evaluations: Sequence[Mapping[str, float]], heuristic: Mapping[str, float]) -> None:
        """Replace the file. The arguments are those of `curve_figure`."""
        from castle_agents.reports.drawing import save_figure  # Matplotlib is slow to import

        began = time.thread_time()
        try:
            with DRAWING:
                save_figure(curve_figure(evaluations, heuristic, self._budget), self._path)
        except CastleError as error:  # a viewer may hold the file open, which is no reason to stop training
            print(printable(f"note: {error}"), file=sys.stderr)
        self._not_before = time.monotonic() + (time.thread_time() - began) / _SHARE_OF_THE_TIME


def curve_figure(evaluations: Sequence[Mapping[str, float]], heuristic: Mapping[str, float], budget: int) -> Figure:
    """Plot a run's win rate against its steps.

    Args:
        evaluations: Rows of progress.csv.
        heuristic: Its `win_rate`, `ci_low`, `ci_high` and `episodes` on the same games, or nothing.
        budget: The run's steps, where the axis ends.
    """
    from matplotlib.ticker import EngFormatter, PercentFormatter

    from castle_agents.reports.drawing import colour, line_style, panels

    figure, (axes,) = panels(1, 5.4, 4.0, "The run's own evaluations, with 95% intervals")
    series = {"as played": PLAIN_RATE, "luck-adjusted": ADJUSTED_RATE}
    for number, (name, columns) in enumerate(series.items()):
        if rows := [row for row in evaluations if row.keys() >= set(columns)]:
            steps, rates, lows, highs = ([row[column] for row in rows] for column in ("steps", *columns))
            if len(rows) > 1:
                axes.fill_between(steps, lows, highs, color=colour(number), alpha=0.2, linewidth=0)
            else:
                axes.vlines(steps, lows, highs, color=colour(number), alpha=0.2, linewidth=6)
            marker = "." if len(rows) <= _MOST_MARKERS else ""
            axes.plot(steps, rates, marker=marker, label=f"{name}, now {rates[-1]:.1%}", **line_style(number))
    if heuristic:
        name = f"heuristic, {heuristic['win_rate']:.1%} of {heuristic['episodes']:,.0f} games"
        axes.axhline(heuristic["win_rate"], color="black", linestyle="--", linewidth=1, label=name)
        axes.axhspan(heuristic["ci_low"], heuristic["ci_high"], color="black", alpha=0.07, linewidth=0)
    last_step = max([budget, *(row["steps"] for row in evaluations)])
    axes.set(xlabel="Training steps", ylabel="Win rate", xlim=(0, 1.02 * last_step), ylim=(0, None))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(color="#e3e3e3")
    if axes.lines:
        figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure
