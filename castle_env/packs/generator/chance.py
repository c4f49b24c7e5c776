"""The generator's random numbers, and the tables that it draws from."""

from __future__ import annotations

import hashlib
import struct
from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, chain, count
from pathlib import Path
from typing import Any, TypeVar

import yaml

Data = dict[str, Any]
_T = TypeVar("_T")

_BLOCK = struct.Struct("<512I")
_TASTES = (1, 2, 3, 4, 6, 10)


@cache
def data_file(name: str) -> Data:
    """One of the YAML files in this folder."""
    return yaml.safe_load(Path(__file__).with_name(f"{name}.yaml").read_text(encoding="utf-8"))


def _block(name: str, number: int) -> tuple[int, ...]:
    """SHAKE is fixed by a standard, where the streams of Python and NumPy may change between releases."""
    return _BLOCK.unpack(hashlib.shake_128(f"{name}/{number}".encode()).digest(_BLOCK.size))


class Chance:
    """A named stream of draws from tables."""

    def __init__(self, name: str, tables: Data) -> None:
        self.tables = tables
        self._numbers = chain.from_iterable(_block(name, number) for number in count())
        self._odds: dict[str, tuple[list[Any], list[int]]] = {}
        self._piles: dict[str, list[str]] = {}

    def one_of(self, values: Sequence[_T]) -> _T:
        """Any of the values, evenly."""
        return values[next(self._numbers) % len(values)]

    def shuffled(self, values: Sequence[_T]) -> list[_T]:
        """The values in any order."""
        left = list(values)
        return [left.pop(next(self._numbers) % len(left)) for _ in values]

    def pick(self, table: str) -> Any:
        """A value from a table of weights.

        Each stream multiplies each weight by a taste of its own. That is what makes one pack unlike another: with the
        same odds for all, every pack of forty cards would have much the same mix.
        """
        if table not in self._odds:
            weights = self.tables[table]
            tilted = [weight * _TASTES[next(self._numbers) % len(_TASTES)] for weight in weights.values()]
            self._odds[table] = list(weights), list(accumulate(tilted))
        values, totals = self._odds[table]
        return values[bisect_right(totals, next(self._numbers) % totals[-1])]

    def keys(self, part: str, *keys: str) -> Data:
        """Some keys of a part of a pack, each from its own table. One that comes up null is left at its default."""
        values = {}
        for key in keys:
            if (value := self.pick(f"{part}.{key}")) is not None:
                values[key] = value
        return values

    def deal(self, table: str) -> str:
        """An entry of a list. None comes twice until all have come."""
        if not self._piles.get(table):
            self._piles[table] = list(self.tables[table])
        pile = self._piles[table]
        return pile.pop(next(self._numbers) % len(pile))
