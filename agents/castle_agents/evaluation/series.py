"""The one evaluation that the benchmark and training share: a team plays a seeded series, and a judge may price it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.decisions import decisions_of
from castle_agents.evaluation.habits import Habits
from castle_agents.evaluation.runner import (
    BENCHMARK_INDEX,
    GAMES_AT_ONCE,
    MAX_EPISODES,
    OUTCOME,
    Watcher,
    note_outcomes,
    play_games,
)
from castle_agents.evaluation.statistics import Rate, pooled_adjusted_rate, pooled_win_rate
from castle_agents.evaluation.symbols import Symbols
from castle_agents.evaluation.threads import map_in_threads
from castle_agents.policies.base import Question
from castle_agents.progress import Progress
from castle_agents.teams.channel import Channel
from castle_agents.teams.loading import MAX_SEED
from castle_agents.teams.team import Team
from castle_env.arguments import whole_number
from castle_env.games import Batch, Settings

if TYPE_CHECKING:
    from castle_agents.planning.judges import Judge

Actions = NDArray[np.uint8]  # of one game, in order

_GAMES_DEALT_AT_ONCE = 8192
_GAMES_JUDGED_AT_ONCE = 64
_FEWEST_GAMES_TO_SHARE = 1024
_PLANNING_TASKS_A_THREAD = 3
_SHARES_OF_A_READER = 10
_FEWEST_GAMES_READ_AT_ONCE = 8


class Judgement(NamedTuple):
    """One entry for each game."""

    exact: bool
    start: NDArray[np.float64]  # the chance of winning with the best play, in the open game
    luck_adjusted: NDArray[np.float64]  # 1 or 0, less the luck of the party, the cards and the dice
    regret: NDArray[np.float64] | None  # a column for each kind of decision
    decisions: NDArray[Any] | None  # not by game: a DECISION for each costly one, or for all


@dataclass(frozen=True)
class Evaluation:
    """One team's games from (seed, index, 0) on."""

    settings: Settings
    seed: int
    index: int
    outcomes: np.ndarray
    habits: Habits
    actions: Sequence[Actions]  # of each game, if they were kept
    symbols: Symbols | None = None  # in a game that has them
    channel: Channel | None = None
    judgement: Judgement | None = None

    def dealt(self, episodes: NDArray[np.int64]) -> Batch:
        """These games as they began."""
        return _dealt(self.settings, self.seed, self.index, episodes)


def evaluate_team(
    team: Team,
    settings: Settings,
    episodes: int,
    seed: int,
    *,
    index: int = BENCHMARK_INDEX,
    judge: Judge | None = None,
    regret: bool = True,
    keep_actions: bool = False,
    progress: Progress | None = None,
    threads: int = 1,
    channel: Channel | None = None,
    on_share: Callable[[Evaluation], None] = lambda _: None,
) -> Evaluation:
    """Play a team through the games from (seed, index, 0) on.

    A `judge` takes the luck out of each result, and with `regret` prices the decisions. `progress` advances by one for
    each game that ends. The results are the same on any number of `threads`. A team that reads prompts plays one share
    of the games after another, and after each `on_share` is given all that it has finished.
    """
    shares = _shares(team, whole_number("episodes", episodes, 1, MAX_EPISODES), threads)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    keep_actions = keep_actions or judge is not None
    first, *others = team.policies
    play_whole_games = None if others else first.play_whole_games
    habits = Habits(settings.actions)
    symbols = Symbols(settings) if settings.signals else None

    def play_step_by_step(share: range) -> tuple[np.ndarray, list[Actions]]:
        log = _ActionLog(share)
        own = (team.fresh() if len(shares) > 1 and not reads_prompts(team) else team).on_channel(channel)
        watchers = [watcher for watcher in (habits, symbols, log if keep_actions else None) if watcher]
        outcomes = play_games(
            own, settings, len(share), seed, index=index, first=share.start, watchers=watchers, progress=progress
        )
        return outcomes, log.by_game()

    def play_at_once(share: range) -> tuple[np.ndarray, list[Actions]]:
        assert play_whole_games
        batch = _dealt(settings, seed, index, share)
        outcomes = np.zeros(len(share), OUTCOME)
        rows, actions, legal = play_whole_games(batch)
        note_outcomes(outcomes, batch, share.start)
        habits.count(actions, legal)
        if progress:
            progress.advance(len(share))
        starts = np.searchsorted(rows, np.arange(1, len(share)))
        return outcomes, np.split(actions.astype(np.uint8), starts) if keep_actions else []

    if threads > 1:  # the first question may start a fit or a solve, which hear Ctrl-C only on the main thread
        for planner in (policy for policy in team.policies if policy.is_bundled and policy.sees_everything):
            game = _dealt(settings.open, seed, index, range(1))
            planner.choose(Question(game, game.seats, np.arange(1)))
    play = play_at_once if play_whole_games and team.size >= settings.sizes[-1] else play_step_by_step
    parts = [] if reads_prompts(team) else map_in_threads(play, shares, threads)

    def finished() -> Evaluation:
        outcomes, actions = zip(*parts, strict=True)
        kept = [*chain(*actions)]
        return Evaluation(
            settings, seed, index, np.concatenate(outcomes), deepcopy(habits), kept, deepcopy(symbols), channel
        )

    for share in shares[len(parts) :]:
        parts.append(play(share))
        on_share(finished())
    played = finished()
    return judged(played, judge, regret=regret, threads=threads) if judge else played


