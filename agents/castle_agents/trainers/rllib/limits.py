"""What an RLlib run cannot do, so that no setting is silently ignored. Imports no Ray."""

from __future__ import annotations

from typing import TYPE_CHECKING

from castle_agents.runs.settings import Curriculum, Variation
from castle_env.documents import Problems

if TYPE_CHECKING:
    from castle_agents.runs.config import Config


def problems_with_rllib(config: Config, runners: int) -> Problems:
    in_use = {
        "curriculum": config.curriculum != Curriculum(),
        "variation": config.variation != Variation(),
        "teammates": config.teammates is not None,
        "env.wrappers": bool(config.env.wrappers),
        "ppo.keep": config.ppo.keep < 1,
        "ppo.value_lambda": config.ppo.value_lambda is not None,
        "ppo.optimizer": config.ppo.optimizer != "adam",
        "ppo.target_kl": config.ppo.target_kl is not None,
    }
    for key in filter(in_use.get, in_use):
        yield key, "an RLlib run does not honour this; remove it, or remove `rllib`"
    if config.env.kind != "pettingzoo":
        yield "rllib", "RLlib plays the PettingZoo env, so it needs `env: {kind: pettingzoo}`"
    if len(config.game.party_sizes) > 1:
        yield "game.num_players", "an RLlib run has a fixed set of agents, so it takes one party size"
    if config.device != "cpu":
        yield "device", "an RLlib run learns on `cpu`"
    if config.precision == "bfloat16":
        yield "precision", "an RLlib run learns in `float32`"
    if config.ppo.num_envs % runners:
        yield "rllib.runners", f"{runners} runners cannot share ppo.num_envs, which is {config.ppo.num_envs}, evenly"
