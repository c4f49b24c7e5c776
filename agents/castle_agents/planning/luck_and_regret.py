"""Splits a game's result into the chance at the start, luck, and what decisions cost. It takes either game.

Luck is how much better or worse each chance outcome was than the mean of all that could have come. Chance's pick among
volunteers is such an outcome. Luck has a mean of zero whatever the judge believes, so a result less its luck is an
unbiased estimate of the win rate.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.planning.judge import ROUNDING, Judge
from castle_agents.planning.marking import already_charged, corrected_costs, error_margin
from castle_agents.planning.retracing import NOBODY, Aftermath, aftermath, states_before
from castle_agents.planning.solver.kinds import KIND_OF_PHASE, KINDS
from castle_agents.planning.step_values import UNANSWERED, StepValues, Values, answers_so_far, two_opinions_of_step
from castle_env.games import PASS, Batch

MOST_PARTIES = 2000
NO_KIND = -1  # of a symbol
_ACTIONS_AT_ONCE = 10_000
_ACTIONS_BETWEEN_REPORTS = 64
_DEALS_THAT_SHOW_EVERY_SIZE = 256

Numbers = NDArray[np.int64]


class JudgedDecisions(NamedTuple):
    """An entry for each action of some games, in win probability. A simultaneous step has one for each answer."""

    before: Batch  # the state in which the action was taken
    game: Numbers
    step: Numbers  # the action's place among those of its game
    seat: Numbers
    action: Numbers
    kind: Numbers  # a place in KINDS, or NO_KIND
    values: Values  # of each of the seat's actions, with the others' answers held fixed; NaN where illegal
    best_action: Numbers  # the action itself, unless another is better
    chance: Values  # of winning, before the step
    cost: Values  # the best of `values`, less the action's
    regret: Values  # its share of the team's cost, corrected. An estimate can fall below zero, but sums best
    marked_cost: Values  # a mistake's share, less what was charged before for the same missed gift; otherwise 0
    is_mistake: NDArray[np.bool_]  # the cost is beyond the judge's error
    luck: Values  # on the last answer of a step: from there to the next decision


class JudgedGames(NamedTuple):
    """An entry for each game."""

    start: Values
    luck: Values
    regret: Values  # a column for each of KINDS


class _Answers(NamedTuple):
    """All that is found of each action without looking beyond its own step. The last four are on its last answer."""

    values: Values
    best_action: Numbers
    chance: Values
    cost: Values
    disagreement: Values  # between the judge's two opinions of that cost
    share: Values
    ends_step: NDArray[np.bool_]
    team_cost: Values
    luck: Values
    reached: Values  # the value after the step and its luck, as the judge saw it on the way there


def judge_decisions(
    judge: Judge,
    before: Batch,
    actions: ArrayLike,
    games: ArrayLike | None = None,
    *,
    progress: Callable[[int], None] | None = None,
) -> JudgedDecisions:
    """Price every action of whole games, and the luck that followed.

    `before` has a row for the state before each of the legal `actions`, in the order of play. `games` numbers the game
    of each row, where there are several. `progress` is told now and then how many rows are done.
    """
    actions = np.asarray(actions, np.int64)
    games = np.zeros(len(actions), np.int64) if games is None else np.asarray(games, np.int64)
    parts, size = [], _ACTIONS_BETWEEN_REPORTS if progress else _ACTIONS_AT_ONCE
    firsts = _first_answers(before)
    cuts = np.flatnonzero(firsts)[size::size].tolist()
    for first, stop in itertools.pairwise([0, *cuts, len(actions)]):
        parts.append(_price_answers(judge, before.holding(before.episodes[first:stop]), actions[first:stop]))
        if progress:
            progress(stop)
    found = _Answers(*map(np.concatenate, zip(*parts, strict=True)))
    regret, marked_cost, is_mistake = found.share, found.share, found.cost > ROUNDING
    if not judge.exact:
        regret = _corrected_shares(found, games, np.cumsum(firsts) - 1)
        margins = error_margin(found.chance, found.disagreement)
        charged = already_charged(before, games, found.best_action, found.cost, found.cost > margins)
        marked_cost, is_mistake = found.share - charged, found.cost - charged > margins
    places = np.arange(len(games))
    return JudgedDecisions(
        before=before,
        game=games,
        step=places - np.maximum.accumulate(places * (games != np.roll(games, 1))),
        seat=before.seats,
        action=actions,
        kind=np.where(_is_signalling(before), NO_KIND, KIND_OF_PHASE[before.games["phase"]]),
        values=found.values,
        best_action=found.best_action,
        chance=found.chance,
        cost=found.cost,
        regret=regret,
        marked_cost=np.where(is_mistake, marked_cost, 0),
        is_mistake=is_mistake,
        luck=found.luck,
    )


def judge_games(
    judge: Judge,
    dealt: Batch,
    actions: Sequence[ArrayLike],
    *,
    regret: bool = True,
    on_decisions: Callable[[JudgedDecisions], None] | None = None,
) -> JudgedGames:
    """Price whole games, from each as it was dealt and the legal actions taken in it.

    Without `regret` only the luck is found, which takes less time. With it, `on_decisions` is handed the decisions of
    some games at a time, each numbered by its row of `dealt`.
    """
    found = JudgedGames(_best_values(judge, dealt), np.zeros(len(dealt)), np.zeros((len(dealt), len(KINDS))))
    played = [np.asarray(each, np.int64) for each in actions]
    for rows in _in_parts([len(each) for each in played]):
        lengths, taken = [len(played[row]) for row in rows], np.concatenate([played[row] for row in rows])
        before, games = states_before(dealt.select(rows), taken, np.cumsum([0, *lengths])), np.repeat(rows, lengths)
        if not regret:
            np.add.at(found.luck, games, _luck_alone(judge, before, taken))
            continue
        decisions = judge_decisions(judge, before, taken, games)
        np.add.at(found.luck, games, decisions.luck)
        counts = decisions.kind != NO_KIND
        np.add.at(found.regret, (games[counts], decisions.kind[counts]), decisions.regret[counts])
        if on_decisions:
            on_decisions(decisions)
    return found


def party_luck(judge: Judge, dealt: Batch) -> Values:
    """How much better each game's party is than the mean of all that could be dealt. Zeros where those are too many."""
    luck = np.zeros(len(dealt))
    for rows, part in dealt.by_pack():
        luck[rows] = _party_luck_in_one_pack(judge, part)
    return luck


