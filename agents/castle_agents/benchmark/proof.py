"""Checks a private team against the open optimum of a solved game: exactly where it can, and else from a sample."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from castle_agents.benchmark.entries import Lineup, read_entries
from castle_agents.benchmark.evaluate import evaluate
from castle_agents.planning.judge import ROUNDING
from castle_agents.planning.solver import Solver, TooLargeError
from castle_agents.planning.solver.tasks import TEAM_TASKS
from castle_agents.planning.teams.moves import Numbers
from castle_agents.planning.teams.walk import walk
from castle_agents.teams.team import Team
from castle_agents.user_code import trusting
from castle_env.documents.words import fold_keyword
from castle_env.errors import CastleError
from castle_env.games import PASS, SIT_OUT, Batch, Settings
from castle_env.packs.loading import PackSource
from castle_env.packs.schema import Pack
from castle_env.turns import turns_named

SAMPLED_GAMES = 5000


@dataclass(frozen=True)
class Proof:
    """How a private team stands against the open game's optimum, which no team can beat.

    Attributes:
        team: The team's name.
        pack: The pack's name.
        signals: How many symbols the team had.
        optimum: The best win probability of the open game.
        win_probability: The team's. It is exact if `states` is given, and otherwise estimated with the luck taken out.
        ci_low: The low end of its 95% interval, or the figure itself where that is exact.
        ci_high: The high end.
        states: How many states the team can reach, all of which were walked. None for an estimate.
        why_estimated: What stood in the way of an exact figure, or None.
    """

    team: str
    pack: str
    signals: int
    optimum: float
    win_probability: float
    ci_low: float
    ci_high: float
    states: int | None
    why_estimated: str | None

    @property
    def regret(self) -> float:
        """The win probability that the team gives up."""
        return max(self.optimum - self.win_probability, 0)

    @property
    def is_optimal(self) -> bool:
        """Whether it is proven to meet the optimum. An estimate proves nothing, and so never is."""
        return self.states is not None and abs(self.optimum - self.win_probability) < ROUNDING


class _UnsteadyError(Exception):
    """The team gave two answers to one question."""


def prove(policy: Any, pack: PackSource, *, signals: int | None = None, trust: str | Iterable[str] = ()) -> Proof:
    """Work out a private team's win probability on a solved game, as `castle prove` does.

    Args:
        policy: A spec or a policy object that plays every seat, or a list of those for a mixed team.
        pack: A bundled pack's name, a YAML file or a loaded pack. It must name its party, and fit the solver.
        signals: The number of symbols. By default a team task's own, and otherwise 4.
        trust: The module:name of a network of the user's own, which a run may then import.

    Returns:
        The team's win probability beside the optimum, and whether it is proven optimal.

    Raises:
        CastleError: For bad input, a policy that fails, or one that sees more than its seat.
    """
    first, *others = teams_in([policy])
    if others:
        raise CastleError(f"{policy}: holds several runs; name one, such as {first.specs[0]}")
    with trusting(trust):
        return Prover(pack, signals).prove(first)


def teams_in(policies: Sequence[Any]) -> list[Lineup]:
    """The teams that a benchmark's policies stand for. A folder of runs gives one for each."""
    return [lineup for entry in read_entries(policies, None)[0] for lineup in entry.lineups]


class Prover:
    """One game, which is solved once for any number of teams."""

    def __init__(self, pack: PackSource, signals: int | None) -> None:
        self._name = pack.name if isinstance(pack, Pack) else os.fspath(pack)
        if signals is None:
            signals = {fold_keyword(task): own for task, own in TEAM_TASKS.items()}.get(fold_keyword(self._name))
        self._settings = Settings(turns_named("private"), pack=pack, signals=signals)
        if self._settings.party is None:
            raise CastleError(
                f"the pack {self._name} names no party in castle.party, so it has no one optimum; "
                f"the team tasks are {', '.join(TEAM_TASKS)}"
            )
        self._solver = Solver()

    def prove(self, lineup: Lineup) -> Proof:
        settings = self._settings
        seats = lineup.by_seat(settings.sizes[0])
        team = Team(seats, settings=settings, solver=self._solver)
        if team.sees_everything:
            raise CastleError(f"policy {lineup.name} sees more than its seat does, so it is no private team")
        solution = self._solver.solution(settings)
        proof = partial(Proof, lineup.name, self._name, settings.signals, solution.win_probability)
        try:
            chain = walk(settings, solution, partial(_steady_answers, team), has_memory=team.has_memory)
        except (TooLargeError, _UnsteadyError) as obstacle:
            game: dict[str, Any] = {"env": "private", "pack": settings.pack, "signals": settings.signals}
            results = evaluate({lineup.name: seats}, episodes=SAMPLED_GAMES, judge="solver", threads=1, **game)
            rate = results.report["policies"][0]["luck_adjusted"]
            return proof(rate["win_rate"], rate["ci_low"], rate["ci_high"], None, str(obstacle))
        exact = chain.win_probability()
        return proof(exact, exact, exact, chain.states, None)


def _steady_answers(team: Team, history: Sequence[Batch]) -> Numbers:
    """A walk follows one answer to each step, so the team must give the same when it is asked again in other games."""
    first, second = (_answers(team, history, first_game) for first_game in (0, len(history[-1])))
    if not np.array_equal(first, second):
        raise _UnsteadyError("the team draws its actions at random")
    return first


def _answers(team: Team, history: Sequence[Batch], first_game: int) -> Numbers:
    """Each seat's answer to the last step, after the team has watched those before it."""
    rows = np.arange(len(history[-1]))
    team.reset(np.ones(len(rows), bool))
    for step in history:
        batch = step.select(rows)
        batch.episodes["number"] = first_game + rows
        team.watch(batch)
    answers = np.full((len(batch), team.size), PASS)
    while len(rows):
        actions = np.full(len(batch), SIT_OUT)
        answers[rows, batch.seats[rows]] = actions[rows] = team.act(batch, rows)
        # The last answer is not played, since the env would go on to roll the dice.
        is_last = np.bitwise_count(batch.episodes["private"]["pending"]) <= 1
        batch.advance(np.where(is_last, SIT_OUT, actions))
        rows = rows[~is_last[rows]]
    return answers
