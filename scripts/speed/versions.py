"""Time dark_castle_v1 against dark_castle_v0, in alternating rounds of one process."""

from __future__ import annotations

import time
from collections.abc import Callable
from statistics import quantiles
from typing import Any

import gymnasium
import numpy as np

from castle_env import dark_castle_v0, dark_castle_v1

ROUNDS = 41


def vector_loop(module: Any, games: int) -> Callable[[], None]:
    """The actions are picked beforehand, so that only the env is timed."""
    name = f"DarkCastle-v{module.ENV_NAME[-1]}"
    envs = gymnasium.make_vec(name, games, autoreset_mode="SameStep")
    generator, masks, actions = np.random.default_rng(0), envs.reset(seed=0)[1]["action_mask"], []
    for _ in range(100_000 // games + 30):
        actions.append((masks * (1 + generator.random(masks.shape))).argmax(axis=1))
        masks = envs.step(actions[-1])[4]["action_mask"]

    def play() -> None:
        envs.reset(seed=0)
        for each in actions:
            envs.step(each)

    return play


def aec_loop(module: Any) -> Callable[[], None]:
    env = module.env()

    def play() -> None:
        for seed in range(100):
            env.reset(seed=seed)
            while env.agents:
                seen, _, over, *_ = env.last()
                env.step(None if over else seen["action_mask"].argmax())

    return play


def seconds(loop: Callable[[], None]) -> float:
    began = time.process_time()
    loop()
    return time.process_time() - began


def main() -> None:
    makers = {"AEC": aec_loop, "Vector 1,024": lambda module: vector_loop(module, 1024)}
    makers["Vector 16,384"] = lambda module: vector_loop(module, 16_384)
    for name, make in makers.items():
        old, new = make(dark_castle_v0), make(dark_castle_v1)
        low, middle, high = quantiles(seconds(old) / seconds(new) for _ in range(ROUNDS))
        print(f"{name}: v1 is {middle:.2f} times as fast (quartiles {low:.2f} to {high:.2f}, {ROUNDS} rounds)")


if __name__ == "__main__":
    main()