def reads_prompts(team: Team) -> bool:
    """Whether a language model has a seat, whose games may be slow and cost money."""
    return any(policy.method == "act_on_text" for policy in team.policies)


def _dealt(settings: Settings, seed: int, index: int, episodes: range | NDArray[np.int64]) -> Batch:
    batch = Batch(settings, len(episodes))
    batch.deal(seed, index, np.asarray(episodes))
    return batch


def _shares(team: Team, episodes: int, threads: int) -> list[range]:
    """The episodes of each task."""
    if reads_prompts(team):
        # A failure then costs one share. Of games that are played side by side, the first to end are mostly losses.
        size = max(_FEWEST_GAMES_READ_AT_ONCE, math.ceil(episodes / _SHARES_OF_A_READER))
        return [range(first, min(first + size, episodes)) for first in range(0, episodes, size)]
    if not team.thread_safe:
        return [range(episodes)]
    if all(policy.sees_everything for policy in team.policies):
        # A planner is slow, and takes each game by itself. Many small tasks keep every thread busy to the end.
        wanted = 1 if threads == 1 else min(_PLANNING_TASKS_A_THREAD * threads, episodes)
    else:
        # A network's rounding can depend on which games share its batch, so this must not depend on the threads.
        wanted = 1 if episodes < _FEWEST_GAMES_TO_SHARE else 2 * math.ceil(episodes / (2 * GAMES_AT_ONCE))
    count = max(wanted, math.ceil(episodes / GAMES_AT_ONCE))
    return [range(episodes * task // count, episodes * (task + 1) // count) for task in range(count)]


def judged(
    played: Evaluation,
    judge: Judge,
    *,
    regret: bool = True,
    progress: Progress | None = None,
    threads: int = 1,
    keep_all: bool = False,
) -> Evaluation:
    """The same games with a judgement. Their actions must have been kept.

    `keep_all` keeps every decision, and not just the costly ones. The other arguments are as for `evaluate_team`.
    """
    from castle_agents.planning.luck_and_regret import judge_games, party_luck

    def dealt(episodes: NDArray[np.int64]) -> Batch:
        return _dealt(played.settings.of_pack(packs[episodes[0]]), played.seed, played.index, episodes)

    def judge_some(episodes: NDArray[np.int64]) -> tuple[Any, list[NDArray[Any]]]:
        kept: list[NDArray[Any]] = []
        found = judge_games(
            judge,
            dealt(episodes),
            [played.actions[episode] for episode in episodes],
            regret=regret,
            on_decisions=lambda each: kept.append(decisions_of(each, packs[episodes[0]], costly_only=not keep_all)),
        )
        if progress:
            progress.advance(len(episodes))
        return found, kept

    packs = played.outcomes["pack"]
    by_pack = [np.flatnonzero(packs == pack) for pack in np.unique(packs)]
    for episodes in by_pack if threads > 1 else ():  # as for a planner
        judge.action_values(dealt(episodes[:1]).as_open().positions())
    parties = [party_luck(judge, dealt(some)) for some in _split(by_pack, _GAMES_DEALT_AT_ONCE)]
    parts, decisions = zip(*map_in_threads(judge_some, _split(by_pack, _GAMES_JUDGED_AT_ONCE), threads), strict=True)
    in_order = np.concatenate(by_pack).argsort()
    start, luck, given_up = (np.concatenate(each)[in_order] for each in zip(*parts, strict=True))
    adjusted = played.outcomes["won"] - luck - np.concatenate(parties)[in_order]
    priced = (given_up, np.concatenate(list(chain(*decisions)))) if regret else (None, None)
    return replace(played, judgement=Judgement(judge.exact, start, adjusted, *priced))


def _split(groups: list[NDArray[np.int64]], least: int) -> list[NDArray[np.int64]]:
    return [part for episodes in groups for part in np.array_split(episodes, max(1, len(episodes) // least))]


def plain_rate(evaluations: Sequence[Evaluation]) -> Rate:
    """The share of games won, over party sizes that played the same series."""
    return pooled_win_rate(np.array([[each.outcomes["won"] for each in evaluations]]), evaluations[0].outcomes["pack"])


def luck_adjusted_rate(evaluations: Sequence[Evaluation]) -> Rate | None:
    """The same with the luck taken out, if there was a judge."""
    results = [each.judgement.luck_adjusted for each in evaluations if each.judgement]
    return pooled_adjusted_rate(np.array([results]), evaluations[0].outcomes["pack"]) if results else None


class _ActionLog(Watcher):
    """Notes actions as they are taken, since a user's policy need not play a game the same way twice."""

    def __init__(self, episodes: range) -> None:
        self._first = episodes.start
        self._lengths = np.zeros(len(episodes), np.int64)
        self._steps: list[tuple[NDArray[np.int32], NDArray[np.uint8]]] = []

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        games = (batch.episodes["number"][rows] - self._first).astype(np.int32)
        self._lengths[games] += 1
        self._steps.append((games, actions.astype(np.uint8)))

    def by_game(self) -> list[Actions]:
        """Each game's actions, or nothing if none was noted."""
        if not self._steps:
            return []
        ends = self._lengths.cumsum()
        places = ends - self._lengths
        flat = np.empty(ends[-1], np.uint8)
        for games, actions in self._steps:
            flat[places[games]] = actions
            places[games] += 1
        return np.split(flat, ends[:-1])
