"""A run's table of evaluations and its TensorBoard events. Resuming takes each back to the checkpoint's step."""

from __future__ import annotations

import csv
import io
import math
import re
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from castle_env.errors import CastleError
from castle_env.files import WriteRefusedError, write_atomically, writing
from castle_env.plain_text import printable

FORMAT = 1
# The columns of a win rate and of its interval's ends.
PLAIN_RATE = "win_rate", "ci_low", "ci_high"
ADJUSTED_RATE = "luck_adjusted", "luck_adjusted_low", "luck_adjusted_high"
_COUNTS = "steps", "seconds", "episodes", "games", "steps_per_second", "format"


def is_a_runs_own_column(name: str) -> bool:
    """Whether the run fills this column of progress.csv, and not its trainer."""
    return name in (*PLAIN_RATE, *ADJUSTED_RATE, *_COUNTS) or bool(re.fullmatch(r"win_rate_\d", name))


class ProgressTable:
    """progress.csv, which is replaced whole. It has a column for each figure that any of its rows has."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_behind = False
        try:
            self._rows = sorted(_read_rows(path), key=lambda row: float(row["steps"])) if path.exists() else []
        except (OSError, ValueError, KeyError, csv.Error) as error:
            raise CastleError(
                f"{path}: is not a table with commas between its cells and a number under `steps` in each row "
                f"({error}); mend it or move it away"
            ) from None

    def evaluations(self) -> list[dict[str, float]]:
        """Its rows, each with those of its cells that hold a number."""
        return [dict(_numbers_in(row)) for row in self._rows]

    def ends_with(self, row: Mapping[str, float], steps: int) -> bool:
        """Whether the last evaluation up to `steps` is this one. An empty `row` stands for none."""
        last = next(reversed(self._up_to(steps)), {})
        return all(last.get(name, "") == str(row.get(name, "")) for name in ("steps", "games"))

    def cut_back(self, steps: int) -> None:
        """Drop the evaluations after `steps`."""
        if len(kept := self._up_to(steps)) < len(self._rows):
            self._rows = kept
            self._write()

    def add(self, row: Mapping[str, float]) -> None:
        """Add a row, unless the table has come that far, and write any that the file lacks."""
        if not self._rows or float(self._rows[-1]["steps"]) < row["steps"]:
            cells = {name: str(value) if isinstance(value, int) else f"{value:.6g}" for name, value in row.items()}
            self._rows.append(cells | {"format": str(FORMAT)})
        elif not self._is_behind:
            return
        try:
            self._write()
            self._is_behind = False
        except WriteRefusedError as error:  # a spreadsheet on Windows locks it, which is no reason to stop training
            if not self._is_behind:
                advice = f"Close it before the run ends, or the rows from step {row['steps']:,} are in TensorBoard only"
                print(printable(f"note: {error}. Is it open in another program? {advice}"), file=sys.stderr)
            self._is_behind = True

    def _up_to(self, steps: int) -> list[dict[str, str]]:
        return [row for row in self._rows if float(row["steps"]) <= steps]

    def _write(self) -> None:
        columns = dict.fromkeys(name for row in self._rows for name in row)
        text = io.StringIO()
        writer = csv.DictWriter(text, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(self._rows)
        write_atomically(self.path, text.getvalue().encode(errors="surrogateescape"))


def _numbers_in(row: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    for name, cell in row.items():
        with suppress(ValueError):
            if math.isfinite(number := float(cell)):
                yield name, number


def _read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        columns, *lines = [cells for cells in csv.reader(file) if any(cells)] or [[]]
    if lines and len(lines[-1]) < len(columns):  # torn by a kill; the checkpoint has that row too
        lines.pop()
    return [dict(zip(columns, cells, strict=False)) for cells in lines]


class EventLog:
    """A new events file. TensorBoard forgets what others hold after `steps`, which are about to be trained again."""

    def __init__(self, folder: Path, steps: int, settings: Mapping[str, Any]) -> None:
        from tensorboard.plugins.hparams.summary_v2 import hparams_pb
        from torch.utils.tensorboard import SummaryWriter  # slow to import, and a finished run never needs it

        self._folder = folder
        # TensorBoard reads files by name. Within a second only a counter orders them, and its 10 sorts before its 9.
        if any(folder.glob(f"events.out.tfevents.{int(time.time())}.*9")):
            time.sleep(1)
        with writing(folder):
            self._writer = SummaryWriter(str(folder.absolute()), purge_step=steps + 1)
            if self._writer.file_writer and not steps:
                self._writer.file_writer.add_summary(hparams_pb(settings))

    def add_scalars(self, group: str, steps: int, scalars: Mapping[str, float]) -> None:
        """Log each under the tag GROUP/NAME."""
        with writing(self._folder):
            for name, value in scalars.items():
                self._writer.add_scalar(f"{group}/{name}", value, steps)

    def flush(self) -> None:
        """Wait until all that was logged is in the file."""
        with writing(self._folder):
            self._writer.flush()

    def close(self) -> None:
        """End the writer's thread. Each save has flushed what the run keeps, so a failure here loses nothing."""
        with suppress(OSError):
            self._writer.close()


def migrate_events(folder: Path) -> None:
    """Put the single events file of a format 1 run before any others, since TensorBoard reads them by name."""
    if (single := folder / "events.out.tfevents.castle").exists():
        with writing(single):
            single.rename(folder / "events.out.tfevents.0000000000.castle")
        EventLog(folder, sys.maxsize - 1, {}).close()  # TensorBoard ignores a run's first purge, and that file has none
