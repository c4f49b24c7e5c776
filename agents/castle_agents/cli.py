"""The `castle` command, and how it ends. It imports next to nothing, so that Ctrl-C is answered from the start."""

from __future__ import annotations

import errno
import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NoReturn

USER_MISTAKE, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
_TO_SAVE_MEMORY = {
    "train": "lower ppo.num_envs, ppo.rollout_steps or ppo.batch_size, or the network's widths",
    "benchmark": "lower --episodes, --memory or a policy's budget, or name fewer policies",
    "solve": "lower --chapters or --health, and set --memory to what this machine has free",
    "prove": "name a smaller pack",
    "balance": "lower --games",
    "play": "lower a policy's budget, --chapters or --health",
    "replay": "lower --memory, or start a GIF later with --step",
}
_TO_SAVE_MEMORY["watch"] = _TO_SAVE_MEMORY["play"]
_TO_SAVE_MEMORY["sweep"] = _TO_SAVE_MEMORY["train"]
_RETRY_SECONDS = 0.01


def main(arguments: list[str] | None = None) -> None:
    """Run the `castle` command in this process.

    Args:
        arguments: The words after `castle`. By default, those of `sys.argv`.

    Raises:
        SystemExit: Always. A user's mistake, a full disk or a full memory gives one message and the status 2.
    """
    try:
        with _interrupts_kept(), _checked_stdout():
            from castle_agents.commands.app import app

            app(arguments, prog_name="castle")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except _StdoutFailed as failure:
        # Python would try to write the rest once more as it exits.
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if _is_closed_pipe(failure.__cause__):  # as under `| head`, which has all that it wanted
            sys.exit(PIPE_CLOSED)
        _fail(f"stdout cannot be written: {failure}")
    except Exception as error:
        command = next(iter(sys.argv[1:] if arguments is None else arguments), "")
        advice = f"out of memory: {_TO_SAVE_MEMORY.get(command, 'close other programs, or use a smaller file')}"
        if _is_out_of_memory(error):
            _fail(advice)
        # Imported late: the package brings Gymnasium with it, which `--help` should not wait for.
        from castle_env.errors import CastleError
        from castle_env.plain_text import printable

        if not isinstance(error, CastleError):
            raise
        message = printable(str(error), keep_lines=True)
        _fail(f"{message}; {advice}" if _is_out_of_memory(error.__cause__) else message)


def _fail(message: str) -> NoReturn:
    with suppress(OSError):
        print(f"error: {message}", file=sys.stderr)
    sys.exit(USER_MISTAKE)


def _is_closed_pipe(error: BaseException | None) -> bool:
    is_windows_word_for_it = sys.platform == "win32" and isinstance(error, OSError) and error.errno == errno.EINVAL
    return isinstance(error, BrokenPipeError) or is_windows_word_for_it


def _is_out_of_memory(error: BaseException | None) -> bool:
    return isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM)


class _StdoutFailed(Exception):
    pass


class _Stdout:
    """Tells a failure of stdout from that of any other file."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> Any:
        return self._checked(self._stream.write, text)

    def flush(self) -> None:
        self._checked(self._stream.flush)

    def _checked(self, method: Any, *arguments: str) -> Any:
        try:
            return method(*arguments)
        except OSError as error:
            raise _StdoutFailed(error.strerror or error) from error


@contextmanager
def _checked_stdout() -> Iterator[None]:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a card's name
    stdout: Any = _Stdout(sys.stdout or io.StringIO())
    with redirect_stdout(stdout):
        try:
            yield
        finally:
            stdout.flush()


@contextmanager
def _interrupts_kept() -> Iterator[None]:
    """A library that is importing or compiling may turn Ctrl-C into another error, or drop it in a callback."""
    is_ours = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not is_ours or threading.current_thread() is not threading.main_thread():
        yield
        return
    interrupted = False
    report_unraisable = sys.unraisablehook

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def raise_again(unraisable: Any) -> None:
        if isinstance(unraisable.exc_value, KeyboardInterrupt):
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        elif not interrupted:
            report_unraisable(unraisable)

    signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = raise_again
    try:
        yield
    except Exception:
        if interrupted:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = report_unraisable
