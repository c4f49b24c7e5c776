"""Checks a private team against the open optimum of a solved game: exactly where it can, and else from a sample."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from castle_agents.advice import option
from castle_agents.benchmark.entries import Lineup, lineups_of, read_entries
from castle_agents.evaluation.game import Game, GamesDifferError, resolve_game
from castle_agents.evaluation.series import evaluate_team, luck_adjusted_rate
from castle_agents.planning.judge import ROUNDING
from castle_agents.planning.solver import Solver, TooLargeError
from castle_agents.planning.solver.tasks import TEAM_TASKS
from castle_agents.planning.teams.moves import Numbers
from castle_agents.planning.teams.walk import walk
from castle_agents.teams.team import Team
from castle_agents.user_code import trusting
from castle_env.documents.words import fold_keyword
from castle_env.errors import CastleError
from castle_env.games import PASS, SIT_OUT, Batch
from castle_env.packs.loading import PackSource

SAMPLED_GAMES = 5000


@dataclass(frozen=True)
class Proof:
    """How a private team stands against the open game's optimum, which no team can beat.

    Attributes:
        team: The team's name.
        pack: The pack's name.
        signals: How many signals the team had.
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


def prove(
    policy: Any, pack: PackSource | None = None, *, signals: int | None = None, trust: str | Iterable[str] = ()
) -> Proof:
    """Work out a private team's win probability on a solved game, as `castle prove` does.

    Args:
        policy: A spec or a policy object that plays every seat, or a list of those for a mixed team.
        pack: A bundled pack's name, a YAML file or a loaded pack. It must name its party, and fit the solver. By
            default, the one that the run trained on.
        signals: The number of signals. By default those that the run trained with, or else a team task's own, or 4.
        trust: The module:name of a network of the user's own, which a run may then import.

    Returns:
        The team's win probability beside the optimum, and whether it is proven optimal.

    Raises:
        CastleError: For bad input, a policy that fails, or one that sees more than its seat.
    """
    first, *others = lineups_of(read_entries([policy])[0])
    if others:
        raise CastleError(f"{policy}: holds several runs; name one, such as {first.names[0]}")
    with trusting(trust):
        return prove_team(first, game_to_prove([first], pack, signals), Solver())


def game_to_prove(teams: Sequence[Lineup], pack: PackSource | None, signals: int | None) -> Game:
    """The private game that the teams' runs trained on, but for `pack` and `signals`, with a fixed party."""
    resolve = partial(resolve_game, [name for team in teams for name in team.names], env="private", pack=pack)
    try:
        game = resolve(signals=signals)
        if signals is None and not game.has_runs:
            signals = {fold_keyword(task): own for task, own in TEAM_TASKS.items()}.get(fold_keyword(game.pack_name))
        party = game.settings.arguments()["characters"] or game.settings.pack.castle.party
        if party:
            return resolve(signals=signals, characters=party)
    except GamesDifferError as error:
        if error.part in ("pack", "signals"):
            raise
        raise CastleError(f"{error.difference}; prove each by itself") from None
    raise CastleError(
        f"the pack {game.pack_name} names no party in castle.party, so it has no one optimum; "
        f"choose another with {option('pack')}, such as a team task: {', '.join(TEAM_TASKS)}"
    )


def prove_team(lineup: Lineup, game: Game, solver: Solver) -> Proof:
    """One team's proof. The solver keeps the game's solution for the next."""
    settings = game.settings
    team = Team(lineup.by_seat(settings.sizes[0]), settings=settings, solver=solver)
    if team.sees_everything:
        raise CastleError(f"policy {lineup.name} sees more than its seat does, so it is no private team")
    solution = solver.solution(settings)
    proof = partial(Proof, lineup.name, game.pack_name, settings.signals, solution.win_probability)
    try:
        chain = walk(settings, solution, partial(_steady_answers, team), has_memory=team.has_memory)
    except (TooLargeError, _UnsteadyError) as obstacle:
        team = Team(lineup.by_seat(settings.sizes[0]), settings=settings, solver=solver)
        rate = luck_adjusted_rate([evaluate_team(team, settings, SAMPLED_GAMES, 0, judge=solver, regret=False)])
        assert rate
        return proof(rate.value, rate.low, rate.high, None, str(obstacle))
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
