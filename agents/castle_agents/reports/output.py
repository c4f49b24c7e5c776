"""A report as text, and as a folder of files."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from castle_agents.reports.report_tables import data_table, tables_of
from castle_env.errors import CastleError
from castle_env.files import write_atomically, writing

Report = dict[str, Any]
_FILES = {"results.json": "json", "results.csv": "csv", "results.md": "markdown"}


def written_as(style: str, report: Report, *, details: bool = False) -> str:
    """`style` is text, markdown, csv or json."""
    if style == "json":
        return json.dumps(report, indent=1, allow_nan=False) + "\n"
    if style == "csv":
        return data_table(report).csv()
    tables = tables_of(report, details=details)
    return "\n".join(table.markdown() if style == "markdown" else table.text() for table in tables)


def claim_folder(folder: Path) -> None:
    """Find out before the games, and not after them, whether the results can go here."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        taken = [
            *(name for name in _FILES if (folder / name).exists()),
            *(p.name for p in folder.glob("results-*.png")),
        ]
    if taken:
        raise CastleError(f"{folder}: already holds {taken[0]}; choose another --out")


def write_folder(report: Report, folder: Path) -> None:
    # Matplotlib takes a second to import, which a benchmark with no plots should not pay.
    from castle_agents.reports.drawing import save_figure
    from castle_agents.reports.plots import plots_of

    for name, style in _FILES.items():
        write_atomically(folder / name, written_as(style, report, details=True).encode())
    for name, figure in plots_of(report).items():
        save_figure(figure, folder / f"results-{name}.png")
