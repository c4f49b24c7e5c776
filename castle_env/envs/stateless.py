"""Plays games whose whole state is handed in and out as rows of numbers, which is what `castle_env.jax` calls."""

from __future__ import annotations

import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.envs.rendering import ON_EVERY_STEP
from castle_env.errors import CastleError

# A state is made of 32-bit words, since JAX has no wider ones by default.
WORD = np.dtype(np.uint32)
WORDS_IN_64_BITS = 2

Results = Mapping[str, NDArray[Any]]  # the caller's arrays by name, each with a row for every game


class Host:
    """Its methods fill the `results` that they are given. It keeps nothing between calls that a result depends on.

    A state is the engine's record of an episode, then each seat's legal actions as bits, then a stamp of the game.
    """

    def __init__(self, arguments: dict[str, Any]) -> None:
        """The arguments are those of `vector_env`, less `num_envs`."""
        sample = DarkCastleMultiAgentEnv(1, **arguments)
        settings, episode = sample.batch.settings, sample.batch.episodes.dtype
        self.version, self.seats = sample.version, sample.num_players
        self.draws_packs = settings.pool.is_drawn
        self.agents = [f"player_{seat}" for seat in range(self.seats)]
        self._arguments: dict[str, Any] = arguments | {"pack": settings.pool}  # a pack's file may change or go
        # Compiled code trusts a record, so one that belongs to other cards or another party must never reach it.
        self._stamp = zlib.crc32(f"{settings.turns.name} {self.seats} {settings.pool.digest}".encode())
        self._episode_words = slice(0, episode.itemsize // WORD.itemsize)
        self.legal_words = _words_from(episode.itemsize, self.seats)
        self.stream_key_words = _words_from(episode.fields["streams"][1] + episode["streams"].fields["key"][1], 1)
        self.state_size = self.legal_words.stop + 1
        self._envs_by_size: dict[int, DarkCastleMultiAgentEnv] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Host, (self._arguments,)

    def deal(self, results: Results, seeds: NDArray[np.uint32]) -> None:
        """Start a game for each seed of two words, and fill what `show` does."""
        with self._envs(len(seeds)) as envs:
            _records_as_words(envs)[:] = 0
            envs.batch.deal(np.ascontiguousarray(seeds).view(np.uint64)[:, 0], 0, 0)
            self._show(results, envs)

    def show(self, results: Results, states: NDArray[np.uint32]) -> None:
        """Fill `state`, each agent's observations, and `world_state` if the results have it."""
        with self._holding(states) as envs:
            self._show(results, envs)

    def show_world(self, results: Results, states: NDArray[np.uint32]) -> None:
        """Fill `world_state` alone."""
        with self._holding(states) as envs:
            results["world_state"][:] = envs.batch.states()

    def step(
        self, results: Results, states: NDArray[np.uint32], actions: NDArray[np.integer], *, deals_again: bool
    ) -> None:
        """Play an action for each seat, and fill what `show` does and the step's outcome."""
        with self._holding(states) as envs:
            if self.draws_packs:
                results["pack"][:] = envs.batch.pack_numbers
            outcomes = envs.batch.advance_all(envs.checked_actions(actions), deals_again)
            self._show(results, envs)
            if envs.render_mode in ON_EVERY_STEP:
                envs.render()
        results["reward"][:], results["progress"][:] = outcomes.rewards, outcomes.progress
        results["done"][:], results["truncated"][:] = outcomes.ended, outcomes.truncated
        results["is_success"][:] = outcomes.success

    @contextmanager
    def _envs(self, size: int) -> Iterator[DarkCastleMultiAgentEnv]:
        """A batched env of this size, for this caller alone: JAX may run several callbacks at once."""
        with self._lock:
            if size not in self._envs_by_size:
                self._envs_by_size[size] = DarkCastleMultiAgentEnv(size, **self._arguments)
                self._envs_by_size[size].reset(seed=0)
            yield self._envs_by_size[size]

    @contextmanager
    def _holding(self, states: NDArray[np.uint32]) -> Iterator[DarkCastleMultiAgentEnv]:
        if (states[:, -1] != self._stamp).any():
            raise CastleError("this state was not made by reset or step, or belongs to another pack or party size")
        with self._envs(len(states)) as envs:
            _records_as_words(envs)[:] = states[:, self._episode_words]
            yield envs

    def _show(self, results: Results, envs: DarkCastleMultiAgentEnv) -> None:
        states = results["state"]
        states[:, self._episode_words] = _records_as_words(envs)
        states[:, self.legal_words], states[:, -1] = envs.batch.legal_by_seat().view(WORD), self._stamp
        envs.batch.observe_into([results[agent] for agent in self.agents], results.get("world_state"))


def _words_from(byte: int, count: int) -> slice:
    """Where `count` numbers of 64 bits lie in a state."""
    return slice(byte // WORD.itemsize, byte // WORD.itemsize + count * WORDS_IN_64_BITS)


def _records_as_words(envs: DarkCastleMultiAgentEnv) -> NDArray[np.uint32]:
    return envs.batch.episodes.view(WORD).reshape(envs.num_envs, -1)
