"""What the releases' fixtures hold. Released names only, so that the released code can write them too.

Every game here names its version, and so does not depend on which one is the default.
"""

import csv
import hashlib
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import gymnasium
import numpy as np

import castle_agents
from castle_env import dark_castle_private_v0, dark_castle_v0, dark_castle_v1
from castle_env.packs.loading import dump_pack, load_pack

TESTS = Path(__file__).parents[1]
FIXTURES = TESTS / "released" / "e23b3ec"
SECOND_FIXTURES = TESTS / "released" / "dceb474"
THIRD_FIXTURES = TESTS / "released" / "1499dcb"
RELEASES = [FIXTURES, SECOND_FIXTURES, THIRD_FIXTURES]

_REFERENCE_GAMES = {
    name: {"pack": TESTS / "reference" / f"{name}.yaml", "num_players": size, "health": 12}
    for name, size in {"apothecary": 2, "armoury": 3, "burden": 2, "crossroads": 4, "larder": 1, "vigil": 2}.items()
}
_OPEN_GAMES = {f"standard_{size}": {"num_players": size, "health": 40} for size in (1, 2, 3, 4)} | _REFERENCE_GAMES
_UNDERCROFT_GAMES = {
    "undercroft_2": {"pack": "undercroft", "num_players": 2, "health": 60},
    "undercroft_4": {"pack": "undercroft", "num_players": 4, "health": 40},
}
_PRIVATE_GAMES = {
    "private_1": {"num_players": 1, "health": 40, "signals": 0},
    "private_2": {"num_players": 2, "health": 40, "signals": 8},
    "private_3": {"num_players": 3, "health": 20},
    "private_4": {"num_players": 4, "health": 30, "signals": 0},
    "private_undercroft": {"pack": "undercroft", "health": 40, "signals": 0},
}
_MORE_GAMES = {
    "unseen_3": {"pack": "unseen", "num_players": 3, "health": 40},
    "long_night": {"pack": "long_night"},
    "guardroom": {"pack": "guardroom"},
}
# The games whose every step is stored: the release, the env's module, and its arguments by the game's name.
PLAYTHROUGHS = [
    (FIXTURES, dark_castle_v0, _OPEN_GAMES),
    (SECOND_FIXTURES, dark_castle_v0, _UNDERCROFT_GAMES),
    (SECOND_FIXTURES, dark_castle_private_v0, _PRIVATE_GAMES),
    (THIRD_FIXTURES, dark_castle_v1, _OPEN_GAMES | _UNDERCROFT_GAMES | _MORE_GAMES),
]

