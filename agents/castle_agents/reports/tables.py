"""One table, written for a terminal or as Markdown, HTML, LaTeX or CSV. A name in a cell stays text in each."""

from __future__ import annotations

import csv
import html
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from rich.cells import cell_len

from castle_env.plain_text import printable

Cell = str | int | float | None
_FORMULA_STARTS = ("=", "+", "-", "@")
_MARKDOWN_SYMBOLS = re.compile(r"[\\`*_\[\]|~$#!]|(?<=:)/|(?<=www)\.")
_HTML_SYMBOLS = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
_LATEX_SYMBOLS = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {symbol: f"{{{symbol}}}" for symbol in "[*"}  # at the start of a row, these would be read as part of the last
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


class Link(str):
    """A cell that leads somewhere in HTML, and is plain text in every other form."""

    target: str

    def __new__(cls, text: str, target: str) -> Self:
        link = super().__new__(cls, text)
        link.target = target
        return link


@dataclass(frozen=True)
class Table:
    """A title, the columns' names, and rows of cells."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    name_columns: int = 1  # these are set to the left, and the figures after them to the right
    # What some headings mean. It is written under the table, for the columns that are there, but not in LaTeX or CSV.
    legend: Mapping[str, str] = field(default_factory=dict)
    notes: Sequence[str] = ()  # sentences that follow the legend

    @classmethod
    def of_records(cls, title: str, records: Sequence[Mapping[str, Cell]], legend: Mapping[str, str] = {}) -> Self:
        """From each row's cells by heading. A row may lack some."""
        columns = list(dict.fromkeys(heading for record in records for heading in record))
        return cls(title, columns, [[record.get(column) for column in columns] for record in records], legend=legend)

    def text(self) -> str:
        """Never wrapped or cut, so that it reads the same in a pipe."""
        lines = [[printable(cell) for cell in line] for line in self._lines()]
        widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])

        def padded(place: int, cell: str) -> str:
            gap = " " * (widths[place] - cell_len(cell))
            return cell + gap if place < self.name_columns else gap + cell

        body = ["  ".join(padded(*cell) for cell in enumerate(line)).rstrip() for line in lines]
        body += [f"  {printable(line)}" for line in self.legend_lines()]
        return "\n".join([printable(self.title), *body] if self.title else body) + "\n"

    def markdown(self) -> str:
        header, *rows = ([markdown_text(cell) for cell in line] for line in self._lines())
        title = f"{markdown_text(self.title)}\n\n" if self.title else ""
        legend = "".join(f"- {markdown_text(line)}\n" for line in self.legend_lines())
        return title + markdown_table(header, rows, self.name_columns) + (legend and f"\n{legend}")

    def html(self) -> str:
        """A bare `<table>`, whose title is its caption. A cell that is a `Link` becomes one."""

        def row(tag: str, cells: Sequence[Cell]) -> str:
            return f"<tr>{''.join(cell(tag, place, _html_cell(each)) for place, each in enumerate(cells))}</tr>"

        def cell(tag: str, place: int, content: str) -> str:
            side = "left" if place < self.name_columns else "right"
            heading = html_text(self.columns[place], isolated=False)  # for a page that stacks a row's cells
            return f'<{tag} style="text-align:{side}" data-heading="{heading}">{content}</{tag}>'

        caption = f'<caption style="text-align:left">{_html_cell(self.title)}</caption>' if self.title else ""
        body = "\n".join(row("td", cells) for cells in self.rows)
        legend = "<br>".join(map(html_text, self.legend_lines()))
        across = f'<td colspan="{len(self.columns)}" style="text-align:left">'
        foot = legend and f"<tfoot><tr>{across}{legend}</td></tr></tfoot>"
        # A notebook would set the text between two dollar signs as mathematics, but for these classes.
        opening = '<table class="tex2jax_ignore mathjax_ignore">'
        head = f"<thead>{row('th', self.columns)}</thead>"
        return f"{opening}{caption}\n{head}\n<tbody>\n{body}\n</tbody>{foot}</table>\n"

    def _repr_html_(self) -> str:
        return self.html()

    def latex(self) -> str:
        """A `table` environment, which needs the package booktabs."""
        header, *rows = (" & ".join(map(latex_text, line)) + r" \\" for line in self._lines())
        sides = "".join("l" if place < self.name_columns else "r" for place in range(len(self.columns)))
        caption = [rf"\caption{{{latex_text(self.title)}}}"] if self.title else []
        tabular = [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([r"\begin{table}", r"\centering", *caption, *tabular, r"\end{tabular}", r"\end{table}", ""])

    def csv(self) -> str:
        return csv_text((self.columns, *self.rows))

    def legend_lines(self) -> list[str]:
        """What its headings mean, as far as the legend says, and then the notes."""
        return [*(f"{name}: {self.legend[name]}" for name in self.columns if name in self.legend), *self.notes]

    def _lines(self) -> list[list[str]]:
        return [["" if cell is None else str(cell) for cell in line] for line in (self.columns, *self.rows)]


def explained_once(tables: Iterable[Table]) -> Iterator[Table]:
    """The tables, each without the lines of its legend that an earlier one has shown."""
    shown: set[tuple[str, str]] = set()
    for table in tables:
        new = {line for line in table.legend.items() if line[0] in table.columns} - shown
        shown |= new
        yield replace(table, legend=dict(new))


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


def latex_text(text: str) -> str:
    """Text that LaTeX prints as it is, and never obeys."""
    return printable(text).translate(_LATEX_SYMBOLS)


def html_text(text: str, *, isolated: bool = True) -> str:
    """Text that a browser shows as it is. If `isolated`, a right-to-left name cannot reorder what is beside it."""
    escaped = html.escape(printable(text))
    return f"<bdi>{escaped}</bdi>" if isolated and not text.isascii() else escaped


def _html_cell(cell: Cell) -> str:
    text = html_text("" if cell is None else str(cell))
    return f'<a href="{html.escape(cell.target)}">{text}</a>' if isinstance(cell, Link) else text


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
