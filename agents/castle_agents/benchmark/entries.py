"""Reads the POLICY arguments of a benchmark: labels, mixed teams and folders of runs."""

from __future__ import annotations

import csv
import math
import os
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.runs.config import RunConfig, flattened
from castle_agents.runs.folder import CONFIG_FILE, PACK_FILE, PROGRESS_FILE
from castle_agents.teams.loading import built_in_name, path_of, pool_in, runs_in
from castle_agents.user_code import NAME, split_outside_values
from castle_env.documents.words import quote
from castle_env.errors import CastleError
from castle_env.plain_text import printable

_KEYS_NAMED = 5
_WITH_ARGUMENTS = rf"{NAME}:\s*\w+\s*="
_CURVE_COLUMNS = ("steps", "seconds", "win_rate", "ci_low", "ci_high")


@dataclass(frozen=True, eq=False)
class Lineup:
    """One team. Its specs or policy objects fill the seats in order, and start over if there are too few."""

    name: str
    specs: tuple[Any, ...]

    def by_seat(self, size: int) -> list[Any]:
        """What plays each seat of a party of this size."""
        return [self.specs[seat % len(self.specs)] for seat in range(size)]


@dataclass(frozen=True)
class Entry:
    """One row of the results: a team, or a team for each seed of one config."""

    name: str
    spec: str
    lineups: tuple[Lineup, ...]


def read_entries(policies: Any, baseline: Any) -> tuple[list[Entry], Entry]:
    """The entries and the baseline, which joins them if it is not among them."""
    if isinstance(policies, Mapping):
        labelled = [(str(label), policy) for label, policy in policies.items()]
    else:
        labelled = [_labelled(policy) for policy in (policies if isinstance(policies, list | tuple) else [policies])]
    if not labelled:
        raise CastleError("name at least one policy to benchmark")
    rows = [(name, policy, list(_entries_of(name, policy))) for name, policy in labelled]
    entries = [entry for _, _, own in rows for entry in own]
    if baseline is None:
        chosen = next((entry for entry in entries if _is_plain_heuristic(entry)), entries[0])
    elif (
        found := [entry for entry in entries if isinstance(baseline, str) and baseline in (entry.name, entry.spec)]
    ) or (
        found := [own[0] for name, policy, own in rows if baseline is policy or baseline in (name, _spec_of(policy))]
    ):
        chosen = found[0]
    else:
        entries += (added := list(_entries_of(*_labelled(baseline))))
        chosen = added[0]
    name, count = Counter(entry.name for entry in entries).most_common(1)[0]
    if count > 1:
        raise CastleError(
            f"the policy {quote(name)} is named twice; to keep both, give one a label, as LABEL=POLICY "
            "(in Python, pass a dict of labels and policies)"
        )
    return entries, chosen


def _is_plain_heuristic(entry: Entry) -> bool:
    """Whether `heuristic`, with no code of its own, has every seat."""
    specs = [spec.name if isinstance(spec, LoadedPolicy) else spec for each in entry.lineups for spec in each.specs]
    return all(built_in_name(spec) == "heuristic" and ":" not in spec for spec in specs)


def _spec_of(policy: Any) -> str:
    if isinstance(policy, list | tuple):
        return "+".join(map(_spec_of, policy))
    if isinstance(policy, str | os.PathLike):
        return os.fspath(policy)
    return policy.name if isinstance(policy, LoadedPolicy) else type(policy).__name__


def _labelled(policy: Any) -> tuple[str, Any]:
    found = isinstance(policy, str) and not path_of(policy) and re.fullmatch(r"([^=/\\]+)=(.+)", policy)
    return (
        (found[1], found[2]) if found and not re.search(_WITH_ARGUMENTS, f"{found[1]}=") else (_spec_of(policy), policy)
    )


def _entries_of(name: str, policy: Any) -> Iterator[Entry]:
    path = path_of(policy) if isinstance(policy, str | os.PathLike) else None
    if runs := runs_in(policy):
        yield from _entries_of_runs(name, os.fspath(policy), runs)
        return
    if pool := pool_in(policy):
        yield from (Entry(each, each, (Lineup(each, (each,)),)) for each in pool)
        return
    seats = policy if isinstance(policy, list | tuple) else [policy]
    if not seats:
        raise CastleError("a mixed team needs at least one policy")
    if isinstance(policy, str) and not path:
        has_arguments = re.search(_WITH_ARGUMENTS, policy)
        seats = [seat.strip() for seat in (split_outside_values(policy, "+") if has_arguments else policy.split("+"))]
    yield Entry(name, _spec_of(policy), (Lineup(name, tuple(seats)),))


def _entries_of_runs(name: str, spec: str, runs: Sequence[Path]) -> Iterator[Entry]:
    """Runs are pooled only where they differ by their seed and by nothing else."""
    settings, groups = {run: _settings_of(run) for run in runs}, defaultdict(list)
    copies: Counter[Any] = Counter()
    for run, own in settings.items():
        whole = frozenset(own.items())
        groups[whole - {("seed", own.get("seed"))}, copies[whole] if own else 0].append(run)
        copies[whole] += 1
    pools = sum(len(group) > 1 for group in groups.values())
    for group in groups.values():
        lineups = tuple(Lineup(f"{name.rstrip('/')}/{run.name}", (str(run),)) for run in group)
        if len(groups) == 1 or (len(group) > 1 and pools == 1):
            yield Entry(name, spec, lineups)
        elif len(group) > 1:
            yield Entry(f"{lineups[0].name} and its seeds", spec, lineups)
        else:
            yield Entry(lineups[0].name, str(group[0]), lineups)
    if len(groups) > 1:
        keys = sorted({key for own in settings.values() for key in own} - {"seed"})
        differing = [key for key in keys if len({own.get(key) for own in settings.values()}) > 1]
        cause = f"differ in {', '.join(differing[:_KEYS_NAMED])}" if differing else "repeat a seed"
        print(printable(f"note: the runs in {spec} {cause}, so only seeds of one config are pooled"), file=sys.stderr)


def _settings_of(run: Path) -> dict[str, str]:
    """Read as plain YAML, since a config that names files which have moved no longer loads, though its weights do."""
    if not (run / CONFIG_FILE).exists():
        return {}
    try:
        config = yaml.safe_load((run / CONFIG_FILE).read_bytes())
        found = flattened({key: config[key] for key in config.keys() - RunConfig.may_change})
        return {key: repr(value) for key, value in found} | {PACK_FILE: repr((run / PACK_FILE).read_bytes())}
    except (OSError, yaml.YAMLError, AttributeError, ValueError, RecursionError):
        return {CONFIG_FILE: str(run)}


def learning_curve(lineup: Lineup) -> dict[str, list[float]] | None:
    """The evaluations that a run logged while it trained, by column."""
    spec, *others = lineup.specs
    folder = path_of(spec) if isinstance(spec, str | os.PathLike) and not others else None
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
