"""The private game's first version."""

from castle_env.turns import PRIVATE
from castle_env.versions.private_v0.layout import LAYOUT, STATE
from castle_env.versions.private_v0.observation import observe, observe_seats, observe_state
from castle_env.versions.v0.version import V0
from castle_env.versions.version import EnvVersion, Observer

_OBSERVER = Observer(V0.observer.estimate, observe, observe_seats, STATE, observe_state, V0.observer.fetch)
PRIVATE_V0 = EnvVersion("dark_castle_private_v0", PRIVATE, PRIVATE.actions, LAYOUT, _OBSERVER, V0.effects, over=V0)
