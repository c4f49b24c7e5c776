"""The open game, with an observation that is enough for the best play. The rules and actions are those of v0."""

import gymnasium

from castle_env.envs.aec import DarkCastleEnv
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.envs.parallel import DarkCastleParallelEnv
from castle_env.envs.text import text_env_of
from castle_env.versions import V1

__all__ = [
    "ACTIONS",
    "ENV_NAME",
    "OBSERVATION_NAMES",
    "decode",
    "env",
    "parallel_env",
    "raw_env",
    "text_env",
    "vector_env",
]

ENV_NAME = V1.name
"""The version's name, which is also its module's."""
ACTIONS = V1.actions
"""The actions' names, by number."""
OBSERVATION_NAMES = V1.layout.names
"""A name for each number of an observation, such as `seats[0].health`."""
decode = V1.layout.decode

# Here and not on importing the package, since Gymnasium warns every user of an id once a later version of it exists.
gymnasium.register(
    "DarkCastle-v1",
    entry_point="castle_env.envs.team:DarkCastleTeamEnv",
    vector_entry_point="castle_env.envs.vector:DarkCastleVectorEnv",
    kwargs={"version": V1.name},
)


class DarkCastleV1Env(DarkCastleEnv):
    """The turn-based PettingZoo env."""

    metadata = DarkCastleEnv.metadata | {"name": V1.name}


class DarkCastleV1ParallelEnv(DarkCastleParallelEnv):
    """The Parallel PettingZoo env."""

    metadata = DarkCastleParallelEnv.metadata | {"name": V1.name}


class DarkCastleV1MultiAgentEnv(DarkCastleMultiAgentEnv):
    """Many games at once, with every seat's view."""

    metadata = DarkCastleMultiAgentEnv.metadata | {"name": V1.name}


env = raw_env = DarkCastleV1Env
parallel_env = DarkCastleV1ParallelEnv
vector_env = DarkCastleV1MultiAgentEnv
text_env = text_env_of(ENV_NAME)
