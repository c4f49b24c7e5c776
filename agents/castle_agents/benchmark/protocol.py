"""A whole benchmark: every entry plays the same games, and a judge may then price them."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any

from castle_agents.advice import IN_COMMAND
from castle_agents.benchmark.ad_hoc import ad_hoc_figures, own_decisions
from castle_agents.benchmark.cut_short import cut_short_by, is_too_large
from castle_agents.benchmark.entries import Entry, Lineup, lineups_of
from castle_agents.benchmark.figures import Sample, by_pack, by_party, figures_of, win_figures
from castle_agents.benchmark.mistakes import ranked_mistakes
from castle_agents.benchmark.pairings import Pairing, check_seats, pairings_of
from castle_agents.benchmark.report import CrossPlay, Marks, Report, Row, Run, joint_marks
from castle_agents.benchmark.results import Entrant, Results
from castle_agents.benchmark.scores import blocks_of, gains_over, reference_rows, score_of
from castle_agents.evaluation.game import Game
from castle_agents.evaluation.series import Evaluation, evaluate_team, judged, plain_rate
from castle_agents.evaluation.threads import map_in_threads, torch_limited_to
from castle_agents.planning.judges import Judge, cheap_judge, find_judge
from castle_agents.planning.solver import Solver, TooLargeError
from castle_agents.planning.solver.tasks import TASKS
from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.progress import Progress
from castle_agents.suite.references import load_references
from castle_agents.suite.tasks import Task
from castle_agents.teams import partners
from castle_agents.teams.channel import Channel
from castle_agents.teams.team import Team
from castle_env.documents.syntax import key_in
from castle_env.errors import CastleError
from castle_env.packs.loading import dump_pack
from castle_env.packs.pools import PoolSource, load_pool
from castle_env.plain_text import printable

_MOST_PACKS_SOLVED_UNASKED = 50


@dataclass
class Benchmark:
    """Loads every policy when it is made, so that a slip in the last one wastes no time. `run` plays the games.

    Its fields are the arguments of `evaluate`, checked.
    """

    entries: Sequence[Entry]
    baseline: Entry
    game: Game
    episodes: int
    seed: int
    cross_play: bool
    channel: str | None
    partner_set: str | None
    task: Task | None
    judge: str | None
    regret: bool | None
    memory: int
    threads: int
    keep_actions: bool  # which recordings need
    keep_decisions: bool  # all of them, for `Results.decisions`

    def __post_init__(self) -> None:
        self._settings = self.game.settings
        lineups = lineups_of(self.entries)
        check_seats(lineups, self._settings.sizes, cross_play=self.cross_play, has_partners=bool(self.partner_set))
        self._pairings = pairings_of(self._settings, self.partner_set)
        self._sizes = list(dict.fromkeys(pairing.players for pairing in self._pairings))
        self._optimal = [lineup for lineup in lineups if any(name.built_in == "optimal" for name in lineup.names)]
        self._solver = Solver(self.memory) if self._optimal else None
        seats = 1 if self.partner_set else self._settings.sizes[-1]
        self._teams = {lineup: self._team_of(lineup.by_seat(seats)) for lineup in lineups}  # without any partner
        self._paired = {lineup: self._paired_teams(lineup) for lineup in lineups}
        self._curves = {lineup: lineup.learning_curve() for lineup in lineups}
        self._marks = {lineup: self._marks_of(lineup) for lineup in lineups}
        self._references = reference_rows(self.task) if self.task else []
        self._played: dict[Lineup, list[Evaluation]] = {}  # by pairing
        self._intact: dict[Lineup, list[Evaluation]] = {}  # the same games, where those above are on a changed channel
        self._cross_play: list[CrossPlay] = []
        self._judged_by: Judge | None = None
        self._too_large: list[BaseException] = []
        self._so_far: dict[Team, Evaluation] = {}  # the games that each reader of prompts has finished

    def run(self) -> Results:
        """Play and judge. If that is stopped after some rows have finished, it raises a `CutShort`."""
        if IN_COMMAND.get():
            print(printable(self.game.describe()), file=sys.stderr)
        for note in dict.fromkeys(entry.note for entry in self.entries if entry.note):
            print(printable(f"note: {note}"), file=sys.stderr)
        try:
            with torch_limited_to(self.threads):
                self._solve_for_optimal()
                judge = self._choose_judge()
                self._play(list(self._teams), keep=self.keep_actions or judge is not None)
                if judge and self._played:
                    self._judge_all(judge)
            if self._too_large:
                raise self._too_large[0]
        except (CastleError, MemoryError, KeyboardInterrupt) as error:
            self._keep_a_readers_games()
            if self._finished():
                raise cut_short_by(error, self._results(), bool(self._so_far)) from error.__cause__ or error
            raise
        return self._results()

    def _keep_a_readers_games(self) -> None:
        """Cut the benchmark down to the games that a stopped reader had finished, which may have cost its user money.

        The finished rows play those games again. So this is not done where one of them is a reader too.
        """
        readers = [lineup for lineup, team in self._teams.items() if team in self._so_far]
        if len(readers) != 1 or readers[0] in self._played or len(self._pairings) > 1 or self.channel:
            return
        games = self._so_far[self._teams[readers[0]]]
        self.episodes = len(games.outcomes)
        judge = self._choose_judge()
        self.cross_play = False
        self._play(list(self._played), keep=self.keep_actions or judge is not None)
        self._played[readers[0]] = [games]
        if judge:
            self._judge_all(judge)

    def _team_of(self, seats: Sequence[Any]) -> Team:
        return Team(seats, self.seed, settings=self._settings, solver=self._solver)

    def _paired_teams(self, lineup: Lineup) -> list[Team]:
        """Who plays each pairing."""
        if not self.partner_set:
            return [self._teams[lineup]] * len(self._pairings)
        # Loaded once, since a user's policy may be large.
        (whole,) = self._teams[lineup].loaded
        loaded = LoadedPolicy(whole, self.game.version)
        return [self._team_of(pairing.seats(loaded)) for pairing in self._pairings]

    def _solve_for_optimal(self) -> None:
        """If the game is too large, the rows with `optimal` drop out."""
        try:
            if self._solver:
                self._solver.solution(self._pairings[-1].settings.of_pack(0))
        except TooLargeError as error:
            if self.judge == "solver":
                raise
            self._too_large.append(error)
            self._solver = None
            for lineup in self._optimal:
                del self._teams[lineup]

    def _choose_judge(self) -> Judge | None:
        """The judge that was asked for. With nothing asked for, the solver judges where it comes cheap."""
        largest = self._pairings[-1].settings
        if not self._teams or (self.judge is None and self.regret is False):
            return None
        if self._solver and self.judge in (None, "solver"):
            return self._solver
        pool = largest.pool
        if self.judge is None and _are_made_to_be_solved(pool.names if len(pool) > 1 else [self.game.pack_name]):
            solver = cheap_judge(largest.of_pack(0), self.memory)
            if solver or not self.regret:
                return solver
        return find_judge(largest, self.judge, self.memory) if self.judge or self.regret else cheap_judge(largest)

    def _play(self, lineups: Sequence[Lineup], keep: bool) -> None:
        teams = {lineup: self._teams[lineup] for lineup in lineups}
        count = len(teams) ** (2 if self.cross_play else 1) * len(self._pairings)
        with Progress("Games", count * self.episodes * (2 if self.channel else 1)) as bar:
            # The slow ones come last, so that whoever loses patience with one has the rest.
            for lineup in sorted(teams, key=lambda each: any(policy.needs_games for policy in teams[each].policies)):
                try:
                    found = self._every_series(lineup, bar, keep)
                except (CastleError, MemoryError) as error:
                    if not is_too_large(error):
                        raise
                    self._too_large.append(error)
                    continue
                if self.channel:
                    self._intact[lineup] = [series[0] for series in found]
                self._played[lineup] = [series[-1] for series in found]
            if self.cross_play:
                self._cross_play = [self._cross_play_at(place, bar) for place in range(len(self._pairings))]

    def _every_series(self, lineup: Lineup, bar: Progress, keep: bool) -> list[list[Evaluation]]:
        """A row's `_series` in each pairing. Beside partners they are many and short, so threads take one each."""
        teams = self._paired[lineup]
        is_shared = self.partner_set and all(team.thread_safe and not team.sees_everything for team in teams)

        def play(place: int) -> list[Evaluation]:
            team = teams[place].fresh() if is_shared else teams[place]
            return self._series(lineup.name, team, self._pairings[place], bar, keep, 1 if is_shared else self.threads)

        return map_in_threads(play, range(len(teams)), self.threads if is_shared else 1)

    def _series(
        self, name: str, team: Team, pairing: Pairing, bar: Progress, keep: bool, threads: int
    ) -> list[Evaluation]:
        """A team's games in one pairing; and then, if a channel is tested, the same games on that channel."""
        bar.description = f"{name}, {pairing.words}"
        options: dict[str, Any] = {"index": pairing.index, "keep_actions": keep, "progress": bar, "threads": threads}
        play = partial(evaluate_team, team, pairing.settings, self.episodes, self.seed, **options)
        intact = play(on_share=partial(self._so_far.__setitem__, team))
        if not (self.channel and intact.symbols):
            return [intact]
        return [intact, play(channel=Channel(self.channel, intact.symbols.shown))]

    def _cross_play_at(self, place: int, bar: Progress) -> CrossPlay:
        pairing = self._pairings[place]
        lineups = lineups_of(self._finished())

        def mixed(lead: Lineup, others: Lineup) -> Evaluation:
            if lead is others:
                return self._played[lead][place]
            team = self._team_of([*lead.policies, *others.by_seat(pairing.settings.sizes[-1] - 1)])
            name = f"{lead.name} with {others.name}"
            return self._series(name, team, pairing, bar, keep=False, threads=self.threads)[-1]

        return {
            "players": pairing.players,
            "names": [lineup.name for lineup in lineups],
            "matrix": [[win_figures(plain_rate([mixed(lead, others)])) for others in lineups] for lead in lineups],
        }

    def _judge_all(self, judge: Judge) -> None:
        """The rows are judged all together or not at all, since they are compared with one another."""
        total = (len(self._played) + len(self._intact)) * len(self._pairings) * self.episodes
        try:
            with Progress(f"Judging by the {judge.name}", total) as bar:
                price = partial(judged, judge=judge, progress=bar, threads=self.threads, keep_all=self.keep_decisions)
                played, intact = (
                    {lineup: [price(each, regret=regret) for each in series[lineup]] for lineup in series}
                    for series, regret in ((self._played, self.regret is not False), (self._intact, False))
                )
        except TooLargeError:  # the first party fitted, but all that were dealt do not
            if self.judge:
                raise
            self._judge_all(find_judge(self._settings, "expert"))
        else:
            self._played = played
            self._intact = intact
            self._judged_by = judge

    def _finished(self) -> list[Entry]:
        finished = [entry for entry in self.entries if all(lineup in self._played for lineup in entry.lineups)]
        test = self.task.test if self.task else None
        lacks_judge = (self.partner_set or (test and test.judge)) and not self._judged_by
        lacks_heuristic = test and test.score == "lead" and self.baseline not in finished
        return [] if lacks_judge or lacks_heuristic else finished  # without those, no row has its score

    def _results(self) -> Results:
        entries = self._finished()
        baseline = self.baseline if self.baseline in entries else entries[0]
        rows = [self._row(entry, baseline) for entry in entries]
        task = self.task
        report: Report = {
            "format": 1,
            "version": version("dark-castle-env"),
            "env": self.game.version.name,
            "pack": self.game.pack_name,
            "pack_digest": pack_digest(self._settings.pool),
            "packs": len(self._settings.pool),
            "players": self._sizes,
            "characters": self._settings.arguments()["characters"],
            "health": self.game.health,
            "chapters": self.game.chapters,
            "signals": self._settings.arguments().get("signals"),
            "channel": self.channel,
            "partners": {"set": self.partner_set, "suite": partners.VERSION} if self.partner_set else None,
            "episodes": self.episodes,
            "seed": self.seed,
            "index": self._pairings[0].index,
            "baseline": baseline.name,
            "judge": self._judged_by.name if self._judged_by else None,
            "optimum": rows[0]["optimum"],
            "task": task.model_dump(include={"name", "version", "steps"}) if task else None,
            "scored_by": task.test.score if task else None,
            "policies": rows,
            "references": self._references,
            "missing_references": [name for name, each in load_references(task).items() if not each.runs]
            if task
            else [],
            "cross_play": self._cross_play,
            "unfinished": [entry.name for entry in self.entries if entry not in entries],
        }
        entrants = {
            each.name: Entrant(each.is_the_users, self._pairings, self._paired[each], self._played[each])
            for each in lineups_of(entries)
        }
        return Results(report, entrants, baseline.lineups[0].name, self._judged_by, self.threads)

    def _sample(self, lineups: Sequence[Lineup], baseline: Entry, places: slice = slice(None)) -> Sample:
        def sample_of(played: dict[Lineup, list[Evaluation]], runs: Sequence[Lineup], *others: Any) -> Sample:
            return Sample([played[lineup][places] for lineup in runs], *others)

        compared_with = None if lineups[0] in baseline.lineups else sample_of(self._played, baseline.lineups)
        return sample_of(self._played, lineups, compared_with, self.channel and sample_of(self._intact, lineups))

    def _row(self, entry: Entry, baseline: Entry) -> Row:
        sizes = self._sizes
        whole = self._sample(entry.lineups, baseline)
        figures = figures_of(whole)
        of_sizes = [self._sample(entry.lineups, baseline, slice(place, place + 1)) for place in range(len(sizes))]
        samples = [whole] if len(sizes) == 1 else of_sizes
        by_size = [figures if each is whole else figures_of(each) for each in samples]
        own = {each.name: list(map(own_decisions, self._played[each], self._pairings)) for each in entry.lineups}
        runs = [self._run(lineup, self._sample([lineup], baseline)) for lineup in entry.lineups]
        seeds = len(self.task.seeds) if self.task and entry.lineups[0].runs else 0
        return {
            **joint_marks(entry.name, runs),
            "spec": entry.spec,
            **figures,
            "score": score_of(figures, self.task) if self.task else None,
            "over_references": gains_over(runs, self._references, self.task) if self.task else None,
            "ad_hoc": ad_hoc_figures(whole, self._pairings) if self.partner_set else None,
            "mistakes": ranked_mistakes(own, figures["regret"]),
            "by_size": [{"players": size, **each} for size, each in zip(sizes, by_size, strict=True)],
            "by_party": [party for each in samples for party in by_party(each)],
            "by_pack": by_pack(whole),
            "runs": runs,
            "shortfall": f"{len(runs)} of {seeds} seeds" if len(runs) < seeds else "",
        }

    def _run(self, lineup: Lineup, sample: Sample) -> Run:
        symbols = []
        for played in () if self.partner_set else self._played[lineup]:  # a partner's code changes in every game
            seats = list(range(played.settings.sizes[-1]))
            codes = [seats] if self._teams[lineup].is_one_policy else [[seat] for seat in seats]
            symbols += [{"players": len(seats), **played.symbols.meanings(code)} for code in codes if played.symbols]
        figures = figures_of(sample)
        return {
            **self._marks[lineup],
            "departures": [*self._marks[lineup]["departures"], *self._departures_of_the_test()],
            **sample.win_rate,
            "luck_adjusted": figures["luck_adjusted"],
            "regret": figures["regret"],
            "score": score_of(figures, self.task) if self.task else None,
            "blocks": blocks_of(sample) if self.task else None,
            "curve": self._curves[lineup],
            "symbols": symbols if self._settings.signals else None,
        }

    def _marks_of(self, lineup: Lineup) -> Marks:
        policies = self._teams[lineup].policies
        turns = self._settings.turns
        return {
            "name": lineup.name,
            "sees_everything": any(policy.sees_everything for policy in policies),
            "taught_by": " and ".join(sorted({policy.taught_by for policy in policies if policy.taught_by})) or None,
            "leaks": sorted(set(lineup.leaks(self._settings, self.partner_set))),
            "departures": list(lineup.departures(self.task)) if self.task else [],
            "env_versions": sorted({policy.version_in(turns).name for policy in policies if not policy.needs_games}),
        }

    def _departures_of_the_test(self) -> list[str]:
        if not self.task:
            return []
        test = self.task.test
        found = {
            f"tested on {self.episodes:,} games in place of {test.episodes:,}": self.episodes != test.episodes,
            f"tested on the games of seed {self.seed}": self.seed != test.seed,
            f"judged by the {self.judge}": test.judge not in (None, self.judge),
        }
        return [words for words, holds in found.items() if holds]


def _are_made_to_be_solved(packs: Sequence[str]) -> bool:
    is_few = len(packs) <= _MOST_PACKS_SOLVED_UNASKED
    return is_few and all(name.startswith("generated-small:") or key_in(TASKS, name) for name in packs)


def pack_digest(source: PoolSource) -> str:
    """Tells whether two reports played the same cards."""
    pool = load_pool(source)
    return (pool.digest if len(pool) > 1 else hashlib.sha256(dump_pack(pool.packs[0]).encode()).hexdigest())[:16]
