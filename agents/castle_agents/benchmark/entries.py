"""Reads the POLICY arguments of a benchmark: labels, mixed teams and folders of runs."""

from __future__ import annotations

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from castle_agents.advice import IN_COMMAND
from castle_agents.evaluation.game import run_folder
from castle_agents.experiments.provenance import experience_of
from castle_agents.experiments.summary import RunSummary, summarize_run
from castle_agents.runs.folder import PROGRESS_FILE
from castle_agents.runs.logs import ProgressTable
from castle_agents.runs.record import Experience, card_names
from castle_agents.suite.tasks import Task
from castle_agents.teams.loading import NETWORKS, network_folder
from castle_agents.teams.names import PolicyName, read_name, read_seats, read_team
from castle_env.documents.words import quote
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.packs.generator import expand
from castle_env.packs.loading import load_pack

_HELD_OUT_PACK = "unseen"
_KEYS_NAMED = 5
_CURVE_COLUMNS = ("steps", "seconds", "win_rate", "ci_low", "ci_high")


@dataclass(frozen=True, eq=False)
class Lineup:
    """One team. Its names or policy objects fill the seats in order, and start over if there are too few."""

    name: str
    policies: tuple[Any, ...]

    @cached_property
    def names(self) -> list[PolicyName]:
        """Of every policy that may take a seat."""
        return [each for name in map(read_name, self.policies) for each in name.pool() or [name]]

    @cached_property
    def runs(self) -> list[RunSummary]:
        """Those of its policies that are runs."""
        folders = (name.path and run_folder(name.path) for name in self.names)
        return [summary for folder in folders if folder and (summary := summarize_run(folder))]

    @property
    def is_the_users(self) -> bool:
        """Whether any of its policies does not come with the package."""
        return not all(name.built_in or name.partner for name in self.names)

    def by_seat(self, size: int) -> list[Any]:
        """What plays each seat of a party of this size."""
        if len(self.policies) > size:
            raise CastleError(f"{self.name}: fills {len(self.policies)} seats, but the party has {size}")
        return [self.policies[seat % len(self.policies)] for seat in range(size)]

    def learning_curve(self) -> dict[str, list[float]] | None:
        """The evaluations that a run logged while it trained, by column."""
        folder = self.names[0].path
        if len(self.names) > 1 or not (folder and folder.is_dir()):
            return None
        logged = ProgressTable(folder / PROGRESS_FILE).evaluations()
        whole = [row for row in logged if all(math.isfinite(row.get(column, math.nan)) for column in _CURVE_COLUMNS)]
        return {column: [row[column] for row in whole] for column in _CURVE_COLUMNS} if whole else None

    def leaks(self, game: Settings, partner_set: str | None) -> Iterator[str]:
        """In words, each way in which its networks have met the cards or the partners that it is now tested on."""
        packs = game.pool.packs
        has_test_partners = partner_set == "test" or any(n.partner and n.partner.set == "test" for n in self.names)
        for experience in filter(None, (_experience(name, game) for name in self.names)):
            held_out = load_pack(_HELD_OUT_PACK)
            met = [pack for pack in packs if experience.trained_on(pack)]
            if experience.trained_on(held_out) and any(
                card in held_out.chapters for pack in met for card in pack.chapters
            ):
                yield f"trained on {_HELD_OUT_PACK}"
            if met and len(packs) > 1:
                yield f"trained on {len(met):,} of these {len(packs):,} packs"
            elif met and expand(met[0].name):
                yield "trained on this pack"
            if any(experience.tuned_on(pack) and not experience.trained_on(pack) for pack in packs):
                yield f"weights chosen on {'these packs' if len(packs) > 1 else 'this pack'}"
            if has_test_partners and experience.test_partners:
                yield "trained beside test partners"

    def departures(self, task: Task) -> Iterator[str]:
        """In words, each way in which it is not what the task's training makes. Scripts and planners need none."""
        if len(self.names) > 1:
            yield "a mixed team"
        if not self.runs and (self.is_the_users or any(name.built_in in NETWORKS for name in self.names)):
            yield "an unknown budget"
        for run in self.runs:
            yield from task.departures(run.config)
            if not run.is_finished:
                yield f"stopped at step {run.steps:,}"


@dataclass(frozen=True)
class Entry:
    """One row of the results: a team, or a team for each seed of one config."""

    name: str
    spec: str
    lineups: tuple[Lineup, ...]
    note: str = ""  # why it was not pooled with the rest of its folder

    @property
    def is_plain_heuristic(self) -> bool:
        """Whether `heuristic`, with no code of its own, has every seat."""
        names = [name for lineup in self.lineups for name in lineup.names]
        return all(name.built_in == "heuristic" and not (name.symbols or name.ending) for name in names)


