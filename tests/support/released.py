"""What the releases' fixtures hold. Released names only, so that the released code can write them too."""

import hashlib
from pathlib import Path

import gymnasium
import numpy as np

import castle_agents
from castle_env import dark_castle_private_v0, dark_castle_v0
from castle_env.packs.loading import dump_pack, load_pack

TESTS = Path(__file__).parents[1]
FIXTURES = TESTS / "released" / "e23b3ec"
SECOND_FIXTURES = TESTS / "released" / "dceb474"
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

# From here on, the second release. Each playthrough is an env's module and its arguments.
SECOND_PLAYTHROUGHS = {
    "private_1": (dark_castle_private_v0, {"num_players": 1, "health": 40, "signals": 0}),
    "private_2": (dark_castle_private_v0, {"num_players": 2, "health": 40, "signals": 8}),
    "private_3": (dark_castle_private_v0, {"num_players": 3, "health": 20}),
    "private_4": (dark_castle_private_v0, {"num_players": 4, "health": 30, "signals": 0}),
    "private_undercroft": (dark_castle_private_v0, {"pack": "undercroft", "health": 40, "signals": 0}),
    "undercroft_2": (dark_castle_v0, {"pack": "undercroft", "num_players": 2, "health": 60}),
    "undercroft_4": (dark_castle_v0, {"pack": "undercroft", "num_players": 4, "health": 40}),
}
UNDERCROFT_SERIES = {
    f"{policy}-undercroft": (policy, 100, {"pack": "undercroft", "num_players": [2, 3, 4]})
    for policy in ("heuristic", "pretrained")
}
PRIVATE_SERIES = {
    "heuristic-private": ("heuristic", 200, {}),
    "heuristic-private-code": ("heuristic:2413", 50, {"num_players": 2}),
    "heuristic-private-silent": ("heuristic", 100, {"num_players": 4, "signals": 0}),
    "heuristic-private-undercroft": ("heuristic", 100, {"pack": "undercroft"}),
    "pretrained-private": ("pretrained", 200, {}),
    "pretrained-private-undercroft": ("pretrained", 100, {"pack": "undercroft"}),
}
OWN_CODE = ["own_code:Narrow", "own_code:Quiet"]
# The env that each stored run's weights play in.
RUN_GAMES = {
    "stopped_mappo": (dark_castle_private_v0, {"signals": 2}),
    "stopped_ippo": (dark_castle_v0, {}),
    "stopped_own_network": (dark_castle_v0, {}),
}
RUNS_WITHOUT_MEMORY = ["stopped_ippo", "stopped_own_network"]


def seen_along(game, actions, module=dark_castle_v0):
    """Every seat's observation, mask and reward, and the state, before the first action and after each."""
    env = module.env(strict=True, reward="progress", **game)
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


def private_outcomes(name, games, game):
    """As `outcomes`, for the first private game of each row of the batched env."""
    envs = dark_castle_private_v0.vector_env(games, strict=True, **game)
    policy = castle_agents.load(name, env=dark_castle_private_v0.env(**game))
    return team_outcomes([policy], envs)


def run_outcomes(name):
    """As `outcomes`, for the best weights of a stored run in the current folder, loaded once for each seat."""
    module, game = RUN_GAMES[name]
    envs = module.vector_env(100, pack="guardroom", strict=True, **game)
    loaded = [castle_agents.load(name, trust=OWN_CODE) for _ in range(envs.num_players)]
    seated = [each.for_seat(seat) if hasattr(each, "for_seat") else each for seat, each in enumerate(loaded)]
    return team_outcomes(seated, envs)


def run_explanations(name):
    """A stored run's probabilities for each seat of an opening, each row followed by its value. It has no memory."""
    module, game = RUN_GAMES[name]
    views, _ = module.vector_env(1, pack="guardroom", **game).reset(seed=0)
    loaded, rows = castle_agents.load(name, trust=OWN_CODE), []
    for seat, observation in enumerate(views["observation"][0]):
        policy = loaded.for_seat(seat) if hasattr(loaded, "for_seat") else loaded
        rows.append(np.append(*policy.explain(observation[None], np.ones((1, len(module.ACTIONS)), bool))))
    return np.array(rows)


def team_outcomes(policies, envs):
    """The policies share the seats evenly: one plays them all, or each plays its own."""
    views, _ = envs.reset(seed=2026)
    going, (won, steps, checksums) = np.ones(envs.num_envs, bool), np.zeros((3, envs.num_envs), np.int64)
    for policy in policies:
        if hasattr(policy, "reset"):
            policy.reset(np.ones(envs.num_envs * envs.num_players // len(policies), bool))
    while going.any():
        shares = zip(*(np.split(views[key], len(policies), 1) for key in ("observation", "action_mask")), strict=True)
        answers = [
            policy.act(np.concatenate(observations), np.concatenate(masks)).reshape(envs.num_envs, -1)
            for policy, (observations, masks) in zip(policies, shares, strict=True)
        ]
        actions = np.hstack(answers)
        views, rewards, terminated, truncated, _ = envs.step(actions)
        won += going & (rewards > 0)
        steps += going
        for seats_actions in actions.T:
            checksums = np.where(going, (checksums * 47 + seats_actions) % 1_000_003, checksums)
        going = going & ~(terminated | truncated)
    return np.column_stack([won, steps, checksums])


def cards_digest(name):
    return hashlib.sha256(dump_pack(load_pack(name)).encode()).hexdigest()[:16]
