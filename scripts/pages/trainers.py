"""Measures the trainers, and rewrites the tables in docs/trainers.md and docs/cluster.md. Needs both extras."""

import csv
import platform
import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import torch
import typer

from castle_agents.benchmark.evaluate import win_rate
from castle_agents.experiments import launch
from castle_agents.networks.weights_file import LAST_WEIGHTS, load_weights
from castle_agents.planning.solver import solve
from castle_agents.runs.folder import PROGRESS_FILE
from scripts.pages.parts import DOCS, rewrite, table

ROOT = Path(__file__).resolve().parents[2]
TASK = "guardroom"
GAMES, SEED = 20_000, 1  # not the series that a run is evaluated on while it trains
EXAMPLES = {"maskable_ppo": "sb3-contrib MaskablePPO", "torchrl_mappo": "TorchRL MAPPO", "plain_ppo": "Plain PyTorch"}
RUNS = {
    "`castle train`": ("task", f"game.pack={TASK}", "steps=2000000"),
    "RLlib, shared policy": ("rllib",),
    "RLlib, a policy for each seat": ("rllib", "rllib.policies=per_seat"),
}
TIMED = ("game={pack: standard}", "steps=10000", "evaluation={every: 1, episodes: 1}")
LOADS = (((64, 64), 1), ((64, 64), 4), ((512, 512), 4))  # hidden layers, epochs


def trained(config: str, *overrides: str) -> tuple[Any, list[dict[str, str]]]:
    """A run's last weights, and the rows of its progress.csv."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = launch.train(config, Path(scratch, "run"), dict(each.split("=") for each in overrides)).folder
        rows = csv.DictReader((folder / PROGRESS_FILE).read_text(encoding="utf-8").splitlines())
        return load_weights(folder / LAST_WEIGHTS), list(rows)


def contenders() -> Iterator[tuple[str, Any, int]]:
    """Each one's name, policy and steps of training."""
    for name, arguments in RUNS.items():
        policy, rows = trained(*arguments)
        yield name, policy, int(rows[-1]["steps"])
    for stem, name in EXAMPLES.items():
        example = runpy.run_path(str(ROOT / "examples" / f"{stem}.py"))
        yield f"[{name}](../examples/{stem}.py)", example["train"](), example["STEPS"]


def wins() -> str:
    optimum = solve(TASK).win_probability
    rows = []
    for name, policy, steps in contenders():
        rate = win_rate(policy, pack=TASK, episodes=GAMES, seed=SEED)
        interval = f"{100 * rate.low:.1f} to {100 * rate.high:.1f}"
        rows.append((name, f"{steps:,}", f"{rate.value:.1%}", interval, f"{optimum:.1%}"))
        print(*rows[-1], file=sys.stderr)
    note = f"Each was trained with one seed. Its last weights took the likeliest legal action in {GAMES:,} games."
    header = ("Trainer", "Steps", "Win rate", "95% interval", "Optimum")
    return f"{table(header, rows)}\n{note}\nThe versions were {versions('sb3-contrib', 'torchrl', 'ray', 'torch')}.\n"


def cluster() -> str:
    rows = []
    for widths, epochs in LOADS:
        load = (f"network={{policy: {list(widths)}, value: {list(widths)}}}", f"ppo.epochs={epochs}")
        updates = trained("rllib", *TIMED, *load)[1][1:]  # the first one warms up
        runner, learner = (
            statistics.median(float(row[f"{part}_steps_per_cpu_second"]) for row in updates)
            for part in ("runner", "learner")
        )
        speeds = (runner, learner, *(1 / (1 / (count * runner) + 1 / learner) for count in (1, 4, 16)))
        alone = built_in_rate(*load)
        rows.append((str(list(widths)), str(epochs), *(f"{each:,.0f}" for each in (*speeds, alone))))
        print(*rows[-1], file=sys.stderr)
    predicted = ("Predicted for 1 runner", "For 4 runners", "For 16 runners")
    header = ("Layers", "Epochs", "One runner, *r*", "The learner, *l*", *predicted, "Without RLlib")
    note = f"These are medians of {len(updates)} updates, on {platform.machine()} with {versions('ray', 'torch')}."
    return f"{table(header, rows)}\n{note}\n"


def built_in_rate(*load: str) -> float:
    """Steps for each CPU second of a whole run with the same settings and no RLlib."""
    began = time.process_time()
    rows = trained("rllib", TIMED[0], *load, "rllib=null", "precision=float32", "steps=60000",
                   "evaluation={episodes: 1}")[1]  # fmt: skip
    return int(rows[-1]["steps"]) / (time.process_time() - began)


def versions(*packages: str) -> str:
    return ", ".join(f"{name} {version(name)}" for name in packages)


def main(page: Annotated[Literal["trainers", "cluster"], typer.Argument()]) -> None:
    """Measure one page's table, and write it there."""
    torch.set_num_threads(1)
    rewrite(DOCS / f"{page}.md", {"measured": wins() if page == "trainers" else cluster()})


if __name__ == "__main__":
    typer.run(main)
