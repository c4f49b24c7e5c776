"""Numbers that tell apart two cards, items or dice which the descriptive fields cannot.

No fixed number of fields can spell out every card. A fingerprint is a hash of what a thing does, never of its name or
its place in the file, so things that do the same have the same one. Added up, fingerprints tell piles apart too.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

# Each number is a whole count of this fraction, so that a sum over the largest deck is exact in float32.
_GRAIN = 2**-14
_NOT_RULES = {"name", "text", "label", "copies"}


def fingerprints(numbers: int, parts: Iterable[Any]) -> NDArray[np.float32]:
    """For each part of a pack, or list of plain values, a row of so many numbers above 0 and up to 1."""
    return _hashed(numbers, (_RULES.encode([part]) for part in parts))


def fingerprints_of_places(cards: NDArray[np.float32], places: Iterable[int]) -> NDArray[np.float32]:
    """From each card's fingerprint and number of places, a row for each place of each."""
    written = zip(map(_RULES.encode, cards.tolist()), places, strict=True)
    return _hashed(cards.shape[1], (f"[{card}, {place}]" for card, count in written for place in range(count)))


def _hashed(numbers: int, texts: Iterable[str]) -> NDArray[np.float32]:
    digests = b"".join([hashlib.sha256(text.encode()).digest()[: 2 * numbers] for text in texts])
    return ((np.frombuffer(digests, "<u2").reshape(-1, numbers) // 4 + 1) * _GRAIN).astype(np.float32)


@cache
def _defaults(kind: type[BaseModel]) -> list[tuple[str, Any]]:
    return [(key, field.default) for key, field in kind.model_fields.items() if key not in _NOT_RULES]


def _rules_in(part: BaseModel) -> dict[str, Any]:
    """Defaults are left out, so that a key which the format gains later changes no fingerprint."""
    values = vars(part)
    return {
        key: value
        for key, default in _defaults(type(part))
        if (value := values[key]) is not default and (default is None or value != default)
    }


_RULES = json.JSONEncoder(sort_keys=True, check_circular=False, default=_rules_in)
