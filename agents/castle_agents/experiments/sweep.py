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

from castle_agents.evaluation.statistics import Rate, pooled_difference, pooled_win_rate
from castle_agents.experiments.launch import train_planned
from castle_agents.experiments.plans import (
    Plan,
    Precedent,
    plan_runs,
    precedent_in,
    say_what_is_kept,
    trained_runs_under,
)
from castle_agents.experiments.side_by_side.scheduling import train_side_by_side
from castle_agents.experiments.side_by_side.workers import Workers
from castle_agents.networks.weights_file import load_weights
from castle_agents.reports.tables import Cell, Table, csv_text, percent, points
from castle_agents.runs.evaluation import fresh_wins
from castle_agents.runs.folder import PACK_FILE
from castle_agents.runs.loop import TrainingFailedError
from castle_agents.runs.trained_run import TrainedRun
from castle_agents.user_code import find_factory, require_trust, split_outside_values, trusting
from castle_env.documents.words import fold_keyword, quote
from castle_env.errors import CastleError
from castle_env.packs.loading import load_pack
from castle_env.plain_text import printable

FORMAT = 1
RANKING_FILE = "sweep.csv"
MAX_RUNS = 1000
_LONGEST_NAME = 120


@dataclass
class Setting:
    """One point of the grid."""

    values: dict[str, str]  # by dotted key, as they were typed
    folder: Path
    wins: list[np.ndarray] = field(default_factory=list)  # for each seed that finished, by party size and game

    @property
    def has_failed(self) -> bool:
        return not self.wins

    @property
    def overrides(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.values.items()]

    @property
    def pack_choice(self) -> tuple[str, ...]:
        """The same for settings that play the same pack."""
        return tuple(value for key, value in self.values.items() if fold_keyword(key) in ("game", "game.pack"))

    @property
    def win_rate(self) -> Rate:
        return pooled_win_rate(np.array(self.wins))


def sweep(
    source: str,
    grid: Sequence[str],
    seeds: Sequence[int],
    out: Path,
    overrides: Sequence[str],
    episodes: int,
    workers: Workers | None = None,
) -> list[Setting]:
    """Check every setting, and then train each once for each seed. Runs that `out` holds already are taken up.

    Args:
        source: A bundled config's name, or a path.
        grid: `KEY=A,B` for each key to vary.
        seeds: Those of each setting's runs.
        out: The folder for the settings' folders.
        overrides: `--set` arguments, for every setting.
        episodes: The fresh games that each run plays with each party size.
        workers: Those that train the runs side by side. Without any, this process trains one after another.

    Returns:
        The settings, the best first.
    """
    axes = _read_grid(grid)
    if (count := prod(map(len, axes.values())) * len(seeds)) > MAX_RUNS:
        raise CastleError(f"--grid: makes {count:,} runs, over the limit of {MAX_RUNS:,}")
    points_ = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    settings = [Setting(values, out / _folder_name(values)) for values in points_]
    plans = _plan(settings, source, overrides, seeds)
    outcomes = train_side_by_side(plans, workers) if workers else map(_train_here, plans)
    for setting, plan, runs in zip(settings, plans, outcomes, strict=True):
        if isinstance(runs, TrainingFailedError):  # finding that out is part of a sweep
            print(printable(f"note: {setting.folder}: {runs}"), file=sys.stderr)
            continue
        for run in runs:
            with trusting(run.trusted):
                setting.wins.append(fresh_wins(plan.configs[run.folder], run.folder, load_weights(run), episodes))
    return sorted(settings, key=lambda each: 1 if each.has_failed else -each.win_rate.value)


def _train_here(plan: Plan) -> list[TrainedRun] | TrainingFailedError:
    try:
        return list(train_planned(plan))
    except TrainingFailedError as error:
        return error


def _plan(settings: Sequence[Setting], source: str, overrides: Sequence[str], seeds: Sequence[int]) -> list[Plan]:
    """A plan for each setting, such that all of their runs differ only by the grid and their seeds."""
    precedents: dict[tuple[str, ...], Precedent] = {}
    for setting in settings:
        arguments = [*overrides, *setting.overrides]
        if setting.pack_choice not in precedents and (found := precedent_in(setting.folder, source, arguments)):
            precedents[setting.pack_choice] = found
            say_what_is_kept(found, source, arguments)
    outlived = next((each.run for each in precedents.values() if each.outlived_its_config), None)
    plans = []
    for setting in settings:
        precedent = precedents.get(setting.pack_choice)
        if outlived and not precedent:
            raise CastleError(f"{outlived}: has other settings than {source} now has; give a new pack a new --out")
        if precedent:
            _check_same_pack(setting.folder, precedent.run)
        arguments = [*overrides, *setting.overrides]
        plans.append(plan_runs(source, setting.folder, arguments, seeds, resume=True, precedent=precedent))
    for setting, plan in zip(settings, plans, strict=True):
        _check_what_it_names(setting, plan)
    return plans


def _check_same_pack(folder: Path, precedent: Path) -> None:
    for run in trained_runs_under(folder):
        if load_pack(run / PACK_FILE) != load_pack(precedent / PACK_FILE):
            raise CastleError(
                f"{run} and {precedent} played different packs, so they cannot be ranked together; "
                "move one setting's runs away, or choose another --out"
            )


def _check_what_it_names(setting: Setting, plan: Plan) -> None:
    """Otherwise a slip in a name would show only when the setting's turn came."""
    config = next(iter(plan.configs.values()))
    with trusting(plan.vouched):
        require_trust(setting.folder, config.imported_code)  # even a finished run must play, to be ranked
    if not trained_runs_under(setting.folder):
        try:
            for name in config.imported_code:
                find_factory(name)
            if weights := getattr(config, "first_weights", None):
                load_weights(weights, to_play=False)
            if config.device != "cpu":
                from castle_agents.algorithms.common.torch_setup import device_named  # imports torch, which is slow

                device_named(config.device)
        except CastleError as error:
            raise CastleError(f"{', '.join(setting.overrides)}: {error}") from error.__cause__


def ranking(settings: Sequence[Setting]) -> Table:
    """The table of settings that `sweep` has ranked."""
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
    legend = {"from the best": "the win rate minus the first row's on the same games, in percentage points."}
    return Table("Each run's best weights on fresh games, with 95% intervals", columns, rows, len(keys), legend)


def ranking_csv(settings: Sequence[Setting]) -> str:
    """The same, as the text of sweep.csv."""
    lines: list[Sequence[Cell]] = []
    for setting in settings:
        rate, gap = (None, None) if setting.has_failed else _rates(setting, settings[0])
        figures = *(rate or [None] * 4), *(gap[:3] if gap else [None] * 3)
        lines.append([*setting.values.values(), *figures, len(setting.wins), setting.folder.name, FORMAT])
    header = "win_rate ci_low ci_high episodes difference difference_low difference_high seeds folder format"
    return csv_text([[*settings[0].values, *header.split()], *lines])


def _rates(setting: Setting, best: Setting) -> tuple[Rate, Rate | None]:
    return setting.win_rate, None if setting is best else pooled_difference(np.array(setting.wins), np.array(best.wins))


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
