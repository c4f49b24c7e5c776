"""Where training's time goes, and how its rollouts compare with stock MaskablePPO's."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median
from typing import Any

import gymnasium
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import DummyVecEnv

from castle_agents.algorithms.common.torch_setup import using_threads
from castle_agents.algorithms.ppo.config import PPOConfig
from castle_agents.algorithms.ppo.maskable import ppo_arguments
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.algorithms.ppo.workers import started_workers
from castle_agents.experiments.config import load_config


def _ppo_config(name: str, overrides: Sequence[str]) -> PPOConfig:
    config = load_config(name, overrides)
    if not isinstance(config, PPOConfig):
        raise ValueError(f"{name} is not a config of the open game's PPO, which is the only trainer timed here")
    return config


def _seconds(action: Callable[[], Any]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


@using_threads(1)  # as in a run, whose workers use the other threads
def training_profile(config_name: str = "ppo", overrides: Sequence[str] = (), seconds: float = 10) -> dict[str, float]:
    """`steps_per_second` of the whole loop, and the shares of its time in the `env`, in `acting` and in `learning`.

    The env's share holds all that lies between an action and the next observation.
    """
    config = _ppo_config(config_name, overrides)
    spent: Counter[str] = Counter()

    def clock(owner: object, method: str) -> None:
        original = getattr(owner, method)

        def timed(*arguments: Any) -> Any:
            began = time.perf_counter_ns()
            result = original(*arguments)
            spent[method] += time.perf_counter_ns() - began
            return result

        setattr(owner, method, timed)

    total = 0.0
    steps = 0
    with started_workers(config) as workers:
        trainer = PPOTrainer(config, config.game.pool, workers=workers)
        trainer.update(0)  # so that compiling and first allocations are behind it
        model = trainer.model
        clock(trainer.games, "step")
        clock(model.collector, "collect")
        clock(model, "train")
        while not steps or total < seconds:
            before = model.num_timesteps
            total += _seconds(partial(trainer.update, before % config.steps))
            steps += model.num_timesteps - before
    share = {method: nanoseconds / 1e9 / total for method, nanoseconds in spent.items()}
    return {
        "steps_per_second": steps / total,
        "env": share["step"],
        "acting": share["collect"] - share["step"],
        "learning": share["train"],
    }


@using_threads(1)
def rollout_speeds(config_name: str = "quick", overrides: Sequence[str] = (), rounds: int = 3) -> dict[str, float]:
    """Median steps a second of `ours` and of `stock` on a `DummyVecEnv`, timed in turn, and their `ratio`.

    Both have the config's network, number of envs and game, and one thread.
    """
    config = _ppo_config(config_name, overrides)
    game = config.game
    ours = PPOTrainer(config, game.pool)
    ours.update(0)
    make_env = partial(
        gymnasium.make,
        "castle_env:DarkCastle-v1",
        version=game.version,
        pack=game.pool,
        reward="progress",
        disable_env_checker=True,
        health=game.health,
        chapters=game.chapters,
        **game.party,
    )
    envs = DummyVecEnv([make_env] * config.ppo.num_envs)
    stock = MaskablePPO(env=envs, **ppo_arguments(config))
    stock.set_logger(Logger(None, []))
    _, callback = stock._setup_learn(config.steps)
    collectors = (
        partial(ours.model.collector.collect, config.ppo.rollout_size),
        partial(stock.collect_rollouts, envs, callback, stock.rollout_buffer, stock.n_steps),
    )
    times = [[_seconds(collect) for collect in collectors] for _ in range(rounds)]
    fast, slow = (config.ppo.rollout_size / median(each) for each in zip(*times, strict=True))
    return {"ours": fast, "stock": slow, "ratio": fast / slow}
