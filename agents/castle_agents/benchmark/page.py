"""A report as one HTML page that needs no network and no script."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from string import Template

from castle_agents.benchmark.mistakes import LINES, mistake_tables
from castle_agents.benchmark.report import Report
from castle_agents.benchmark.tables import detail_tables, main_tables, unfinished_note
from castle_agents.replay.drawing import base_style
from castle_agents.reports.tables import Table, explained_once, html_text

_TEMPLATE = Path(__file__).with_name("page.html")
_MEDIA_TYPES = {"png": "image/png", "svg": "image/svg+xml"}
_ABOUT_MISTAKES = (
    f"Each list stops at its {LINES} costliest rows, and a last row then holds the rest of the regret. "
    "Brackets hold 95% intervals. Each example is a link that opens the replay at that step."
)
_JUDGES = {
    "solver": "The solver knows the exact chance of winning in every position, so it can tell luck from decisions.",
    "expert": "The expert is a planner that sees everything, and the best play known. It estimates the chance of "
    "winning in every position, so it can tell luck from decisions, though it may be wrong about any one of them.",
}


def report_page(report: Report, pictures: Mapping[str, bytes], picture_format: str) -> str:
    """The page's text.

    Args:
        report: A benchmark's report. An example that has a `page` is linked to it.
        pictures: The bytes of each plot, by its name.
        picture_format: `png` or `svg`.
    """
    mistakes = "".join(
        f"{_figure(tables[0])}<div class='pair'>{''.join(map(_figure, tables[1:]))}</div>"
        for policy in report["policies"]
        if (tables := list(explained_once(mistake_tables(report, policy, details=True))))
    )
    sections = {
        "Results": _tables(main_tables(report)),
        "Mistakes": mistakes and f"<p class='quiet'>{_ABOUT_MISTAKES}</p>{mistakes}",
        "Plots": "".join(_picture(name, content, picture_format) for name, content in pictures.items()),
        "Details": _tables(detail_tables(report)),
    }
    shown = {name: body for name, body in sections.items() if body}
    names = ", ".join(policy["name"] for policy in report["policies"])
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        style=base_style(),
        title=html_text(f"Benchmark on {report['task']['name'] if report['task'] else report['pack']}", isolated=False),
        names=html_text(names),
        judge=_JUDGES.get(report["judge"] or "", ""),
        unfinished=html_text(unfinished_note(report)),
        links="".join(f"<a href='#{name.lower()}'>{name}</a>" for name in shown),
        sections="\n".join(f"<section id='{name.lower()}'><h2>{name}</h2>{shown[name]}</section>" for name in shown),
    )


def _tables(tables: Iterable[Table]) -> str:
    return "".join(map(_figure, explained_once(tables)))


def _figure(table: Table) -> str:
    """The title and the legend stand outside the part that scrolls sideways."""
    bare = replace(table, title="", legend={}, notes=()).html()
    legend = "".join(f"<li>{html_text(line)}</li>" for line in table.legend_lines())
    caption = f"<figcaption>{html_text(table.title)}</figcaption>"
    return f"<figure>{caption}<div class='scrolls' tabindex='0'>{bare}</div><ul class='quiet'>{legend}</ul></figure>"


def _picture(name: str, content: bytes, picture_format: str) -> str:
    source = f"data:{_MEDIA_TYPES[picture_format]};base64,{b64encode(content).decode()}"
    return f"<img alt='A plot of {name.replace('-', ' ')}' src='{source}'>"
