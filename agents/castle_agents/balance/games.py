"""Dealing and playing the games that a report rests on."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.threads import usable_cores
from castle_agents.planning.experiments import castles_of, find_item
from castle_agents.planning.playouts import TO_THE_END, play_out
from castle_agents.progress import Progress
from castle_env.games import Batch, Phase, Settings

_BATCH_SIZE = 8192
_MOST_THREADS = 8


@dataclass(frozen=True)
class Series:
    """The games that one seed names."""

    settings: Settings
    seed: int

    def batches(self, games: int) -> Iterator[Batch]:
        """The first so many games, freshly dealt."""
        for first in range(0, games, _BATCH_SIZE):
            batch = Batch(self.settings, min(_BATCH_SIZE, games - first))
            batch.deal(self.seed, first + np.arange(len(batch)), 0)
            yield batch

    def wins(self, games: int, bar: Progress, policy: str = "heuristic", item: int | None = None) -> NDArray[np.bool_]:
        """Which of the first so many games a policy wins, if the party first finds any `item`."""
        parts = []
        for batch in self.batches(games):
            if item is not None:
                find_item(batch, item)
            parts.append(finish(batch, policy))
            bar.advance(len(batch))
        return np.concatenate(parts)


class Played(NamedTuple):
    """The heuristic's games, one to a row. Where there is a column for each card, the first to be turned is first."""

    won: NDArray[np.bool_]
    parties: NDArray[np.int8]  # characters in rising order, after a -1 for each empty seat
    castles: NDArray[np.int16]  # all the cards that were dealt, turned or not
    turned: NDArray[np.bool_]
    fatal: NDArray[np.bool_]
    health_lost: NDArray[np.float32]  # for each prisoner, from turning the card until the next is due

    @property
    def sizes(self) -> NDArray[np.int64]:
        return (self.parties >= 0).sum(axis=1)


def finish(batch: Batch, policy: str = "heuristic", depth: int = TO_THE_END) -> NDArray[np.bool_]:
    return play_out(batch, policy, depth=depth, num_threads=min(usable_cores(), _MOST_THREADS))


def play_series(series: Series, games: int) -> Played:
    parts = []
    with Progress("Cards", games) as bar:
        for batch in series.batches(games):
            parts.append(_play_card_by_card(batch))
            bar.advance(len(batch))
    return Played(*map(np.concatenate, zip(*parts, strict=True)))


def _play_card_by_card(batch: Batch) -> Played:
    games, castles = batch.games, castles_of(batch)
    turned, fatal, lost = (np.zeros(castles.shape, kind) for kind in (bool, bool, np.float32))
    for depth in range(castles.shape[1]):
        turned[:, depth], health = ~batch.finished, games["health"].sum(axis=1)
        won = finish(batch, depth=depth + 1)
        fatal[:, depth] = turned[:, depth] & (games["phase"] == Phase.LOST)
        lost[:, depth] = (health - games["health"].clip(0).sum(axis=1)) / games["size"]
    seated = np.arange(games["character"].shape[1]) < games["size"][:, None]
    return Played(won, np.sort(np.where(seated, games["character"], -1)), castles, turned, fatal, lost)
