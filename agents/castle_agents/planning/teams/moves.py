"""The private game's moves with no chance sampled, so that a walk can follow every outcome."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.compiler.decorators import kernel, takes
from castle_env.engine.bits import bit
from castle_env.engine.events import LOG
from castle_env.engine.rules import make_move
from castle_env.engine.state import HANDS, is_decision, is_over
from castle_env.games import PASS, Batch, Phase
from castle_env.games.positions import as_masks
from castle_env.turns.private.news import forget, take_note
from castle_env.turns.private.steps import asked_seats, begin_step

Array = Any
Numbers = NDArray[np.int64]


@kernel
@takes(2, "the walk of a private team")
def _make_moves(episodes: Array, packs: Array, logs: Array, seats: Array, moves: Array) -> None:
    pack, log = packs[0], logs[0]
    for row in range(len(episodes)):
        episode = episodes[row]
        game, private = episode.game, episode.private
        if is_decision(game):
            forget(private.news, asked_seats(episode))
            episode.steps += 1
            if private.voters:  # in the open game's round of the table, all others would pass
                game.waiting = bit(seats[row])
        log.count = 0
        private.open_legal = make_move(game, pack, log, moves[row])
        take_note(private.news, game, pack, log, 0)
        if is_decision(game) or is_over(game):
            begin_step(episode, pack, True)


def after_chance(batch: Batch) -> tuple[Numbers, Batch]:
    """For games at a chance event: every outcome, each as likely as the others of its game, and the row of its game."""
    counts = batch.positions().outcome_counts
    rows, outcomes = (np.arange(counts.max()) < counts[:, None]).nonzero()
    return rows, _moved(batch, rows, np.zeros_like(rows), outcomes)


def after_symbols(batch: Batch, symbols: Numbers) -> Batch:
    """For games at a step for signals: what follows these actions, which have a column for each seat."""
    shown = batch.select(np.arange(len(batch)))
    for actions in symbols.T:
        shown.advance(actions)
    return shown


def after_answers(batch: Batch, answers: Numbers) -> tuple[Numbers, Batch]:
    """For games at any other step: what may follow these answers, and the row of its game.

    `answers` has a column for each seat, with PASS for one that is not asked. Chance picks among the volunteers, and
    the games that follow one row are equally likely.
    """
    private, size = batch.episodes["private"], answers.shape[1]
    actions = np.arange(len(batch.actions))
    # How many tickets each seat's each action has in chance's pick.
    tickets = ((answers[..., None] == actions) & (actions != PASS)).astype(np.int8)
    is_quiet = ~tickets.any(axis=(1, 2))
    someone_must = is_quiet & (private["voters"] != 0) & (batch.games["phase"] != Phase.REST)
    offers = as_masks(private["offers"][someone_must, :size].ravel(), len(actions)).reshape(-1, size, len(actions))
    # Each seat that could has as many tickets as the next, shared between its offers: at most one for each hand.
    tickets[someone_must] = offers * (HANDS // offers.sum(axis=2, keepdims=True).clip(1))
    passing = is_quiet & ~someone_must
    tickets[passing, batch.seats[passing], PASS] = 1
    rows, seats, moves = (np.repeat(index, tickets[tickets > 0]) for index in tickets.nonzero())
    return rows, _moved(batch, rows, seats, moves)


def _moved(batch: Batch, rows: Numbers, seats: Numbers, moves: Numbers) -> Batch:
    moved, logs = batch.select(rows), np.zeros(1, LOG)
    logs["wanted"] = True
    _make_moves(moved.episodes, batch.settings.encoded.record, logs, np.array(seats), np.array(moves))
    return moved
