"""Dealing and playing the games that a report rests on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.playouts import TO_THE_END, play_out
from castle_agents.progress import Progress
from castle_env.engine import streams
from castle_env.engine.cards import is_boss, possible_cards, reveal
from castle_env.engine.compiling import kernel
from castle_env.engine.events import LOG
from castle_env.engine.state import Phase
from castle_env.games import Batch, Settings

Array = Any
_BATCH_SIZE = 8192
_THREADS = min(os.cpu_count() or 1, 8)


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
    return play_out(batch, policy, depth=depth, num_threads=_THREADS)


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


def castles_of(batch: Batch) -> NDArray[np.int16]:
    """Every card that each new game would turn if it went all the way.

    Games that end early turn fewer cards, so judging a card by the games that turned it would flatter it.
    """
    castles = np.empty((len(batch), batch.games["length"][0]), np.int16)
    _turn_every_card(batch.episodes.copy(), batch.settings.tables.record, np.zeros(1, LOG), castles)
    return castles


@kernel
def _turn_every_card(episodes: Array, packs: Array, logs: Array, castles: Array) -> None:
    pack = packs[0]
    for row in range(len(episodes)):
        episode = episodes[row]
        game = episode.game
        for depth in range(game.length):
            game.cleared = depth
            ways, stream = possible_cards(game, pack), streams.BOSS if is_boss(game, depth) else streams.CHAPTERS
            reveal(game, pack, logs[0], streams.random_below(episode.streams, stream, ways) if ways > 1 else 0)
            castles[row, depth] = pack.steps[game.step].card
