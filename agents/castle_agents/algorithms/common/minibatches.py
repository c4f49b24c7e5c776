"""Cuts a rollout's decisions into minibatches. With memory, a seat's decisions in one game stay together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]
_FLOOR = 0.25  # of the mean priority: it bounds the weights, and the entropy bonus needs every kind of decision


def packed_minibatches(sequences: Rows, count: int, generator: np.random.Generator) -> Iterator[tuple[Rows, Rows]]:
    """`sequences` names the sequence of each decision, in order of time.

    Gives `count` times the rows and the `batch_sizes` of a `PackedSequence`: every sequence's first decision, from the
    longest sequence to the shortest, then every second one, and so on.
    """
    in_order = np.argsort(sequences, kind="stable")
    _, starts, lengths = np.unique(sequences[in_order], return_index=True, return_counts=True)
    for chosen in np.array_split(generator.permutation(len(starts)), count):
        chosen = chosen[np.argsort(-lengths[chosen], kind="stable")]
        present = np.arange(lengths[chosen].max(initial=0))[:, None] < lengths[chosen]
        places, members = present.nonzero()
        yield in_order[starts[chosen[members]] + places], present.sum(axis=1)


def prioritised_draw(priorities: np.ndarray, count: int, generator: np.random.Generator) -> tuple[Rows, np.ndarray]:
    """`count` rows, each drawn with odds like its priority; and for every row, the weight that undoes that bias."""
    odds = priorities.astype(np.float64)
    odds += _FLOOR * odds.mean() + np.finfo(np.float32).tiny
    # Evenly spaced marks, so that a row is drawn as near to its expected number of times as can be.
    edges = odds.cumsum()
    marks = (np.arange(count) + generator.random()) / count * edges[-1]
    return generator.permutation(edges[:-1].searchsorted(marks)), (odds.mean() / odds).astype(np.float32)
