"""Answers each line that names a loop with its rate. `against.py` runs one of these for each of its sides.

It uses only names that every release has, since it is run with another checkout's code. Its argument names the clock.
"""

from __future__ import annotations

import inspect
import sys
import time
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import gymnasium
import numpy as np

from castle_env import dark_castle_private_v0, dark_castle_v1

Loop = Callable[[], int]  # does the same work at each call, and returns how many steps that was

OPEN = "dark_castle_v1"
SECONDS = 0.1
_JUDGED_GAMES = 128


def _gymnasium_envs(version: str, games: int, **arguments: Any) -> Any:
    return gymnasium.make_vec("castle_env.dark_castle_v1:DarkCastle-v1", games, version=version, **arguments)


def aec() -> Loop:
    env = dark_castle_v1.env()

    def play() -> int:
        env.reset(seed=0)
        while env.agents:
            seen, _, over, *_ = env.last()
            env.step(None if over else seen["action_mask"].argmax())
        return int(env.batch.episodes["steps"][0])

    return play


def parallel() -> Loop:
    env = dark_castle_v1.parallel_env()

    def play() -> int:
        views, _ = env.reset(seed=0)
        while env.agents:
            views = env.step({agent: seen["action_mask"].argmax() for agent, seen in views.items()})[0]
        return int(env.batch.episodes["steps"][0])

    return play


def clones() -> Loop:
    env = dark_castle_v1.env()
    env.reset(seed=0)
    return lambda: len([env.clone() for _ in range(10)])


def vector(games: int, threads: int = 1) -> Loop:
    envs = _gymnasium_envs(OPEN, games, num_threads=threads, autoreset_mode="SameStep")
    return _replayed(envs, 100_000 // games + 30, lambda result: result[-1]["action_mask"])


def multi_agent() -> Loop:
    return _replayed(dark_castle_private_v0.vector_env(1024), 60, _seats_masks)


def fewest_views(with_state: bool) -> Loop:
    """Four seats, and only the views of those that are asked. A checkout that cannot leave any out writes them all."""
    make = dark_castle_private_v0.vector_env
    options: dict[str, Any] = {"views": "asked"} if "views" in inspect.signature(make).parameters else {}
    return _replayed(make(1024, num_players=4), 120, _seats_masks, make(1024, num_players=4, **options), with_state)


def _seats_masks(result: Any) -> Any:
    return result[0]["action_mask"]


def _replayed(
    envs: Any, steps: int, masks_in: Callable[[Any], Any], twin: Any = None, with_state: bool = False
) -> Loop:
    """The actions are picked beforehand, so that only the env is timed; or its `twin`, which deals the same games."""
    generator = np.random.default_rng(0)
    result = envs.reset(seed=0)
    actions = []
    for _ in range(steps):
        masks = masks_in(result)
        actions.append((masks * (1 + generator.random(masks.shape))).argmax(axis=-1))
        result = envs.step(actions[-1])
    timed = twin or envs

    def play() -> int:
        timed.reset(seed=0)
        for each in actions:
            timed.step(each)
            if with_state:
                timed.state()
        return steps * timed.num_envs

    return play


def expert(players: int) -> Loop:
    """Prices every decision of games of `pretrained`, a step of the whole batch at a time, as a teacher would."""
    import castle_agents
    from castle_agents.planning.expert import Expert

    envs = _gymnasium_envs("dark_castle_v0", _JUDGED_GAMES, num_players=players)
    policy = castle_agents.load("pretrained", env=envs)
    observations, info = envs.reset(seed=24)
    is_live = np.ones(_JUDGED_GAMES, bool)
    batches = []
    while is_live.any():
        batches.append(envs.positions()[is_live])
        observations, _, terminated, truncated, info = envs.step(policy.act(observations, info["action_mask"]))
        is_live &= ~(terminated | truncated)

    def price() -> int:
        judge = Expert()  # a new one remembers nothing of the call before
        return sum(len(judge.action_values(batch)) for batch in batches)

    return price


STEPPING: dict[str, Callable[[], Loop]] = {
    "AEC": aec,
    "Parallel": parallel,
    "clone": clones,
    "Vector 1,024": partial(vector, games=1024),
    "Vector 1,024, 2 threads": partial(vector, games=1024, threads=2),
    "Vector 16,384, 2 threads": partial(vector, games=16_384, threads=2),
    "Multi-agent 1,024, private": multi_agent,
    "Fewest views": partial(fewest_views, with_state=False),
    "Fewest views, and the state": partial(fewest_views, with_state=True),
}
JUDGING = {f"Expert, {players} prisoners": partial(expert, players=players) for players in (2, 3, 4)}


@cache
def _warm_loop(name: str) -> Loop:
    loop = (STEPPING | JUDGING)[name]()
    loop()
    return loop


def main() -> None:
    clock = getattr(time, sys.argv[1])
    for line in sys.stdin:
        loop = _warm_loop(line.strip())
        steps = 0
        began = clock()
        while clock() - began < SECONDS:
            steps += loop()
        print(steps / (clock() - began), flush=True)


if __name__ == "__main__":
    main()
