"""A run's CSV and TensorBoard logs. Both only grow, so a checkpoint's byte counts say where to take them up again."""

from __future__ import annotations

import io
import os
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from castle_agents.runs.folder import EVENTS_FILE, PROGRESS_FILE
from castle_env.files import writing

FORMAT = 1


class _GrowingFile:
    def __init__(self, path: Path, keep: int) -> None:
        self.path = path
        with writing(path), path.open("ab") as file:
            if file.tell() > keep:
                file.truncate(keep)

    @property
    def size(self) -> int:
        with writing(self.path), self.path.open("ab") as file:
            return file.tell()

    def append(self, content: bytes) -> None:
        with writing(self.path), self.path.open("ab") as file:
            file.write(content)

    def sync(self) -> int:
        with writing(self.path), self.path.open("ab") as file:
            os.fsync(file.fileno())
            return file.tell()


class RunLogs:
    """Opening drops whatever was logged after `sizes` were taken: those steps are about to be trained again."""

    def __init__(self, folder: Path, sizes: Mapping[str, int]) -> None:
        self._table = _GrowingFile(folder / PROGRESS_FILE, sizes.get(PROGRESS_FILE, 0))
        self._events = _GrowingFile(folder / EVENTS_FILE, sizes.get(EVENTS_FILE, 0))
        if not self._events.size:
            self._add_event(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def add_row(self, row: Mapping[str, float]) -> None:
        row = {**row, "format": FORMAT}
        lines = [] if self._table.size else [",".join(row)]
        lines.append(",".join(str(value) if isinstance(value, int) else f"{value:.6g}" for value in row.values()))
        self._table.append("".join(f"{line}\n" for line in lines).encode())

    def add_scalars(self, group: str, steps: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=f"{group}/{name}", simple_value=value) for name, value in scalars.items()]
        self._add_event(Event(wall_time=time.time(), step=steps, summary=Summary(value=values)))

    def sync(self) -> dict[str, int]:
        """Put the logs safely on disk, and give the sizes for a checkpoint to keep."""
        return {file.path.name: file.sync() for file in (self._table, self._events)}

    def _add_event(self, event: Event) -> None:
        record = io.BytesIO()
        RecordWriter(record).write(event.SerializeToString())
        self._events.append(record.getvalue())