def _party_luck_in_one_pack(judge: Judge, dealt: Batch) -> Values:
    settings, cast = dealt.settings.open, range(len(dealt.settings.pack.cast))
    # The solver pays for each party, so it is asked about no more than there are games.
    most = min(MOST_PARTIES, len(dealt)) if judge.exact else MOST_PARTIES
    if settings.party is not None or sum(math.perm(len(cast), size) for size in settings.sizes) > most:
        return np.zeros(len(dealt))
    samples = Batch(settings, _DEALS_THAT_SHOW_EVERY_SIZE)
    samples.deal(0, 0, np.arange(len(samples)))
    values: dict[tuple[int, ...], float] = {}
    means = []
    for size in settings.sizes:
        parties = list(itertools.permutations(cast, size))
        starts = samples.select([int((samples.games["size"] == size).argmax())] * len(parties))
        starts.games["character"][:, :size] = parties
        worth = _best_values(judge, starts)
        values.update(zip(parties, worth, strict=True))
        means.append(worth.mean())
    seated = zip(dealt.games["character"].tolist(), dealt.games["size"].tolist(), strict=True)
    return np.array([values[tuple(party[:size])] for party, size in seated]) - np.mean(means)


def _best_values(judge: Judge, batch: Batch) -> Values:
    positions = batch.positions()
    return judge.value_moves(positions, positions.masks().argmax(axis=1))["before"]


def _in_parts(lengths: Sequence[int]) -> Iterator[NDArray[np.intp]]:
    parts = np.cumsum(lengths) // _ACTIONS_AT_ONCE
    return (np.flatnonzero(parts == part) for part in np.unique(parts))


def _is_signalling(before: Batch) -> NDArray[np.bool_]:
    return before.episodes["private"]["signalling"] if before.settings.is_private else np.zeros(len(before), bool)


def _first_answers(before: Batch) -> NDArray[np.bool_]:
    """Which rows begin a step."""
    return (answers_so_far(before) == UNANSWERED).all(axis=1)


def _last_answers(before: Batch) -> NDArray[np.bool_]:
    """Which rows end a step."""
    if not before.settings.is_private:
        return np.ones(len(before), bool)
    pending = before.episodes["private"]["pending"]
    return pending & (pending - 1) == 0


def _answers_with(before: Batch, actions: Numbers) -> Numbers:
    """Each seat's answer in the step, once the next seat has taken its action."""
    answers = answers_so_far(before)
    answers[np.arange(len(before)), before.seats] = actions
    return answers


