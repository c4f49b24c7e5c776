"""Rough figures for items, as the heuristic sees them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from castle_env.games import Settings
from castle_env.versions.v0.estimates import item_rows


def item_features(settings: Settings) -> NDArray[np.float32]:
    """A row for each item's number: its amount under its effect, its trait, and its hands."""
    return item_rows(settings.encoded)
