import gymnasium
import torch
from sb3_contrib import MaskablePPO

from castle_agents.algorithms.ppo.trainer import ppo_arguments
from castle_agents.experiments.config import load_config


def test_a_seed_gives_a_plain_network_the_first_weights_that_sb3_gives_it():
    config = load_config("quick", ["seed=3", "network={shared: [], policy: [16], value: [8]}"])
    ours = ppo_arguments(config)["policy_kwargs"]["network"]
    env, widths = gymnasium.make("castle_env:DarkCastle-v0"), {"net_arch": {"pi": [16], "vf": [8]}}
    stock = MaskablePPO("MlpPolicy", env, seed=3, device="cpu", policy_kwargs=widths).policy
    theirs = stock.mlp_extractor.policy_net[0], stock.action_net, stock.mlp_extractor.value_net[0], stock.value_net
    for own, other in zip([*ours.policy, *ours.value], theirs, strict=True):
        torch.testing.assert_close(own.weight, other.weight)
