"""The rewards that the adapters offer: the envs' own, and regret."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

from castle_agents.wrappers.with_regret import WithRegret
from castle_env.arguments import one_of
from castle_env.errors import CastleError

REWARDS = ("win", "progress", "regret")


def rewarded(
    make_env: Callable[..., Any], *, reward: str, judge: str | None = None, reward_scale: float = 1.0, **game: Any
) -> tuple[Any, float]:
    """An env that pays the named reward, and the checked factor that the adapter is to multiply it by."""
    if not (isinstance(reward_scale, Real) and 0 < reward_scale < math.inf):
        raise CastleError(f"reward_scale must be a number above 0, not {reward_scale!r}")
    if one_of("reward", reward, REWARDS) == "regret":
        return WithRegret(make_env(**game), judge), float(reward_scale)
    if judge is not None:
        raise CastleError(f"judge goes with reward='regret', and the reward here is {reward!r}")
    return make_env(reward=reward, **game), float(reward_scale)
