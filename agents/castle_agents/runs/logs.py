"""A run's table of evaluations and its TensorBoard events. Resuming takes each back to the checkpoint's step."""

from __future__ import annotations

import csv
import io
import math
import os
import re
import struct
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.compat.tensorflow_stub.pywrap_tensorflow import masked_crc32c
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from castle_env.errors import CastleError
from castle_env.files import WriteRefusedError, write_atomically, writing
from castle_env.plain_text import printable

FORMAT = 1
# The columns of a win rate and of its interval's ends.
PLAIN_RATE = "win_rate", "ci_low", "ci_high"
ADJUSTED_RATE = "luck_adjusted", "luck_adjusted_low", "luck_adjusted_high"
_COUNTS = "steps", "seconds", "episodes", "games", "steps_per_second", "format"
_EVENTS_VERSION = "brain.Event:2"
_HEAD, _TAIL = struct.Struct("<QI"), struct.Struct("<I")  # round an event: its length with a checksum, and a checksum


def is_a_runs_own_column(name: str) -> bool:
    """Whether the run fills this column of progress.csv, and not its trainer."""
    return name in (*PLAIN_RATE, *ADJUSTED_RATE, *_COUNTS) or bool(re.fullmatch(r"win_rate_\d", name))


class ProgressTable:
    """progress.csv. It keeps the columns that it has, and may have been saved by an editor or a spreadsheet."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._written_size: int | None = None
        self._is_behind = False
        try:
            self._columns, self._rows = _read_table(path) if path.exists() else ([], [])
            self._rows.sort(key=lambda row: float(row["steps"]))
        except (OSError, ValueError, KeyError, csv.Error) as error:
            raise CastleError(
                f"{path}: is not a table with a number under `steps` in each row ({error}); mend it or move it away"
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
            self._write_whole()

    def add(self, row: Mapping[str, float]) -> None:
        """Add a row, unless the table has come that far, and write any that the file lacks."""
        if not self._rows or float(self._rows[-1]["steps"]) < row["steps"]:
            cells = {name: str(value) if isinstance(value, int) else f"{value:.6g}" for name, value in row.items()}
            self._rows.append(cells | {"format": str(FORMAT)})
            self._columns = self._columns or list(self._rows[-1])
        elif not self._is_behind:
            return
        try:
            self._write_latest()
            self._is_behind = False
        except WriteRefusedError as error:  # a spreadsheet on Windows locks it, which is no reason to stop training
            if not self._is_behind:
                advice = f"Close it before the run ends, or the rows from step {row['steps']:,} are in TensorBoard only"
                print(printable(f"note: {error}. Is it open in another program? {advice}"), file=sys.stderr)
            self._is_behind = True

    def _write_latest(self) -> None:
        with writing(self.path):
            if not self._is_behind and self.path.exists() and self.path.stat().st_size == self._written_size:
                self._written_size = _append(self.path, self._lines(self._rows[-1:]), sync=True)
            else:  # it lacks several rows, or someone else has saved it in a form of their own
                self._write_whole()

    def _up_to(self, steps: int) -> list[dict[str, str]]:
        return [row for row in self._rows if float(row["steps"]) <= steps]

    def _write_whole(self) -> None:
        content = self._lines([{name: name for name in self._columns}, *self._rows])
        write_atomically(self.path, content)
        self._written_size = len(content)

    def _lines(self, rows: list[dict[str, str]]) -> bytes:
        text = io.StringIO()
        csv.DictWriter(text, self._columns, extrasaction="ignore", lineterminator="\n").writerows(rows)
        return text.getvalue().encode(errors="surrogateescape")


def _numbers_in(row: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    for name, cell in row.items():
        with suppress(ValueError):
            if math.isfinite(number := float(cell)):
                yield name, number


def _read_table(path: Path) -> tuple[list[str], list[dict[str, str]]]:
    text = path.read_text(encoding="utf-8-sig", errors="surrogateescape").rstrip("\0")  # a power cut can leave zeros
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    lines = [cells for cells in csv.reader(io.StringIO(text), delimiter=delimiter) if any(cells)]
    if lines and not text.endswith("\n") and (len(lines) == 1 or len(lines[-1]) < len(lines[0])):
        lines.pop()  # it was being written when the run was killed
    if delimiter != ",":  # then the comma may be the decimal mark
        lines = [[re.sub(r"^(-?\d+),(\d+([eE][-+]?\d+)?)$", r"\1.\2", cell) for cell in cells] for cells in lines]
    columns, *rows = lines or [[]]
    return columns, [dict(zip(columns, cells, strict=False)) for cells in rows]


class EventLog:
    """Opening it drops what was logged after `steps`, since those steps are about to be trained again."""

    def __init__(self, path: Path, steps: int, settings: Mapping[str, Any]) -> None:
        self.path = path
        with writing(path):
            path.touch()
            content = path.read_bytes()
            events = list(_whole_events(content))
            end = events[-1][1].stop if events else 0
            dropped = [(event, place) for event, place in events if event.HasField("summary") and event.step > steps]
            # A TensorBoard that is open reads on from where it stood, so the file must not shrink: a dropped event
            # gives way to a blank one of its own length.
            with path.open("r+b") as file:
                for event, place in dropped:
                    event.file_version = _EVENTS_VERSION.ljust(event.summary.ByteSize())
                    file.seek(place.start)
                    file.write(_record(event))
                if end < len(content):
                    file.truncate(end)
        if not events:
            self._add(Event(file_version=_EVENTS_VERSION))
        if not steps:  # a run that never trained may have had other settings
            self._add(Event(summary=hparams_pb(settings)))
        # This makes it forget what it has read from that step on. It takes a run's first START for no restart.
        for _ in range(2 if dropped else 0):
            self._add(Event(step=steps + 1, session_log=SessionLog(status=SessionLog.START)))

    def add_scalars(self, group: str, steps: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=f"{group}/{name}", simple_value=value) for name, value in scalars.items()]
        self._add(Event(step=steps, summary=Summary(value=values)))

    def sync(self) -> None:
        _append(self.path, b"", sync=True)

    def _add(self, event: Event) -> None:
        event.wall_time = time.time()
        _append(self.path, _record(event))


def _record(event: Event) -> bytes:
    record = io.BytesIO()
    RecordWriter(record).write(event.SerializeToString())
    return record.getvalue()


def _whole_events(content: bytes) -> Iterator[tuple[Event, range]]:
    """Each event with its bytes' place, up to the first that is torn. TensorBoard reads no further either."""
    start = 0
    while start + _HEAD.size <= len(content):
        length, checksum = _HEAD.unpack_from(content, start)
        stop = start + _HEAD.size + length + _TAIL.size
        if stop > len(content) or checksum != masked_crc32c(content[start : start + _HEAD.size - _TAIL.size]):
            return
        try:
            yield Event.FromString(content[start + _HEAD.size : stop - _TAIL.size]), range(start, stop)
        except DecodeError:
            return
        start = stop


def _append(path: Path, content: bytes, *, sync: bool = False) -> int:
    """Gives the file's new size."""
    with writing(path), path.open("ab") as file:
        file.write(content)
        if sync:
            file.flush()
            os.fsync(file.fileno())
        return file.tell()
