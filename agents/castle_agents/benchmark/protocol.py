"""A whole benchmark: every entry plays the same games, and the result is a report that is plain JSON."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from castle_agents.benchmark.entries import Entry, Lineup, learning_curve, read_entries
from castle_agents.evaluation.figures import Figures, Grid, Series, by_party, figures_of, win_figures
from castle_agents.evaluation.habits import Habits
from castle_agents.evaluation.keeping import Keeper
from castle_agents.evaluation.loading import MAX_SEED
from castle_agents.evaluation.regret import Regret, find_oracle
from castle_agents.evaluation.runner import BENCHMARK_INDEX, MAX_EPISODES, play_games
from castle_agents.evaluation.statistics import share_of
from castle_agents.evaluation.team import Team
from castle_agents.planning.solver.budget import DEFAULT_MEMORY, parse_memory
from castle_agents.progress import Progress
from castle_env.arguments import whole_number
from castle_env.errors import CastleError
from castle_env.files import writing
from castle_env.games import Settings
from castle_env.packs.loading import PackSource, dump_pack
from castle_env.packs.schema import Pack

FORMAT = 1
Report = dict[str, Any]


def run_benchmark(
    policies: Sequence[str],
    *,
    pack: PackSource = "standard",
    num_players: int | Sequence[int] | None = None,
    characters: str | Sequence[str] | None = None,
    health: int | None = None,
    chapters: int | None = None,
    episodes: int = 2000,
    seed: int = 0,
    baseline: str | None = None,
    regret: bool | None = None,
    memory: int | str = DEFAULT_MEMORY,
    cross_play: bool = False,
    record: Path | None = None,
) -> Report:
    """What `castle benchmark --json` prints. The arguments are its options, described in docs/benchmarking.md."""
    episodes, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), whole_number("seed", seed, 0, MAX_SEED)
    game: dict[str, Any] = {"characters": characters, "health": health, "chapters": chapters}
    whole = Settings(pack=pack, num_players=num_players, **game)
    by_size = (
        [whole] if len(whole.sizes) == 1 else [Settings(pack=whole.pack, num_players=n, **game) for n in whole.sizes]
    )
    entries, baseline = read_entries(policies, baseline)
    lineups = [lineup for entry in entries for lineup in entry.lineups]
    _check_seats(lineups, whole.sizes, cross_play)
    curves = {lineup: learning_curve(lineup) for lineup in lineups}
    specs = [spec for lineup in lineups for spec in lineup.specs]
    oracle = find_oracle(by_size[0], seed, pack, specs, regret, parse_memory(memory))
    # Every policy is loaded before the first game, so that a slip in the last one wastes no time.
    teams = {lineup: Team(lineup.by_seat(max(whole.sizes)), seed, oracle=oracle) for lineup in lineups}
    if record:
        with writing(record):
            record.mkdir(parents=True, exist_ok=True)

    pairs = len(lineups) * (len(lineups) - 1) if cross_play else 0
    with Progress("Games", (len(lineups) + pairs) * len(by_size) * episodes) as bar:
        arena = _Arena(episodes, seed, oracle, regret is not False, record, bar)
        for lineup, team in teams.items():
            arena.played[lineup] = [arena.play(lineup.name, team, settings) for settings in by_size]
        matrices = [arena.cross_play(lineups, place, settings) for place, settings in enumerate(by_size) if cross_play]

    grids = {entry.name: [arena.played[lineup] for lineup in entry.lineups] for entry in entries}
    results = [
        _result(entry, grids[entry.name], None if entry.name == baseline else grids[baseline], whole, curves)
        for entry in entries
    ]
    return {
        "format": FORMAT,
        "env": whole.version.name,
        "version": version("dark-castle-env"),
        "pack": pack.name if isinstance(pack, Pack) else os.fspath(pack),
        "pack_digest": pack_digest(whole.pack),
        "players": list(whole.sizes),
        **(game | {"characters": whole.arguments()["characters"]}),
        "episodes": episodes,
        "seed": seed,
        "index": BENCHMARK_INDEX,
        "baseline": baseline,
        "optimum": results[0]["optimum"],
        "policies": results,
        "cross_play": matrices,
    }


def pack_digest(pack: Pack) -> str:
    """Tells whether two reports played the same cards."""
    return hashlib.sha256(dump_pack(pack).encode()).hexdigest()[:16]


def _check_seats(lineups: Sequence[Lineup], sizes: Sequence[int], cross_play: bool) -> None:
    for lineup in lineups:
        if len(lineup.specs) > min(sizes):
            raise CastleError(f"{lineup.name}: fills {len(lineup.specs)} seats, but the party has {min(sizes)}")
        if cross_play and len(lineup.specs) > 1:
            raise CastleError(f"{lineup.name}: --cross-play makes the teams itself, so name each policy alone")
    if cross_play and (len(lineups) < 2 or min(sizes) < 2):
        raise CastleError("--cross-play needs at least two policies and at least two players")


@dataclass
class _Arena:
    episodes: int
    seed: int
    oracle: Any
    wants_regret: bool
    record: Path | None
    bar: Progress
    played: dict[Lineup, list[Series]] = field(default_factory=dict)

    def play(self, name: str, team: Team, settings: Settings) -> Series:
        habits = Habits(settings.version)
        regret = Regret(self.oracle, self.episodes) if self.oracle and self.wants_regret else None
        keeper = Keeper() if self.record else None
        outcomes = self._outcomes(name, team, settings, *filter(None, (habits, regret, keeper)))
        if keeper and self.record:
            keeper.save(self.record, name, team, settings, self.seed)
        return Series(outcomes, habits, regret)

    def cross_play(self, lineups: Sequence[Lineup], place: int, settings: Settings) -> Figures:
        """Row by row: the row's policy has the first seat, and the column's has the others."""

        def cell(first: Lineup, others: Lineup) -> Figures:
            if first == others:
                return win_figures(share_of(self.played[first][place].outcomes["won"]))
            team = Team([*first.specs, *others.by_seat(settings.sizes[0] - 1)], self.seed, oracle=self.oracle)
            return win_figures(share_of(self._outcomes(f"{first.name} with {others.name}", team, settings)["won"]))

        return {
            "players": settings.sizes[0],
            "names": [lineup.name for lineup in lineups],
            "matrix": [[cell(first, others) for others in lineups] for first in lineups],
        }

    def _outcomes(self, name: str, team: Team, settings: Settings, *watchers: Any) -> Any:
        self.bar.description = f"{name}, party of {settings.sizes[0]}"
        return play_games(team, settings, self.episodes, self.seed, watchers=watchers, progress=self.bar)


def _result(entry: Entry, grid: Grid, baseline: Grid | None, whole: Settings, curves: dict[Lineup, Any]) -> Figures:
    def of_size(runs: Grid, place: int) -> Grid:
        return [[run[place]] for run in runs]

    return {
        "name": entry.name,
        "spec": entry.spec,
        **figures_of(grid, baseline, whole.tables),
        "by_size": [
            {"players": size, **figures_of(of_size(grid, place), baseline and of_size(baseline, place), whole.tables)}
            for place, size in enumerate(whole.sizes)
        ],
        "by_party": by_party(grid, whole.tables),
        "runs": [
            {
                "name": lineup.name,
                **win_figures(share_of([series.outcomes["won"] for series in run])),
                "curve": curves[lineup],
            }
            for lineup, run in zip(entry.lineups, grid, strict=True)
        ],
    }
