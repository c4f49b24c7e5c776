"""Fit the expert's shipped weights for the standard pack by self-play: on from those that ship, or from nothing."""

import argparse
from pathlib import Path

import numpy as np

from castle_agents.planning.expert.fitting import LEARNING_RATE, fit
from castle_agents.planning.expert.network import Parameters, shapes_for
from castle_agents.planning.expert.store import SHIPPED, shipped_weights, write_weights
from castle_env.games import Settings

_SPREADS = {"party": 0.1, "seat": 0.3, "first": 0.1, "second": 0.15, "last": 0.05}  # biases start at 0


def random_weights(games: Settings, seed: int) -> Parameters:
    random, shapes = np.random.default_rng(seed), shapes_for(games.encoded)
    return {name: random.normal(0, _SPREADS.get(name, 0), shape).astype(np.float32) for name, shape in shapes.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--rounds", type=int, default=3000, help="each plays and learns about 4,000 positions")
    parser.add_argument("--from-nothing", action="store_true", help="start from random weights")
    parser.add_argument("--learning-rate", type=float, default=LEARNING_RATE, help="the first; it falls to 0")
    parser.add_argument("--players", type=int, nargs="+", default=[1, 2, 3, 4], help="the party sizes that it plays")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=SHIPPED)
    options = parser.parse_args()
    games = Settings(num_players=options.players)
    start = random_weights(games, options.seed) if options.from_nothing else shipped_weights()
    weights = fit(games, options.rounds, start, learning_rate=options.learning_rate, seed=options.seed)
    write_weights(options.out, weights, **{name: value for name, value in vars(options).items() if name != "out"})


if __name__ == "__main__":
    main()
