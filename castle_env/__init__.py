"""Escape the Dark Castle as a reinforcement-learning environment. Start at `castle_env.dark_castle_v0`."""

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
    for _game in ("dark_castle", "dark_castle_private"):
        pettingzoo.register("aec", f"castle_env/{_game}-v0", entry_point=f"castle_env.{_game}_v0:env")
        pettingzoo.register("parallel", f"castle_env/{_game}-v0", entry_point=f"castle_env.{_game}_v0:parallel_env")
