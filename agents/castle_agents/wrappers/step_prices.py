"""Prices the steps of games that are being played, for a reward. The values are those of `planning.step_values`."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.planning.judges import Judge, find_judge
from castle_agents.planning.step_values import UNANSWERED, StepValues, answers_so_far, step_values
from castle_env.games import Batch, Settings

Costs = NDArray[np.float64]


class Regret(NamedTuple):
    """The win probability that each game's step gave up."""

    team: Costs
    shares: Costs  # a column for each seat, which add up to the team's

    def where(self, counts: NDArray[np.bool_]) -> Regret:
        """The same, with 0 for the games that are not marked."""
        return Regret(np.where(counts, self.team, 0), np.where(counts[:, None], self.shares, 0))


class Prices:
    """What each answer would cost at the step that some games stand at. It is unchanged when they move on."""

    def __init__(self, values: StepValues, answers: NDArray[np.int64], seats: NDArray[np.int64]) -> None:
        """`answers` has those that are in, and `seats` who acts next in each game."""
        self._values, self.answers, self._next = values, answers, (np.arange(len(seats)), seats)

    @cached_property
    def by_seat(self) -> Costs:
        """By game, seat and action, if the other seats answer as well as they can. It tells of no answer that is in."""
        return self._action_costs(np.full_like(self.answers, UNANSWERED))

    @cached_property
    def of_next_seat(self) -> Costs:
        """By game and action, for the seat that acts next. The answers that are in are held fixed.

        Over the answers to one step, these add up to the team's cost.
        """
        return self._action_costs(self.answers)[self._next]

    def of_step(self, actions: ArrayLike) -> Regret:
        """The regret of a whole step, from an action for each seat of each game."""
        return self._regret(_as_played(actions, self.by_seat))

    def of_answer(self, actions: ArrayLike) -> tuple[Costs, Regret]:
        """What the next seat's action costs in each game; and the whole step's regret, where it is the last answer."""
        played, answers = _as_played(actions, self.of_next_seat), self.answers.copy()
        answers[self._next] = played
        is_last = ~(self._values.asked & (answers == UNANSWERED)).any(axis=1)
        return self.of_next_seat[self._next[0], played], self._regret(answers).where(is_last)

    def _action_costs(self, answers: NDArray[np.int64]) -> Costs:
        values = self._values.action_values(answers)
        return np.minimum(np.fmax.reduce(values, axis=-1, keepdims=True) - values, 1)

    def _regret(self, answers: NDArray[np.int64]) -> Regret:
        costs = self._values.costs(answers)
        return Regret(np.minimum(costs.team, 1), costs.shares)


def _as_played(actions: ArrayLike, costs: Costs) -> NDArray[np.int64]:
    """An env that is not strict plays the first legal action in place of an illegal one."""
    actions, is_legal = np.asarray(actions).astype(np.int64), ~np.isnan(costs)
    is_allowed = np.take_along_axis(is_legal, actions[..., None], axis=-1)[..., 0]
    return np.where(is_allowed, actions, is_legal.argmax(axis=-1))


class Pricer:
    """Follows one batch, and asks the judge only about the games that have come to another step."""

    _prices: Prices

    def __init__(self, settings: Settings, judge: str | Judge | None) -> None:
        """`judge` is `solver`, `expert`, a judge to share, or None for the solver where it fits."""
        self._settings = settings
        given: Any = judge
        self.judge: Judge = given if hasattr(given, "value_moves") else find_judge(settings, given)
        self._steps: Any = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Pricer:
        twin = object.__new__(Pricer)  # the judge is shared, and nothing else is ever written to
        vars(twin).update(vars(self))
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return Pricer, (self._settings, self.judge.name)  # a solver's tables are quicker made again than sent

    def prices(self, batch: Batch) -> Prices:
        """The prices at the step that each game now stands at."""
        steps, answers = _steps_of(batch), answers_so_far(batch)
        moved = np.ones(len(batch), bool) if self._steps is None else (steps != self._steps).any(axis=1)
        if moved.all():
            self._values = step_values(self.judge, batch, value_symbols=False)
        elif moved.any():
            new_values = step_values(self.judge, batch.select(moved), value_symbols=False)
            self._values = StepValues._make(map(np.copy, self._values))
            for kept, new in zip(self._values, new_values, strict=True):
                kept[moved] = new
        if moved.any() or not np.array_equal(answers, self._prices.answers):
            self._steps, self._prices = steps, Prices(self._values, answers, batch.seats)
        return self._prices


def _steps_of(batch: Batch) -> NDArray[np.uint8]:
    """A row of bytes for each game, which holds all that a step's values depend on."""
    record, start = batch.episodes.dtype.fields["game"]
    games = batch.episodes.view(np.uint8).reshape(len(batch), -1)[:, start : start + record.itemsize]
    if not batch.settings.is_private:
        return games.copy()
    return np.column_stack([games, batch.episodes["private"]["signalling"]])
