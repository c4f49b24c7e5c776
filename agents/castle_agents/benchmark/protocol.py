"""A whole benchmark: every entry plays the same games, and a judge may then price them."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

from castle_agents.benchmark.entries import Entry, Lineup, learning_curve
from castle_agents.benchmark.judging import choose_judge
from castle_agents.benchmark.results import Entrant, Results
from castle_agents.evaluation.channel import Channel
from castle_agents.evaluation.figures import Figures, Grid, by_party, channel_figures, figures_of, win_figures
from castle_agents.evaluation.loading import built_in_name
from castle_agents.evaluation.mistakes import ranked_mistakes
from castle_agents.evaluation.runner import BENCHMARK_INDEX
from castle_agents.evaluation.series import Evaluation, evaluate_team, judged, plain_rate
from castle_agents.evaluation.team import Team
from castle_agents.planning.judges import Judge, find_judge
from castle_agents.planning.solver.budget import TooLargeError
from castle_agents.progress import Progress
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.packs.loading import dump_pack
from castle_env.packs.schema import Pack
from castle_env.versions import game_named

FORMAT = 1


@dataclass(frozen=True)
class Games:
    """Which games every entry plays."""

    settings: Settings  # with every party size
    pack_name: str  # these three are as the user gave them
    health: int | None
    chapters: int | None
    episodes: int
    seed: int

    @cached_property
    def by_size(self) -> list[Settings]:
        """The settings of each party size alone."""
        whole, arguments = self.settings, self.settings.arguments()
        del arguments["num_players"]
        return [Settings(whole.turns, pack=whole.pack, num_players=size, **arguments) for size in whole.sizes]

    def described(self) -> Figures:
        """The keys of a report that say which games these are."""
        settings = self.settings
        return {
            "format": FORMAT,
            "env": game_named(settings.turns.name).name,
            "version": version("dark-castle-env"),
            "pack": self.pack_name,
            "pack_digest": pack_digest(settings.pack),
            "players": list(settings.sizes),
            "characters": settings.arguments()["characters"],
            "health": self.health,
            "chapters": self.chapters,
            **({"signals": settings.signals} if settings.is_private else {}),
            "episodes": self.episodes,
            "seed": self.seed,
            "index": BENCHMARK_INDEX,
        }


class Benchmark:
    """Loads every policy when it is made, so that a slip in the last one wastes no time. `run` plays the games."""

    def __init__(
        self,
        games: Games,
        entries: Sequence[Entry],
        baseline: Entry,
        *,
        cross_play: bool,
        judge: str | None,
        regret: bool | None,
        memory: int,
        threads: int,
        channel: str | None,
        keep_actions: bool,
        keep_decisions: bool,
    ) -> None:
        """The arguments are those of `evaluate`. The last two keep what recordings and `Results.decisions` need."""
        self._games, self._entries, self._baseline = games, entries, baseline
        self._wants_cross_play, self._judge_name, self._regret = cross_play, judge, regret is not False
        self._threads, self._keep_actions, self._keep_decisions = threads, keep_actions, keep_decisions
        lineups = [lineup for entry in entries for lineup in entry.lineups]
        _check_seats(lineups, games.settings.sizes, cross_play)
        self._curves = {lineup: learning_curve(lineup) for lineup in lineups}
        self._played: dict[Lineup, list[Evaluation]] = {}  # by party size
        self._channel = channel
        self._intact: dict[Lineup, list[Evaluation]] = {}  # the same games, where those above are on a changed channel
        self._cross_play: list[Figures] = []
        self._judged_by: Judge | None = None
        self._too_large: list[BaseException] = []

        self._solver: Judge | None = None
        if optimal := [each for each in lineups if any(built_in_name(spec) == "optimal" for spec in each.specs)]:
            try:
                self._solver = find_judge(games.by_size[-1], "solver", memory)
            except TooLargeError as error:
                if judge == "solver" or optimal == lineups:
                    raise
                self._too_large.append(error)
                lineups = [lineup for lineup in lineups if lineup not in optimal]
        self._teams = {lineup: self._team_of(lineup.by_seat(games.settings.sizes[-1])) for lineup in lineups}
        self._judge = choose_judge(games.by_size[-1], games.pack_name, self._solver, judge, regret, memory)

    def run(self) -> Results:
        """Play and judge. Whatever stops that is raised with the rows that had finished, as its `results`."""
        try:
            self._play()
            if self._judge and self._played:
                self._judge_all(self._judge)
            if self._too_large:
                raise self._too_large[0]
        except (CastleError, MemoryError, KeyboardInterrupt) as error:
            if self._finished():
                vars(error)["results"] = results = self._results()
                error.add_note(f"These rows had finished, and are this error's `results`:\n{results}")
            raise
        return self._results()

    def _team_of(self, seats: Sequence[Any]) -> Team:
        return Team(seats, self._games.seed, settings=self._games.settings, solver=self._solver)

    def _play(self) -> None:
        games, teams = self._games, self._teams
        count = len(teams) ** (2 if self._wants_cross_play else 1) * len(games.by_size)
        keep = self._keep_actions or self._judge is not None
        with Progress("Games", count * games.episodes * (2 if self._channel else 1)) as bar:
            # The slow ones come last, so that whoever loses patience with one has the rest.
            for lineup in sorted(teams, key=lambda each: any(policy.needs_games for policy in teams[each].policies)):
                try:
                    found = [self._series(lineup.name, teams[lineup], each, bar, keep) for each in games.by_size]
                except (CastleError, MemoryError) as error:
                    if not is_too_large(error):
                        raise
                    self._too_large.append(error)
                    continue
                if self._channel:
                    self._intact[lineup] = [series[0] for series in found]
                self._played[lineup] = [series[-1] for series in found]
            if self._wants_cross_play:
                self._cross_play = [self._cross_play_at(place, bar) for place in range(len(games.by_size))]

    def _series(self, name: str, team: Team, settings: Settings, bar: Progress, keep: bool = False) -> list[Evaluation]:
        """A team's games at one party size; and then, if a channel is tested, the same games on that channel."""
        games, bar.description = self._games, f"{name}, party of {settings.sizes[0]}"
        options: dict[str, Any] = {"keep_actions": keep, "progress": bar, "threads": self._threads}
        play = partial(evaluate_team, team, settings, games.episodes, games.seed, **options)
        intact = play()
        if not (self._channel and intact.symbols):
            return [intact]
        return [intact, play(channel=Channel(self._channel, intact.symbols.shown))]

    def _cross_play_at(self, place: int, bar: Progress) -> Figures:
        settings, lineups = self._games.by_size[place], [each for entry in self._finished() for each in entry.lineups]

        def mixed(lead: Lineup, others: Lineup) -> Evaluation:
            if lead is others:
                return self._played[lead][place]
            team = self._team_of([*lead.specs, *others.by_seat(settings.sizes[0] - 1)])
            return self._series(f"{lead.name} with {others.name}", team, settings, bar)[-1]

        return {
            "players": settings.sizes[0],
            "names": [lineup.name for lineup in lineups],
            "matrix": [[win_figures(plain_rate([mixed(lead, others)])) for others in lineups] for lead in lineups],
        }

    def _judge_all(self, judge: Judge) -> None:
        """The rows are judged all together or not at all, since they are compared with one another."""
        total = (len(self._played) + len(self._intact)) * len(self._games.by_size) * self._games.episodes
        bar = Progress(f"Judging by the {judge.name}", total)
        judge_one = partial(judged, judge=judge, progress=bar, threads=self._threads, keep_all=self._keep_decisions)
        try:
            with bar:
                played, intact = (
                    {lineup: [judge_one(each, regret=regret) for each in series[lineup]] for lineup in series}
                    for series, regret in ((self._played, self._regret), (self._intact, False))
                )
        except TooLargeError:  # the first party fitted, but all that were dealt do not
            if self._judge_name:
                raise
            self._judge_all(find_judge(self._games.settings, "expert"))
        else:
            self._played, self._intact, self._judged_by = played, intact, judge

    def _finished(self) -> list[Entry]:
        return [entry for entry in self._entries if all(lineup in self._played for lineup in entry.lineups)]

    def _results(self) -> Results:
        entries = self._finished()
        baseline = self._baseline if self._baseline in entries else entries[0]
        rows = [self._row(entry, None if entry is baseline else baseline) for entry in entries]
        report = self._games.described() | {
            **({"channel": self._channel} if self._channel else {}),
            "baseline": baseline.name,
            "judge": self._judged_by and self._judged_by.name,
            "optimum": rows[0]["optimum"],
            "policies": rows,
            "cross_play": self._cross_play,
            "unfinished": [entry.name for entry in self._entries if entry not in entries],
        }
        lineups = [lineup for entry in entries for lineup in entry.lineups]
        entrants = {lineup.name: Entrant(self._teams[lineup], self._played[lineup]) for lineup in lineups}
        return Results(report, entrants, baseline.lineups[0].name, self._judged_by)

    def _row(self, entry: Entry, baseline: Entry | None) -> Figures:
        encoded = self._games.settings.encoded

        def figures(sizes: slice) -> Figures:
            def grid(row: Entry, series: dict[Lineup, list[Evaluation]]) -> Grid:
                return [series[lineup][sizes] for lineup in row.lineups]

            own = grid(entry, self._played)
            test = {"channel": channel_figures(own, grid(entry, self._intact))} if self._channel else {}
            return figures_of(own, grid(baseline, self._played) if baseline else None, encoded) | test

        return {
            "name": entry.name,
            "spec": entry.spec,
            **self._what_it_knows(entry.lineups),
            **figures(slice(None)),
            "mistakes": ranked_mistakes({lineup.name: self._played[lineup] for lineup in entry.lineups}),
            "by_size": [
                {"players": size, **figures(slice(place, place + 1))}
                for place, size in enumerate(self._games.settings.sizes)
            ],
            "by_party": by_party([self._played[lineup] for lineup in entry.lineups], encoded),
            "runs": [
                {
                    "name": lineup.name,
                    **self._what_it_knows([lineup]),
                    **win_figures(plain_rate(self._played[lineup])),
                    "curve": self._curves[lineup],
                    **({"symbols": self._symbols_of(lineup)} if self._games.settings.signals else {}),
                }
                for lineup in entry.lineups
            ],
        }

    def _symbols_of(self, lineup: Lineup) -> list[Figures]:
        """For each party size. Seats are taken one by one unless they have one policy, and so one code."""
        found = []
        for played in self._played[lineup]:
            seats = list(range(played.settings.sizes[0]))
            groups = [seats] if self._teams[lineup].is_one_policy else [[seat] for seat in seats]
            found += [{"players": len(seats), **played.symbols.meanings(each)} for each in groups if played.symbols]
        return found

    def _what_it_knows(self, lineups: Sequence[Lineup]) -> Figures:
        """What a row's policies are shown, and who taught them."""
        policies = [policy for lineup in lineups for policy in self._teams[lineup].policies]
        turns = self._games.settings.turns
        return {
            "sees_everything": any(policy.sees_everything for policy in policies),
            "taught_by": " and ".join(sorted({policy.taught_by for policy in policies if policy.taught_by})) or None,
            "env_versions": sorted({policy.version_in(turns).name for policy in policies if not policy.needs_games}),
        }


def is_too_large(error: BaseException) -> bool:
    """Whether an error says only that a policy or a judge needs more memory than it has."""
    return isinstance(error, TooLargeError | MemoryError) or isinstance(error.__cause__, MemoryError)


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
