"""What a step of either game is worth before it is answered, and what its answers cost. All is in win probability.

A step is one seat's decision, a round of signals, or a team decision of the private game. In a team decision several
seats answer at once, and chance picks among those who volunteer. That pick is luck, so answers are priced by the mean
over it. Replays, benchmarks, rewards and teachers all take their values from here.

Arrays have a row for each game, then a column for each seat of the largest party, then one for each action.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.planning.judge import ROUNDING, Judge
from castle_env.arguments import whole_number
from castle_env.games import PASS, Batch, Phase, Positions
from castle_env.games.positions import as_masks

UNANSWERED = -1  # in place of an answer: the seat has yet to give one, and is taken to give the best

Values = NDArray[np.float64]


class StepCosts(NamedTuple):
    """What the answers to a step gave up."""

    team: Values  # the best value, less the mean value of these answers
    action_values: Values  # of each seat's actions, with the others' answers held fixed; NaN where illegal
    own: Values  # what each seat could have gained by changing its answer alone
    shares: Values  # the team's cost, split between the seats in proportion to their own

    @property
    def action_costs(self) -> Values:
        """How far each action falls short of its seat's best, with the others' answers held fixed."""
        return _largest(self.action_values)[..., None] - self.action_values


class StepValues(NamedTuple):
    """What each outcome of a step is worth, with the best play from then on."""

    best: Values
    asked: NDArray[np.bool_]  # the seats that answer
    is_team_decision: NDArray[np.bool_]
    values: Values  # if that seat's action is carried out. NaN if it cannot be, as for `pass` in a team decision
    nobody: Values  # if nobody volunteers; NaN outside a team decision

    def action_values(self, answers: ArrayLike) -> Values:
        """The value of each seat's actions, with the other seats' answers held fixed. NaN where an action is illegal.

        `answers` has a legal action or UNANSWERED for each seat. A seat that is not asked has `pass` alone.
        """
        answers = np.asarray(answers)
        values, given = self.values.copy(), self._values_of(answers)
        team = np.flatnonzero(self.is_team_decision)
        # Outside a team decision, the answers of all who are asked are worth the same.
        outcome = np.where(self.asked.any(axis=1), _largest(given), self.best)
        if len(team):
            values[team], outcome[team] = _with_volunteers(
                values[team], self.nobody[team], given[team], answers[team] == UNANSWERED
            )
        values[..., PASS] = np.where(self.asked, values[..., PASS], outcome[:, None])
        return values

    def costs(self, answers: ArrayLike) -> StepCosts:
        """Price a legal answer of each seat that is asked. The entries of the other seats are ignored."""
        answers = np.where(self.asked, np.asarray(answers), PASS)
        values = self.action_values(answers)
        given = np.take_along_axis(values, answers[..., None], axis=2)[..., 0]
        team, own = np.maximum(self.best - given[:, 0], 0), _largest(values) - given
        # Where nobody should have rested, two volunteers can each hide the other's fault.
        is_hidden = (team > ROUNDING) & (_largest(own) <= ROUNDING)
        blame = np.where(is_hidden[:, None], answers != PASS, own)
        total = blame.sum(axis=1, keepdims=True)
        return StepCosts(team, values, own, team[:, None] * blame / np.where(total > 0, total, 1))

    def _values_of(self, answers: NDArray[np.int64]) -> Values:
        """What each seat's answer is worth if it is carried out, and NaN if it cannot be."""
        given = np.take_along_axis(self.values, answers[..., None], axis=2)[..., 0]
        is_open = answers == UNANSWERED
        given[is_open] = _largest(self.values[is_open])
        return given


def step_values(judge: Judge, batch: Batch, *, value_symbols: bool = True) -> StepValues:
    """Value the step that each game stands at, whatever has been answered in it so far.

    Symbols change nothing, so each is worth the best value. Without `value_symbols` the judge is not asked for that,
    and they are all worth 0: the costs are the same.
    """
    step = _Step(batch, value_symbols)
    return step.valued(judge.action_values(step.positions))


def two_opinions_of_step(judge: Judge, batch: Batch) -> tuple[StepValues, StepValues]:
    """Like `step_values`, by each of `Judge.two_opinions`."""
    step = _Step(batch, value_symbols=True)
    first, second = judge.two_opinions(step.positions)
    values = step.valued(first)
    return values, values if judge.exact else step.valued(second)


def next_seat_values(judge: Judge, batch: Batch, seat: int | None = None) -> Values:
    """The value of each action of one seat in each game: by default, the seat that acts next. NaN where illegal.

    In a simultaneous step, the answers that are in are held fixed, and the other seats that have yet to answer are
    taken to answer as well as they can.
    """
    return seat_values_by(judge.action_values, batch, seat)


def seat_values_by(action_values: Callable[[Positions], Values], batch: Batch, seat: int | None) -> Values:
    """Like `next_seat_values`, from a function that gives the action values of the open game's positions."""
    seats = batch.seats if seat is None else whole_number("seat", seat, 0, int(batch.games["size"].min()) - 1)
    step = _Step(batch, value_symbols=True)
    values = step.valued(action_values(step.positions)).action_values(answers_so_far(batch))
    return values[np.arange(len(batch)), seats]


def answers_so_far(batch: Batch) -> NDArray[np.int64]:
    """Each seat's answer in the step under way, or UNANSWERED."""
    answers = np.full((len(batch), batch.settings.sizes[-1]), UNANSWERED)
    if batch.settings.is_private:
        private, seats = batch.episodes["private"], answers.shape[1]
        has_answered = as_masks(private["voters"] & ~private["pending"], seats)
        answers[has_answered] = private["answers"][:, :seats][has_answered]
    return answers


