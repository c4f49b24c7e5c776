"""The evolution strategy that tunes both heuristics."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Offsets = NDArray[np.float64]


def evolve(
    score: Callable[[Offsets, int], float],
    size: int,
    random: np.random.Generator,
    *,
    rounds: int,
    pairs: int,
    spread: float,
    step: float,
) -> Offsets:
    """Climb `score(offsets, seed)` from zero. The samples are mirrored, and each pair plays the same games."""
    centre = np.zeros(size)
    for number in range(rounds):
        noise = random.standard_normal((pairs, size))
        seeds = random.integers(2**32, size=pairs).tolist()
        samples = zip(spread * noise, seeds, strict=True)
        scores = np.array([[score(centre + row, seed), score(centre - row, seed)] for row, seed in samples])
        slopes = scores[:, 0] - scores[:, 1]
        centre += step * (1 - 0.7 * number / rounds) * slopes @ noise / np.linalg.norm(slopes)
        print(f"round {number + 1}: {scores.mean():.4f}", flush=True)
    return centre
