"""A sweep's result: its settings in order, as a table and as a file."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import numpy as np

from castle_agents.evaluation.statistics import Rate, pooled_difference, pooled_win_rate
from castle_agents.experiments.precedent import trained_runs_under
from castle_agents.reports.tables import Cell, Table, csv_text, percent, points
from castle_env.files import write_new

FORMAT = 1


@dataclass
class Setting:
    """One point of the grid."""

    values: dict[str, str]  # by dotted key, as they were typed
    folder: Path
    wins: list[np.ndarray] = field(default_factory=list)  # for each seed, by party size and game; none if it failed
    has_ended_early: bool = False  # whether a callback ended any of its runs before the budget was spent

    @property
    def is_ranked(self) -> bool:
        """Only runs that have spent their budget are pooled and compared."""
        return bool(self.wins) and not self.has_ended_early

    @property
    def overrides(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.values.items()]

    @property
    def win_rate(self) -> Rate:
        return pooled_win_rate(np.array(self.wins))


def table(settings: Sequence[Setting]) -> Table:
    """The settings, which come with the best first."""
    rows: list[list[Cell]] = []
    for setting in settings:
        seeds = ", ".join(f"{each.mean():.1%}" for each in setting.wins)
        figures: list[Cell] = ["failed", None, None, None]
        if setting.is_ranked:
            rate, gap = _rates(setting, settings[0])
            figures = [percent(*rate[:3]), points(*gap[:3]) if gap else None, seeds, f"{rate.episodes:,}"]
        elif setting.wins:
            figures = ["ended early", None, seeds, f"{setting.wins[0].size:,}"]
        rows.append([*setting.values.values(), *figures])
    keys = list(settings[0].values)
    columns = [*keys, "win rate", "from the best", "each seed", "games a seed"]
    legend = {"from the best": "the win rate minus the first row's on the same games, in percentage points."}
    return Table("Each run's best weights on fresh games, with 95% intervals", columns, rows, len(keys), legend)


def as_csv(settings: Sequence[Setting]) -> str:
    """The same, as the text of sweep.csv."""
    lines: list[Sequence[Cell]] = []
    for setting in settings:
        rate, gap = _rates(setting, settings[0]) if setting.is_ranked else (None, None)
        figures = *(rate or [None] * 4), *(gap[:3] if gap else [None] * 3)
        pooled_seeds = len(setting.wins) if rate else 0
        lines.append([*setting.values.values(), *figures, pooled_seeds, setting.folder.name, FORMAT])
    header = "win_rate ci_low ci_high episodes difference difference_low difference_high seeds folder format"
    return csv_text([[*settings[0].values, *header.split()], *lines])


def save(settings: Sequence[Setting], out: Path) -> Path:
    """Write sweep.csv, or sweep-2.csv and so on where another sweep's ranking would be lost."""
    content = as_csv(settings).encode()
    paths = (out / ("sweep.csv" if number == 1 else f"sweep-{number}.csv") for number in count(1))
    path = next(path for path in paths if not path.exists() or _supersedes(settings, content, path))
    return write_new(path, content, overwrite=path.exists())


def _supersedes(settings: Sequence[Setting], content: bytes, earlier: Path) -> bool:
    """Whether this ranking has each setting of the earlier one, with all of its seeds and at least as many games."""
    by_folder = {setting.folder.name: setting for setting in settings}

    def is_kept(row: dict[str, str]) -> bool:
        setting = by_folder[row["folder"]]
        if not int(row["seeds"]):
            return True
        has_every_seed = len(setting.wins) >= max(int(row["seeds"]), len(trained_runs_under(setting.folder)))
        return setting.is_ranked and has_every_seed and setting.win_rate.episodes >= float(row["episodes"])

    with suppress(OSError, ValueError, LookupError, TypeError, csv.Error):
        text = earlier.read_bytes()
        rows = list(csv.DictReader(text.decode().splitlines()))
        return text == content or (bool(rows) and all(map(is_kept, rows)))
    return False


def _rates(setting: Setting, best: Setting) -> tuple[Rate, Rate | None]:
    return setting.win_rate, None if setting is best else pooled_difference(np.array(setting.wins), np.array(best.wins))
