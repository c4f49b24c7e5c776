"""A document before it has types: text, lists and mappings that remember where they were written."""

from __future__ import annotations

import os
from collections import abc
from dataclasses import dataclass
from enum import Enum
from typing import Any

from pydantic import BaseModel

from castle_env.documents.words import fold_keyword
from castle_env.errors import CastleError

MAX_DEPTH = 48
MAX_VALUES = 500_000

Origin = int | str | None
"""A line of the file, the `--set` argument that gave the value, or nothing for Python data."""


@dataclass(slots=True)
class Scalar:
    text: str
    origin: Origin
    plain: bool = True
    """Written without quotes."""
    absent: bool = False
    """Null beyond doubt, whereas the plain word `null` may be a name."""

    @property
    def empty(self) -> bool:
        return self.plain and not self.text

    @property
    def null(self) -> bool:
        return self.plain and self.text.lower() in ("", "~", "null")


@dataclass(slots=True)
class Sequence:
    items: list[Node]
    origin: Origin


@dataclass(slots=True)
class Mapping:
    entries: list[tuple[Scalar, Node]]
    origin: Origin
    in_braces: bool = False
    _indices: dict[str, int] | None = None

    def find(self, key: str) -> int | None:
        """The index of the entry with this key, however it is spelt. The exact spelling comes first."""
        if self._indices is None:
            numbered = [(each.text, index) for index, (each, _) in enumerate(self.entries)][::-1]
            self._indices = {fold_keyword(text): index for text, index in numbered} | dict(numbered)
        return self._indices.get(key, self._indices.get(fold_keyword(key)))


Node = Scalar | Sequence | Mapping


def from_data(data: Any, where: str) -> Node:
    """The nodes for Python data, within the same limits as a file."""
    count = 0

    def convert(value: Any, depth: int) -> Node:
        nonlocal count
        count += 1
        if depth > MAX_DEPTH or count > MAX_VALUES:
            raise CastleError(f"{where}: over the limit of {MAX_DEPTH} levels of nesting or {MAX_VALUES:,} values")
        if isinstance(value, BaseModel):
            value = value.model_dump(exclude_defaults=True)
        if isinstance(value, abc.Mapping):
            return Mapping([(scalar(key), convert(each, depth + 1)) for key, each in value.items()], None)
        if isinstance(value, list | tuple):
            return Sequence([convert(each, depth + 1) for each in value], None)
        return scalar(value)

    def scalar(value: Any) -> Scalar:
        if value is None:
            return Scalar("null", None, absent=True)
        if isinstance(value, Enum):
            value = value.value
        try:
            return Scalar(str(value), None, plain=not isinstance(value, str | os.PathLike))
        except ValueError:
            raise CastleError(f"{where}: holds a number with thousands of digits") from None

    return convert(data, 0)
