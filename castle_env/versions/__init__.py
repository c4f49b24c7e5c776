"""Each env version as an object. Whatever stores a version's name finds it again with `find_version`."""

from castle_env.errors import CastleError
from castle_env.versions.v0.version import V0
from castle_env.versions.version import EnvVersion

__all__ = ["V0", "EnvVersion", "find_version"]

_VERSIONS = {version.name: version for version in (V0,)}


def find_version(name: object) -> EnvVersion:
    if not isinstance(name, str) or name not in _VERSIONS:
        raise CastleError(f"the env {name!r} is not one that this release plays: {', '.join(_VERSIONS)}")
    return _VERSIONS[name]
