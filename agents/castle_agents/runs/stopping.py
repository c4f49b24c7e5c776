"""Lets a run save before Ctrl-C or SIGTERM ends it."""

from __future__ import annotations

import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# `timeout` and some launchers deliver one Ctrl-C twice.
_ECHO_SECONDS = 0.5


class RunStopped(Exception):
    """A signal ended the run, which saved first."""

    def __init__(self, signal_number: int, saved: str) -> None:
        super().__init__(signal_number, saved)
        self.signal_number = signal_number
        self.exit_status = 128 + signal_number

    def __str__(self) -> str:
        return f"Stopped, and saved {self.args[1]}."

    def pass_on(self) -> NoReturn:
        """Let a handler of the caller's own hear the signal, and then end the caller's loop over runs too."""
        handler = signal.getsignal(self.signal_number)
        if callable(handler) and handler is not signal.default_int_handler:
            signal.raise_signal(self.signal_number)
        if self.signal_number == signal.SIGINT:
            raise KeyboardInterrupt(str(self)) from None
        raise SystemExit(self.exit_status) from None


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

    with restoring_signal_handlers() as numbers:
        for number in numbers:
            signal.signal(number, note)
        yield received


@contextmanager
def restoring_signal_handlers() -> Iterator[list[signal.Signals]]:
    """Put back the handlers of Ctrl-C and SIGTERM afterwards. Gives those of the two signals for which it can."""
    # Only the main thread may set handlers, and Python cannot put back one that was set from C, which it gives as None.
    handlers = {number: signal.getsignal(number) for number in _SIGNALS} if in_main_thread() else {}
    previous = {number: handler for number, handler in handlers.items() if handler is not None}
    try:
        yield list(previous)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def stop_after(wait: Callable[[], object]) -> None:
    """Have this process's run save and end once `wait` returns, in a thread of its own."""

    def stop() -> None:
        wait()
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=stop, daemon=True).start()


def in_main_thread() -> bool:
    """Whether this thread may speak for the whole process."""
    return threading.current_thread() is threading.main_thread()
