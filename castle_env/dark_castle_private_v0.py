"""The private game: nobody sees another's health, hands or rolls, and team decisions are simultaneous."""

from castle_env.envs.aec import DarkCastleEnv
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.envs.parallel import DarkCastleParallelEnv
from castle_env.envs.text import text_env_of
from castle_env.versions import PRIVATE_V0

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

ENV_NAME = PRIVATE_V0.name
ACTIONS = PRIVATE_V0.actions
OBSERVATION_NAMES = PRIVATE_V0.layout.names
decode = PRIVATE_V0.layout.decode


class PrivateEnv(DarkCastleEnv):
    """The turn-based PettingZoo env."""

    metadata = DarkCastleEnv.metadata | {"name": ENV_NAME}


class PrivateParallelEnv(DarkCastleParallelEnv):
    """The Parallel PettingZoo env."""

    metadata = DarkCastleParallelEnv.metadata | {"name": ENV_NAME}


class PrivateMultiAgentEnv(DarkCastleMultiAgentEnv):
    """Many games at once, with every seat's view."""

    metadata = DarkCastleMultiAgentEnv.metadata | {"name": ENV_NAME}


env = raw_env = PrivateEnv
parallel_env = PrivateParallelEnv
vector_env = PrivateMultiAgentEnv
text_env = text_env_of(ENV_NAME)
