"""Simulates how often an interval over seeds holds the truth."""

from __future__ import annotations

import numpy as np

from castle_agents.evaluation.statistics import pooled_difference, pooled_win_rate
from scripts.pages.parts import table

RUNS = (2, 3, 4, 5, 10)
SPREADS = (0.0, 0.01, 0.03, 0.1)  # the standard deviation of the seeds' true win rates
GAMES = 2000
TRIALS = 2000
_WIN_RATE = 0.5
_GAIN = 0.05
_SHARED_LUCK = 0.6  # the share of games in which a run meets the same luck as the others


def coverage(runs: int, spread: float, games: int, trials: int) -> tuple[float, float]:
    """The share of intervals that hold the true win rate, and the true gain over a baseline with as many seeds."""
    generator = np.random.default_rng(0)
    held = []
    for _ in range(trials):
        skills = generator.normal([[_WIN_RATE], [_WIN_RATE - _GAIN]], spread, (2, runs))
        is_shared = generator.random((2, runs, games)) < _SHARED_LUCK
        luck = np.where(is_shared, generator.random(games), generator.random((2, runs, games)))
        won, baseline = luck < skills[..., None]
        rate = pooled_win_rate(won)
        gain = pooled_difference(won, baseline)
        held.append([rate.low <= _WIN_RATE <= rate.high, gain.low <= _GAIN <= gain.high])
    return tuple(np.mean(held, axis=0).tolist())


def main() -> None:
    held = {spread: [coverage(runs, spread, GAMES, TRIALS) for runs in RUNS] for spread in SPREADS}
    rows = [
        [f"{100 * spread:.0f}", *("{:.1%} / {:.1%}".format(*cell) for cell in cells)] for spread, cells in held.items()
    ]
    note = (
        f"Each cell is {TRIALS:,} simulated studies with {GAMES:,} games a run, "
        "so it is good to about one point. "
        "It gives a win rate's interval, and then that of a difference between two such sets of runs."
    )
    headings = ["Seeds' standard deviation, in points", *(f"{runs} runs" for runs in RUNS)]
    print(f"{table(headings, rows, 1)}\n{note}")


if __name__ == "__main__":
    main()