class _Turn(NamedTuple):
    """One place in the open game's round of the table, for the games whose round gets that far."""

    rows: NDArray[np.intp]
    positions: Positions
    seats: NDArray[np.int64]


class _Step:
    """The open game's positions that a step's values come from, and the way back from their action values.

    The open game asks one seat after another, and a pass only moves on to the next. So each seat's offers are valued at
    its own turn, after all before it have passed.
    """

    def __init__(self, batch: Batch, value_symbols: bool) -> None:
        self._batch, start = batch, batch.positions()
        self._shape = len(batch), batch.settings.sizes[-1], len(batch.actions)
        self._signalling = self._is_team_decision = np.zeros(len(batch), bool)
        if batch.settings.is_private:
            self._signalling = batch.episodes["private"]["signalling"].copy()
            self._is_team_decision = (batch.episodes["private"]["voters"] != 0) & ~self._signalling
        self._won = start.won
        rows = np.flatnonzero(~start.is_over & (value_symbols | ~self._signalling))
        first = start[rows]
        self._turns = [_Turn(rows, first, first.seats)]
        self._unasked: list[tuple[NDArray[np.intp], _Turn]] = []  # for each turn, the forced one that follows a pass
        while len(self._turns[-1].rows):
            self._add_next_turn()
        # As plain bytes, since NumPy joins records a field at a time.
        games = np.concatenate([turn.positions.games.view(np.uint8) for turn in self._turns]).view(start.games.dtype)
        # A game's turns stand together, since the expert remembers much of one when it comes to the next.
        self._order = np.argsort(np.concatenate([turn.rows for turn in self._turns]), kind="stable")
        self.positions = Positions(start.settings, games)[self._order]

    def _add_next_turn(self) -> None:
        rows, positions, seats = self._turns[-1]
        waiting = positions.games["waiting"] & ~(1 << seats)
        goes_on = np.flatnonzero(self._is_team_decision[rows] & (waiting != 0))
        later = positions[goes_on]
        later.games["waiting"] = waiting[goes_on]
        # The engine does not ask the last seat where it has no choice, so that is no position of a solved game.
        is_forced, later_seats, rows = later.masks().sum(axis=1) == 1, later.seats, rows[goes_on]
        self._unasked.append((goes_on[is_forced], _Turn(rows[is_forced], later[is_forced], later_seats[is_forced])))
        self._turns.append(_Turn(rows[~is_forced], later[~is_forced], later_seats[~is_forced]))

    def valued(self, action_values: Values) -> StepValues:
        """From the action values of `self.positions`."""
        values, last_pass = np.full(self._shape, np.nan), np.full(len(self._batch), np.nan)
        by_turn = np.split(
            action_values[np.argsort(self._order)], np.cumsum([len(turn.rows) for turn in self._turns[:-1]])
        )
        for turn, found, (passers, forced) in zip(self._turns, by_turn, self._unasked, strict=False):
            values[turn.rows, turn.seats, : found.shape[1]] = found
            values[forced.rows, forced.seats, forced.positions.masks().argmax(axis=1)] = found[passers, PASS]
            last_pass[turn.rows] = found[:, PASS]
        team = self._is_team_decision
        values[team, :, PASS] = np.nan
        nobody = np.where(team, last_pass, np.nan)
        # Where someone must, chance picks a seat, and then one of its offers.
        someone_must = team & (self._batch.games["phase"] != Phase.REST)
        nobody[someone_must] = _mean(_mean(values[someone_must]))
        by_seat = _largest(values)
        best, asked = np.fmax(_largest(by_seat), nobody), ~np.isnan(by_seat)
        best = np.where(np.isnan(best), self._won, best)
        if self._signalling.any():
            offers = self._batch.episodes["private"]["offers"][self._signalling, : self._shape[1]]
            symbols = as_masks(offers.ravel(), self._shape[2]).reshape(-1, *self._shape[1:])
            values[self._signalling] = np.where(symbols, best[self._signalling, None, None], np.nan)
            asked[self._signalling] = offers != 0
        return StepValues(best, asked, team, values, nobody)


def _with_volunteers(
    values: Values, nobody: Values, given: Values, is_open: NDArray[np.bool_]
) -> tuple[Values, Values]:
    """For team decisions: each seat's action values with the others held fixed, and the value of all the answers.

    `given` is what each seat's offer is worth, and NaN for one that passes or is not asked. The seats that are still
    open are tried both ways.
    """
    seats = given.shape[1]
    is_open = is_open & ~np.isnan(given)
    by_action, outcome = np.full(values.shape, np.nan), np.full(len(values), np.nan)
    others = 1 - np.eye(seats)
    for passes in itertools.product([False, True] if is_open.any() else [False], repeat=seats):
        volunteers = ~np.isnan(given) & ~(is_open & passes)
        offered = np.where(volunteers, given, 0)
        total, count = np.einsum("gs,st->gt", offered, others), np.einsum("gs,st->gt", volunteers, others)
        found = (total[..., None] + values) / (count[..., None] + 1)
        found[..., PASS] = np.where(count > 0, total / np.maximum(count, 1), nobody[:, None])
        everyone = np.where(volunteers.any(axis=1), _mean(np.where(volunteers, given, np.nan)), nobody)
        by_action, outcome = np.fmax(by_action, found), np.fmax(outcome, everyone)
    return by_action, outcome


def _largest(values: Values) -> Values:
    """Along the last axis, leaving out NaN. Unlike `np.nanmax`, it does not warn where all are NaN."""
    return np.fmax.reduce(values, axis=-1)


def _mean(values: Values) -> Values:
    """Along the last axis, leaving out NaN; and NaN where all are."""
    counts = (~np.isnan(values)).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(counts > 0, counts, np.nan)
