"""Simulates how often a 95% interval over a pool holds the true lead, which is the mean over all packs like its own."""

from __future__ import annotations

import argparse

import numpy as np

from castle_agents.evaluation.statistics import block_means, over_blocks, pooled_difference
from castle_agents.reports.tables import Cell, Table

LEAD = 0.03
HEADINGS = ("The lead", "Without the packs' spread", "From a reference")
_PACKS_OF_THE_TASK = 200  # no other pool has references
_DIFFICULTIES = (0.15, 0.75)  # the heuristic's win rates
_PACKS_SPREAD = 0.05  # these three are standard deviations of the lead
_SEEDS_SPREAD = 0.01
_SEEDS_BY_PACK = 0.02
_SHARED_LUCK = 0.6  # the share of games in which a run meets the same luck as the others


def coverage(packs: int, runs: int, games: int, trials: int) -> list[float]:
    """The share of intervals that hold the truth, for each of HEADINGS. The reference is truly as good as the runs."""
    generator = np.random.default_rng(0)
    held = []
    for _ in range(trials):
        drawn = generator.integers(packs, size=games)
        heuristic = generator.uniform(*_DIFFICULTIES, packs)
        skills = heuristic + generator.normal(LEAD, _PACKS_SPREAD, (2, 1, packs))
        if runs > 1:  # a single run's interval is about that run
            skills = skills + generator.normal(0, _SEEDS_SPREAD, (2, runs, 1))
        skills = skills + generator.normal(0, _SEEDS_BY_PACK, (2, runs, packs))
        shared = generator.random(games)
        luck = np.where(generator.random((2, runs, games)) < _SHARED_LUCK, shared, generator.random((2, runs, games)))
        won = luck < skills[..., drawn]
        baseline = (shared < heuristic[drawn])[None]
        own, reference = np.apply_along_axis(block_means, 2, won - baseline.astype(float), drawn)
        leads = (pooled_difference(won[0], baseline, each) for each in (drawn, None))
        gain = over_blocks(own, games, reference)
        held.append([*(lead.low <= LEAD <= lead.high for lead in leads), gain.low <= 0 <= gain.high])
    return np.mean(held, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--trials", type=int, default=1000, help="simulated studies for each line")
    trials = parser.parse_args().trials
    studies = [(packs, runs, 2000) for packs in (2, 5, 30, 200) for runs in (1, 5)]
    studies += [(200, runs, 20_000) for runs in (1, 2, 5)]
    rows: list[list[Cell]] = []
    for packs, runs, games in studies:
        lead, control, gain = (f"{held:.1%}" for held in coverage(packs, runs, games, trials))
        rows.append([packs, runs, games, lead, control, gain if packs == _PACKS_OF_THE_TASK else None])
    print(Table(f"Of {trials:,} intervals, those that hold", ["Packs", "Runs", "Games", *HEADINGS], rows, 0).text())


if __name__ == "__main__":
    main()