def _price_answers(judge: Judge, before: Batch, actions: Numbers) -> _Answers:
    """For rows that begin with a step. A game may stop in the middle of one, whose answers then cost nothing."""
    rows, firsts, ends_step = np.arange(len(before)), _first_answers(before), _last_answers(before)
    steps, seats = np.cumsum(firsts) - 1, before.seats
    lasts = np.append(rows[firsts][1:], len(rows))[: firsts.sum()] - 1
    answers, is_whole = _answers_with(before.select(lasts), actions[lasts]), ends_step[lasts]
    values, second_opinion = two_opinions_of_step(judge, before.select(firsts))
    costs = values.costs(answers)

    own_values = costs.action_values[steps, seats]
    cost, share = (np.where(is_whole[steps], each[steps, seats], 0) for each in (costs.own, costs.shares))
    best_action = np.where(cost > ROUNDING, np.nan_to_num(own_values, nan=-1).argmax(axis=1), actions)
    disagreement = np.zeros(len(rows))
    if not judge.exact:
        other_values = second_opinion.action_values(answers)[steps, seats]
        disagreement = np.abs(other_values[rows, best_action] - other_values[rows, actions] - cost)

    whole = StepValues(*(part[is_whole] for part in values))
    after = aftermath(before.select(ends_step), actions[ends_step])
    team_cost, luck, reached = np.zeros((3, len(rows)))
    team_cost[ends_step] = costs.team[is_whole]
    expected = whole.best - costs.team[is_whole]
    pick_luck = np.where(whole.is_team_decision, _value_of_pick(whole, after) - expected, 0)
    dice_luck, last_values = _luck_of_events(judge, after, expected + pick_luck)
    luck[ends_step], reached[ends_step] = pick_luck + dice_luck, last_values
    chance = values.best[steps]
    return _Answers(own_values, best_action, chance, cost, disagreement, share, ends_step, team_cost, luck, reached)


def _luck_alone(judge: Judge, before: Batch, actions: Numbers) -> Values:
    """The luck after each action. The judge is asked about a decision only where chance picks in it."""
    luck, lasts = np.zeros(len(before)), np.flatnonzero(_last_answers(before) & ~_is_signalling(before))
    last = before.select(lasts)
    after = aftermath(last, actions[lasts])
    luck[lasts], _ = _luck_of_events(judge, after, np.zeros(len(lasts)))
    if before.settings.is_private:
        answers = _answers_with(last, actions[lasts])
        is_left_to_chance = ((answers > PASS).sum(axis=1) != 1) & (after.picked != NOBODY)
        rows = np.flatnonzero((last.episodes["private"]["voters"] != 0) & is_left_to_chance)
        values, _ = two_opinions_of_step(judge, last.select(rows))
        picks = after._replace(picked=after.picked[rows], picked_action=after.picked_action[rows])
        luck[lasts[rows]] += _value_of_pick(values, picks) - (values.best - values.costs(answers[rows]).team)
    return luck


def _value_of_pick(values: StepValues, after: Aftermath) -> Values:
    """What came of each team decision."""
    rows = np.arange(len(values.best))
    offers = values.values[rows, np.where(values.is_team_decision, after.picked, 0)]
    picked = np.where(after.picked_action == PASS, np.fmax.reduce(offers, axis=1), offers[rows, after.picked_action])
    return np.where(after.picked == NOBODY, values.nobody, picked)


def _luck_of_events(judge: Judge, after: Aftermath, values_before: Values) -> tuple[Values, Values]:
    """For each step: the luck of the chance events after it, and the value after the last, if there is one."""
    moves, reached = judge.value_moves(after.events, after.outcomes), values_before.copy()
    is_last = after.rows != np.append(after.rows[1:], -1)
    reached[after.rows[is_last]] = moves["after"][is_last]
    return np.bincount(after.rows, moves["after"] - moves["before"], len(reached)).astype(np.float64), reached


def _corrected_shares(found: _Answers, games: Numbers, steps: Numbers) -> Values:
    """Each answer's share of its step's cost, once that is corrected by what the judge revised later."""
    goes_on = games == np.append(games[1:], -1)
    next_value = np.where(goes_on, np.roll(found.chance, -1), found.reached)
    revisions = np.where(found.ends_step, next_value - (found.chance - found.team_cost + found.luck), 0)
    corrected = np.bincount(steps, corrected_costs(games, found.team_cost, revisions))
    costs = np.bincount(steps, found.team_cost)
    return found.share * (corrected / np.maximum(costs, ROUNDING))[steps]
