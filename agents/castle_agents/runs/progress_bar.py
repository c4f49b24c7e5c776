"""Shows a run on stderr: a bar on a terminal, and a line for each evaluation everywhere."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from castle_env.plain_text import printable


def describe_rate(row: Mapping[str, float]) -> str:
    """The win rates in a row of progress.csv, with their intervals."""
    text = f"{row['win_rate']:.1%} ({row['ci_low']:.1%} to {row['ci_high']:.1%}, {row['episodes']:,.0f} games)"
    if "luck_adjusted" in row:
        rate, low, high = (row[f"luck_adjusted{end}"] for end in ("", "_low", "_high"))
        text += f", luck-adjusted {rate:.1%} ({low:.1%} to {high:.1%})"
    return text


class ProgressBar:
    """A run that is not `alone` shares stderr with others, so it draws no bar, and names itself on every line."""

    def __init__(self, name: str, total_steps: int, steps: int, *, alone: bool = True) -> None:
        self._prefix = "" if alone else f"{printable(name)}: "
        self._console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        self._bar = Progress(
            BarColumn(bar_width=24),
            TaskProgressColumn(),
            TimeRemainingColumn(),
            TextColumn("{task.description}"),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not (alone and self._console.is_terminal),
        )
        self._task = self._bar.add_task("", total=total_steps, completed=steps)
        self._console.print(printable(f"Training {name}: {steps:,} of {total_steps:,} steps done"))

    def __enter__(self) -> Self:
        if not self._bar.disable:
            self._bar.start()
        return self

    def __exit__(self, *_error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, steps: int, speed: float, latest: Mapping[str, float]) -> None:
        win_rate = f"  win rate {latest['win_rate']:.1%}" if latest else ""
        self._bar.update(self._task, completed=steps, description=f"{speed:,.0f} steps/s{win_rate}")

    def announce(self, row: Mapping[str, float]) -> None:
        # The run's mean, since the last update is cut to end on the budget and its own speed misleads.
        speed = row["steps"] / max(row["seconds"], 1e-3)
        self._console.print(
            f"{self._prefix}step {row['steps']:>13,}  {row['seconds']:>6,.0f} s  {speed:>8,.0f} steps/s  "
            f"wins {describe_rate(row)}"
        )
