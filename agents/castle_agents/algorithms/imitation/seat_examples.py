"""One seat's decisions, and the buffer that keeps them in order so that a memory can learn from whole games."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from castle_agents.algorithms.common.minibatches import packed_minibatches
from castle_agents.algorithms.imitation.lessons import Array

NO_SYMBOL = -1


class SeatExamples(NamedTuple):
    """Each field has a row for each choice that the learner had."""

    games: Array  # a number that the choices of one game share
    is_first: Array  # of its game
    observations: Array  # float16
    masks: Array
    costs: Array  # of each action, with the teammates' answers held fixed; 0 where the judge was not asked
    weights: Array  # how many decisions its costs stand for, or 0
    symbols: Array  # in a step of signals, the action that a teammate would take in the learner's place
    healths: Array  # of the other seats, round the table from the learner's


class SeatBuffer:
    """The latest examples. Its memory is taken only as it fills."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self._added = capacity, 0
        self._kept: SeatExamples

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, examples: SeatExamples) -> None:
        """Put examples in the place of the oldest."""
        if not self._added:
            self._kept = SeatExamples(*(np.zeros((self._capacity, *each.shape[1:]), each.dtype) for each in examples))
        count = min(len(examples.games), self._capacity)
        rows = (self._added + np.arange(count)) % self._capacity
        for kept, new in zip(self._kept, examples, strict=True):
            kept[rows] = new[:count]
        self._added += count

    def single_decisions(
        self, count: int, size: int, generator: np.random.Generator
    ) -> Iterator[tuple[SeatExamples, list[int]]]:
        """`count` minibatches of `size` examples, drawn evenly, each with the `batch_sizes` of sequences of one."""
        for _ in range(count):
            yield self._at(generator.integers(len(self), size=size)), [size]

    def whole_games(
        self, count: int, size: int, generator: np.random.Generator
    ) -> Iterator[tuple[SeatExamples, list[int]]]:
        """`count` minibatches of about `size` examples, packed, with their `batch_sizes`. A game may be unfinished."""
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

    def _at(self, rows: Array) -> SeatExamples:
        return SeatExamples(*(each.take(rows, axis=0) for each in self._kept))
