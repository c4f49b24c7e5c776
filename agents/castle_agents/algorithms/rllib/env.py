"""Either game's PettingZoo AEC env, as RLlib's env runners play it."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

import ray
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

from castle_env.envs.aec import DarkCastleEnv


class RunnerEnv(PettingZooEnv):
    """Deals the run's own series of games, weighs the progress reward, and counts its results."""

    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__(DarkCastleEnv(**settings["game"], reward="progress", strict=True))
        self.run_seed, self.next_episode = settings["seed"], settings["first_episode"]
        self.progress_weight = settings["progress_weight"]
        self.index = self.played = self.won = self.steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Any]:
        # RLlib's seed is passed over: it adds the runner's number to the env's, so runners would share games.
        self.next_episode += 1
        return super().reset(seed=self.run_seed, options={"index": self.index, "episode": self.next_episode - 1})

    def step(self, action: dict[Any, Any]) -> tuple[Any, Any, Any, Any, Any]:
        episodes = self.env.unwrapped.batch.episodes
        before = int(episodes["steps"][0])
        observations, rewards, terminated, truncated, infos = super().step(action)
        self.steps += int(episodes["steps"][0]) - before
        won = any(info.get("is_success") for info in infos.values())
        self.played += terminated["__all__"] or truncated["__all__"]
        self.won += won
        weighed = {agent: won + self.progress_weight * (reward - won) for agent, reward in rewards.items()}
        return observations, weighed, terminated, truncated, infos


class Report(NamedTuple):
    """One runner's games since its last report."""

    node: str
    played: int
    won: int
    steps: int  # of the game
    next_episode: int
    cpu_seconds: float  # since the runner's process began


def number_envs(*, env_runner: Any, env: Any, **_others: Any) -> None:
    """RLlib's `on_environment_created` callback. Runners count from 1, and 0 is the driver's, which plays nothing."""
    for row, each in enumerate(env.envs):
        each.unwrapped.index = max(env_runner.worker_index - 1, 0) * len(env.envs) + row


def report(runner: Any, progress_weight: float) -> Report:
    """Runs on a runner between rollouts, and gives its envs the next one's weight."""
    envs = [each.unwrapped for each in runner.env.unwrapped.envs]
    played = sum(env.played for env in envs)
    won = sum(env.won for env in envs)
    steps = sum(env.steps for env in envs)
    for env in envs:
        env.played = env.won = env.steps = 0
        env.progress_weight = progress_weight
    node = ray.get_runtime_context().get_node_id()
    return Report(node, played, won, steps, max(env.next_episode for env in envs), time.process_time())
