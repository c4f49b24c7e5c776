"""Advice names an option as its reader would write it: as a flag in a command, and as an argument in Python."""

from contextvars import ContextVar

IN_COMMAND = ContextVar("in_command", default=False)


def option(name: str, value: str | None = None) -> str:
    """`--cross-play` or `--env private` for a command, and `cross_play=` or `env='private'` for a Python call."""
    if IN_COMMAND.get():
        return f"--{name.replace('_', '-')} {value or ''}".rstrip()
    return f"{name}={repr(value) if value else ''}"
