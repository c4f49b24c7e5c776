"""Each env version as an object. Whatever stores a version's name finds it again with `find_version`."""

from castle_env.versions.v0.version import V0
from castle_env.versions.version import EnvVersion, Observer, find_version

__all__ = ["V0", "EnvVersion", "Observer", "find_version"]
