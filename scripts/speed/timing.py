"""Times several loops in turn, so that a machine that drifts affects them all alike."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import NamedTuple

Loop = Callable[[], int]  # does a little work, and returns how many steps that was


class Spread(NamedTuple):
    median: float
    low: float
    high: float


def spread(values: list[float]) -> Spread:
    return Spread(median(values), min(values), max(values))


def rates(
    loops: Mapping[str, Loop], rounds: int, seconds: float, clock: Callable[[], float] = time.perf_counter
) -> dict[str, list[float]]:
    """Each loop's steps a second, in each round."""
    measured: dict[str, list[float]] = {name: [] for name in loops}
    for _ in range(rounds):
        for name, loop in loops.items():
            loop()  # compiles, and warms the caches
            steps, began = 0, clock()
            while not steps or clock() - began < seconds:
                steps += loop()
            measured[name].append(steps / (clock() - began))
    return measured
