"""Uniform play over the legal actions."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from castle_env.games import Batch, mix


class RandomPolicy:
    """The built-in policy `random`."""

    plays_any_pack = True

    def __init__(self, seed: int = 0) -> None:
        self._generator = np.random.default_rng(seed)
        self._key = self._generator.integers(2**64, dtype=np.uint64)

    def act(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> NDArray[np.int64]:
        """A legal action for each row, drawn from this object's own generator."""
        return pick_legal(masks, self._generator.random(len(masks)))

    def plan(self, batch: Batch) -> NDArray[np.int64]:
        """Draws on each game's seed, index, episode and step, so that the games beside it change nothing."""
        bits = mix_arrays(game_hashes(batch, self._key), batch.actions_taken)
        return pick_legal(batch.masks(), (bits >> np.uint64(11)) / 2**53)

    def explain(self, observations: NDArray[np.float32], masks: NDArray[np.bool_]) -> tuple[NDArray[np.float64], None]:
        """Each action's probability. This policy has no value."""
        return masks / np.sum(masks, axis=-1, keepdims=True), None


# The engine's hash as plain Python, which works on whole arrays. It is plain already when Numba is switched off.
mix_arrays = getattr(mix, "py_func", mix)


def game_hashes(batch: Batch, key: int | np.uint64) -> NDArray[np.uint64]:
    """A random number for each game, which its seed, index and episode fix."""
    bits = np.full(len(batch), key, np.uint64)
    for field in ("seed", "index", "number"):
        bits = mix_arrays(bits, batch.episodes[field])
    return bits


def uniform_draws(keys: NDArray[np.uint64], count: int) -> NDArray[np.float64]:
    """So many numbers from 0 up to 1 for each key."""
    return (mix_arrays(keys[:, None], np.arange(count)) >> np.uint64(11)) / 2**53


def pick_legal(masks: NDArray[np.bool_], draws: NDArray[np.float64]) -> NDArray[np.int64]:
    """The legal action of each row that its draw, from 0 up to 1, falls on."""
    counts = np.count_nonzero(masks, axis=1)
    legal = np.flatnonzero(masks) % masks.shape[1]
    return legal[counts.cumsum() - counts + (draws * counts).astype(np.int64)]
