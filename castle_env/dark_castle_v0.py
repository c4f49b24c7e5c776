"""The PettingZoo environments, in PettingZoo's usual form."""

from castle_env.engine.actions import ACTIONS
from castle_env.envs.aec import DarkCastleEnv
from castle_env.envs.common import ENV_NAME
from castle_env.envs.parallel import DarkCastleParallelEnv
from castle_env.versions.v0.layout import decode

__all__ = ["ACTIONS", "ENV_NAME", "decode", "env", "parallel_env", "raw_env"]

# The envs check their own input, so there are no wrappers to put on or take off.
env = raw_env = DarkCastleEnv
parallel_env = DarkCastleParallelEnv
