"""A whole benchmark: every entry plays the same games, and a judge may then price them."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from typing import Any

from castle_agents.benchmark.ad_hoc import ad_hoc_figures, own_decisions
from castle_agents.benchmark.entries import Entry, Lineup, learning_curve
from castle_agents.benchmark.judging import choose_judge
from castle_agents.benchmark.pairings import Pairing, check_seats, pairings_of
from castle_agents.benchmark.results import Entrant, Results
from castle_agents.evaluation.figures import Figures, Grid, by_party, channel_figures, figures_of, win_figures
from castle_agents.evaluation.mistakes import ranked_mistakes
from castle_agents.evaluation.runner import BENCHMARK_INDEX
from castle_agents.evaluation.series import Evaluation, evaluate_team, judged, plain_rate
from castle_agents.evaluation.threads import map_in_threads
from castle_agents.planning.judges import Judge, find_judge
from castle_agents.planning.solver.budget import TooLargeError
from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.progress import Progress
from castle_agents.teams import partners
from castle_agents.teams.channel import Channel
from castle_agents.teams.loading import built_in_name
from castle_agents.teams.team import Team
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
        partner_set: str | None,
        keep_actions: bool,
        keep_decisions: bool,
    ) -> None:
        """The arguments are those of `evaluate`. The last two keep what recordings and `Results.decisions` need."""
        self._games, self._entries, self._baseline = games, entries, baseline
        self._wants_cross_play, self._judge_name, self._regret = cross_play, judge, regret is not False
        self._threads, self._keep_actions, self._keep_decisions = threads, keep_actions, keep_decisions
        lineups = [lineup for entry in entries for lineup in entry.lineups]
        check_seats(lineups, games.settings.sizes, cross_play=cross_play, has_partners=bool(partner_set))
        self._partner_set, self._pairings = partner_set, pairings_of(games.by_size, partner_set)
        self._curves = {lineup: learning_curve(lineup) for lineup in lineups}
        self._played: dict[Lineup, list[Evaluation]] = {}  # by pairing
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
        self._teams = {lineup: self._own_team(lineup) for lineup in lineups}
        self._paired = {lineup: self._paired_teams(lineup) for lineup in lineups}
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

    def _own_team(self, lineup: Lineup) -> Team:
        """A row's policies without any partner."""
        return self._team_of(lineup.by_seat(1 if self._partner_set else self._games.settings.sizes[-1]))

    def _paired_teams(self, lineup: Lineup) -> list[Team]:
        """Who plays each pairing."""
        if not self._partner_set:
            return [self._teams[lineup]] * len(self._pairings)
        # Loaded once, since a user's policy may be large.
        (whole,) = self._teams[lineup].loaded
        loaded = LoadedPolicy(whole, game_named("private"))
        return [self._team_of(pairing.seats(loaded)) for pairing in self._pairings]

    def _play(self) -> None:
        games, teams = self._games, self._teams
        count = len(teams) ** (2 if self._wants_cross_play else 1) * len(self._pairings)
        keep = self._keep_actions or self._judge is not None
        with Progress("Games", count * games.episodes * (2 if self._channel else 1)) as bar:
            # The slow ones come last, so that whoever loses patience with one has the rest.
            for lineup in sorted(teams, key=lambda each: any(policy.needs_games for policy in teams[each].policies)):
                try:
                    found = self._every_series(lineup, bar, keep)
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

    def _every_series(self, lineup: Lineup, bar: Progress, keep: bool) -> list[list[Evaluation]]:
        """A row's `_series` in each pairing. Beside partners they are many and short, so threads take one each."""
        teams = self._paired[lineup]
        is_shared = self._partner_set and all(team.thread_safe and not team.sees_everything for team in teams)

        def play(place: int) -> list[Evaluation]:
            team, threads = (teams[place].fresh(), 1) if is_shared else (teams[place], self._threads)
            return self._series(lineup.name, team, self._pairings[place], bar, keep, threads)

        return map_in_threads(play, range(len(teams)), self._threads if is_shared else 1)

    def _series(
        self, name: str, team: Team, pairing: Pairing, bar: Progress, keep: bool, threads: int
    ) -> list[Evaluation]:
        """A team's games in one pairing; and then, if a channel is tested, the same games on that channel."""
        games, bar.description = self._games, f"{name}, {pairing.words}"
        options: dict[str, Any] = {"keep_actions": keep, "progress": bar, "threads": threads}
        play = partial(evaluate_team, team, pairing.settings, games.episodes, games.seed, **options)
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
            name = f"{lead.name} with {others.name}"
            return self._series(name, team, Pairing(settings), bar, keep=False, threads=self._threads)[-1]

        return {
            "players": settings.sizes[0],
            "names": [lineup.name for lineup in lineups],
            "matrix": [[win_figures(plain_rate([mixed(lead, others)])) for others in lineups] for lead in lineups],
        }

    def _judge_all(self, judge: Judge) -> None:
        """The rows are judged all together or not at all, since they are compared with one another."""
        total = (len(self._played) + len(self._intact)) * len(self._pairings) * self._games.episodes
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
        if self._partner_set and not self._judged_by:  # the score is the judge's
            return []
        return [entry for entry in self._entries if all(lineup in self._played for lineup in entry.lineups)]

    def _results(self) -> Results:
        entries = self._finished()
        baseline = self._baseline if self._baseline in entries else entries[0]
        rows = [self._row(entry, None if entry is baseline else baseline) for entry in entries]
        report = self._games.described() | {
            **({"channel": self._channel} if self._channel else {}),
            **({"partners": {"set": self._partner_set, "suite": partners.VERSION}} if self._partner_set else {}),
            "baseline": baseline.name,
            "judge": self._judged_by and self._judged_by.name,
            "optimum": rows[0]["optimum"],
            "policies": rows,
            "cross_play": self._cross_play,
            "unfinished": [entry.name for entry in self._entries if entry not in entries],
        }
        lineups = [lineup for entry in entries for lineup in entry.lineups]
        entrants = {
            lineup.name: Entrant(self._pairings, self._paired[lineup], self._played[lineup]) for lineup in lineups
        }
        return Results(report, entrants, baseline.lineups[0].name, self._judged_by)

    def _row(self, entry: Entry, baseline: Entry | None) -> Figures:
        encoded, sizes = self._games.settings.encoded, self._games.settings.sizes
        each = len(self._pairings) // len(sizes)
        of_size = {size: slice(place * each, (place + 1) * each) for place, size in enumerate(sizes)}
        played = [self._played[lineup] for lineup in entry.lineups]
        own_series = {
            lineup.name: list(map(own_decisions, self._played[lineup], self._pairings)) for lineup in entry.lineups
        }

        def figures(places: slice) -> Figures:
            def grid(row: Entry, series: dict[Lineup, list[Evaluation]]) -> Grid:
                return [series[lineup][places] for lineup in row.lineups]

            own = grid(entry, self._played)
            test = {"channel": channel_figures(own, grid(entry, self._intact))} if self._channel else {}
            return figures_of(own, grid(baseline, self._played) if baseline else None, encoded) | test

        return {
            "name": entry.name,
            "spec": entry.spec,
            **self._what_it_knows(entry.lineups),
            **figures(slice(None)),
            **({"ad_hoc": ad_hoc_figures(played, self._pairings)} if self._partner_set else {}),
            "mistakes": ranked_mistakes(own_series),
            "by_size": [{"players": size, **figures(places)} for size, places in of_size.items()],
            "by_party": [
                party for places in of_size.values() for party in by_party([run[places] for run in played], encoded)
            ],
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
        for played in () if self._partner_set else self._played[lineup]:  # a partner's code changes with every game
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
