"""Keys for what the expert remembers."""

from typing import Any

import numpy as np

from castle_agents.planning.expert.vocabulary import Record
from castle_agents.planning.solver.keys import GAME_WORDS, RAW_GAME
from castle_env.compiler.decorators import inlined
from castle_env.engine.streams import mix

_SALTS = np.random.default_rng(0).integers(0, 2**63, GAME_WORDS) * 2 + 1


def _all_fields_but(*names: str) -> Any:
    """A mask for the words of a game."""
    raw = np.zeros(1, RAW_GAME)
    raw["words"] = -1
    for name in names:
        raw["game"][name] = 0
    return raw["words"][0].copy()


_IMPERSONAL = _all_fields_but("health", "hands", "you")


@inlined
def _salted(bits: int, word: int) -> int:
    return (bits ^ np.int64(np.uint64(bits) >> np.uint64(32))) * _SALTS[word]


@inlined
def key_of(raw: Record, variant: int) -> Any:
    """Of a RAW_GAME. Each `variant` gives it another."""
    total = 0
    for word in range(GAME_WORDS):
        total += _salted(raw.words[word], word)
    return mix(total, variant)


@inlined
def impersonal_key_of(raw: Record, variant: int) -> Any:
    """Of all in a RAW_GAME but health, hands and YOU."""
    total = 0
    for word in range(GAME_WORDS):
        total += _salted(raw.words[word] & _IMPERSONAL[word], word)
    return mix(total, variant)
