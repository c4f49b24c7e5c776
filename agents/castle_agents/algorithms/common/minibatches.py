"""Cuts a rollout's decisions into minibatches. With memory, a seat's decisions in one game stay together."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.int64]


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
