"""Hints and verdicts, which may take minutes, worked out apart from the requests that ask for them."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

_SECONDS_TO_IDLE = 0.1  # Windows hears Ctrl-C only between waits


class Thinker:
    """Does each piece of work once, however often it is asked for, in the thread that calls `think`."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Future[Any]] = {}
        self._queue: SimpleQueue[tuple[Hashable, Callable[[], Any]]] = SimpleQueue()

    def start(self, name: Hashable, work: Callable[[], Any]) -> Future[Any]:
        """The result of the work that has this name. Work that has failed is tried again."""
        new: Future[Any] = Future()
        if (result := self._results.setdefault(name, new)) is new:
            self._queue.put((name, work))
        return result

    def think(self) -> None:
        """Do the next piece of work, or wait a moment for one."""
        with suppress(Empty):
            name, work = self._queue.get(timeout=_SECONDS_TO_IDLE)
            try:
                self._results[name].set_result(work())
            except Exception as error:  # raised again to whoever asked
                self._results.pop(name).set_exception(error)
