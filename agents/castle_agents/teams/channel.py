"""Tests of the private game's channel: the seats show their symbols as ever, and hear something else."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.advice import option
from castle_agents.policies.random_policy import game_hashes, mix_arrays, uniform_draws
from castle_env.arguments import one_of
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings
from castle_env.packs.limits import MAX_PLAYERS

CHANNELS = ("muted", "shuffled", "permuted")
_KEY = 0xC4A7  # sets the channel's random numbers apart from those that `random` and pools draw on
_NONE_SHOWN = 0


class Channel(NamedTuple):
    """What a seat hears of the others' symbols. Its own it always knows.

    muted: nothing, as before the first symbol of a game.
    shuffled: each symbol is drawn anew, as often as that seat shows it in the intact games, and so tells nothing.
    permuted: each game relabels the symbols, so that none keeps its place. They tell as much, in an unknown code.
    """

    name: str
    shown: NDArray[np.int64]  # how often each seat showed each symbol, in the intact games


def checked_channel(name: str | None, settings: Settings) -> str | None:
    """A channel's name as CHANNELS has it. Raises a CastleError if it is none, or the game has no symbols."""
    if name is None:
        return None
    name = one_of("channel", name, CHANNELS)
    if not settings.signals or settings.sizes[0] < 2:
        advice = f"use {option('env', 'private')}, with signals and a party"
        raise CastleError(f"a {name} channel needs signals to carry: {advice}")
    return name


class Hearing:
    """Applies a channel to one batch, step after step. The games' names fix its chance, so no row affects another."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        # For each row, the steps at which its latest round of symbols began, and the one before that.
        self._latest = self._previous = np.zeros(0, np.int64)

    def heard(self, batch: Batch, listeners: NDArray[np.int64]) -> Batch:
        """A copy of the games, with the symbols that this seat of each one hears. It must see every step."""
        self._follow(batch)
        games = batch.holding(batch.episodes.copy())
        shown = games.episodes["private"]["signals"]
        is_heard = (np.arange(MAX_PLAYERS) != listeners[:, None]) & (shown != _NONE_SHOWN)
        if self._channel.name == "muted":
            shown[is_heard] = _NONE_SHOWN
        elif self._channel.name == "shuffled":
            shown[is_heard] = self._drawn(batch)[is_heard]
        else:
            shown[is_heard] = _relabelled(batch, shown)[is_heard]
        return games

    def _follow(self, batch: Batch) -> None:
        """Note which games are showing symbols."""
        if len(self._latest) != len(batch):
            self._latest, self._previous = np.zeros((2, len(batch)), np.int64)
        steps = batch.episodes["steps"]
        begins = batch.episodes["private"]["signalling"] & (steps != self._latest)
        self._previous[begins], self._latest[begins] = self._latest[begins], steps[begins]

    def _drawn(self, batch: Batch) -> NDArray[np.int64]:
        """A symbol for each seat, which stays until the next round of symbols is over, as a real one does."""
        rounds = np.where(batch.episodes["private"]["signalling"], self._previous, self._latest)
        draws = uniform_draws(mix_arrays(game_hashes(batch, _KEY), rounds), MAX_PLAYERS)
        totals = self._channel.shown.cumsum(axis=1)
        return 1 + (draws[:, :, None] * totals[:, -1:] >= totals[:, :-1]).sum(axis=2)


def _relabelled(batch: Batch, shown: NDArray[Any]) -> NDArray[np.int64]:
    """Each game puts its symbols round a ring in random order, and each is heard as the next."""
    ring = uniform_draws(game_hashes(batch, _KEY), batch.settings.signals).argsort(axis=1)
    heard_as = np.empty_like(ring)
    np.put_along_axis(heard_as, ring, np.roll(ring, 1, axis=1), axis=1)
    return 1 + np.take_along_axis(heard_as, shown.astype(np.intp) - 1, axis=1)
