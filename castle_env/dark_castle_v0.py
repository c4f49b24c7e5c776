"""The PettingZoo environments, in PettingZoo's usual form."""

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

ENV_NAME, ACTIONS, decode = V0.name, V0.actions, V0.layout.decode
OBSERVATION_NAMES = V0.layout.names

# The envs check their own input, so there are no wrappers to put on or take off.
env = raw_env = DarkCastleEnv
parallel_env = DarkCastleParallelEnv
vector_env = DarkCastleMultiAgentEnv
text_env = text_env_of(ENV_NAME)
