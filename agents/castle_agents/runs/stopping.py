"""Lets a run save before Ctrl-C or SIGTERM ends it."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# `timeout` and some launchers deliver one Ctrl-C twice.
_ECHO_SECONDS = 0.5


class RunStopped(Exception):
    """A signal ended the run, which saved first."""

    def __init__(self, signal_number: int, folder: Path, steps: int) -> None:
        super().__init__(f"Stopped, and saved {folder} at step {steps:,}.")
        self.exit_status = 128 + signal_number


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect the signals that arrive, instead of acting on them. A second Ctrl-C does not wait."""
    received: list[int] = []
    times: list[float] = []

    def note(number: int, _frame: object) -> None:
        times.append(time.monotonic())
        if number == signal.SIGINT and times[-1] - times[0] > _ECHO_SECONDS:
            raise KeyboardInterrupt
        received.append(number)

    # Only the main thread may set handlers.
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = {number: signal.signal(number, note) for number in _SIGNALS if in_main_thread}
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
