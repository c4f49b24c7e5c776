"""The open game's second version."""

from castle_env.versions.v0.version import V0
from castle_env.versions.v1.estimates import estimate
from castle_env.versions.v1.layout import LAYOUT
from castle_env.versions.v1.observation import fetch_estimates, observe, observe_seats, observe_state
from castle_env.versions.version import EnvVersion, Observer

_OBSERVER = Observer(estimate, observe, observe_seats, LAYOUT, observe_state, fetch_estimates)
V1 = EnvVersion("dark_castle_v1", V0.turns, V0.actions, LAYOUT, _OBSERVER, V0.effects)
