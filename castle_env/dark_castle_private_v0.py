"""The private game: nobody sees another's health, hands or rolls, and team decisions are simultaneous."""

from castle_env.envs.aec import PrivateEnv
from castle_env.envs.multi_agent import PrivateMultiAgentEnv
from castle_env.envs.parallel import PrivateParallelEnv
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

ENV_NAME, ACTIONS, decode = PRIVATE_V0.name, PRIVATE_V0.actions, PRIVATE_V0.layout.decode
OBSERVATION_NAMES = PRIVATE_V0.layout.names

env = raw_env = PrivateEnv
parallel_env = PrivateParallelEnv
vector_env = PrivateMultiAgentEnv
text_env = text_env_of(ENV_NAME)
