"""What training gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class TrainedRun:
    """It stands for its folder wherever a policy or a path is taken."""

    folder: Path
    best: dict[str, float] = field(compare=False)  # the row of progress.csv for its best weights
    trusted: tuple[str, ...] = field(repr=False)  # the code of its own that the user has named or trusted

    def __fspath__(self) -> str:
        return str(self.folder)
