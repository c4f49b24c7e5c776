"""The game so far, as each seat saw it. A batch keeps no events, so they are found by playing the game again."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from castle_env.engine.events import LOG, Event
from castle_env.errors import CastleError
from castle_env.games import Batch
from castle_env.plain_text import printable
from castle_env.render.words.events import Narrator

_HEADING = "THE GAME SO FAR"


class _Step(NamedTuple):
    """One action, and the log of what came of it."""

    seat: int
    action: str
    log: Any


class History:
    """Follows one game from its deal."""

    def __init__(self, dealt: Batch) -> None:
        """`dealt` has the one game, before its first action."""
        self._game = dealt = dealt.alone(0)
        self._steps = list[_Step]()
        cast, record = dealt.settings.pack.cast, dealt.games[0]
        self._names = [printable(cast[number].name) for number in record["character"][: record["size"]]]
        self._told: dict[int | None, tuple[int, str]] = {}  # by observer: how many steps, and their text

    @property
    def actions_taken(self) -> int:
        return len(self._steps)

    def add(self, action: int, chance: int | None = None) -> None:
        """Take the next seat's action. `chance` is the key of the game's new luck, if it was cloned just before."""
        game, logs = self._game, np.zeros(1, LOG)
        if chance is not None:
            game.episodes["streams"]["key"] = chance
        legal, seat = game.masks()[0], int(game.seats[0])
        logs["wanted"] = True
        game.advance([action], logs)
        kept = {"count": int(logs["count"][0]), "entries": logs["entries"][0, : logs["count"][0]].copy()}
        # An env that is not strict plays the first legal action in place of an illegal one.
        self._steps.append(_Step(seat, game.actions[action if legal[action] else legal.argmax()], kept))

    def told_to(self, seat: int, now: Batch) -> str:
        """A line for each thing that the seat has seen, and in the private game for each of its own answers.

        Args:
            seat: Whose history.
            now: The game as the seat is shown it. The latest symbols are told as they stand there, since a benchmark
                may change what a seat hears of them.
        """
        if now.games.tobytes() != self._game.games.tobytes():
            raise CastleError("this game has no history: its position is not the one that its deal and actions lead to")
        settings = self._game.settings
        observer = seat if settings.is_private else None
        narrator = Narrator(settings.encoded, self._names, settings.is_private, observer)
        told, text = self._told.get(observer, (0, _HEADING))
        steps = self._steps[told:]
        if settings.signals:
            steps = _as_heard(steps, now.episodes["private"]["signals"][0])
        for step in steps:
            is_own = step.seat == observer and not step.action.startswith("signal_")  # those are told with the others'
            lines = [f"You answer {step.action}"] * is_own + [each.text for each in narrator.story(step.log)]
            text += "".join(f"\n{line}" for line in lines)
        self._told[observer] = len(self._steps), text
        return text


def _as_heard(steps: list[_Step], symbols: Any) -> list[_Step]:
    """The steps, with these symbols in the last round of signals. A symbol of 0 was not heard."""
    for place, step in reversed(list(enumerate(steps))):
        entries = step.log["entries"]
        if len(entries) and entries["event"][0] == Event.SIGNALLED:
            heard = entries.copy()
            heard["what"] = symbols[entries["seat"]]
            heard = heard[heard["what"] > 0]
            return [*steps[:place], step._replace(log={"count": len(heard), "entries": heard}), *steps[place + 1 :]]
    return steps
