"""Trains a config at every point of a grid, and ranks the settings."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from math import prod
from pathlib import Path

import numpy as np

from castle_agents.evaluation.statistics import Rate, across_runs
from castle_agents.policies.network import load_weights
from castle_agents.policies.user_code import split_outside_values, trusting
from castle_agents.reports.tables import Cell, Table, csv_text, percent, points
from castle_agents.runs.evaluation import fresh_wins
from castle_agents.runs.loop import TrainingFailedError
from castle_agents.trainers.launch import plan_runs, train_planned
from castle_env.documents.words import fold_keyword, quote
from castle_env.errors import CastleError
from castle_env.plain_text import printable

FORMAT = 1
RANKING_FILE = "sweep.csv"
MAX_RUNS = 1000
_LONGEST_NAME = 120


@dataclass
class Setting:
    values: dict[str, str]
    folder: Path
    wins: list[np.ndarray] = field(default_factory=list)  # for each seed that finished, by party size and game

    @property
    def has_failed(self) -> bool:
        return not self.wins


def sweep(
    source: str, grid: Sequence[str], seeds: Sequence[int], out: Path, overrides: Sequence[str], episodes: int
) -> list[Setting]:
    """The settings, the best first. Runs that `out` holds already are taken up."""
    axes = _read_grid(grid)
    if (count := prod(map(len, axes.values())) * len(seeds)) > MAX_RUNS:
        raise CastleError(f"--grid: makes {count:,} runs, over the limit of {MAX_RUNS:,}")
    points_ = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    settings = [Setting(values, out / _folder_name(values)) for values in points_]
    # Every setting is checked before the first is trained.
    plans = [
        plan_runs(source, each.folder, [*overrides, *map("=".join, each.values.items())], seeds, resume=True)
        for each in settings
    ]
    for setting, plan in zip(settings, plans, strict=True):
        try:
            for run in train_planned(plan):
                with trusting(run.trusted):
                    setting.wins.append(fresh_wins(plan.configs[run.folder], run.folder, load_weights(run), episodes))
        except TrainingFailedError as error:  # finding that out is part of a sweep
            setting.wins.clear()
            print(printable(f"note: {setting.folder}: {error}"), file=sys.stderr)
    return sorted(settings, key=lambda each: 1 if each.has_failed else -across_runs(each.wins).value)


def ranking(settings: Sequence[Setting]) -> Table:
    rows: list[list[Cell]] = []
    for setting in settings:
        figures: list[Cell] = ["failed", None, None, None]
        if not setting.has_failed:
            rate, gap = _rates(setting, settings[0])
            seeds = ", ".join(f"{each.mean():.1%}" for each in setting.wins)
            figures = [percent(*rate[:3]), points(*gap[:3]) if gap else None, seeds, f"{rate.episodes:,}"]
        rows.append([*setting.values.values(), *figures])
    keys = list(settings[0].values)
    columns = [*keys, "win rate", "from the best", "each seed", "games a seed"]
    return Table("Each run's best weights on fresh games, with 95% intervals", columns, rows, len(keys))


def ranking_csv(settings: Sequence[Setting]) -> str:
    lines: list[Sequence[Cell]] = []
    for setting in settings:
        rate, gap = (None, None) if setting.has_failed else _rates(setting, settings[0])
        figures = *(rate or [None] * 4), *(gap[:3] if gap else [None] * 3)
        lines.append([*setting.values.values(), *figures, len(setting.wins), setting.folder.name, FORMAT])
    header = "win_rate ci_low ci_high episodes difference difference_low difference_high seeds folder format"
    return csv_text([[*settings[0].values, *header.split()], *lines])


def _rates(setting: Setting, best: Setting) -> tuple[Rate, Rate | None]:
    return across_runs(setting.wins), None if setting is best else across_runs(setting.wins, best.wins)


def _read_grid(grid: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for axis in grid:
        key, _, text = (part.strip() for part in axis.partition("="))
        values = [value.strip() for value in split_outside_values(text, ",") if value.strip()]
        if not key or not values:
            raise CastleError(f"--grid {quote(axis)}: write KEY=A,B, such as ppo.learning_rate=1e-3,3e-3")
        if fold_keyword(key) == "seed":
            raise CastleError(f"--grid {quote(axis)}: seeds are pooled, so give them with --seeds")
        if fold_keyword(key) in map(fold_keyword, axes) or len(set(values)) < len(values):
            raise CastleError(f"--grid {quote(axis)}: give each key once, and each of its values once")
        axes[key] = values
    return axes


def _folder_name(values: dict[str, str]) -> str:
    """The same for a setting whatever else the grid holds, so that a sweep can be widened."""
    name = ",".join(map("=".join, sorted(values.items())))
    safe = re.sub(r"[^a-z\d_.,=-]+", "_", name.lower())[:_LONGEST_NAME]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
