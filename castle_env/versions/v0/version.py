"""The first env version."""

from castle_env.engine.actions import MEANINGS
from castle_env.versions.v0.layout import LAYOUT
from castle_env.versions.version import EnvVersion

V0 = EnvVersion("dark_castle_v0", MEANINGS, LAYOUT)
