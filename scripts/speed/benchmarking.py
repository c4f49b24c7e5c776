"""Time `castle benchmark` against another checkout, and on one thread against several. It needs a quiet machine.

Each figure is a whole command's wall time, start-up included, and the two sides take turns.
"""

from __future__ import annotations

import json
import resource
import time
from pathlib import Path
from statistics import median
from typing import Annotated, Any, NamedTuple

import typer

from castle_agents.evaluation.threads import usable_cores
from scripts.speed.against import HERE, run_castle

app = typer.Typer(help=__doc__, add_completion=False)
# If two benchmarks agree in all of these, they played the same games.
_OF_THE_GAMES = "win_rate", "mean_steps", "mean_depth", "habits", "survival", "losses_by_card"
_WARMING_UP = "--episodes 2"

Rounds = Annotated[int, typer.Option(min=1)]


class Side(NamedTuple):
    name: str
    tree: Path
    arguments: str


class Timing(NamedTuple):
    seconds: float
    cpu_seconds: float
    report: dict[str, Any]


def _timed(side: Side, more: str = "") -> Timing:
    began, cpu_before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = run_castle(side.tree, f"benchmark {side.arguments} {more} --json")
    seconds, cpu_after = time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    if done.returncode:
        raise SystemExit(f"{side.name}: {done.stderr}")
    return Timing(seconds, cpu_after - cpu_before, json.loads(done.stdout))


def _compare(slow: Side, fast: Side, rounds: int) -> tuple[Timing, Timing]:
    """Print each side's times and their ratio, and return the last timing of each."""
    start_ups = [min(_timed(side, _WARMING_UP).seconds for _ in range(2)) for side in (slow, fast)]
    pairs = [(_timed(slow), _timed(fast)) for _ in range(rounds)]
    for side, start_up, timings in zip((slow, fast), start_ups, zip(*pairs, strict=True), strict=True):
        seconds, cpu = (median(each[part] for each in timings) for part in range(2))
        print(f"{side.name}: {seconds:.2f} s, of which {start_up:.2f} s is start-up; {cpu:.2f} s of CPU")
    for what, (first, second) in {"in all": (0.0, 0.0), "after start-up": start_ups}.items():
        ratios = [(before.seconds - first) / (after.seconds - second) for before, after in pairs]
        print(f"{median(ratios):.2f} times as fast {what} ({min(ratios):.2f} to {max(ratios):.2f}, {rounds} rounds)")
    return pairs[-1]


@app.command()
def against(
    other: Annotated[Path, typer.Argument(exists=True, file_okay=False, resolve_path=True)],
    arguments: Annotated[str, typer.Argument(help="Those of `castle benchmark`.")] = "heuristic --episodes 20000",
    rounds: Rounds = 3,
) -> None:
    """This checkout beside another, each with its own defaults."""
    timings = _compare(Side(str(other), other, arguments), Side("this checkout", HERE, arguments), rounds)
    before, after = ([[row[key] for key in _OF_THE_GAMES] for row in each.report["policies"]] for each in timings)
    print("The games are the same." if before == after else "THE GAMES DIFFER.")


@app.command()
def threads(
    arguments: Annotated[str, typer.Argument(help="Those of `castle benchmark`.")] = "expert --episodes 2000",
    rounds: Rounds = 3,
) -> None:
    """One thread beside one for each core."""
    sides = (Side(f"--threads {count}", HERE, f"{arguments} --threads {count}") for count in (1, usable_cores()))
    one, several = _compare(next(sides), next(sides), rounds)
    print("The results are the same." if one.report == several.report else "THE RESULTS DIFFER.")


if __name__ == "__main__":
    app()
