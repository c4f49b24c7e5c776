"""Each env version as an object. Whatever stores a version's name finds it again with `find_version`."""

from castle_env.versions.private_v0.version import PRIVATE_V0
from castle_env.versions.v0.version import V0
from castle_env.versions.version import EnvVersion, Observer, find_version

__all__ = ["GAMES", "PRIVATE_V0", "V0", "EnvVersion", "Observer", "find_version"]

GAMES = {"open": V0, "private": PRIVATE_V0}  # as `--env` calls them
