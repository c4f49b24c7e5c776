"""Batches and positions: all that code outside this package needs of the engine, compiled planners aside."""

from castle_env.engine.actions import OPTION, PASS
from castle_env.engine.state import Phase
from castle_env.engine.streams import mix
from castle_env.games.batch import Batch
from castle_env.games.observed import AllViews, AskedViews, ObservedBatch, Stepped, Views
from castle_env.games.positions import Expansion, Position, Positions
from castle_env.games.settings import DEFAULT_MAX_STEPS, Health, Settings
from castle_env.games.turn_kernels import SIT_OUT

__all__ = [
    "DEFAULT_MAX_STEPS",
    "OPTION",
    "PASS",
    "SIT_OUT",
    "AllViews",
    "AskedViews",
    "Batch",
    "Expansion",
    "Health",
    "ObservedBatch",
    "Phase",
    "Position",
    "Positions",
    "Settings",
    "Stepped",
    "Views",
    "mix",
]
