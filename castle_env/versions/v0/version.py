"""The first env version."""

from castle_env.engine.actions import ACTIONS
from castle_env.turns import OPEN
from castle_env.versions.v0.estimates import estimate
from castle_env.versions.v0.layout import LAYOUT
from castle_env.versions.v0.observation import fetch_estimates, observe, observe_seats
from castle_env.versions.v0.state import STATE, observe_state
from castle_env.versions.v0.vocabulary import ACTION_COUNT, EFFECTS
from castle_env.versions.version import EnvVersion, Observer

_OBSERVER = Observer(estimate, observe, observe_seats, STATE, observe_state, fetch_estimates)
V0 = EnvVersion("dark_castle_v0", OPEN, ACTIONS[:ACTION_COUNT], LAYOUT, _OBSERVER, EFFECTS)
