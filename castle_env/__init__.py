"""Escape the Dark Castle as a reinforcement-learning environment. Start at `castle_env.dark_castle_v1`."""

import gymnasium
import pettingzoo

from castle_env.errors import CastleError, IllegalActionError

__all__ = ["CastleError", "IllegalActionError"]

gymnasium.register(
    "DarkCastle-v0",
    entry_point="castle_env.envs.team:DarkCastleTeamEnv",
    vector_entry_point="castle_env.envs.vector:DarkCastleVectorEnv",
)
if hasattr(pettingzoo, "register"):  # older releases have no registry
    for _game, _version in (("dark_castle", "v0"), ("dark_castle", "v1"), ("dark_castle_private", "v0")):
        _id, _module = f"castle_env/{_game}-{_version}", f"castle_env.{_game}_{_version}"
        pettingzoo.register("aec", _id, entry_point=f"{_module}:env")
        pettingzoo.register("parallel", _id, entry_point=f"{_module}:parallel_env")
