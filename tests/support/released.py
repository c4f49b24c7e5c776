"""What the release's fixtures hold. Released names only, so that the released code can write them too."""

import hashlib
from pathlib import Path

import gymnasium
import numpy as np

import castle_agents
from castle_env import dark_castle_v0
from castle_env.packs.loading import dump_pack, load_pack

TESTS = Path(__file__).parents[1]
FIXTURES = TESTS / "released" / "e23b3ec"
PLAYTHROUGHS = {f"standard_{size}": {"num_players": size, "health": 40} for size in (1, 2, 3, 4)} | {
    name: {"pack": TESTS / "reference" / f"{name}.yaml", "num_players": size, "health": 12}
    for name, size in {"apothecary": 2, "armoury": 3, "burden": 2, "crossroads": 4, "larder": 1, "vigil": 2}.items()
}
SERIES = {
    f"{policy}-{pack}": (policy, games, {"pack": pack, **party})
    for policy in ("heuristic", "pretrained")
    for pack, games, party in (
        ("standard", 300, {"num_players": [1, 2, 3, 4]}),
        ("unseen", 100, {"num_players": [2, 3, 4]}),
        ("long_night", 100, {}),
    )
}


def seen_along(game, actions):
    """Every seat's observation, mask and reward, and the state, before the first action and after each."""
    env = dark_castle_v0.env(strict=True, reward="progress", **game)
    env.reset(seed=0)
    steps = []
    for action in [None, *actions]:
        if action is not None:
            env.step(action)
        views = [env.observe(agent) for agent in env.possible_agents]
        step = {key: [view[key] for view in views] for key in ("observation", "action_mask")}
        steps.append(step | {"reward": [env.rewards[agent] for agent in env.possible_agents], "state": env.state()})
    return {key: np.array([step[key] for step in steps]) for key in steps[0]}


def outcomes(name, games, game):
    """For each seeded game: whether it was won, its steps, and a checksum of its actions."""
    policy = castle_agents.load(name)
    envs = gymnasium.make_vec("castle_env:DarkCastle-v0", games, autoreset_mode="Disabled", strict=True, **game)
    observations, info = envs.reset(seed=2026)
    going, (won, steps, checksums) = np.ones(games, bool), np.zeros((3, games), np.int64)
    while going.any():
        actions = policy.act(observations, info["action_mask"])
        observations, rewards, terminated, truncated, info = envs.step(actions, where=going)
        won += going & (rewards > 0)
        steps += going
        checksums = np.where(going, (checksums * 37 + actions) % 1_000_003, checksums)
        going = going & ~(terminated | truncated)
    return np.column_stack([won, steps, checksums])


def cards_digest(name):
    return hashlib.sha256(dump_pack(load_pack(name)).encode()).hexdigest()[:16]
