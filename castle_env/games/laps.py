"""Between the two games. What a private team decides in one step, the open game asks of one seat after another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.engine.actions import PASS
from castle_env.games.batch import Batch
from castle_env.games.positions import as_masks

NO_ACTION = -1


def played_last(batch: Batch) -> NDArray[np.int8]:
    """For each private game, the open game's actions that its latest action led to, and then NO_ACTION."""
    played, counts = batch.episodes["private"]["played"], batch.episodes["private"]["played_count"]
    return np.where(np.arange(played.shape[1]) < counts[:, None], played, NO_ACTION)


def answers_from_open(batch: Batch, seats: NDArray[np.int64], choose: Callable[[Any], Any]) -> NDArray[np.int64]:
    """What an asked seat of each private game answers, so that the team does what `choose` would in the open one."""
    private, actions = batch.episodes["private"], len(batch.actions)
    offers = as_masks(private["offers"][np.arange(len(batch)), seats], actions)
    answers = np.where(private["signalling"], offers.argmax(axis=1), PASS)
    rows = np.flatnonzero(~private["signalling"])
    lap = batch.as_open().select(rows)
    while len(rows):
        asked, chosen = lap.positions().seats, np.asarray(choose(lap))
        own, passes = asked == seats[rows], chosen == PASS
        answers[rows[own]] = chosen[own]
        # The engine does not ask the last seat of a lap where it has no choice, so the lap is left before that.
        is_last = ~own & passes & (lap.games["waiting"] == 1 << asked | 1 << seats[rows])
        before = lap.positions()[np.flatnonzero(is_last)]
        before.games["waiting"] = 1 << seats[rows[is_last]]
        is_last[is_last] = before.masks().sum(axis=1) == 1
        answers[rows[is_last]] = offers[rows[is_last]].argmax(axis=1)
        goes_on = ~own & passes & ~is_last
        rows, lap = rows[goes_on], lap.select(goes_on)
        lap.advance(np.full(len(rows), PASS))
    return answers
