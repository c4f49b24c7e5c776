"""An observation's layout, declared once. The space, the docs, `decode` and the compiled view all come from it.

A field holds its plain value divided by its unit. Units are powers of two, so decoding is exact.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from castle_env.arguments import as_array
from castle_env.errors import CastleError


@dataclass(frozen=True)
class Field:
    name: str
    meaning: str
    most: float = 1
    unit: float = 1
    labels: Sequence[str] = ()  # makes it one number for each label
    parts: Sequence[Field] = ()  # makes it a group
    repeats: int = 0  # makes it a list of such groups


class Layout:
    """`names`, `meanings`, `units` and `highs` have an entry for each number of the observation."""

    def __init__(self, fields: Sequence[Field], *, after: Layout | None = None) -> None:
        """`after` is a layout whose fields come first. A view then has them again as that layout's view, `earlier`."""
        fields = [*(after.fields if after else ()), *fields]
        numbers = list(_numbers(fields))
        self.fields: Sequence[Field] = fields
        self.size = len(numbers)
        self.view: np.dtype = _dtype(fields, **({"earlier": after.view} if after else {}))
        self.names = tuple(name for name, _ in numbers)
        self.meanings = tuple(field.meaning for _, field in numbers)
        self.units = np.array([field.unit for _, field in numbers], np.float32)
        self.highs = np.array([field.most / field.unit for _, field in numbers], np.float32)

    def new_views(self, count: int) -> Any:
        return self.views_of(np.empty((count, self.size), np.float32))

    def views_of(self, numbers: Any) -> Any:
        """The same memory as an array of `view`. NumPy's own ways spend microseconds on walking the fields."""
        return np.ndarray(numbers.shape[:-1], self.view, numbers.data)

    def decode(self, observation: ArrayLike | dict[str, Any]) -> dict[str, Any]:
        """Read an observation by name: `decode(observation)["seats"][0]["health"]`.

        Args:
            observation: One observation, as an array or as PettingZoo's dict.

        Returns:
            Nested dicts and lists of its fields, in plain units. The observer's own seat comes first.

        Raises:
            CastleError: If it is not one observation of this version.
        """
        is_dict = isinstance(observation, dict) and "observation" in observation
        values = as_array("an observation", observation["observation"] if is_dict else observation)  # type: ignore[index, call-overload]
        if values.shape != (self.size,) or values.dtype.kind not in "biuf":
            raise CastleError(f"decode takes one observation of {self.size} numbers, not shape {values.shape}")
        return _read(self.fields, iter((values * self.units).tolist()))


def _dtype(fields: Sequence[Field], **overlays: np.dtype) -> np.dtype:
    """A record with the fields by name, and all of their numbers again as one array, `values`.

    Each of the `overlays` is one more name for the record's beginning.
    """
    named = np.dtype(
        [
            (f.name, _dtype(f.parts) if f.parts else "f4", (n,) if (n := f.repeats or len(f.labels)) else ())
            for f in fields
        ]
    )
    places: Any = named.fields
    overlays["values"] = np.dtype(("f4", named.itemsize // 4))
    overlaid: Any = {**places, **{name: (overlay, 0) for name, overlay in overlays.items()}}
    return np.dtype(overlaid)


def _numbers(fields: Sequence[Field], prefix: str = "") -> Iterator[tuple[str, Field]]:
    for field in fields:
        name = prefix + field.name
        for group in [f"{name}[{place}]" for place in range(field.repeats)] or [name]:
            if field.parts:
                yield from _numbers(field.parts, f"{group}.")
            else:
                yield from [(f"{group}.{label}", field) for label in field.labels] or [(group, field)]


def _read(fields: Sequence[Field], numbers: Iterator[float]) -> dict[str, Any]:
    def value(field: Field) -> Any:
        if field.repeats:
            return [_read(field.parts, numbers) for _ in range(field.repeats)]
        if field.parts:
            return _read(field.parts, numbers)
        return {label: next(numbers) for label in field.labels} if field.labels else next(numbers)

    return {field.name: value(field) for field in fields}