def read_entries(policies: Any, baseline: Any = None) -> tuple[list[Entry], Entry]:
    """The entries and the baseline, which joins them if it is not among them."""
    if isinstance(policies, Mapping):
        given = [_Argument(policy, str(label)) for label, policy in policies.items()]
    else:
        given = [_Argument(policy) for policy in (policies if isinstance(policies, list | tuple) else [policies])]
    if not given:
        raise CastleError("name at least one policy to benchmark")
    entries = [entry for argument in given for entry in argument.entries]
    if baseline is None:
        chosen = next((entry for entry in entries if entry.is_plain_heuristic), entries[0])
    else:
        text = os.fspath(baseline) if isinstance(baseline, str | os.PathLike) else None
        found = [entry for entry in entries if text in (entry.name, entry.spec)]
        found += [each.entries[0] for each in given if each.policy is baseline or text in (each.name, each.spec)]
        if not found:
            found = _Argument(baseline).entries
            entries += found
        chosen = found[0]
    names = Counter(lineup.name for lineup in lineups_of(entries)) | Counter(entry.name for entry in entries)
    name, count = names.most_common(1)[0]
    if count > 1:
        advice = "give one a label, as LABEL=POLICY" if IN_COMMAND.get() else "pass a dict of labels and policies"
        raise CastleError(f"the policy {quote(name)} is named twice; to keep both, {advice}")
    return entries, chosen


def lineups_of(entries: Sequence[Entry]) -> list[Lineup]:
    """Every team that these entries seat."""
    return [lineup for entry in entries for lineup in entry.lineups]


class _Argument:
    """One policy as the user gave it, and the rows that it stands for."""

    def __init__(self, policy: Any, label: str | None = None) -> None:
        if isinstance(policy, str):
            label, seats = read_team(policy) if label is None else (label, read_seats(policy))
        else:
            seats = list(policy) if isinstance(policy, list | tuple) else [policy]
        if not seats:
            raise CastleError("a mixed team needs at least one policy")
        self.policy = policy
        self.spec = "+".join(read_name(seat).text for seat in seats)
        self.name = self.spec if label is None else label
        pool = read_name(seats[0]).pool() if len(seats) == 1 and isinstance(policy, str | os.PathLike) else []
        if not pool:
            self.entries = [Entry(self.name, self.spec, (Lineup(self.name, tuple(seats)),))]
        elif pool[0].partner:
            names = [team.text if label is None else f"{label}/{team.text}" for team in pool]
            self.entries = [Entry(n, team.text, (Lineup(n, (team,)),)) for n, team in zip(names, pool, strict=True)]
        else:
            runs = [Lineup(f"{self.name.rstrip('/')}/{run.path.name}", (run,)) for run in pool if run.path]
            self.entries = list(self._pooled(runs))

    def _pooled(self, lineups: Sequence[Lineup]) -> Iterator[Entry]:
        """Runs share a row only if they have finished, and differ in their seed and in nothing else."""
        groups: dict[object, list[Lineup]] = defaultdict(list)
        copies: Counter[object] = Counter()
        for lineup in lineups:
            key: object = None  # for weights without a run, of which nothing is known
            for run in lineup.runs:
                settings = frozenset(run.settings.items())
                copies[settings, run.config.seed] += run.is_finished
                key = (settings, copies[settings, run.config.seed]) if run.is_finished else lineup
            groups[key].append(lineup)
        pools = sum(len(group) > 1 for group in groups.values())
        note = f"only finished seeds of one config are pooled, and {_obstacles(lineups)}" if len(groups) > 1 else ""
        for first, *others in groups.values():
            if len(groups) == 1 or (others and pools == 1):
                yield Entry(self.name, self.spec, (first, *others), note)
            elif others:
                yield Entry(f"{first.name} and its seeds", self.spec, (first, *others), note)
            else:
                yield Entry(first.name, first.names[0].text, (first,), note)


def _experience(name: PolicyName, game: Settings) -> Experience | None:
    if name.built_in not in NETWORKS:
        return experience_of(name.path) if name.path else None
    # Every built-in network has trained on the standard pack, though older weights do not say so.
    stored = experience_of(network_folder(name.built_in, game.turns, silent=not game.signals))
    return stored.model_copy(update={"trained_cards": stored.trained_cards | card_names(load_pack("standard"))})


def _obstacles(lineups: Sequence[Lineup]) -> str:
    runs = {lineup.name: run for lineup in lineups for run in lineup.runs}
    found = [
        f"{name} is unfinished, at step {run.steps:,} of {run.config.steps:,}"
        for name, run in runs.items()
        if not run.is_finished
    ]
    keys = sorted({key for run in runs.values() for key in run.settings})
    if differing := [key for key in keys if len({run.settings.get(key) for run in runs.values()}) > 1]:
        found.append(f"the runs differ in {', '.join(differing[:_KEYS_NAMED])}")
    found += [f"{lineup.name} has no config" for lineup in lineups if not lineup.runs]
    return "; ".join(found) or "the runs repeat a seed"
