"""Benchmarks what a judge has taught, and rewrites the tables of docs/imitation.md and one in docs/private.md."""

from __future__ import annotations

from pathlib import Path
from statistics import fmean
from typing import Any

from castle_agents import evaluate
from castle_agents.benchmark.figures import adjusted_cell, adjusted_difference_cell, regret_cell, win_cell
from castle_agents.planning.solver.tasks import TASKS
from scripts.pages.parts import DOCS, make_tables, rewrite, table

PAGE = DOCS / "imitation.md"
# Each config, with what it learns from. The first is the control.
RECIPES = {"quick": "The game's own reward", "regret": "The expert's regret", "imitate": "The expert's action values"}


def rows_of(policies: Any, episodes: int, **options: Any) -> list[Any]:
    return evaluate(policies, episodes=episodes, **options).report["policies"]


def recipe_row(name: str, source: str, seeds: Any) -> list[str]:
    """From the benchmark's row for a folder of seeds."""
    curves = [run["curve"] for run in seeds["runs"]]
    rates, seconds = (f"{run['win_rate']:.1%}" for run in seeds["runs"]), (f"{c['seconds'][-1]:.0f}" for c in curves)
    return [
        f"`{name}`",
        source,
        win_cell(seeds),
        ", ".join(rates),
        f"{curves[0]['steps'][-1]:,.0f}",
        ", ".join(seconds),
    ]


def recipes(runs: Path) -> None:
    games = 20_000
    headings = ["Config", "Learns from", "Win rate", "Each seed's win rate", "Steps", "Each seed's seconds"]
    found = rows_of({name: runs / name for name in RECIPES}, games)
    rows = [recipe_row(name, source, seeds) for (name, source), seeds in zip(RECIPES.items(), found, strict=True)]
    note = f"Each seed played the same {games:,} games, with two prisoners on the standard pack."
    rewrite(PAGE, {"recipes": f"{note}\n\n{table(headings, rows)}"})


def tasks(runs: Path) -> None:
    games = 5000
    found = {task: rows_of([runs / "tasks" / task], games, pack=task)[0] for task in TASKS}
    rows = [[f"`{task}`", regret_cell(row)] for task, row in found.items()]
    rows.append(["Mean", f"{100 * fmean(row['regret']['value'] for row in found.values()):.2f}"])
    note = f"Each task was trained with one seed, and measured over {games:,} games."
    rewrite(PAGE, {"tasks": f"{note}\n\n{table(['Task', 'Exact regret, in points'], rows)}"})


def private(runs: Path) -> None:
    games, game = 10_000, dict[str, Any](env="private", players=3)
    teams = {
        "`apprentice`, signals": ("apprentice", 4),
        "`apprentice`, silent": ("apprentice", 0),
        "`private/imitate`, signals": (runs / "private-imitate", 4),
    }
    rows = []
    for name, (policy, signals) in teams.items():
        (row,) = rows_of([policy], games, signals=signals, **game)
        seeds = ", ".join(f"{run['win_rate']:.1%}" for run in row["runs"]) if len(row["runs"]) > 1 else ""
        rows.append([name, win_cell(row), f"{games:,}", seeds])
    rewrite(DOCS / "private.md", {"taught": table(["Team", "Win rate", "Games", "Each seed's win rate"], rows)})


def apprentice(_: Path) -> None:
    games, names = 2000, ["apprentice", "pretrained"]
    found = rows_of(names, games, players=[2, 3, 4], judge="expert", regret=False, baseline="pretrained")
    rows = [
        [f"`{name}`", *map(adjusted_cell, row["by_size"]), adjusted_cell(row), adjusted_difference_cell(row)]
        for name, row in zip(names, found, strict=True)
    ]
    headings = ["Policy", "2 prisoners", "3 prisoners", "4 prisoners", "Mean", "Points over `pretrained`"]
    note = f"These are luck-adjusted win rates on the standard pack, over {games:,} games for each party size."
    rewrite(PAGE, {"apprentice": f"{note}\n\n{table(headings, rows)}"})


if __name__ == "__main__":
    make_tables(__doc__, (recipes, tasks, private, apprentice), "runs/taught")
