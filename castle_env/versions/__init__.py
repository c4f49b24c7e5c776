"""Each env version as an object. Whatever stores a version's name finds it again with `find_version`."""

from castle_env.arguments import one_of
from castle_env.packs.pools import Pool
from castle_env.turns import Turns
from castle_env.versions.private_v0.version import PRIVATE_V0
from castle_env.versions.v0.version import V0
from castle_env.versions.v1.version import V1
from castle_env.versions.version import EnvVersion, Observer, find_version, versions_for

__all__ = [
    "GAMES",
    "PRIVATE_V0",
    "V0",
    "V1",
    "EnvVersion",
    "Observer",
    "default_version",
    "find_version",
    "game_named",
    "versions_for",
]

GAMES = {"open": V1, "private": PRIVATE_V0}  # what `open` and `private` stand for, where a version is asked for


def game_named(name: str) -> EnvVersion:
    """The version that the `open` or the `private` game has where none is named."""
    return GAMES[one_of("env", name, list(GAMES))]


def default_version(turns: Turns, pool: Pool) -> EnvVersion:
    """What shows a game where nobody has named a version: that of `GAMES`, unless a pack needs another."""
    usual = GAMES[turns.name]
    version = next((each for each in (usual, *versions_for(turns)) if pool.effects.issubset(each.effects)), usual)
    version.check_pool(pool)
    return version
