"""What a pool costs: the time and memory until its first step, and its speed beside a single pack's."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from castle_env import dark_castle_private_v0
from castle_env.packs.pools import load_pool
from scripts.pages.parts import table
from scripts.speed import loops
from scripts.speed.report import SMALL, shown
from scripts.speed.timing import Loop, rates, spread

LOOPS: dict[str, Callable[..., Loop]] = {
    f"Vector env, {SMALL:,} games": partial(loops.vector, SMALL),
    f"Every seat at once, private, {SMALL:,} games": partial(loops.multi_agent, dark_castle_private_v0, SMALL),
}


def figures(
    pack: str, rounds: int, seconds: float, clock: Callable[[], float] = time.perf_counter
) -> list[tuple[str, str]]:
    """Rows of a table. The single pack steps first, so that loading the compiled code counts for neither."""
    single = {name: make() for name, make in LOOPS.items()}
    for loop in single.values():
        loop()
    memory = _megabytes_in_use()
    began = clock()
    pool = load_pool(pack)
    loaded = clock()
    pooled = {name: make(pack=pool) for name, make in LOOPS.items()}
    rows = [
        (f"Making and encoding the {len(pool):,} packs of `{pack}`", f"{loaded - began:.1f} s"),
        ("The same, until both envs below have dealt their games", f"{clock() - began:.1f} s"),
        ("Memory that this adds to the process", f"{_megabytes_in_use() - memory:.0f} MB"),
    ]
    for name in LOOPS:
        measured = rates({"pool": pooled[name], "single": single[name]}, rounds, seconds, clock)
        ratios = [first / second for first, second in zip(*measured.values(), strict=True)]
        rows.append((f"{name}, beside `standard`", f"{shown(spread(ratios), '.2f')} times as fast"))
    return rows


def _megabytes_in_use() -> float:
    """Only Linux says, and elsewhere this is not a number."""
    pages = Path("/proc/self/statm")
    if not pages.exists():
        return float("nan")
    return int(pages.read_text(encoding="ascii").split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def main(
    pack: Annotated[str, typer.Option(help="The pool's name.")] = "generated:train",
    cpu_time: Annotated[bool, typer.Option("--cpu-time", help="Go by CPU time, for a busy machine.")] = False,
    rounds: Annotated[int, typer.Option(min=1)] = 7,
    seconds: Annotated[float, typer.Option(min=0, help="How long each loop runs in each round.")] = 0.3,
) -> None:
    rows = figures(pack, rounds, seconds, time.process_time if cpu_time else time.perf_counter)
    print(table(("What is measured", "Result"), rows))


if __name__ == "__main__":
    typer.run(main)
