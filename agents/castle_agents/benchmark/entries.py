"""Reads the POLICY arguments of a benchmark: labels, mixed teams and folders of runs."""

from __future__ import annotations

import csv
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from castle_agents.evaluation.loading import built_in_name, path_of
from castle_agents.policies.network import BEST_WEIGHTS, LAST_WEIGHTS
from castle_agents.runs.folder import PROGRESS_FILE, holds_run
from castle_env.documents.words import quote
from castle_env.errors import CastleError

_CURVE_COLUMNS = ("steps", "seconds", "win_rate", "ci_low", "ci_high")


@dataclass(frozen=True)
class Lineup:
    """One team. Its specs fill the seats in order, and start over if there are too few."""

    name: str
    specs: tuple[str, ...]

    def by_seat(self, size: int) -> list[str]:
        return [self.specs[seat % len(self.specs)] for seat in range(size)]


@dataclass(frozen=True)
class Entry:
    """One row of the results: a team, or a team for each run in a folder."""

    name: str
    spec: str
    lineups: tuple[Lineup, ...]


def read_entries(arguments: Sequence[str], baseline: str | None) -> tuple[list[Entry], str]:
    """The entries and the baseline's name. A baseline that is not among them joins them."""
    entries = [_read_entry(argument) for argument in arguments]
    if not entries:
        raise CastleError("name at least one policy to benchmark")
    if baseline is None:
        chosen = next((entry for entry in entries if built_in_name(entry.spec) == "heuristic"), entries[0])
    elif found := [entry for entry in entries if baseline in (entry.name, entry.spec)]:
        chosen = found[0]
    else:
        entries.append(chosen := _read_entry(baseline))
    name, count = Counter(entry.name for entry in entries).most_common(1)[0]
    if count > 1:
        raise CastleError(f"the policy {quote(name)} is named twice; to keep both, give one a label, as LABEL=POLICY")
    return entries, chosen.name


def _read_entry(argument: str) -> Entry:
    labelled = None if path_of(argument) else re.fullmatch(r"([^=/\\]+)=(.+)", argument)
    name, spec = labelled.groups() if labelled else (argument, argument)
    if not (path := path_of(spec)):
        return Entry(name, spec, (Lineup(name, tuple(seat.strip() for seat in spec.split("+"))),))
    runs = tuple(Lineup(f"{name.rstrip('/')}/{run.name}", (str(run),)) for run in _runs_in(path))
    return Entry(name, spec, runs or (Lineup(name, (spec,)),))


def _runs_in(folder: Path) -> list[Path]:
    def is_run(path: Path) -> bool:
        return path.is_dir() and (holds_run(path) or any((path / n).exists() for n in (BEST_WEIGHTS, LAST_WEIGHTS)))

    try:
        if not folder.is_dir() or is_run(folder):
            return []
        return sorted(filter(is_run, folder.iterdir()), key=lambda run: (len(run.name), run.name))
    except OSError as error:
        raise CastleError(f"{folder}: cannot be read: {error.strerror or error}") from None


def learning_curve(lineup: Lineup) -> dict[str, list[float]] | None:
    """The evaluations that a run logged while it trained, by column."""
    folder = path_of(lineup.specs[0]) if len(lineup.specs) == 1 else None
    if folder is None or not (path := folder / PROGRESS_FILE).is_file():
        return None
    try:
        # A run that is still training, or was killed, may have written part of a last line.
        lines = path.read_text(encoding="utf-8").split("\n")[:-1]
        rows = [[float(row[column]) for column in _CURVE_COLUMNS] for row in csv.DictReader(lines)]
        if not all(math.isfinite(number) for row in rows for number in row):
            raise ValueError("a number is not finite")
    except (OSError, ValueError, LookupError, TypeError, csv.Error) as error:
        raise CastleError(
            f"{path}: is not a table of {', '.join(_CURVE_COLUMNS)} ({error}); mend or remove it"
        ) from None
    return dict(zip(_CURVE_COLUMNS, map(list, zip(*rows, strict=True)), strict=True)) if rows else None
