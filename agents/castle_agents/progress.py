"""Shows on stderr that long work goes on: a bar on a terminal, and otherwise a plain line now and then."""

from __future__ import annotations

import math
import sys
import threading
import time
from contextlib import suppress
from typing import Self

from rich import progress as rich
from rich.console import Console

from castle_env.plain_text import printable

SECONDS_BETWEEN_LINES = 10.0
_SECONDS_BETWEEN_LOOKS = 1.0
_under_way: list[Progress] = []


def work_under_way() -> str:
    """For somebody who cannot see stderr: the work that began last and the time that it still needs, or else ""."""
    return "".join(bar.forecast() for bar in _under_way[-1:])


class Progress:
    """`with Progress("Fitting", total) as bar: bar.update(completed)`. Short work leaves no trace."""

    def __init__(self, description: str, total: float, *, shown: bool = True, in_lines: bool = True) -> None:
        self.description = description
        self.completed = 0.0
        self._note = ""
        self._total = total
        console = Console(stderr=True)
        self._in_lines = shown and in_lines and not console.is_terminal
        self._bar = rich.Progress(
            rich.TextColumn("{task.description}", markup=False),
            rich.BarColumn(),
            rich.TaskProgressColumn(),
            rich.TextColumn("{task.fields[note]}", markup=False),
            rich.TimeElapsedColumn(),
            rich.TimeRemainingColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,  # the streams belong to the whole process
            redirect_stderr=False,
            disable=not (shown and console.is_terminal),
        )
        self._task = self._bar.add_task(printable(description), total=total, note="")
        self._began = self._said = time.monotonic()
        self._first_news: tuple[float, float] | None = None  # when some was first done, and how much
        self._over = threading.Event()
        self._talker = threading.Thread(target=self._keep_talking, daemon=True)

    def __enter__(self) -> Self:
        _under_way.append(self)
        if not self._bar.disable:
            self._bar.start()
        if self._in_lines:
            self._talker.start()
        return self

    def __exit__(self, *error: object) -> None:
        _under_way.remove(self)
        self._over.set()
        if self._talker.is_alive():
            self._talker.join()
        if not self._bar.disable:  # or it would print an empty line
            self._bar.stop()

    def update(self, completed: float, note: str = "") -> None:
        """Cheap enough to call on every step."""
        if completed and not self._first_news:
            self._first_news = time.monotonic(), completed
        self.completed = completed
        self._note = note
        if not self._bar.disable:
            self._bar.update(
                self._task, completed=completed, description=printable(self.description), note=printable(note)
            )
        elif self._in_lines:
            self._say_if_due()

    def advance(self, amount: float, note: str = "") -> None:
        self.update(self.completed + amount, note)

    def say(self, line: str) -> None:
        """Print a line that stays, above the bar."""
        self._bar.console.print(printable(line), markup=False, highlight=False, emoji=False, soft_wrap=True)

    def forecast(self) -> str:
        """A sentence on how far it is, and how long the rest will take.

        The pace leaves out the first piece of the work, which may have had to compile.
        """
        since, first = self._first_news or (0.0, self._total)
        if not first < self.completed < self._total:
            return f"{printable(self.description)}."
        share = self.completed / self._total
        seconds = (time.monotonic() - since) * (self._total - self.completed) / (self.completed - first)
        left = f"{math.ceil(seconds)} s" if seconds < 90 else f"{round(seconds / 60)} minutes"
        return f"{printable(self.description)}: {int(100 * share)}% done, with about {left} to go."

    def _keep_talking(self) -> None:
        """One compiled call can last for minutes, with no update."""
        while not self._over.wait(_SECONDS_BETWEEN_LOOKS):
            self._say_if_due()

    def _say_if_due(self) -> None:
        if (now := time.monotonic()) - self._said < SECONDS_BETWEEN_LINES:
            return
        self._said = now
        # Rounded down, so that 100% means done.
        percent = min(int(100 * self.completed / self._total), 100) if self._total else 100
        parts = f"{percent}%", self._note, f"{now - self._began:.0f} s"
        with suppress(OSError):  # a log that is full or closed is no reason to lose the work
            print(printable(f"{self.description}: {', '.join(filter(None, parts))}"), file=sys.stderr, flush=True)
