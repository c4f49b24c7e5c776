"""Writes a policy's games as a Minari dataset, and clones the policy: python examples/offline_data.py [POLICY]

Minari keeps it under ~/.minari, or under MINARI_DATASETS_PATH.
"""

import sys

import gymnasium
import minari
import numpy as np
import torch

import castle_agents

TASK, GAMES = "guardroom", 400


def collect(spec: str) -> minari.MinariDataset:
    """Each step's infos hold `action_mask`, `seat` and `is_success`."""
    game = gymnasium.make("castle_env:DarkCastle-v1", pack=TASK)
    env, team = minari.DataCollector(game, record_infos=True), {}
    for seed in range(GAMES):
        (observation, info), over = env.reset(seed=seed), False
        for policy in team.values():
            if hasattr(policy, "reset"):
                policy.reset(np.array([True]))
        while not over:
            if (seat := info["seat"]) not in team:
                policy = castle_agents.load(spec, env=game)
                team[seat] = policy.for_seat(seat) if hasattr(policy, "for_seat") else policy
            action = team[seat].act(observation, info["action_mask"])
            observation, _, terminated, truncated, info = env.step(action)
            over = terminated or truncated
    earlier = sum(name.startswith(f"castle/{TASK}-v") for name in minari.list_local_datasets())
    return env.create_dataset(f"castle/{TASK}-v{earlier}", eval_env=game, algorithm_name=spec)


class Clone(torch.nn.Sequential):
    def logits(self, observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
        return self(torch.tensor(observations)).masked_fill(torch.tensor(masks == 0), -1e8)

    def act(self, observations: np.ndarray, masks: np.ndarray) -> torch.Tensor:
        return self.logits(observations, masks).argmax(dim=1)


def clone(dataset: minari.MinariDataset) -> Clone:
    # A game has one observation more than it has actions: the last.
    games = [(game.observations[:-1], game.infos["action_mask"][:-1], game.actions) for game in dataset]
    observations, masks, actions = map(np.concatenate, zip(*games, strict=True))
    torch.manual_seed(0)
    torch.set_num_threads(1)
    policy = Clone(torch.nn.Linear(observations.shape[1], 64), torch.nn.ReLU(), torch.nn.Linear(64, masks.shape[1]))
    optimizer = torch.optim.Adam(policy.parameters(), 3e-3)
    for rows in np.random.default_rng(0).integers(len(actions), size=(1000, 256)):
        optimizer.zero_grad()
        logits = policy.logits(observations[rows], masks[rows])
        torch.nn.functional.cross_entropy(logits, torch.tensor(actions[rows])).backward()
        optimizer.step()
    return policy


if __name__ == "__main__":
    teacher = sys.argv[1] if len(sys.argv) > 1 else "heuristic"
    print(castle_agents.evaluate({"teacher": teacher, "clone": clone(collect(teacher))}, pack=TASK))
