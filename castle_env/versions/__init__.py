"""Each env version as an object. Whatever stores a version's name finds it again with `find_version`."""

from castle_env.arguments import one_of
from castle_env.versions.private_v0.version import PRIVATE_V0
from castle_env.versions.v0.version import V0
from castle_env.versions.version import EnvVersion, Observer, find_version

__all__ = ["GAMES", "PRIVATE_V0", "V0", "EnvVersion", "Observer", "find_version", "game_named"]

GAMES = {"open": V0, "private": PRIVATE_V0}  # as `--env` calls them


def game_named(name: str) -> EnvVersion:
    return GAMES[one_of("env", name, list(GAMES))]
