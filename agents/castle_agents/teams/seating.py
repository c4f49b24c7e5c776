"""Which of a team's policies has a seat in each game, where that is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.policies.random_policy import game_hashes
from castle_env.games import Batch


class Pool(NamedTuple):
    """Policies, or further pools, of which each game draws one. Pools with the same `salt` and size draw alike."""

    policies: tuple[Any, ...]
    salt: int = 0


def drawn(batch: Batch, salt: int, size: int) -> NDArray[np.int64]:
    """The place in such a pool that each game draws. Its name fixes that, so no game affects another."""
    return (game_hashes(batch, salt) % np.uint64(size)).astype(np.int64)


def occupants(seating: Sequence[int | Pool], batch: Batch) -> NDArray[np.int64]:
    """[game, seat]: the number that each seat draws, where a seat has a number or a pool of them."""
    rows, draws = np.arange(len(batch)), dict[tuple[int, int], NDArray[np.int64]]()

    def draw(entry: int | Pool) -> NDArray[np.int64]:
        if not isinstance(entry, Pool):
            return np.full(len(batch), entry)
        if (key := (entry.salt, len(entry.policies))) not in draws:
            draws[key] = drawn(batch, *key)
        if any(isinstance(each, Pool) for each in entry.policies):
            return np.array([draw(each) for each in entry.policies])[draws[key], rows]
        return np.array(entry.policies)[draws[key]]

    return np.stack([draw(entry) for entry in seating], axis=1)
