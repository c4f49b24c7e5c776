"""A bar on the terminal that counts games."""

from __future__ import annotations

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from castle_agents.evaluation.runner import Watcher
from castle_env.games import Batch
from castle_env.plain_text import printable


class GamesBar(Watcher):
    def __init__(self, games: int) -> None:
        console = Console(stderr=True)
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
        self._bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._task = self._bar.add_task("", total=games)

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *error: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def describe(self, text: str) -> None:
        self._bar.update(self._task, description=printable(text))

    def after_games(self, finished: Batch) -> None:
        self._bar.advance(self._task, len(finished))
