"""Shows on stderr that a solve is at work: a bar on a terminal, and otherwise a plain line now and then."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

SECONDS_BETWEEN_LINES = 10.0

Report = Callable[[str, float, int], None]  # the stage, the share of it that is done, and the states so far


@contextmanager
def reporting(wanted: bool) -> Iterator[Report]:
    console = Console(stderr=True)
    if not wanted:
        yield lambda stage, done, states: None
    elif not console.is_terminal:
        yield _plain_lines()
    else:
        count = TextColumn("{task.fields[states]:,} states")
        columns = TextColumn("{task.description}"), BarColumn(), count, TimeElapsedColumn()
        with Progress(*columns, console=console, transient=True) as bar:
            task = bar.add_task("", total=1, states=0)
            yield lambda stage, done, states: bar.update(task, description=stage, completed=done, states=states)


def _plain_lines() -> Report:
    began = said = time.monotonic()

    def report(stage: str, done: float, states: int) -> None:
        nonlocal said
        if (now := time.monotonic()) - said >= SECONDS_BETWEEN_LINES:
            said = now
            print(f"{stage}: {done:.0%}, {states:,} states, {now - began:.0f} s", file=sys.stderr, flush=True)

    return report
