"""Splits a game's result into the chance at the start, luck, and what decisions cost.

Luck is how much better or worse each chance outcome was than the mean of all that could have come. Its own mean is
zero whatever the judge believes, so a result less its luck is an unbiased estimate of the win rate.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.planning.judge import ROUNDING, Judge
from castle_agents.planning.solver.keys import Array
from castle_agents.planning.solver.kinds import KIND_OF_PHASE, KINDS
from castle_env.compiler.decorators import kernel
from castle_env.engine.episode import next_outcome, ready_dice
from castle_env.engine.events import LOG
from castle_env.engine.rules import make_move
from castle_env.engine.state import GAME, is_decision, is_over
from castle_env.games import Batch, Positions

MOST_PARTIES = 2000
_ACTIONS_AT_ONCE = 10_000
_DEALS_THAT_SHOW_EVERY_SIZE = 256

_MOVE = np.dtype([("game", GAME), ("move", "i8"), ("decision", "i8"), ("is_action", "?")], align=True)


class JudgedDecisions(NamedTuple):
    """One entry for each decision, in win probabilities. A mistake is a cost above the error."""

    values: NDArray[np.float64]  # of each action; NaN where illegal
    best: NDArray[np.float64]
    cost: NDArray[np.float64]
    error: NDArray[np.float64]
    luck: NDArray[np.float64]  # from this decision to the next


class JudgedGames(NamedTuple):
    """One entry for each game."""

    start: NDArray[np.float64]
    luck: NDArray[np.float64]
    regret: NDArray[np.float64]  # a column for each of KINDS


def judge_decisions(judge: Judge, before: Batch, actions: ArrayLike) -> JudgedDecisions:
    """Price one legal action in each game of a batch, and the luck that follows it."""
    actions = np.asarray(actions, np.int64)
    moves = _retrace(before, actions, np.arange(len(actions) + 1))
    move_values = judge.value_moves(Positions(before.settings, moves["game"]), moves["move"])
    decided = move_values[moves["is_action"]]
    values = judge.action_values(before.positions())
    best = np.nanmax(values, axis=1)
    cost = best - values[np.arange(len(actions)), actions]
    luck = np.bincount(moves["decision"], _luck(moves, move_values), len(actions)).astype(np.float64)
    return JudgedDecisions(values, best, cost, decided["error"], luck)


def judge_games(judge: Judge, dealt: Batch, actions: Sequence[ArrayLike], *, regret: bool = True) -> JudgedGames:
    """Price whole games, from each as it was dealt and the legal actions taken in it. Luck alone costs less."""
    found = JudgedGames(np.zeros(len(dealt)), np.zeros(len(dealt)), np.zeros((len(dealt), len(KINDS))))
    played = [np.asarray(each, np.int64) for each in actions]
    for rows in _in_parts([len(each) for each in played]):
        starts = np.cumsum([0, *(len(played[row]) for row in rows)])
        moves = _retrace(dealt.select(rows), np.concatenate([played[row] for row in rows]), starts)
        is_first = moves["is_action"] & np.isin(moves["decision"], starts)
        if not regret:
            moves, is_first = (array[is_first | ~moves["is_action"]] for array in (moves, is_first))
        games = rows[np.searchsorted(starts, moves["decision"], side="right") - 1]
        move_values = judge.value_moves(Positions(dealt.settings, moves["game"]), moves["move"])
        found.start[games[is_first]] = move_values["before"][is_first]
        np.add.at(found.luck, games, _luck(moves, move_values))
        if regret:
            strays, costs = _checked_costs(moves["is_action"], games, move_values)
            np.add.at(found.regret, (games[strays], KIND_OF_PHASE[moves["game"]["phase"][strays]]), costs)
    return found


def party_luck(judge: Judge, dealt: Batch) -> NDArray[np.float64]:
    """How much better each game's party is than the mean of all that could be dealt. Zeros where those are too many."""
    settings, cast = dealt.settings, range(len(dealt.settings.pack.cast))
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
        starts = samples.positions()[[int((samples.games["size"] == size).argmax())] * len(parties)]
        starts.games["character"][:, :size] = parties
        worth = judge.value_moves(starts, starts.masks().argmax(axis=1))["before"]
        values.update(zip(parties, worth, strict=True))
        means.append(worth.mean())
    seated = zip(dealt.games["character"].tolist(), dealt.games["size"].tolist(), strict=True)
    return np.array([values[tuple(party[:size])] for party, size in seated]) - np.mean(means)


def _luck(moves: NDArray[Any], move_values: NDArray[Any]) -> NDArray[np.float64]:
    return np.where(moves["is_action"], 0, move_values["after"] - move_values["before"])


def _checked_costs(
    is_action: NDArray[np.bool_], games: NDArray[np.intp], move_values: NDArray[Any]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """The moves that stray from the judge's choice, and what each cost.

    The largest of several noisy values is too large, so the others look worse than they are. But until it strays
    again, a game is a rollout of the action taken: what the judge revises on the way corrects that action's value.
    """
    before, after = move_values["before"], move_values["after"]
    has_strayed = is_action & (before - after > ROUNDING)
    strays = np.flatnonzero(has_strayed)
    latest = np.cumsum(has_strayed)[:-1] - 1
    follows = (latest >= 0) & (games[1:] == np.append(games[strays], -1)[latest])
    revised = np.bincount(latest[follows], (before[1:] - after[:-1])[follows], len(strays))
    return strays, (before - after)[strays] - revised


def _in_parts(lengths: Sequence[int]) -> Iterator[NDArray[np.intp]]:
    parts = np.cumsum(lengths) // _ACTIONS_AT_ONCE
    return (np.flatnonzero(parts == part) for part in np.unique(parts))


def _retrace(batch: Batch, actions: NDArray[np.int64], starts: NDArray[np.int64]) -> NDArray[Any]:
    """Every _MOVE of the games, in order, where game `n` takes `actions[starts[n] : starts[n + 1]]`."""
    room = 4 * len(actions)
    while True:
        moves = np.zeros(room, _MOVE)
        pack = batch.settings.encoded.record
        room = _play_again(batch.episodes.copy(), pack, np.zeros(1, LOG), np.array(actions), starts, moves)
        if room <= len(moves):
            return moves[:room]


@kernel
def _play_again(episodes: Array, packs: Array, logs: Array, actions: Array, starts: Array, moves: Array) -> int:
    """Returns the number of moves, also where there was no room to write them all."""
    written = 0
    for row in range(len(episodes)):
        episode = episodes[row]
        game = episode.game
        for decision in range(starts[row], starts[row + 1]):
            ready_dice(episode)
            move = actions[decision]
            while True:
                if written < len(moves):
                    entry = moves[written]
                    entry.game = game
                    entry.move, entry.decision, entry.is_action = move, decision, is_decision(game)
                written += 1
                ways = make_move(game, packs[0], logs[0], move)
                if is_decision(game) or is_over(game):
                    break
                move = next_outcome(episode, ways)
    return written
