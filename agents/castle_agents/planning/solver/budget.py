"""The solver's memory budget, and an early guess at whether a game fits in it."""

from __future__ import annotations

import re

import numpy as np

from castle_agents.planning.solver.graph import MOST_NODES, Graph, raw_games
from castle_agents.planning.solver.keys import GAME_WORDS
from castle_agents.planning.solver.values import BYTES_PER_NODE
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings

DEFAULT_MEMORY = 4 * 2**30
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}
_LEAST_BYTES_PER_NODE = 8 + 8 + 1 + 8 + 2 * 4 + BYTES_PER_NODE  # key, slots, phase, start, two edges, and valuing
_SAMPLE_GAMES, _SAMPLE_STEPS = 4096, 300


class TooLargeError(CastleError):
    """The game has too many positions for the memory budget."""


def parse_memory(size: int | str) -> int:
    """A number of bytes, or text such as `512MiB` or `4 GB`. A GB is taken as a GiB."""
    found = re.fullmatch(r"(\d{1,20}(?:\.\d+)?)\s*([kmgt]?)(?:i?b)?", str(size).strip().lower())
    if not found or float(found[1]) * _UNITS[found[2]] < _UNITS["m"]:
        raise CastleError(f"memory must be a size of at least 1 MiB, such as 512MiB or 4GiB, not {size!r}")
    return int(float(found[1]) * _UNITS[found[2]])


class Budget:
    def __init__(self, settings: Settings, memory: int) -> None:
        self._settings, self._memory = settings, memory

    def check_graph(self, graph: Graph, more_bytes: int) -> None:
        if graph.nbytes + more_bytes + len(graph) * BYTES_PER_NODE > self._memory or len(graph) > MOST_NODES:
            raise self._refusal(f"it passed {len(graph):,} positions by card {graph.deepest + 1}")

    def check_sample(self) -> None:
        """Refuse at once a game that plainly cannot fit, instead of filling the budget to find out."""
        positions = least_positions(self._settings)
        if positions * _LEAST_BYTES_PER_NODE > self._memory:
            raise self._refusal(f"random games show it to have more than {float(f'{positions:.1g}'):,.0f} positions")

    def _refusal(self, evidence: str) -> TooLargeError:
        pack, arguments = self._settings.pack, self._settings.arguments()
        chapters, items = (sum(card.copies for card in cards) for cards in (pack.chapters, pack.items))
        remedies = [
            *([f"the {len(pack.items)} kinds of item ({items} cards)"] if items else []),
            *(
                [f"the {chapters} chapters, or deal them in order (shuffle: false)"]
                * (pack.castle.shuffle and chapters > 1)
            ),
            *([f"the {arguments['chapters']} chapters dealt"] if arguments["chapters"] else []),
            *([f"the party of {arguments['num_players']}"] if arguments["num_players"] > 1 else []),
            f"the health of {arguments['health']}",
        ]
        # It names no flag or key, since every command that judges or trains with the solver may show it.
        cause = f"the pack {pack.name!r} is too large to solve in {self._memory / 2**30:.3g} GiB: {evidence}."
        return TooLargeError("\n  - ".join([f"{cause} To make it fit, shrink:", *remedies]))


def least_positions(settings: Settings) -> float:
    """A low estimate of a game's positions, from how seldom random games meet in the same one (Chao's estimator)."""
    random = np.random.default_rng(0)
    batch = Batch(settings, _SAMPLE_GAMES)
    batch.deal(0, 0, np.arange(_SAMPLE_GAMES))
    salt = random.integers(0, 2**63, GAME_WORDS) * 2 + 1
    visits = []
    for _ in range(_SAMPLE_STEPS):
        words = raw_games(batch.games)["words"]
        hashes = (words ^ (words >> 32)) @ salt
        visits.append(np.stack([batch.games["cleared"], hashes, batch.episodes["number"]], axis=1))
        masks = batch.masks()
        batch.advance((masks * (1 + random.random(masks.shape))).argmax(axis=1))
        batch = batch.select(~batch.finished)
        if not len(batch):
            break
    depths, hashes, games = np.concatenate(visits).T
    _, once_a_game = np.unique(hashes + games * salt[0] * salt[1], return_index=True)
    _, first, meetings = np.unique(hashes[once_a_game], return_index=True, return_counts=True)
    depths = depths[once_a_game][first]
    singles, pairs = (np.bincount(depths, meetings == times) for times in (1, 2))
    return float(len(meetings) + (singles * (singles - 1) / (2 * (pairs + 1))).sum())
