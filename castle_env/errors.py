"""The errors that a user's mistake raises."""

from typing import Any


class CastleError(ValueError):
    """A bad pack, config, argument or action. The message is complete, so it needs no traceback."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Python's own way calls `__init__` with the message alone, which fails where a subclass takes more.
        return _without_init, (type(self), self.args), vars(self)


class IllegalActionError(CastleError):
    """An action that the mask forbids."""


def _without_init(kind: type[CastleError], args: tuple[Any, ...]) -> CastleError:
    return kind.__new__(kind, *args)
