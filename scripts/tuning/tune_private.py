"""Tune the guesses of the private game's scripted team, in silence and with signals alike, and write them to its file.

The games are of three prisoners.
"""

from functools import partial
from typing import Annotated

import numpy as np
import typer
import yaml

from castle_agents.policies.heuristic import private
from castle_env import dark_castle_private_v0
from scripts.tuning.evolution import evolve

PAIRS, GAMES, SPREAD, STEP = 6, 1500, 0.4, 0.225
SIGNALS = {"silence": 0, "signals": 4}
ADDED = {"shift_to_rest": 2.0, "shift_to_turn": 2.0, "likeness": 0.5, "self_trust": 0.5}  # in these units; others scale
DAMPED = {"usual_at_end": 0.4, "usual_fall": 0.4, "rest_gain": 0.5, "hands_held": 0.7, "giving_margin": 2.0}


def score(mode: str, start: private.Guesses, offsets: np.ndarray, seed: int) -> float:
    """Wins, and the share of the castle cleared, which is less noisy."""
    guesses = moved(start, offsets)
    envs = dark_castle_private_v0.vector_env(GAMES, signals=SIGNALS[mode], reward="progress")
    policy, (views, _) = private.PrivateHeuristic(guesses={mode: guesses}), envs.reset(seed=seed)
    playing, total = np.ones(GAMES, bool), 0.0
    while playing.any():
        masks = views["action_mask"]
        actions, asked = masks.argmax(axis=2), playing[:, None] & (masks[:, :, 1:].any(axis=2))
        actions[asked] = policy.act(views["observation"][asked], masks[asked])
        views, rewards, terminated, truncated, _ = envs.step(actions)
        total += rewards[playing].sum()
        playing &= ~(terminated | truncated)
    return total / GAMES


def moved(guesses: private.Guesses, offsets: np.ndarray) -> private.Guesses:
    def one(name: str, value: float, offset: float) -> float:
        return value + offset * ADDED[name] if name in ADDED else value * np.exp(offset * DAMPED.get(name, 1))

    return {
        name: float(f"{one(name, value, offset):.3g}")
        for (name, value), offset in zip(guesses.items(), offsets, strict=True)
    }


def main(rounds: Annotated[int, typer.Option(min=1)] = 10, seed: int = 0) -> None:
    random, tuned = np.random.default_rng(seed), dict(private.tuned_guesses())
    for mode, start in private.tuned_guesses().items():
        print(f"In {mode}:")
        trial = partial(score, mode, start)
        centre = evolve(trial, len(start), random, rounds=rounds, pairs=PAIRS, spread=SPREAD, step=STEP)
        tuned[mode] = moved(start, centre)
        private.FILE.write_text(yaml.safe_dump({"format": 1, "guesses": tuned}, sort_keys=False), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