# The series whose outcomes are stored. Each is a policy, a number of games, and the env's arguments.
SERIES = {
    f"{policy}-{pack}": (policy, games, {"pack": pack, **party})
    for policy in ("heuristic", "pretrained")
    for pack, games, party in (
        ("standard", 300, {"num_players": [1, 2, 3, 4]}),
        ("unseen", 100, {"num_players": [2, 3, 4]}),
        ("long_night", 100, {}),
    )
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


class StoppedRun(NamedTuple):
    release: Path
    name: str
    module: ModuleType  # of the version that it was trained on
    game: dict  # in which its weights' play is stored
    code: tuple[str, ...] = ()  # of the user's, which it names
    is_explained: bool = True  # whether its probabilities are stored

    @property
    def id(self):
        return f"{self.release.name}/{self.name}"

    @property
    def config(self):
        """The file and the flags that began it."""
        if self.release == FIXTURES:
            return "tiny.yaml", "--set=ppo.optimizer=soap", "--set=network.shared=[4]"
        return (f"{self.name.removeprefix('stopped_')}.yaml",)

    @property
    def trust(self):
        return [f"--trust={name}" for name in self.code]


_GUARDROOM = {"pack": "guardroom"}
_TWO_SYMBOLS = {"pack": "guardroom", "signals": 2}
_THREE_SEATS = {"num_players": 3, "signals": 4}
STOPPED_RUNS = [
    StoppedRun(FIXTURES, "stopped", dark_castle_v0, _GUARDROOM),
    StoppedRun(SECOND_FIXTURES, "stopped_mappo", dark_castle_private_v0, _TWO_SYMBOLS, is_explained=False),
    StoppedRun(SECOND_FIXTURES, "stopped_ippo", dark_castle_v0, _GUARDROOM),
    StoppedRun(
        SECOND_FIXTURES, "stopped_own_network", dark_castle_v0, _GUARDROOM, ("own_code:Narrow", "own_code:Quiet")
    ),
    StoppedRun(THIRD_FIXTURES, "stopped_defaults", dark_castle_v0, {}),
    StoppedRun(THIRD_FIXTURES, "stopped_variation", dark_castle_v1, {"num_players": 3}),
    StoppedRun(THIRD_FIXTURES, "stopped_regret", dark_castle_v1, _GUARDROOM),
    StoppedRun(THIRD_FIXTURES, "stopped_memory", dark_castle_v0, _GUARDROOM),
    StoppedRun(THIRD_FIXTURES, "stopped_own_parts", dark_castle_v0, _GUARDROOM, ("own_code:Loss", "own_code:Wrapper")),
    StoppedRun(THIRD_FIXTURES, "stopped_teammates", dark_castle_private_v0, _TWO_SYMBOLS),
    StoppedRun(THIRD_FIXTURES, "stopped_speaker", dark_castle_private_v0, _TWO_SYMBOLS),
    StoppedRun(THIRD_FIXTURES, "stopped_imitation", dark_castle_v1, _GUARDROOM),
    StoppedRun(THIRD_FIXTURES, "stopped_imitation_varied", dark_castle_v1, {}),
    StoppedRun(THIRD_FIXTURES, "stopped_imitation_team", dark_castle_private_v0, _TWO_SYMBOLS),
    StoppedRun(THIRD_FIXTURES, "stopped_imitation_seat", dark_castle_private_v0, _THREE_SEATS),
    StoppedRun(THIRD_FIXTURES, "stopped_own_algorithm", dark_castle_v1, _GUARDROOM, ("own_code:Greedy",)),
]
# The columns of progress.csv that follow from a run's settings, and not from what it learns.
SETTING_COLUMNS = {
    "steps",
    "episodes",
    "learning_rate",
    "entropy_weight",
    "cross_entropy_weight",
    "clip",
    "progress_weight",
    "own_weight",
}

# The stored benchmarks: the release, the file, and the arguments of `castle benchmark`.
BENCHMARKS = [
    (FIXTURES, "results.json", "finished heuristic --pack guardroom --episodes 200"),
    (
        SECOND_FIXTURES,
        "results.json",
        "heuristic stopped_mappo --env private --signals 2 --pack guardroom --episodes 200 --cross-play",
    ),
    (
        THIRD_FIXTURES,
        "results.json",
        "stopped_imitation stopped_regret heuristic --pack guardroom --episodes 200",
    ),
]
# The games of `castle play`, in the third release. NAME_unfinished.json became NAME_finished.json by FIRST_CHOICES.
PLAYED_GAMES = ["open", "private"]
FIRST_CHOICES = "1\n" * 1000


def seen_along(game, actions, module):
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
    policy = castle_agents.load(name, env=dark_castle_v0.env())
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


def seated(run, seats):
    """The best weights of a stored run in the current folder, loaded once for each seat."""
    loaded = [castle_agents.load(run.name, trust=run.code) for _ in range(seats)]
    return [each.for_seat(seat) if hasattr(each, "for_seat") else each for seat, each in enumerate(loaded)]


def run_outcomes(run):
    """As `outcomes`, for a stored run in the current folder."""
    envs = run.module.vector_env(100, strict=True, **run.game)
    return team_outcomes(seated(run, envs.num_players), envs)


def run_explanations(run):
    """A stored run's probabilities for each seat of an opening, each row followed by its value if it has one."""
    envs = run.module.vector_env(1, **run.game)
    views, _ = envs.reset(seed=0)
    masks = np.ones((1, len(run.module.ACTIONS)), bool)
    rows = []
    for policy, observation in zip(seated(run, envs.num_players), views["observation"][0], strict=True):
        if hasattr(policy, "reset"):
            policy.reset(np.ones(1, bool))
        policy.act(observation[None], masks)  # so that a memory has something in it
        probabilities, values = policy.explain(observation[None], masks)
        rows.append(np.append(probabilities, [] if values is None else values))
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


def table_of(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8").splitlines()))
