"""Stock sb3-contrib MaskablePPO on `gymnasium.make`. Run: python examples/maskable_ppo.py"""

import gymnasium
import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

import castle_agents

TASK = "guardroom"
STEPS, ENVS = 98_304, 32


class Greedy:
    """`act` is all that `evaluate` and `castle benchmark` ask of a policy."""

    def __init__(self, model: MaskablePPO) -> None:
        self.model = model

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.model.predict(observations, action_masks=masks, deterministic=True)[0]


def train(seed: int = 0) -> Greedy:
    # MaskablePPO finds the env's `action_masks()` by itself, so no wrapper is needed.
    envs = make_vec_env(lambda: gymnasium.make("castle_env:DarkCastle-v1", pack=TASK, reward="progress"), ENVS)
    model = MaskablePPO(
        "MlpPolicy", envs, n_steps=64, batch_size=256, n_epochs=4, learning_rate=1e-3, gamma=1, gae_lambda=0.9,
        ent_coef=0.01, seed=seed, device="cpu",
    )  # fmt: skip
    envs.seed(seed * ENVS)  # SB3 seeds env i with seed + i, so runs 0 and 1 would share all but one env's games
    return Greedy(model.learn(STEPS))


if __name__ == "__main__":
    torch.set_num_threads(1)  # more only slow a network this small
    print(castle_agents.evaluate({"trained": train()}, pack=TASK))
