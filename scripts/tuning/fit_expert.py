"""Fit one of the expert's two shipped networks by self-play.

`standard` knows the standard cards, at any health and number of chapters. `reader` knows no card, and learns to read
them on the generated training packs.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np

from castle_agents.planning.expert import vocabulary as rows
from castle_agents.planning.expert.fitting import LEARNING_RATE, fit, vocabulary_of
from castle_agents.planning.expert.network import Parameters
from castle_agents.planning.expert.store import READER, STANDARD, read_weights, write_weights
from castle_env.games import Batch, Settings
from castle_env.packs.limits import MAX_AMOUNT

FILES = {"standard": STANDARD, "reader": READER}
PACKS = {"standard": "standard", "reader": ["generated:train", "generated:train", "generated-small:train"]}
_READERS_SIZES = 0.4, 1.0, 0.8, 0.4  # how often it plays a party of one to four
_SPREADS = {"party": 0.1, "seat": 0.3, "first": 0.1, "second": 0.15, "last": 0.05}  # biases start at 0
_BOSS_IN_CHAPTERS = 17  # a castle needs health in proportion to its chapters and this
_WILD_SHARE = 0.1  # of the varied games, whose health has nothing to do with their length


def vary(games: Batch, random: np.random.Generator, brevity: float = 2) -> None:
    """Give half of some new games another health and length. Most stay contested: a sure result teaches little."""
    chosen = np.flatnonzero(random.random(len(games)) < 0.5)
    packs = games.pack_numbers[chosen]
    own_chapters = games.settings.record["chapters"][packs]
    records = [games.settings.pool.encoded[pack].record[0] for pack in packs]
    most = np.array([record["chapter_count"] for record in records])
    is_shuffled = [record["shuffle"] for record in records]
    chapters = np.where(is_shuffled, np.rint(most * random.random(len(chosen)) ** brevity), own_chapters).astype(int)
    fair = games.games["full_health"][chosen] * (chapters + _BOSS_IN_CHAPTERS) / (own_chapters + _BOSS_IN_CHAPTERS)
    wild = MAX_AMOUNT ** random.random(len(chosen))
    health = np.where(random.random(len(chosen)) < _WILD_SHARE, wild, fair * random.lognormal(0, 0.25, len(chosen)))
    health = np.rint(health).clip(1, MAX_AMOUNT)
    games.games["length"][chosen] += chapters - own_chapters
    games.games["chapter_deck"][chosen[chapters == 0]] = 0
    games.games["full_health"][chosen] = health
    games.games["health"][chosen] = health[:, None] * (games.games["health"][chosen] > 0)


def vary_for_reader(games: Batch, random: np.random.Generator) -> None:
    """It plays fewer of the largest parties, whose games take longest, and of lone prisoners, who decide least."""
    is_put_last = random.random(len(games)) > np.take(_READERS_SIZES, games.games["size"] - 1)
    games.episodes[:] = games.episodes[np.argsort(is_put_last, kind="stable")]
    vary(games, random, brevity=4)  # short games show it more bosses


def reader_like(standard: Parameters) -> Parameters:
    """The weights of meanings that come nearest to the standard network's own rows, by ridge regression."""
    vocabulary = vocabulary_of(Settings(num_players=3), standard)
    reader = dict(standard)
    layers = ("party", rows.COMMON_PARTY_ROWS, rows.PARTY_INPUTS), ("seat", rows.COMMON_SEAT_ROWS, rows.SEAT_INPUTS)
    for layer, common, inputs in layers:
        meanings = vocabulary[f"{layer}_meanings"][common : vocabulary[f"{layer}_rows"]]
        dense = np.zeros((len(meanings), standard[layer].shape[1]))
        for row, (count, tokens, weights) in zip(dense, meanings, strict=True):
            row[tokens[:count]] = weights[:count]
        described = dense[:, common:inputs]
        gram = described.T @ described
        found = np.linalg.solve(gram + np.diag(0.1 * gram.diagonal() + 0.02), described.T @ dense @ standard[layer])
        reader[layer] = np.concatenate([standard[layer][:, :common], found], axis=1, dtype=np.float32)
    return reader


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("network", choices=FILES)
    parser.add_argument("--rounds", type=int, default=1000, help="each plays and learns about 4,000 positions")
    parser.add_argument("--start", help="a file, `standard` or `nothing`; otherwise it goes on from the one that ships")
    parser.add_argument("--learning-rate", type=float, default=LEARNING_RATE, help="the first; it falls to 0")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="in place of the file that ships")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    shipped = FILES[options.network]
    if options.start == "nothing":
        shapes = {name: array.shape for name, array in read_weights(shipped).items()}
        start = {name: random.normal(0, _SPREADS.get(name, 0), shape).astype("f4") for name, shape in shapes.items()}
    else:
        start = read_weights(Path(FILES.get(options.start, options.start or shipped)))
    if options.network == "reader" and start["party"].shape[1] > rows.PARTY_INPUTS:
        start = reader_like(start)
    games = Settings(pack=PACKS[options.network], num_players=[1, 2, 3, 4])
    details = {"learning_rate": options.learning_rate, "seed": options.seed}
    varied = partial(vary_for_reader if options.network == "reader" else vary, random=random)
    weights = fit(games, options.rounds, start, vary=varied, **details)
    write_weights(options.out or shipped, weights, rounds=options.rounds, **details)


if __name__ == "__main__":
    main()
