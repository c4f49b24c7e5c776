"""Random legal play through each of our public APIs. Picking the action is part of the time, for the peers too."""

from __future__ import annotations

import random
from functools import partial
from itertools import count
from typing import Any

import gymnasium
import numpy as np

from castle_agents.planning.playouts import play_out
from castle_env import dark_castle_v1
from castle_env.compiler.decorators import kernel
from castle_env.engine import bits
from castle_env.engine.streams import below, mix
from castle_env.games import Batch, Settings
from castle_env.packs.loading import load_pack, pack_from_data
from castle_env.packs.pools import PoolSource
from castle_env.packs.schema import Pack
from castle_env.versions import V1
from scripts.speed.timing import Loop


def aec(env: Any) -> Loop:
    """One game of any PettingZoo env that has masks."""
    env.reset(seed=0)

    def loop() -> int:
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(observation["action_mask"].nonzero()[0]))
                steps += 1
        return steps

    return loop


def our_aec() -> Loop:
    return aec(dark_castle_v1.env())


def parallel() -> Loop:
    env = dark_castle_v1.parallel_env()

    def loop() -> int:
        observations, _ = env.reset()
        steps = 0
        while env.agents:
            actions = {agent: random.choice(seen["action_mask"].nonzero()[0]) for agent, seen in observations.items()}
            observations = env.step(actions)[0]
            steps += 1
        return steps

    return loop


def copies(of_position: bool) -> Loop:
    """Counts an env's clones, or a position's children, a few cards into a game."""
    env = dark_castle_v1.env()
    env.reset(seed=0)
    for _ in range(20):
        env.step(env.last()[0]["action_mask"].argmax())
    position = env.position()
    make = partial(position.child, position.legal_actions()[0]) if of_position else env.clone

    def loop() -> int:
        for _ in range(100):
            make()
        return 100

    return loop


def team() -> Loop:
    env = gymnasium.make("castle_env:DarkCastle-v1")

    def loop() -> int:
        _, info = env.reset()
        steps, terminated, truncated = 0, False, False
        while not (terminated or truncated):
            _, _, terminated, truncated, info = env.step(random.choice(info["action_mask"].nonzero()[0]))
            steps += 1
        return steps

    return loop


@kernel
def _pick_legal(masks: Any, turn: int, actions: Any) -> None:
    for row in range(len(masks)):
        legal = 0
        for action in range(masks.shape[1]):
            legal |= masks[row, action] << action
        actions[row] = bits.nth(legal, below(mix(turn << 32, row), bits.count(legal)))


def vector(num_envs: int, num_threads: int = 1, pack: PoolSource = "standard") -> Loop:
    # Same-step autoreset, so that every step is a decision and none is a mere reset.
    env = gymnasium.make_vec(
        "castle_env:DarkCastle-v1", num_envs, num_threads=num_threads, pack=pack, autoreset_mode="SameStep"
    )
    _, info = env.reset(seed=0)
    actions, turns = np.empty(num_envs, np.int64), count()

    def loop() -> int:
        nonlocal info
        for _ in range(10):
            _pick_legal(info["action_mask"], next(turns), actions)
            info = env.step(actions)[4]
        return 10 * num_envs

    return loop


def multi_agent(game: Any, num_envs: int, seats: int = 3, pack: PoolSource = "standard") -> Loop:
    """Every seat's view and the state, on every step."""
    envs = game.vector_env(num_envs, num_players=seats, pack=pack)
    views, _ = envs.reset(seed=0)
    actions, turns = np.empty((num_envs, seats), np.int64), count()

    def loop() -> int:
        nonlocal views
        for _ in range(10):
            _pick_legal(views["action_mask"].reshape(actions.size, -1), next(turns), actions.reshape(-1))
            views = envs.step(actions)[0]
            envs.state()
        return 10 * num_envs

    return loop


class AskedSeats:
    """A loop that takes only the views of the seats that are asked, and counts the numbers in them."""

    def __init__(self, game: Any, num_envs: int, seats: int, *, with_state: bool) -> None:
        self._envs = game.vector_env(num_envs, num_players=seats, views="asked")
        self._views = self._envs.reset(seed=0)[0]
        self._with_state = with_state
        self._turns = 0
        self._numbers = 0

    @property
    def numbers_per_step(self) -> float:
        """The mean so far, over the observations and the state."""
        return self._numbers / (self._turns * self._envs.num_envs)

    def __call__(self) -> int:
        envs = self._envs
        for _ in range(10):
            views = self._views
            chosen = np.empty(len(views["game"]), np.int64)
            _pick_legal(views["action_mask"], self._turns, chosen)
            actions = np.zeros((envs.num_envs, envs.num_players), np.int64)
            actions[views["game"], views["seat"]] = chosen
            self._views = envs.step(actions)[0]
            self._numbers += self._views["observation"].size + (envs.state().size if self._with_state else 0)
            self._turns += 1
        return 10 * envs.num_envs


def floor(num_envs: int) -> Loop:
    """Only writes a new array of the size of a batch's observations."""

    def loop() -> int:
        for _ in range(10):
            np.empty((num_envs, V1.layout.size), np.float32).fill(1)
        return 10 * num_envs

    return loop


def whole_games(policy: str) -> Loop:
    """Counts games, not steps."""
    batch, seeds = Batch(Settings(), 512), count()

    def loop() -> int:
        batch.deal(next(seeds), 0, np.arange(len(batch)))
        return len(play_out(batch, policy))

    return loop


def tenfold_pack() -> Pack:
    """The standard pack ten times over, each card under ten names."""
    data = load_pack("standard").model_dump(mode="json")
    for deck in ("chapters", "bosses", "items"):
        data[deck] = [card | {"name": f"{card['name']} {number}"} for number in range(10) for card in data[deck]]
    return pack_from_data(data, "the tenfold pack")
