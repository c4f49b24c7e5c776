"""Benchmarks the private game's teams, and rewrites the tables and the plot of docs/private.md."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from castle_agents import evaluate
from castle_agents.benchmark import plots
from castle_agents.benchmark.figures import win_cell
from castle_agents.benchmark.report import Row
from castle_agents.reports.drawing import colour, save_figure
from scripts.pages.parts import DOCS, rewrite, table

# By the number of symbols: each learner's name, and its folder of seeds.
LEARNERS = {
    0: {"MAPPO": "mappo", "VDN": "vdn"},
    4: {"MAPPO, value code": "signals", "MAPPO, signals": "mappo_signals"},
}
OTHERS = {
    0: {"Random": "random", "Scripted": "heuristic"},
    4: {"Scripted, signals": "heuristic", "`pretrained`, signals": "pretrained"},
}
CODES = "heuristic:1234", "heuristic:2143", "heuristic:4321"
CEILING = "Open `expert`"


def team_row(policy: Row) -> list[str]:
    runs = [run["curve"] for run in policy["runs"] if run["curve"]]
    steps, seconds = (sum(curve[key][-1] for curve in runs) / max(len(runs), 1) for key in ("steps", "seconds"))
    seeds = ", ".join(f"{run['win_rate']:.1%}" for run in policy["runs"])
    training = [seeds, f"{steps / 1e6:.0f} million", f"{seconds / 60:.1f}"]
    return [policy["name"], win_cell(policy), f"{policy['episodes']:,}", *(training if runs else [""] * 3)]


def cross_row(name: str, policies: list[Any], signals: int, games: int) -> list[str]:
    """Every pair of a first seat and two others, pooled by whether the two are the same."""
    (cross,) = evaluate(policies, env="private", signals=signals, episodes=games, cross_play=True).report["cross_play"]
    cells = [(row == column, cell) for row, cells in enumerate(cross["matrix"]) for column, cell in enumerate(cells)]

    def span(same: bool) -> str:
        rates = [cell["win_rate"] for is_same, cell in cells if is_same == same]
        return f"{sum(rates) / len(rates):.1%} ({min(rates):.1%} to {max(rates):.1%})"

    reach = max(cell["ci_high"] - cell["win_rate"] for _, cell in cells)
    return [name, span(True), span(False), f"± {100 * reach:.1f} points"]


def draw(learned: list[Row], levels: list[Row]) -> None:
    figure = plots.learning_curves(learned)
    (axes,) = figure.axes
    for level in levels:
        axes.axhline(level["win_rate"], color=colour(6), linewidth=0.8, linestyle=":")
        place: Any = {"xycoords": ("axes fraction", "data"), "xytext": (3, 2), "textcoords": "offset points"}
        axes.annotate(level["name"].replace("`", ""), (0, level["win_rate"]), fontsize=8, **place)
    axes.set_ylim(0, max(level["win_rate"] for level in levels) + 0.04)
    save_figure(figure, DOCS / "images" / "private-learning-curves.png")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument(
        "--runs", type=Path, default=Path("runs/private"), help="holds a folder of seeds for each config"
    )
    parser.add_argument(
        "--games", type=int, default=10_000, help="for each team; mixed ones play a fifth, the expert a tenth"
    )
    options = parser.parse_args()
    policies = evaluate({CEILING: "expert"}, players=3, episodes=options.games // 10).report["policies"]
    mixed = []
    for signals, learners in LEARNERS.items():
        runs = {name: options.runs / config for name, config in learners.items()}
        policies += evaluate(runs | OTHERS[signals], env="private", signals=signals, episodes=options.games).report[
            "policies"
        ]
        several = {name: folder for name, folder in runs.items() if len(list(folder.iterdir())) > 1}
        mixed += [cross_row(f"Seeds of {name}", [at], signals, options.games // 5) for name, at in several.items()]
    mixed.append(
        cross_row(f"Scripted codes {', '.join(code[-4:] for code in CODES)}", list(CODES), 4, options.games // 5)
    )
    policies.sort(key=lambda policy: -policy["win_rate"])
    learned = [policy for policy in policies if policy["runs"][0]["curve"]]
    draw(learned, [each for each in policies if each not in learned])
    columns = ["Team", "Win rate", "Games", "Each seed's win rate", "Steps for each seed", "Minutes for each seed"]
    note = (
        f"Each pairing played {options.games // 5:,} games. A cell has the mean win rate of the pairings, with the "
        "lowest and the highest in brackets."
    )
    cross = table(["Policies", "With copies of itself", "With one of the others", "95% interval of a pairing"], mixed)
    parts = {"baselines": table(columns, map(team_row, policies)), "cross-play": f"{cross}\n{note}"}
    rewrite(DOCS / "private.md", parts)


if __name__ == "__main__":
    main()
