"""One table, written for a terminal, as Markdown or as CSV. A name in a cell stays text in each."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.cells import cell_len

from castle_env.plain_text import printable

Cell = str | int | float | None
_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SYMBOLS = re.compile(r"[\\`*_\[\]|~$#!]|(?<=:)/|(?<=www)\.")
_HTML_SYMBOLS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    name_columns: int = 1  # these are set to the left, and the figures after them to the right

    def text(self) -> str:
        """Never wrapped or cut, so that it reads the same in a pipe."""
        lines = [[printable(cell) for cell in line] for line in self._lines()]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])

        def padded(place: int, cell: str) -> str:
            gap = " " * (widths[place] - cell_len(cell))
            return cell + gap if place < self.name_columns else gap + cell

        body = ["  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines]
        return "\n".join([printable(self.title), *body] if self.title else body) + "\n"

    def markdown(self) -> str:
        header, *rows = ([markdown_text(cell) for cell in line] for line in self._lines())
        title = f"{markdown_text(self.title)}\n\n" if self.title else ""
        return title + markdown_table(header, rows, self.name_columns)

    def csv(self) -> str:
        return csv_text((self.columns, *self.rows))

    def _lines(self) -> list[list[str]]:
        return [["" if cell is None else str(cell) for cell in line] for line in (self.columns, *self.rows)]


def csv_text(lines: Iterable[Sequence[Cell]]) -> str:
    """Numbers stay numbers. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows(map(_inert, line) for line in lines)
    return buffer.getvalue()


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]], name_columns: int | None = None) -> str:
    """For cells that are Markdown already. Columns after the names, if those are counted, are set to the right."""
    rules = ["---" if name_columns is None or place < name_columns else "---:" for place in range(len(header))]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in (header, rules, *rows))


def markdown_text(text: str) -> str:
    return _MARKDOWN_SYMBOLS.sub(lambda found: "\\" + found[0], printable(text)).translate(_HTML_SYMBOLS)


def percent(value: float, low: float, high: float, digits: int = 1) -> str:
    """A share and its interval: 41.2% (40.5 to 41.9)."""
    return f"{value:.{digits}%} ({100 * low:.{digits}f} to {100 * high:.{digits}f})"


def points(value: float, low: float, high: float, style: str = "+z.1f") -> str:
    """A difference in percentage points, and its interval: +2.1 (+1.3 to +2.9)."""
    return f"{100 * value:{style}} ({100 * low:{style}} to {100 * high:{style}})"


def _inert(cell: Cell) -> Cell:
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
