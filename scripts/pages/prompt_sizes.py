"""Counts the prompts and characters that a language model reads in a game.

The heuristic plays, and a reader is shown each of its decisions. The figures are means over 20 standard games.
`Rules` and `Rest` are the characters in the two parts of one prompt, and the later columns add up a whole game.
`Prefix cached` leaves out whatever beginning a prompt shares with that seat's last one.
"""

from __future__ import annotations

from typing import Any

import numpy as np

import castle_agents
from castle_env import dark_castle_private_v0, dark_castle_v1
from scripts.pages.parts import table

GAMES = {"open": dark_castle_v1, "private": dark_castle_private_v0}
SEEDS = range(20)
COLUMNS = "Game", "History", "Prompts", "Rules", "Rest", "Whole", "Without cards", "Rules cached", "Prefix cached"


class Listener:
    """Keeps the prompts that it is shown."""

    def __init__(self, history: bool) -> None:
        self.wants_history, self.prompts = history, list[Any]()

    def act_on_text(self, prompts: list[Any]) -> list[str]:
        self.prompts += prompts
        return [min(prompt.actions) for prompt in prompts]


def prompts_by_seat(game: str, history: bool, seed: int) -> list[list[Any]]:
    env = GAMES[game].env()
    player = castle_agents.load("heuristic", env=env)
    listeners: dict[str, Any] = {
        agent: castle_agents.load(f"{__name__}:Listener:history={history}", env=env) for agent in env.possible_agents
    }
    env.reset(seed=seed)
    for agent in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            break
        listeners[agent].act(seen["observation"], seen["action_mask"])
        env.step(player.act(seen["observation"], seen["action_mask"]))
    return [listener.prompts for listener in listeners.values()]


def shared_length(first: str, second: str) -> int:
    """Of the beginning that two texts have in common."""
    length = min(len(first), len(second))
    first_letters, second_letters = (np.frombuffer(text[:length].encode("utf-32-le"), "u4") for text in (first, second))
    return int(np.append(first_letters != second_letters, True).argmax())


def sizes(seats: list[list[Any]]) -> list[int]:
    """Of one game: its prompts, and the characters of the rules, in all, without cards, after the rules, and new."""
    prompts = [prompt for own in seats for prompt in own]
    rules, whole = len(prompts[0].rules), sum(map(len, prompts))
    short = sum(len(prompt.without_cards()) for prompt in prompts)
    pairs = (pair for own in seats for pair in zip([prompts[0].rules, *own], own, strict=False))
    new = sum(len(prompt) - shared_length(last, prompt) for last, prompt in pairs)
    return [len(prompts), rules, whole, short, whole - rules * len(prompts), new]


def row_of(game: str, history: bool) -> list[str]:
    games = [sizes(prompts_by_seat(game, history, seed)) for seed in SEEDS]
    prompts, rules, whole, short, rest, new = np.mean(games, axis=0)
    figures = prompts, rules, rest / prompts, whole, short, rules + rest, rules + new
    return [game, "yes" if history else "no", *(f"{figure:,.0f}" for figure in figures)]


if __name__ == "__main__":
    rows = [row_of(game, history) for game in GAMES for history in (False, True)]
    print(table(COLUMNS, rows))
