"""Trains the default PPO on 1, 20 and 1,000 generated packs, and writes the curve in docs/generated.md.

The runs are those of the task `generated-3`, with half its budget. Those that are there are not trained again.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from castle_agents import evaluate, train
from castle_agents.reports.drawing import add_legend, colour, panels, save_figure
from castle_agents.reports.tables import points
from scripts.pages.parts import DOCS, rewrite, table

TRAINING_POOLS = {1: "generated:0", 20: "generated:0-19", 1000: "generated:train"}
TESTS = ("generated:test", "standard", "unseen")
SEEDS = (0, 1, 2)
STEPS = 10_000_000
GAMES = 4000
PICTURE = "images/generalisation.png"


def trained(pool: str, folder: Path) -> Path:
    for seed in SEEDS:
        settings = {"task": "generated-3", "game.pack": pool, "steps": STEPS, "seed": seed, "threads": 1}
        train("ppo", folder / f"seed-{seed}", settings, resume=True)
    return folder


def lead(runs: Path, pack: str) -> list[float]:
    """Over the heuristic on the same games, with its interval."""
    row, _ = evaluate([runs, "heuristic"], pack=pack, episodes=GAMES, regret=False, threads=1).report["policies"]
    assert row["difference"]
    return [row["difference"]["value"], row["difference"]["ci_low"], row["difference"]["ci_high"]]


def draw(leads: np.ndarray, names: list[str]) -> None:
    """`leads` is [training pool, test, the value and its interval]."""
    figure, (axes,) = panels(1, 5.5, 3.8, "The default PPO's lead over the heuristic, with 95% intervals")
    handles = []
    for number, (values, lows, highs) in enumerate(100 * leads.transpose(1, 2, 0)):
        handles += axes.plot(list(TRAINING_POOLS), values, "o-", color=colour(number))
        axes.fill_between(list(TRAINING_POOLS), lows, highs, color=colour(number), alpha=0.15, linewidth=0)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="Packs trained on", ylabel="Points of win rate")
    axes.set_xticks(list(TRAINING_POOLS), [f"{count:,}" for count in TRAINING_POOLS])
    add_legend(figure, handles, names)
    save_figure(figure, DOCS / PICTURE)


def main(runs: Annotated[Path, typer.Option(help="Where the runs train, and resume.")] = Path("runs/curve")) -> None:
    folders = {pool: trained(pool, runs / str(count)) for count, pool in TRAINING_POOLS.items()}
    leads = np.array([[lead(folder, pack) for pack in (pool, *TESTS)] for pool, folder in folders.items()])
    draw(leads, ["its training packs", *TESTS])
    columns = ["Packs trained on", "On those", *(f"On `{name}`" for name in TESTS)]
    rows = [[f"{count:,}", *(points(*each) for each in row)] for count, row in zip(TRAINING_POOLS, leads, strict=True)]
    note = (
        f"Each figure is a lead in points, with its 95% interval. It pools {len(SEEDS)} seeds, which trained for "
        f"{STEPS:,} steps and then played {GAMES:,} games each."
    )
    picture = f"![The generalisation curve]({PICTURE})"
    rewrite(DOCS / "generated.md", {"curve": f"{picture}\n\n{table(columns, rows)}\n{note}"})


if __name__ == "__main__":
    typer.run(main)
