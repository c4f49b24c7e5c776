"""Each env version as an object. Whatever stores a version's name finds it again with `find_version`."""

from castle_env.arguments import one_of
from castle_env.versions.private_v0.version import PRIVATE_V0
from castle_env.versions.v0.version import V0
from castle_env.versions.v1.version import V1
from castle_env.versions.version import EnvVersion, Observer, find_version, oldest_version, versions_for

__all__ = [
    "GAMES",
    "PRIVATE_V0",
    "V0",
    "V1",
    "EnvVersion",
    "Observer",
    "find_version",
    "game_named",
    "oldest_version",
    "versions_for",
]

GAMES = {"open": V0, "private": PRIVATE_V0}  # what `open` and `private` stand for, where a version is asked for


def game_named(name: str) -> EnvVersion:
    """The first version of the `open` or the `private` game."""
    return GAMES[one_of("env", name, list(GAMES))]
