"""Numbers that tell apart two cards, items or dice which the descriptive fields cannot.

No fixed number of fields can spell out every card. A fingerprint is a hash of what a thing does, never of its name or
its place in the file, so things that do the same have the same one. Added up, fingerprints tell piles apart too.
"""

from __future__ import annotations

import hashlib
import json
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

# Each number is a whole count of this fraction, so that a sum over the largest deck is exact in float32.
_GRAIN = 2**-14
_NOT_RULES = {"name", "text", "label", "copies"}


def fingerprint(numbers: int, *parts: Any) -> NDArray[np.float32]:
    """So many numbers above 0 and up to 1, from parts of a pack and plain values."""
    digest = hashlib.sha256(json.dumps(_rules_in(parts), sort_keys=True).encode()).digest()
    return ((np.frombuffer(digest, "<u2", numbers) // 4 + 1) * _GRAIN).astype(np.float32)


def _rules_in(part: Any) -> Any:
    """Defaults are left out, so that a key which the format gains later changes no fingerprint."""
    if isinstance(part, BaseModel):
        fields = type(part).model_fields
        return {key: _rules_in(value) for key, value in part if key not in _NOT_RULES and value != fields[key].default}
    return [_rules_in(each) for each in part] if isinstance(part, tuple | list) else part
