"""The folder that a command's results go to."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from castle_env.errors import CastleError
from castle_env.files import write_atomically, writing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOT_FORMATS = ("png", "pdf", "svg")
REPLAYS = "results-replays"
_FILES = (
    *(f"results.{ending}" for ending in ("json", "csv", "md", "tex", "html")),
    *(f"results-*.{ending}" for ending in ("csv", *PLOT_FORMATS)),
    REPLAYS,
)


def as_json(report: Mapping[str, Any]) -> str:
    return json.dumps(report, indent=1, allow_nan=False) + "\n"


def claim_folder(folder: Path) -> None:
    """Find out before the games, and not after them, whether the results can go here."""
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        taken = [path.name for pattern in _FILES for path in folder.glob(pattern)]
    if taken:
        raise CastleError(f"{folder}: already holds {taken[0]}; choose another --out")


def write_texts(folder: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        write_atomically(folder / name, text.encode())


def write_plots(folder: Path, plots: Mapping[str, Figure]) -> None:
    # Matplotlib takes a second to import, which a command with no plots should not pay.
    from castle_agents.reports.drawing import save_figure

    for name, figure in plots.items():
        save_figure(figure, folder / f"results-{name}.png")
