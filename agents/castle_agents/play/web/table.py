"""The game as the server holds it: what each link is sent, and what it may do. Nothing here knows of HTTP."""

from __future__ import annotations

import secrets
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from castle_agents.play.hints import Adviser
from castle_agents.play.routine import DEFAULTS, kinds_in
from castle_agents.play.session import Frame, Session
from castle_agents.replay.drawing import filled_page, right_to_left_names, scene_data
from castle_agents.replay.page import page_html
from castle_agents.replay.review import Review
from castle_agents.replay.verdict import verdict
from castle_env.errors import CastleError
from castle_env.plain_text import printable
from castle_env.recording import Recording
from castle_env.render.words.rules import rules_of

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("server.js", "choosing.js", "story.js", "game.js")
_SECRET_BYTES = 16
_MOST_FRAMES = 40  # sent at once, to be played one after another
_FRAMES_OF_STORY = 40  # whose events a page that has just opened is told


class RefusedError(CastleError):
    """A request that does not fit the game as it stands. It has changed nothing."""


@dataclass(frozen=True)
class Link:
    """Whoever has `secret` plays these seats, and sees what `viewer` does."""

    secret: str
    seats: tuple[int, ...]
    viewer: int | None


class WebTable:
    """Its methods may be called from several threads at once."""

    def __init__(self, session: Session, adviser: Adviser, review: Callable[[Recording], Review]) -> None:
        """`review` makes the replay of the finished game."""
        if not session.people:
            raise CastleError("--web needs a seat for a human; to see policies play, use castle watch")
        if session.settings.is_private and adviser.sees_everything:
            raise CastleError("these hints come from a policy that sees every hand, which would give the others' away")
        self._session, self._adviser, self._review = session, adviser, review
        groups = [(seat,) for seat in session.people] if session.settings.is_private else [tuple(session.people)]
        self.links = [
            Link(secrets.token_urlsafe(_SECRET_BYTES), seats, session.viewer_of(seats[0])) for seats in groups
        ]
        self._lock = threading.Lock()
        self._judging = threading.Lock()  # hints and the verdict may take long, and must not hold up the game
        self._reviewed: tuple[str, Review] | None = None
        self._is_stuck = False

    def begin(self) -> None:
        """Play up to the first question for a person. A policy that fails before then raises its CastleError."""
        self._session.save()
        while self._session.advance():
            pass

    def link_with(self, secret: str) -> Link | None:
        """The link that has this secret, if any."""
        return next(
            (link for link in self.links if secrets.compare_digest(link.secret.encode(), secret.encode())), None
        )

    def page(self, link: Link) -> str:
        """The page, which holds nothing that changes or is hidden."""
        session, settings = self._session, self._session.settings
        with self._lock:
            names = [prisoner.name for prisoner in session.frames(link.viewer)[0].scene.prisoners]
            notes = session.symbol_notes
        data = {
            "title": printable(settings.pack.name),
            "playedAs": [names[seat] for seat in link.seats],
            "players": ["you" if seat in link.seats else name for seat, name in enumerate(session.players)],
            "rules": rules_of(settings),
            "symbolNotes": notes,
            "defaults": {kind: DEFAULTS[kind] for kind in kinds_in(settings.signals)},
            "rightToLeft": right_to_left_names(settings),
        }
        return filled_page(_ASSETS / "game.html", _ASSETS / "game.css", [_ASSETS / name for name in _SCRIPTS], data)

    def state(self, link: Link, seen: str) -> dict[str, Any]:
        """The table for a link, with a frame for each eventful step since the turn `seen`."""
        with self._lock:
            return self._state(link, seen)

    def move(self, link: Link, turn: str, action: int) -> dict[str, Any]:
        """Answer the question of `turn`, let the policies and defaults play on, and return the state."""
        with self._lock:
            seat = self._asked(link, turn)
            if all(choice.action != action for choice in self._session.question_for(seat).choices):
                raise RefusedError("That move is not one of your choices.")
            self._play_on(lambda: self._session.answer(seat, action))
            return self._state(link, turn)

    def take_back(self, link: Link, turn: str) -> dict[str, Any]:
        """Take back the link's last move, and return the state."""
        with self._lock:
            if turn != self._session.turn or not self._session.can_take_back(link.seats):
                raise RefusedError("There is no such move to take back.")
            self._play_on(lambda: self._session.take_back(link.seats))
            return self._state(link, turn)

    def set_defaults(self, link: Link, kinds: Sequence[str]) -> dict[str, Any]:
        """Choose which routine questions are answered for the link's seats, and return the state."""
        with self._lock:
            known, turn = kinds_in(self._session.settings.signals), self._session.turn
            if not set(kinds) <= set(known):
                raise RefusedError(f"The defaults are {', '.join(known)}.")
            self._session.set_defaults(link.seats, [kind for kind in known if kind in kinds])
            self._play_on(self._session.save)
            return self._state(link, turn)

    def hint(self, link: Link, turn: str) -> dict[str, Any]:
        """Advice on the question of `turn`."""
        with self._lock:
            seat = self._asked(link, turn)
            self._session.note_hint(seat)
            history = self._session.history
        with self._judging:
            try:
                return self._adviser.advise(history, seat)._asdict() | {"turn": turn}
            except CastleError as error:
                raise RefusedError(_told_to_the_host(error, "There is no hint")) from None

    def verdict(self) -> dict[str, Any]:
        """The headline of the finished game's verdict."""
        return {"headline": verdict(self._finished_review()).headline}

    def replay(self) -> str:
        """The finished game's replay page."""
        return page_html(self._finished_review())

    def _finished_review(self) -> Review:
        with self._lock:
            if not self._session.is_over:
                raise RefusedError("The replay opens once the game is over.")
            turn, recording = self._session.turn, self._session.recording
        with self._judging:
            if self._reviewed is None or self._reviewed[0] != turn:
                self._reviewed = turn, self._review(recording)
            return self._reviewed[1]

    def _asked(self, link: Link, turn: str) -> int:
        seats = [seat for seat in self._session.asked_people() if seat in link.seats]
        if turn != self._session.turn or not seats:
            raise RefusedError("That question has been answered already.")
        return seats[0]

    def _play_on(self, change: Callable[[], None]) -> None:
        """A policy can fail in the change itself, since one with memory watches every step."""
        self._is_stuck = False
        try:
            change()
            while self._session.advance():
                pass
        except CastleError as error:
            self._is_stuck = True
            _told_to_the_host(error, "The game cannot go on")

    def _state(self, link: Link, seen: str) -> dict[str, Any]:
        session, frames = self._session, self._session.frames(link.viewer)
        first = self._first_unseen(seen, len(frames))
        shown = [frame for frame in frames[first:-1] if frame.scene.happenings or frame.defaults][-_MOST_FRAMES:]
        scene = frames[-1].scene
        is_asked = any(seat in link.seats for seat in session.asked_people())
        if scene.seat is not None and not is_asked:
            scene = replace(scene, seat=None, question="Waiting for the others.")
        return {
            "turn": session.turn,
            "follows": first is not None,
            "story": [line for frame in frames[-_FRAMES_OF_STORY:] for line in _story(frame)],
            "frames": [_frame_data(frame) for frame in (shown if first is not None else ())],
            "now": _frame_data(replace(frames[-1], scene=scene)),
            "choices": [asdict(choice) for choice in scene.choices],
            "canTakeBack": session.can_take_back(link.seats),
            "defaults": session.play.defaults.get(link.seats[0], []),
            "hints": session.play.hints,
            "takenBack": len(session.play.taken_back),
            "isStuck": self._is_stuck,
        }

    def _first_unseen(self, seen: str, frames: int) -> int | None:
        """The frame after the one of turn `seen`. None if the game did not come here by way of that turn."""
        line = self._session.turn.rpartition(".")[0]
        return next((number + 1 for number in range(frames) if seen == f"{line}.{number}"), None)


def _story(frame: Frame) -> list[dict[str, Any]]:
    defaults = [{"text": words, "isDefault": True} for words in frame.defaults]
    return defaults + [{"text": each.text, "face": each.face, "roller": each.roller} for each in frame.scene.happenings]


def _frame_data(frame: Frame) -> dict[str, Any]:
    return scene_data(frame.scene) | {"happenings": _story(frame)}


def _told_to_the_host(error: CastleError, summary: str) -> str:
    """A policy's error may name the seed or its own hand, so it goes to the terminal, and a browser gets a summary."""
    print(printable(f"{summary}: {error}", keep_lines=True), file=sys.stderr, flush=True)
    return f"{summary}. The terminal that runs the game says why."
