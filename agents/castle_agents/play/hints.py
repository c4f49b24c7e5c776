"""Advice for the person whose decision it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from castle_agents.planning.judge import Judge
from castle_agents.planning.step_values import next_seat_values
from castle_agents.teams.team import Team
from castle_env.games import Batch, Settings
from castle_env.plain_text import printable


class Hint(NamedTuple):
    """An action, who advises it, and from a judge the chance of winning after each legal action."""

    source: str
    action: int
    chances: dict[int, float]
    exact: bool = False


class JudgeAdviser:
    """Gives the win probability after each choice."""

    sees_everything = True

    def __init__(self, find_judge: Callable[[], Judge]) -> None:
        """The judge is found at the first hint, since that may take long."""
        self._find_judge = find_judge

    def advise(self, history: Sequence[Batch], seat: int) -> Hint:
        """A hint for a seat that is asked now. `history` has the game before each action, and then as it is."""
        judge = self._find_judge()
        values = next_seat_values(judge, history[-1], seat)[0]
        chances = {action: float(values[action]) for action in np.flatnonzero(~np.isnan(values)).tolist()}
        return Hint(f"the {judge.name}", int(np.nanargmax(values)), chances, judge.exact)


class PolicyAdviser:
    """Says what a policy would do in the person's place."""

    def __init__(self, spec: str, settings: Settings, seed: int) -> None:
        self._name, self._team = printable(spec), Team([spec] * settings.sizes[0], seed, settings=settings)
        self.sees_everything = self._team.sees_everything

    def advise(self, history: Sequence[Batch], seat: int) -> Hint:
        """As `JudgeAdviser.advise`, with no chances."""
        self._team.reset([True])
        for game in history if self._team.has_memory else ():
            self._team.watch(game)
        game = history[-1].select([0])
        while game.seats[0] != seat:  # earlier seats have yet to answer, and their answers will be hidden anyway
            game.advance(game.masks().argmax(axis=1))
        return Hint(self._name, int(self._team.act(game, [0])[0]), {})


Adviser = JudgeAdviser | PolicyAdviser
