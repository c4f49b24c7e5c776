"""Batches and positions: all that code outside this package needs of the engine, compiled planners aside."""

from castle_env.engine.actions import OPTION, PASS
from castle_env.engine.state import Phase
from castle_env.engine.streams import mix
from castle_env.games.batch import AllViews, Batch, Stepped, Views
from castle_env.games.kernels import SIT_OUT
from castle_env.games.positions import Expansion, Position, Positions
from castle_env.games.settings import DEFAULT_MAX_STEPS, Health, Settings

__all__ = [
    "DEFAULT_MAX_STEPS",
    "OPTION",
    "PASS",
    "SIT_OUT",
    "AllViews",
    "Batch",
    "Expansion",
    "Health",
    "Phase",
    "Position",
    "Positions",
    "Settings",
    "Stepped",
    "Views",
    "mix",
]
