"""What every plot shares. Figures are plain objects, so pyplot and its state are never touched."""

from __future__ import annotations

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from castle_env.files import write_atomically
from castle_env.plain_text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, less their faint yellow.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333")
_DASHES = ("-", "--", ":", "-.")
_LONGEST_LABEL = 28
_DOTS_PER_INCH = 130


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def line_style(number: int) -> dict[str, Any]:
    return {"color": colour(number), "linestyle": _DASHES[number // len(_COLOURS) % len(_DASHES)], "linewidth": 1.8}


def label(name: str) -> str:
    """A user's name for something: short enough to fit, and never read as mathtext."""
    text, half = printable(name), _LONGEST_LABEL // 2
    return (text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}").replace("$", r"\$")


def panels(count: int, width: float, height: float, title: str, margin: float = 1.6) -> tuple[Figure, list[Axes]]:
    """Panels of this size in inches, side by side on the same scales."""
    figure = Figure(figsize=(max(6.5, margin + count * width), height), layout="constrained")
    figure.suptitle(title, fontsize=11)
    row = list(figure.subplots(1, count, sharex=True, sharey=True, squeeze=False)[0])
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.set_axisbelow(True)
    return figure, row


def add_legend(figure: Figure, handles: Sequence[Any], names: Sequence[str]) -> None:
    # The space keeps a name that begins with an underscore, which a legend would take as a sign to hide it.
    figure.legend(handles, [f" {label(name)}" for name in names], loc="outside right center", frameon=False)


def save_figure(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=_DOTS_PER_INCH, metadata={"Software": None})
    write_atomically(path, picture.getvalue())
