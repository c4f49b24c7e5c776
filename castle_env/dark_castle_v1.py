"""The open game, with an observation that is enough for the best play."""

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

# The envs check their own input, so there are no wrappers to put on or take off.
env = raw_env = DarkCastleEnv
parallel_env = DarkCastleParallelEnv
vector_env = DarkCastleMultiAgentEnv
text_env = text_env_of(ENV_NAME)
