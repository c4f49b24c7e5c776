"""Escape the Dark Castle as a reinforcement-learning environment. Start at `castle_env.dark_castle_v1`."""

import gymnasium
import pettingzoo

from castle_env.errors import CastleError, IllegalActionError

__all__ = ["CastleError", "IllegalActionError"]

for _version in ("v0", "v1"):
    gymnasium.register(
        f"DarkCastle-{_version}",
        entry_point="castle_env.envs.team:DarkCastleTeamEnv",
        vector_entry_point="castle_env.envs.vector:DarkCastleVectorEnv",
        kwargs={"version": f"dark_castle_{_version}"},
    )
for _name in ("dark_castle-v0", "dark_castle-v1", "dark_castle_private-v0"):
    _module = f"castle_env.{_name.replace('-', '_')}"
    pettingzoo.register("aec", f"castle_env/{_name}", entry_point=f"{_module}:env")
    pettingzoo.register("parallel", f"castle_env/{_name}", entry_point=f"{_module}:parallel_env")
