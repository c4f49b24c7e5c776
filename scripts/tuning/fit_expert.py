"""Fit the expert's shipped weights for the standard pack, from nothing, by self-play."""

import argparse
from pathlib import Path

from castle_agents.planning.expert.fitting import fit
from castle_agents.planning.expert.store import SHIPPED, write_weights
from castle_env.games import Settings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3000, help="each plays and learns about 4,000 positions")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    arguments = parser.parse_args()
    games = Settings(num_players=[1, 2, 3, 4])
    weights = fit(games, arguments.rounds, seed=arguments.seed)
    write_weights(arguments.out, games, weights, rounds=arguments.rounds, seed=arguments.seed)


if __name__ == "__main__":
    main()
