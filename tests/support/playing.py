"""Random legal play."""

from pathlib import Path

import numpy as np

from castle_env.envs.vector import DarkCastleVectorEnv
from scripts.checks.invariants import check, random_actions

ROOT = Path(__file__).parents[2]
REFERENCE = ROOT / "tests" / "reference"
SIZES = [1, 2, 3, 4]


def play_out(games, seed=0, checked=True, **arguments):
    """Play one game in each env of a batch to its end, checking every invariant on the way. Returns the batch."""
    envs = DarkCastleVectorEnv(games, autoreset_mode="Disabled", strict=True, **arguments)
    generator = np.random.default_rng(seed)
    observations, info = envs.reset(seed=seed)
    while True:
        if checked:
            check(envs.batch, observations, info["action_mask"])
        if envs.batch.finished.all():
            return envs.batch
        observations, *_, info = envs.step(random_actions(info["action_mask"], generator), ~envs.batch.finished)


def some_action(mask, step):
    """A legal action that depends only on the mask and the step, and varies well."""
    legal = np.flatnonzero(mask)
    return int(legal[(step * 2654435761 >> 8) % len(legal)])


def team_trace(env, steps=10_000):
    """All that a Gymnasium env shows from here to the end of its game."""
    trace = []
    for step in range(steps):
        observation, reward, terminated, truncated, _ = env.step(some_action(env.unwrapped.action_masks(), step))
        trace.append((observation.tobytes(), reward))
        if terminated or truncated:
            break
    return trace
