"""Checks of the arguments that users pass."""

import operator
from collections.abc import Sequence
from typing import Any

from castle_env.errors import CastleError

LARGEST = 2**63 - 1


def whole_number(name: str, value: Any, least: int, most: int = LARGEST) -> int:
    """Check an argument that must be a whole number in a range."""
    try:
        if not isinstance(value, bool) and least <= operator.index(value) <= most:
            return operator.index(value)
    except TypeError:
        pass
    span = f"from {least} to {most}" if most != LARGEST else f"of {least} or more"
    raise CastleError(f"{name} must be a whole number {span}, not {value!r}")


def one_of(name: str, value: Any, known: Sequence[Any]) -> Any:
    """Check an argument that must be one of a few values."""
    if not any(type(value) is type(option) and value == option for option in known):
        raise CastleError(f"{name} must be one of {', '.join(map(repr, known))}, not {value!r}")
    return value
