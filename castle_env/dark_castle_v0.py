"""The open game with its first, smaller observation. The rules and actions are those of v1."""

from castle_env.envs.aec import DarkCastleEnv
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.envs.parallel import DarkCastleParallelEnv
from castle_env.envs.text import text_env_of
from castle_env.versions import V0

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

ENV_NAME = V0.name
ACTIONS = V0.actions
OBSERVATION_NAMES = V0.layout.names
decode = V0.layout.decode


class V0Env(DarkCastleEnv):
    """The turn-based PettingZoo env."""

    metadata = DarkCastleEnv.metadata | {"name": ENV_NAME}


class V0ParallelEnv(DarkCastleParallelEnv):
    """The Parallel PettingZoo env."""

    metadata = DarkCastleParallelEnv.metadata | {"name": ENV_NAME}


class V0MultiAgentEnv(DarkCastleMultiAgentEnv):
    """Many games at once, with every seat's view."""

    metadata = DarkCastleMultiAgentEnv.metadata | {"name": ENV_NAME}


env = raw_env = V0Env
parallel_env = V0ParallelEnv
vector_env = V0MultiAgentEnv
text_env = text_env_of(ENV_NAME)
