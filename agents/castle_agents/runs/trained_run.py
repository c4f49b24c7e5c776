"""What training gives back, and how a notebook shows it."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from castle_agents.reports.tables import Cell, Table, percent
from castle_agents.runs.checkpoint import read_checkpoint
from castle_agents.runs.curve import DRAWING, curve_figure
from castle_agents.runs.folder import CHECKPOINT_FILE, PROGRESS_FILE
from castle_agents.runs.logs import ADJUSTED_RATE, PLAIN_RATE, ProgressTable
from castle_env.errors import CastleError

_ROWS_SHOWN = 12
_COUNTS = "steps", "seconds", "episodes"


@dataclass(frozen=True)
class TrainedRun:
    """A finished run. It stands for its folder wherever a policy or a path is taken.

    A notebook shows its evaluations and its learning curve.

    Attributes:
        folder: Where its weights, logs and config are.
        best: The row of progress.csv for its best weights, with keys such as `steps` and `win_rate`.
    """

    folder: Path
    best: dict[str, float] = field(compare=False)
    trusted: tuple[str, ...] = field(repr=False)  # the code of its own that the user has named or trusted

    def __fspath__(self) -> str:
        return str(self.folder)

    def _repr_html_(self) -> str | None:
        try:
            evaluations = ProgressTable(self.folder / PROGRESS_FILE).evaluations()
            counters = read_checkpoint(self.folder / CHECKPOINT_FILE).counters
        except CastleError:  # the folder has moved or gone, so the notebook falls back on the plain text
            return None
        picture = io.BytesIO()
        with DRAWING:
            curve_figure(evaluations, counters.heuristic, counters.steps).savefig(picture, format="png")
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        return f'{self._table(evaluations).html()}<img src="{source}" alt="The win rate against training steps">'

    def _table(self, evaluations: Sequence[Mapping[str, float]]) -> Table:
        """Evenly spaced evaluations of a long run, and always its best."""
        spaced = set(np.linspace(0, len(evaluations) - 1, _ROWS_SHOWN).round().astype(int).tolist())
        rates = {"win rate": PLAIN_RATE} | ({"luck-adjusted": ADJUSTED_RATE} if "luck_adjusted" in self.best else {})
        rows: list[list[Cell]] = []
        for number, row in enumerate(evaluations):
            if (is_best := row["steps"] == self.best.get("steps")) or number in spaced:
                counts = (f"{row[column]:,.0f}" if column in row else None for column in _COUNTS)
                rows.append([*counts, *(_rate_in(row, columns) for columns in rates.values()), "best" * is_best])
        title = f"{self.folder}: {len(rows)} of {len(evaluations)} evaluations, with 95% intervals"
        return Table(title, ["steps", "seconds", "games", *rates, "weights"], rows, name_columns=0)


def _rate_in(row: Mapping[str, float], columns: tuple[str, str, str]) -> Cell:
    rate, low, high = columns
    return percent(row[rate], row[low], row[high]) if row.keys() >= set(columns) else None
