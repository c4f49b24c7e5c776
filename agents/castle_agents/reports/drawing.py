"""What every plot shares. Figures are plain objects, so pyplot and its state are never touched."""

from __future__ import annotations

import io
import math
from collections.abc import Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.text import Text

from castle_env.files import write_atomically
from castle_env.plain_text import printable

# Okabe and Ito's colours, which colour-blind readers can tell apart, with olive for their faint yellow.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333", "#999933")
_DASHES = ("-", "--", ":", "-.")
_LONGEST_LABEL = 28
_DOTS_PER_INCH = 130
_FONT = "DejaVu Sans"
_FOR_PAPERS: Any = {"pdf.fonttype": 42, "svg.hashsalt": "castle"}  # many journals refuse the default, Type 3 fonts
_NO_STAMPS = {"png": {"Software": None}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def line_style(number: int) -> dict[str, Any]:
    return {"color": colour(number), "linestyle": _DASHES[number // len(_COLOURS) % len(_DASHES)], "linewidth": 1.8}


def label(name: str) -> str:
    """A user's name for something: short enough to fit, never read as mathtext, and with no letter left blank."""
    text = "".join(letter if _font_with(letter) else ascii(letter)[1:-1] for letter in printable(name))
    half = _LONGEST_LABEL // 2
    return (text if len(text) <= _LONGEST_LABEL else f"{text[: half - 1]}…{text[-half:]}").replace("$", r"\$")


@cache
def _font_with(letter: str) -> str | None:
    """The usual font if it can draw the letter, or else an installed one that can."""
    plain = {font.name for font in fontManager.ttflist if (font.style, font.weight) == ("normal", 400)}
    for name in (_FONT, *sorted(name for name in plain if not name.startswith("Last Resort"))):
        if get_font(findfont(FontProperties(family=[name]))).get_char_index(ord(letter)):
            return name
    return None


def panels(
    count: int, width: float, height: float, title: str, margin: float = 1.6, *, most_in_a_row: int | None = None
) -> tuple[Figure, list[Axes]]:
    """A figure of panels on the same scales, each of this size in inches, side by side or in several rows."""
    across = min(count, most_in_a_row or count)
    down = math.ceil(count / across)
    figure = Figure(figsize=(max(6.5, margin + across * width), down * height), layout="constrained")
    figure.suptitle(title, fontsize=11)
    row = list(figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).flat)
    while len(row) > count:
        row.pop().remove()
    for axes in row:
        frame(axes)
    return figure, row


def frame(axes: Axes) -> None:
    """Two spines, and a faint grid behind what is drawn."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#e3e3e3")
    axes.set_axisbelow(True)


def draw_intervals(axes: Axes, series: Sequence[Sequence[Sequence[float]]], ticks: Sequence[str]) -> list[Any]:
    """A row for each tick, with a dot and its interval for each series. Returns their handles for a legend.

    A series has a (value, low, high) for each row, or NaNs.
    """
    handles = []
    for number, (values, lows, highs) in enumerate(np.transpose(series, (0, 2, 1))):
        heights = np.arange(len(ticks)) + 0.7 * ((number + 0.5) / len(series) - 0.5)
        axes.hlines(heights, lows, highs, color=colour(number))
        handles += axes.plot(values, heights, "os"[number % 2], color=colour(number), markersize=4)
    axes.set_yticks(range(len(ticks)), ticks)
    axes.set_ylim(len(ticks) - 0.5, -0.5)
    return handles


def add_legend(figure: Figure, handles: Sequence[Any], names: Sequence[str], notes: Sequence[str] = ()) -> None:
    """A note follows its name, and takes none of the name's room."""
    # The space keeps a name that begins with an underscore, which a legend would take as a sign to hide it.
    entries = [f" {label(name)}{note}" for name, note in zip_longest(names, notes, fillvalue="")]
    figure.legend(handles, entries, loc="outside right center", frameon=False)


def figure_bytes(figure: Figure, file_format: str) -> bytes:
    """A figure as a `png`, `svg` or `pdf` file, which is the same whenever it is made."""
    for text in figure.findobj(Text):
        if others := sorted({_font_with(letter) or _FONT for letter in text.get_text()} - {_FONT}):
            text.set_fontfamily([_FONT, *others])
    picture = io.BytesIO()
    with rc_context(_FOR_PAPERS):
        figure.savefig(picture, format=file_format, dpi=_DOTS_PER_INCH, metadata=_NO_STAMPS[file_format])
    return picture.getvalue()


def save_figure(figure: Figure, path: Path) -> None:
    """Write a figure in the format that the path's ending names."""
    write_atomically(path, figure_bytes(figure, path.suffix.removeprefix(".")))
