"""Estimates as a report holds them."""

from __future__ import annotations

import math
from typing import Any

from castle_agents.evaluation.statistics import Rate

Row = dict[str, Any]


def stored(rate: Rate | None) -> Row | None:
    """None where no game says anything."""
    if rate is None or not rate.episodes:
        return None
    return {"value": rate.value, "ci_low": rate.low, "ci_high": rate.high, "episodes": rate.episodes}


def gap_between(share: Rate, other: Rate) -> Rate | None:
    """The difference between shares of separate games, with Newcombe's interval from their Wilson intervals."""
    if not (share.episodes and other.episodes):
        return None
    gap = share.value - other.value
    below = math.hypot(share.value - share.low, other.high - other.value)
    above = math.hypot(share.high - share.value, other.value - other.low)
    return Rate(gap, gap - below, gap + above, share.episodes + other.episodes)
