"""Shows on stderr that long work goes on: a bar on a terminal, and otherwise a plain line now and then."""

from __future__ import annotations

import sys
import time
from typing import Self

from rich import progress as rich
from rich.console import Console

from castle_env.plain_text import printable

SECONDS_BETWEEN_LINES = 10.0


class Progress:
    """`with Progress("Fitting", total) as bar: bar.update(completed)`. Short work leaves no trace."""

    def __init__(self, description: str, total: float, *, shown: bool = True) -> None:
        self.description, self.completed = description, 0.0
        self._total, console = total, Console(stderr=True)
        self._in_lines = shown and not console.is_terminal
        self._bar = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TextColumn("{task.fields[note]}", markup=False),
            rich.TimeElapsedColumn(),
            console=console,
            transient=True,
            disable=not (shown and console.is_terminal),
        )
        self._task = self._bar.add_task(printable(description), total=total, note="")
        self._began = self._said = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:  # or it would print an empty line
            self._bar.stop()

    def update(self, completed: float, note: str = "") -> None:
        """Cheap enough to call on every step. A line is only ever printed from here."""
        self.completed = completed
        if not self._bar.disable:
            self._bar.update(
                self._task, completed=completed, description=printable(self.description), note=printable(note)
            )
        elif self._in_lines and (now := time.monotonic()) - self._said >= SECONDS_BETWEEN_LINES:
            self._said = now
            parts = f"{completed / self._total if self._total else 1:.0%}", note, f"{now - self._began:.0f} s"
            print(printable(f"{self.description}: {', '.join(filter(None, parts))}"), file=sys.stderr, flush=True)

    def advance(self, amount: float, note: str = "") -> None:
        self.update(self.completed + amount, note)
