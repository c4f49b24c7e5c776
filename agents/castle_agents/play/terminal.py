"""A session in the terminal."""

from __future__ import annotations

import textwrap
from typing import Any

from castle_agents.play.hints import Adviser, Hint
from castle_agents.play.session import Session
from castle_env.errors import CastleError
from castle_env.plain_text import printable
from castle_env.render.scene import Scene
from castle_env.render.text import WIDTH, brief_lines, event_lines, say, table_lines
from castle_env.render.words.rules import rules_of


class Terminal:
    """Tells what happens and asks the people, who share one screen."""

    def __init__(self, session: Session, adviser: Adviser) -> None:
        if session.settings.is_private and len(session.people) > 1:
            raise CastleError(
                "one terminal cannot keep two people's hands apart, so a private game seats one human; "
                "add --web for a link each"
            )
        self._session, self._adviser = session, adviser
        self._viewer = session.viewer_of(session.people[0]) if session.people else None
        self._frames_told = len(session.frames(self._viewer)) - 1
        self._card_shown: Any = None
        self._items_shown: Any = None

    def play(self) -> None:
        """Play until the game ends or the people leave."""
        session = self._session
        session.save()
        prisoners = session.frames(None)[0].scene.prisoners
        seating = ", ".join(f"{each.name} ({name})" for each, name in zip(prisoners, session.players, strict=True))
        say(printable(f"{session.settings.pack.name}, seed {session.recording.game.seed}: {seating}"))
        if session.people and session.symbol_notes:
            say(self._notes())
        try:
            while self._tell_news():
                if not session.advance():
                    self._ask(session.asked_people()[0])
        except (EOFError, KeyboardInterrupt):
            say("\nYou leave the castle unfinished.")
        else:
            say("\n".join(["", *table_lines(session.frames(None)[-1].scene)]))  # at the end nothing is hidden

    def _tell_news(self) -> bool:
        """Returns whether the game goes on."""
        frames = self._session.frames(self._viewer)
        for frame in frames[self._frames_told :]:
            for line in (*(f"({words})" for words in frame.defaults), *event_lines(frame.scene)):
                say(line)
        self._frames_told = len(frames)
        return not self._session.is_over

    def _notes(self) -> str:
        return "\n".join(textwrap.fill(note, WIDTH) for note in self._session.symbol_notes)

    def _ask(self, seat: int) -> None:
        """Ask until a move is made or taken back. Leaving raises EOFError or KeyboardInterrupt."""
        session, scene = self._session, self._session.question_for(seat)
        numbered = {str(number): choice for number, choice in enumerate(scene.choices, 1)}
        choices = [f"  {number}. {choice.words}" for number, choice in numbered.items()]
        table = table_lines(scene) if self._has_news_for_the_table(scene) else brief_lines(scene)
        say("\n".join(["", *table, *choices]))
        numbers = f"1-{len(numbered)}" if len(numbered) > 1 else "1"
        while True:
            say(f"Choose {numbers}, or (h)int, (u)ndo, (r)ules, (t)able, (q)uit > ", end="")
            try:
                answer = input().strip().lower().rstrip(".")
            except UnicodeDecodeError:
                answer = ""
            match answer:
                case _ if answer in numbered:
                    say("")
                    session.answer(seat, numbered[answer].action)
                    return
                case "u" | "undo" | "b" | "back" if session.can_take_back(session.people):
                    session.take_back(session.people)
                    self._frames_told, self._items_shown = len(session.frames(self._viewer)), None
                    say("The last move is taken back.")
                    return
                case "u" | "undo" | "b" | "back":
                    say("There is no move to take back.")
                case "h" | "hint":
                    say(self._hint(seat, scene))
                case "r" | "rules" | "?" | "help":
                    say(f"{rules_of(session.settings)}\n{self._notes()}".rstrip())
                case "t" | "table":
                    say("\n".join(["", *table_lines(scene), *choices]))
                case "q" | "quit" | "exit":
                    raise EOFError
                case _:
                    say("That is not one of the choices.")

    def _has_news_for_the_table(self, scene: Scene) -> bool:
        """Whether there is a card or an item that the whole table has not yet been printed with."""
        card = (scene.cleared, scene.card.name) if scene.card and not scene.card.cleared else self._card_shown
        items = {item for prisoner in scene.prisoners for item in (*prisoner.hands, *prisoner.incoming)}
        has_news = self._items_shown is None or card != self._card_shown or not items <= self._items_shown
        self._card_shown, self._items_shown = card, items | set(scene.drawn) | (self._items_shown or set())
        return has_news

    def _hint(self, seat: int, scene: Scene) -> str:
        self._session.note_hint(seat)
        try:
            return _hint_text(self._adviser.advise(self._session.history, seat), scene)
        except CastleError as error:  # not worth ending a game for
            return f"There is no hint: {printable(str(error), keep_lines=True)}"


def _hint_text(hint: Hint, scene: Scene) -> str:
    numbered = list(enumerate(scene.choices, 1))
    lines = [
        f"Hint from {hint.source}: {number}. {each.words}" for number, each in numbered if each.action == hint.action
    ]
    if hint.chances:
        lines.append(f"The {'exact' if hint.exact else 'estimated'} chance of winning after each choice:")
        lines += [f"  {number}. {hint.chances[each.action]:7.2%}  {each.words}" for number, each in numbered]
    return "\n".join(lines)
