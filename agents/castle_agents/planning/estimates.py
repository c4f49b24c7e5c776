"""Rough figures for cards and items, as the heuristic sees them."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from castle_env.games import Settings
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.schema import Card
from castle_env.versions import V0
from castle_env.versions.v0 import outlook


def health_costs(card: Card) -> NDArray[np.float64]:
    """About the health that each prisoner loses on a card, in each party of two or more."""
    return outlook.finished(outlook.of_steps(card.steps))[1:, outlook.TOLL] / np.arange(2, MAX_PLAYERS + 1)


def item_features(settings: Settings) -> NDArray[np.float32]:
    """A row for each item's number: its amount under its effect, its trait, and its hands."""
    return V0.estimates(settings.encoded)["item"]
