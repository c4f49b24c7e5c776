"""The examples that imitation learns from, in the order in which they came."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from castle_agents.algorithms.common.minibatches import packed_minibatches


class Buffer:
    """The latest examples, as a named tuple of arrays with a row for each. Its memory is taken only as it fills."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._added = 0
        self._kept: Any = None

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, examples: Any) -> None:
        """Put examples in the place of the oldest."""
        if self._kept is None:
            self._kept = examples._make(np.zeros((self._capacity, *each.shape[1:]), each.dtype) for each in examples)
        count = min(len(examples[0]), self._capacity)
        rows = (self._added + np.arange(count)) % self._capacity
        for kept, new in zip(self._kept, examples, strict=True):
            kept[rows] = new[:count]
        self._added += count

    def sample(self, size: int, generator: np.random.Generator) -> Any:
        """So many examples, drawn evenly and with replacement."""
        return self._at(generator.integers(len(self), size=size))

    def whole_games(self, count: int, size: int, generator: np.random.Generator) -> Iterator[tuple[Any, list[int]]]:
        """`count` minibatches of about `size` examples, packed, with their `batch_sizes`. A game may be unfinished.

        The examples must say which of the `games` each belongs to, and whether it `is_first` in that.
        """
        in_order = np.arange(self._added - len(self), self._added) % self._capacity
        games = self._kept.games[in_order]
        # A game whose start has been overwritten would begin with the wrong memory, so it is a last resort.
        whole = games[self._kept.is_first[in_order]]
        whole = whole if len(whole) else np.unique(games)
        per_minibatch = int(np.clip(round(size * len(whole) / np.isin(games, whole).sum()), 1, len(whole)))
        while count:
            at_once = min(count, len(whole) // per_minibatch)
            rows = in_order[np.isin(games, generator.choice(whole, at_once * per_minibatch, replace=False))]
            for places, batch_sizes in packed_minibatches(self._kept.games[rows], at_once, generator):
                yield self._at(rows[places]), batch_sizes.tolist()
            count -= at_once

    def _at(self, rows: np.ndarray) -> Any:
        return self._kept._make(each.take(rows, axis=0) for each in self._kept)
