"""The private game's first version."""

from castle_env.versions.private_v0.layout import LAYOUT, STATE
from castle_env.versions.private_v0.observation import observe, observe_all, observe_state
from castle_env.versions.private_v0.table import MAX_SIGNALS
from castle_env.versions.private_v0.turns import SIMULTANEOUS
from castle_env.versions.v0.version import V0
from castle_env.versions.version import EnvVersion, Observer

_SIGNALS = {f"signal_{n}": f"Show symbol {n}. It costs nothing and means nothing." for n in range(1, MAX_SIGNALS + 1)}
PRIVATE_V0 = EnvVersion(
    "dark_castle_private_v0",
    {**V0.action_meanings, **_SIGNALS},
    LAYOUT,
    Observer(V0.observer.estimate, observe, observe_all, STATE, observe_state),
    V0.effects,
    turns=SIMULTANEOUS,
    over=V0,
)
