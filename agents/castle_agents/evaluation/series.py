"""The one evaluation that the benchmark and training share: a team plays a seeded series, and a judge may price it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.habits import Habits
from castle_agents.evaluation.runner import BENCHMARK_INDEX, Watcher, play_games
from castle_agents.evaluation.statistics import Rate, bounded_mean, share_of
from castle_agents.evaluation.team import Team
from castle_agents.progress import Progress
from castle_env.games import Batch, Settings
from castle_env.games.laps import open_actions

if TYPE_CHECKING:
    from castle_agents.planning.judges import Judge

_GAMES_DEALT_AT_ONCE, _GAMES_JUDGED_AT_ONCE = 8192, 256


class Judgement(NamedTuple):
    """One entry for each game."""

    exact: bool
    start: NDArray[np.float64]  # the chance of winning with the best play, in the open game
    luck_adjusted: NDArray[np.float64]  # 1 or 0, less the luck of the party, the cards and the dice
    regret: NDArray[np.float64] | None  # a column for each kind of decision


@dataclass(frozen=True)
class Evaluation:
    """One team's games from (seed, index, 0) on."""

    settings: Settings
    seed: int
    index: int
    outcomes: np.ndarray
    habits: Habits
    actions: Sequence[bytearray]  # of each game, if they were kept
    judgement: Judgement | None = None

    def dealt(self, episodes: NDArray[np.int64]) -> Batch:
        batch = Batch(self.settings, len(episodes))
        batch.deal(self.seed, self.index, episodes)
        return batch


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
) -> Evaluation:
    """A judge takes the luck out of each result. It also prices the decisions, unless `regret` is false."""
    habits, log = Habits(settings.actions), _ActionLog()
    watchers = [habits, log] if keep_actions or judge else [habits]
    outcomes = play_games(team, settings, episodes, seed, index=index, watchers=watchers, progress=progress)
    played = Evaluation(settings, seed, index, outcomes, habits, log.games)
    return judged(played, judge, regret=regret) if judge else played


def judged(played: Evaluation, judge: Judge, *, regret: bool = True, progress: Progress | None = None) -> Evaluation:
    """The same games with a judgement. Their actions must have been kept."""
    from castle_agents.planning.luck_and_regret import judge_games, party_luck

    count, parts, parties = len(played.outcomes), [], []
    for episodes in np.array_split(np.arange(count), max(1, count // _GAMES_DEALT_AT_ONCE)):
        dealt = played.dealt(episodes)
        parties.append(party_luck(judge, dealt.as_open()))
        for rows in np.array_split(np.arange(len(dealt)), max(1, len(dealt) // _GAMES_JUDGED_AT_ONCE)):
            actions = [np.frombuffer(played.actions[episode], np.uint8) for episode in episodes[rows]]
            games = dealt.select(rows)
            parts.append(judge_games(judge, games.as_open(), open_actions(games, actions), regret=regret))
            if progress:
                progress.advance(len(rows))
    start, luck, given_up = map(np.concatenate, zip(*parts, strict=True))
    adjusted = played.outcomes["won"] - luck - np.concatenate(parties)
    return replace(played, judgement=Judgement(judge.exact, start, adjusted, given_up if regret else None))


def plain_rate(evaluations: Sequence[Evaluation]) -> Rate:
    """The share of games won, over party sizes that played the same series."""
    return share_of([each.outcomes["won"] for each in evaluations])


def luck_adjusted_rate(evaluations: Sequence[Evaluation]) -> Rate | None:
    """The same with the luck taken out, if there was a judge."""
    results = [each.judgement.luck_adjusted for each in evaluations if each.judgement]
    return bounded_mean(results, 0.0, 1.0) if results else None


class _ActionLog(Watcher):
    """Notes actions as they are taken, since a user's policy need not play a game the same way twice."""

    def __init__(self) -> None:
        self.games: list[bytearray] = []

    def before_step(self, batch: Batch, rows: NDArray[np.int64], actions: NDArray[np.int64]) -> None:
        games, numbers = self.games, batch.episodes["number"][rows]
        games += [bytearray() for _ in range(numbers.max() + 1 - len(games))]
        for game, action in zip(numbers.tolist(), actions.tolist(), strict=True):
            games[game].append(action)
