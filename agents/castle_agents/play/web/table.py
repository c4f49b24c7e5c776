"""The game as the server holds it: what each link is sent, and what it may do. Nothing here knows of HTTP."""

from __future__ import annotations

import secrets
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from castle_agents.play.hints import Adviser, Hint, JudgeAdviser
from castle_agents.play.routine import DEFAULTS, kinds_in
from castle_agents.play.session import Frame, Session
from castle_agents.play.web.thinking import Thinker
from castle_agents.progress import work_under_way
from castle_agents.replay.drawing import filled_page, right_to_left_names, scene_data
from castle_agents.replay.page import page_html
from castle_agents.replay.review import Review
from castle_agents.replay.verdict import verdict
from castle_env.errors import CastleError
from castle_env.plain_text import printable
from castle_env.recording import Recording
from castle_env.render.words.cards import counted
from castle_env.render.words.rules import rules_of

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("server.js", "choosing.js", "story.js", "game.js")
_SECRET_BYTES = 16
_MOST_FRAMES = 40  # sent at once, to be played one after another
_FRAMES_OF_STORY = 40  # whose events a page that has just opened is told
_SECONDS_TO_WAIT = 0.5  # for a hint or a verdict. A browser has only six connections, so none may be held for long
_UNDONE_EVENTS_TOLD = 4


class RefusedError(CastleError):
    """A request that does not fit the game as it stands. It has changed nothing."""


@dataclass(frozen=True)
class Link:
    """Whoever has `secret` plays these seats, and sees what `viewer` does."""

    secret: str
    seats: tuple[int, ...]
    viewer: int | None


class WebTable:
    """Its methods may be called from several threads at once. One must keep calling `thinker.think`."""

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
        self.thinker = Thinker()
        self._lock = threading.Lock()
        self._notices: dict[Link, list[str]] = {link: [] for link in self.links}  # until the link's next move
        self._is_stuck = False

    def begin(self) -> None:
        """Play up to the first question for a person. A policy that fails before then raises its CastleError."""
        self._session.save()
        while self._session.advance():
            pass
        if isinstance(self._adviser, JudgeAdviser) and (asked := self._session.asked_people()):
            self._start_hint(asked[0])  # the verdict needs the judge anyway, so it gets ready while people play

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
            self._notices[link].clear()
            self._play_on(lambda: self._session.answer(seat, action))
            return self._state(link, turn)

    def take_back(self, link: Link, turn: str) -> dict[str, Any]:
        """Take back the link's last move, and return the state."""
        with self._lock:
            if turn != self._session.turn or not self._session.can_take_back(link.seats):
                raise RefusedError("There is no such move to take back.")
            self._play_on(lambda: self._take_back_and_tell(link))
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

    def hint(self, link: Link, turn: str) -> dict[str, Any] | None:
        """Advice on the question of `turn`, or None while that is being worked out."""
        with self._lock:
            hint = self._start_hint(self._asked(link, turn))
        if not _is_ready(hint, "There is no hint"):
            return None
        with self._lock:
            self._session.note_hint(self._asked(link, turn))
        return hint.result()._asdict()

    def verdict(self) -> dict[str, Any] | None:
        """The headline of the finished game's verdict, or None while that is being worked out."""
        review = self._start_review()
        return {"headline": verdict(review.result()).headline} if _is_ready(review, "There is no verdict") else None

    def replay(self) -> str:
        """The finished game's replay page."""
        return page_html(self._start_review().result())

    def progress(self) -> dict[str, Any]:
        """What a slow move, hint or verdict is waiting for, if that is known. It never waits itself."""
        return {"words": work_under_way()}

    def _start_hint(self, seat: int) -> Future[Hint]:
        history = self._session.history
        return self.thinker.start((self._session.turn, seat), lambda: self._adviser.advise(history, seat))

    def _start_review(self) -> Future[Review]:
        with self._lock:
            if not self._session.is_over:
                raise RefusedError("The replay opens once the game is over.")
            recording = self._session.recording
            return self.thinker.start(self._session.turn, lambda: self._review(recording))

    def _take_back_and_tell(self, link: Link) -> None:
        """Each other link is told only of what it had seen, since the move itself may be a secret."""
        session = self._session
        others = [other for other in self.links if other is not link]
        before = {other: (session.frames(other.viewer), session.answers_of(other.seats[0])) for other in others}
        session.take_back(link.seats)
        self._notices[link].clear()
        name = session.frames(None)[0].scene.prisoners[link.seats[0]].name
        for other, (frames, answers) in before.items():
            events = [event for frame in frames[len(session.frames(other.viewer)) :] for event in frame.scene.events]
            undone = answers[len(session.answers_of(other.seats[0])) :]
            if events or undone:
                self._notices[other].append(_notice(name, events, undone))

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
            "notices": list(self._notices[link]),
            "isStuck": self._is_stuck,
        }

    def _first_unseen(self, seen: str, frames: int) -> int | None:
        """The frame after the one of turn `seen`. None if the game did not come here by way of that turn."""
        line = self._session.turn.rpartition(".")[0]
        return next((number + 1 for number in range(frames) if seen == f"{line}.{number}"), None)


def _is_ready(work: Future[Any], summary: str) -> bool:
    """Waits a moment for it. Work that failed is refused, with the `summary`."""
    if not wait([work], _SECONDS_TO_WAIT).done:
        return False
    if isinstance(error := work.exception(), CastleError):
        raise RefusedError(_told_to_the_host(error, summary))
    return True


def _notice(name: str, events: Sequence[str], answers: Sequence[str]) -> str:
    sentences = [f"{name} took a move back."]
    if events:
        rest = len(events) - _UNDONE_EVENTS_TOLD
        sentences.append(
            f"Undone: {'; '.join(events[:_UNDONE_EVENTS_TOLD])}{f'; and {rest} more' if rest > 0 else ''}."
        )
    if answers:
        sentences.append(f"You lose {counted(len(answers), 'answer')}: {'; '.join(answers)}.")
    return " ".join(sentences)


def _story(frame: Frame) -> list[dict[str, Any]]:
    defaults = [{"text": words, "isDefault": True} for words in frame.defaults]
    return defaults + [{"text": each.text, "face": each.face, "roller": each.roller} for each in frame.scene.happenings]


def _frame_data(frame: Frame) -> dict[str, Any]:
    return scene_data(frame.scene) | {"happenings": _story(frame)}


def _told_to_the_host(error: CastleError, summary: str) -> str:
    """A policy's error may name the seed or its own hand, so it goes to the terminal, and a browser gets a summary."""
    print(printable(f"{summary}: {error}", keep_lines=True), file=sys.stderr, flush=True)
    return f"{summary}. The terminal that runs the game says why."
