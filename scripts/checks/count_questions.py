"""Counts the questions that `castle play` asks a person in a game, and those that its defaults answer.

The heuristic stands in for the person, beside heuristic partners. Only games that reach the boss are counted.
"""

from __future__ import annotations

from collections import Counter
from itertools import count
from typing import Annotated

import typer

from castle_agents.play.hints import PolicyAdviser
from castle_agents.play.routine import kinds_in
from castle_agents.play.seating import fill_seats, team_of
from castle_agents.play.session import Session
from castle_agents.replay.played import HUMAN
from castle_env.games import Settings
from castle_env.recording.format import PlayedGame
from castle_env.recording.making import record_game
from castle_env.turns import turns_named


def played(settings: Settings, seed: int) -> Session:
    """A game in which the heuristic answers whatever the defaults leave to the first seat."""
    seats = fill_seats([HUMAN], "heuristic", settings.sizes[0])
    play = PlayedGame(seats=seats, defaults={0: kinds_in(settings.signals)})
    dealt = record_game(settings, (seed, 0, 0), []).model_copy(update={"play": play})
    session = Session(dealt, team_of(seats, settings, seed), lambda _: None)
    person = PolicyAdviser("heuristic", settings, seed)
    while not session.is_over:
        if not session.advance():
            session.answer(0, person.advise(session.history, 0).action)
    return session


def main(env: str = "open", games: Annotated[int, typer.Option(min=1)] = 20) -> None:
    settings, asked, defaulted = Settings(turns_named(env)), [], []
    for seed in count():
        session = played(settings, seed)
        end = session.frames(None)[-1].scene
        if end.cleared >= end.length - 1:
            answers = Counter(step.by for step in session.recording.steps)
            asked.append(answers[HUMAN])
            defaulted.append(answers["default"])
        if len(asked) == games:
            break
    print(f"{games} {env} games of {settings.sizes[0]} that reached the boss. Means for the first seat:")
    print(f"{sum(asked) / games:.0f} questions asked ({min(asked)} to {max(asked)})")
    print(f"{sum(defaulted) / games:.0f} answered by default")


if __name__ == "__main__":
    typer.run(main)
