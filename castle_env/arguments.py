"""Checks of the arguments that users pass."""

import operator
import reprlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def real_numbers(name: str, given: Any) -> NDArray[np.float64]:
    """A new array from numbers in any form, such as tensors that carry gradients or sit on a GPU."""

    def plain(part: Any) -> Any:
        if isinstance(part, list | tuple):
            return [plain(each) for each in part]
        return part.tolist() if hasattr(part, "tolist") and not isinstance(part, np.ndarray) else part

    try:
        return np.array(plain(given), float)
    except (TypeError, ValueError):
        raise CastleError(f"{name} must be numbers, not {reprlib.repr(given)}") from None


def as_array(name: str, given: Any, error: type[CastleError] = CastleError) -> NDArray[Any]:
    """An argument as an array, with no copy if it is one. Raises `error` for rows of unequal length, and the like."""
    try:
        return np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as refusal:  # torch raises the first and the last
        cause = "its rows differ in length" if isinstance(refusal, ValueError) else refusal
        raise error(f"{name} cannot be read as an array, since {cause}: {reprlib.repr(given)}") from None


def one_of(name: str, value: Any, known: Sequence[Any]) -> Any:
    """Check an argument that must be one of a few values."""
    if not any(type(value) is type(option) and value == option for option in known):
        raise CastleError(f"{name} must be one of {', '.join(map(repr, known))}, not {value!r}")
    return value
