"""Fits the weights by which the generator sets a pack's health, and prints them for its `health.yaml`.

Version 1's are frozen. This shows where they came from, and would serve a later version.
"""

import numpy as np
import yaml
from numpy.typing import NDArray

from castle_agents.planning.playouts import play_out
from castle_env.games import Batch, Settings
from castle_env.packs.generator import POOLS
from castle_env.packs.generator.costs import SIZES, UNIT, features
from castle_env.packs.generator.making import drafts
from castle_env.packs.schema import Pack

GAMES = 600
PACKS = {"generated": 600, "generated-small": 1000}
AIM = 0.94  # of the health that wins half the games: the heuristic should win a little less, to leave room above it
HEALTHS = {"generated": (5, 99), "generated-small": (1, 32)}


def fair_health(pack: Pack, size: int) -> float:
    """The health at which the heuristic wins half its games.

    Each game has its own health, evenly spaced in the logarithm, so the share that is lost says where they turn.
    """
    least, most = HEALTHS[pack.name.partition(":")[0]]
    healths = np.geomspace(least, most, GAMES).round()
    is_own_party = size == len(pack.castle.party)
    settings = Settings(pack=pack, num_players=None if is_own_party else size)
    batch = Batch(settings, GAMES)
    for health in np.unique(healths):
        settings.set_difficulty(health=int(health), chapters=None)
        batch.deal(0, 0, np.arange(GAMES), where=healths == health)
    return least * (most / least) ** (1 - play_out(batch).mean())


def fitted(figures: NDArray[np.int64], healths: NDArray[np.float64]) -> list[int]:
    """The weights, in thousandths, with the least squared error as a share of the health that they give."""
    guesses = healths
    for _ in range(4):
        weights = np.linalg.lstsq(figures / guesses[:, None], healths / guesses, rcond=None)[0]
        guesses = np.maximum(figures @ weights, np.percentile(healths, 5))
    return [round(AIM * UNIT**2 * weight) for weight in weights]


def weights_of(family: str) -> dict[int, list[int]]:
    packs = [next(drafts(f"{family}:{seed}")) for seed in POOLS[family]["train"][: PACKS[family]]]
    figures = np.array([features(pack) for pack in packs])
    healths = np.array([[fair_health(pack, size) for size in SIZES] for pack in packs])
    return {size: fitted(figures[:, place], healths[:, place]) for place, size in enumerate(SIZES)}


if __name__ == "__main__":
    print(yaml.safe_dump({family: weights_of(family) for family in POOLS}, default_flow_style=None, width=120))
