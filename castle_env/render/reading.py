"""Reads a game's record and its event log into a `Scene`. It reads no observation, so it serves every env version."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from castle_env.engine.actions import PASS
from castle_env.engine.events import Event, Log
from castle_env.engine.state import DECISION_PHASES, TRADE_PHASES, Phase
from castle_env.games import Batch
from castle_env.packs.codes import BETWEEN_CARDS, FACES, TRAITS
from castle_env.plain_text import printable
from castle_env.render.amounts import Amounts, amounts_of
from castle_env.render.art import PORTRAITS
from castle_env.render.log import ROLLS, LoggedEvent, entries_of
from castle_env.render.scene import Ending, Prisoner, Scene, ShownCard, ShownItem, Situation
from castle_env.render.words import cards as words
from castle_env.render.words.decisions import Decision
from castle_env.render.words.events import Narrator

_ENDINGS: dict[int, Ending] = {Phase.WON: "won", Phase.LOST: "lost"}
_ENDING_HEADLINES = {"won": "Escaped", "lost": "Lost", "truncated": "Out of steps"}


@dataclass
class _LastRound:
    """What a prisoner last did with their die. The record forgets a roll as soon as it is final."""

    roll: str = ""
    shielded: bool = False
    resting: bool = False


def scene_of(
    batch: Batch, row: int, log: Log | None = None, earlier: Scene | None = None, observer: int | None = None
) -> Scene:
    """The table of one game in a batch.

    `log` holds the events since its last action. With `earlier`, the scene before that action, final rolls and a
    cleared card stay in view. In a private game, the scene of an `observer` holds only what that seat sees.
    """
    return _Reader(batch.alone(row), observer if batch.settings.is_private else None).scene(log, earlier)


class _Reader:
    def __init__(self, one: Batch, observer: int | None) -> None:
        self._one, self._observer = one, observer
        self._game, self._encoded = one.games[0], one.settings.encoded
        self._step: Any = self._encoded.sources[self._game["step"]]
        self._cast = [self._encoded.pack.cast[number] for number in self._game["character"][: self._game["size"]]]
        self._names = [printable(character.name) for character in self._cast]
        self._next_seat = int(one.seats[0])
        self._outcome = _ENDINGS.get(self._game["phase"], "truncated" if one.finished[0] else None)
        self._private = one.episodes[0]["private"] if one.settings.is_private else None
        self._legal = one.legal_by_seat()[0].tolist()

        voters = 0 if self._private is None else int(self._private["voters"])
        is_decision = not self._outcome and self._game["phase"] in DECISION_PHASES
        askable = (voters or 1 << self._next_seat) if is_decision else 0
        self._asked = [seat for seat in range(len(self._cast)) if askable >> seat & 1]
        self._decisions = {
            seat: self._decision(seat) for seat in self._asked if self._sees(seat) and self._legal[seat] != 1 << PASS
        }

    def scene(self, log: Log | None, earlier: Scene | None) -> Scene:
        game, entries = self._game, entries_of(log)
        situation, headline = self._situation()
        seat = min(self._decisions, default=None)
        rounds = _last_rounds(len(self._cast), entries, earlier)
        portraits = _portraits([character.name for character in self._cast])
        need = words.needs_of(self._step) * max(self._amounts(0).tally_missing, 1) if situation == "test" else ()
        return Scene(
            step=int(self._one.actions_taken[0]),
            is_private=self._private is not None,
            observer=self._observer,
            situation=situation,
            headline=headline,
            place=self._place(),
            cleared=int(game["cleared"]),
            length=int(game["length"]),
            card=self._card(entries, earlier),
            enemy=tuple(trait for trait, count in zip(TRAITS, game["enemy"], strict=True) for _ in range(count)),
            need=need,
            options=tuple(map(words.option_words, self._step.choice)) if game["phase"] == Phase.CHOOSE else (),
            drawn=self._items(game["drawn"]) if self._sees(game["you"]) else (),
            prisoners=tuple(map(self._prisoner, range(len(self._cast)), rounds, portraits)),
            seat=seat,
            question=self._statement() if seat is None else self._decisions[seat].question(),
            happenings=Narrator(self._encoded, self._names, self._private is not None, self._observer).story(log),
            outcome=self._outcome,
        )

    def _sees(self, seat: int) -> bool:
        """Whether a seat's private side is in view."""
        return self._observer in (None, seat)

    def _amounts(self, seat: int) -> Amounts:
        amounts = amounts_of(self._one.games, self._encoded, seat)
        return amounts if self._sees(amounts.mender) else amounts._replace(mending=0)

    def _decision(self, seat: int) -> Decision:
        signalling = self._private is not None and bool(self._private["signalling"])
        return Decision(self._game, seat, self._encoded, self._names, self._amounts(seat), signalling)

    def _place(self) -> str:
        game = self._game
        number = min(game["cleared"] + 1, game["length"])
        where = f"{'Before card' if game['step'] == BETWEEN_CARDS else 'Card'} {number} of {game['length']}"
        return where + (", the boss" if number == game["length"] else "")

    def _situation(self) -> tuple[Situation, str]:
        game, step = self._game, self._step
        if self._outcome:
            return self._outcome, _ENDING_HEADLINES[self._outcome]
        if game["phase"] in (Phase.TURN, Phase.DRAW_CARD):
            return "door", "The next door"
        if game["phase"] in (*TRADE_PHASES, Phase.DRAW_ITEM):
            return "trade", "Trading"
        if game["phase"] == Phase.CHOOSE:
            return "choice", "A choice"
        if game["phase"] == Phase.PAY:
            return "trade", "The price is one item"
        if game["fighters"]:
            return "fight", f"Fight: {words.fight_terms(step.fight)}"
        if step.tally:
            left = words.counted(game["tally_attempts"] if game["tally_rollers"] else step.tally.attempts, "attempt")
            return "test", f"Tally: {self._amounts(0).tally_missing} missing, {left} left"
        if step.test:
            # How many attempts a roller has used would tell the others what it rolled.
            if game["attempts"] and not self._sees(self._next_seat):
                return "test", f"Test: {words.counted(step.test.attempts, 'attempt')}"
            return "test", f"Test: {words.counted(game['attempts'] or step.test.attempts, 'attempt')} left"
        return "peril", words.step_words(step)

    def _statement(self) -> str:
        """What stands in the question's place where there is none."""
        if self._outcome == "lost":
            dead = int(self._game["health"][: len(self._cast)].argmin())
            return f"The game is lost: {self._names[dead] if self._sees(dead) else 'another prisoner'} has died."
        if self._outcome:
            return (
                "The game is won: everyone escapes."
                if self._outcome == "won"
                else "The game stopped at its step limit."
            )
        awaited = [self._names[seat] for seat in self._asked if seat != self._observer]
        return f"Waiting for {words.listed(awaited)}." if awaited else "Chance decides what comes next."

    def _card(self, entries: Sequence[LoggedEvent], earlier: Scene | None) -> ShownCard | None:
        row = int(self._game["step"])
        number = int(self._encoded.record[0]["steps"][row]["card"])
        if row == BETWEEN_CARDS:
            cleared = [entry.what for entry in entries if entry.event == Event.CLEARED]
            if not cleared:
                return earlier.card if earlier else None
            number = cleared[-1]
        source, lines = self._encoded.cards[number], words.card_lines(self._encoded, number, row)
        card = ShownCard(printable(source.name), printable(" ".join(source.text.split())), lines)
        return replace(card, cleared=row == BETWEEN_CARDS or self._outcome == "won")

    def _items(self, numbers: Any) -> tuple[ShownItem, ...]:
        return tuple(words.item_words(self._encoded.items[number]) for number in numbers.tolist() if number)

    def _prisoner(self, seat: int, last: _LastRound, portrait: str) -> Prisoner:
        game, private, is_seen = self._game, self._private, self._sees(seat)
        fighting, resting, shielded = (bool(game[seats] >> seat & 1) for seats in ("fighters", "resting", "shielded"))
        open_roll = FACES[game["face"][seat]]
        if not is_seen:
            open_roll, shielded, last = "", False, _LastRound(resting=last.resting)
        signal = 0 if private is None else int(private["signals"][seat])
        bystander = bool(game["fighters"] and not fighting)
        decision = self._decisions.get(seat)
        answer = ""
        if private is not None and is_seen and seat in self._asked and not decision:
            answer = self._one.actions[private["answers"][seat]]
        status = [
            f"signal {signal}" if signal else "",
            f"shows {open_roll}" if open_roll else last.roll and f"rolled {last.roll}",
            "shielded" if shielded else "was shielded" * last.shielded,
            "resting" if resting else "rested" * last.resting,
            "out of this fight" * bystander,
        ]
        return Prisoner(
            name=self._names[seat],
            agent=f"player_{seat}",
            portrait=portrait,
            die=self._cast[seat].die,
            health=int(game["health"][seat]) if is_seen else None,
            full_health=int(game["full_health"]),
            hands=self._items(game["hands"][seat]) if is_seen else (),
            incoming=self._items(game["inbox"][seat]) if is_seen else (),
            roll=open_roll or last.roll,
            shielded=shielded or last.shielded,
            resting=resting or last.resting,
            bystander=bystander,
            signal=signal,
            status=", ".join(filter(None, status)),
            you=bool(seat == game["you"] and game["step"] != BETWEEN_CARDS),
            asked=seat in self._asked,
            choices=decision.choices(self._one.actions, self._legal[seat]) if decision else (),
            answer=answer,
        )


def _portraits(names: Sequence[str]) -> list[str]:
    """A standard character has its own. The others take those that are left, so that no two in a party look alike."""
    own = [name.lower() if name in map(str.title, PORTRAITS) else "" for name in names]
    free = (portrait for portrait in PORTRAITS if portrait not in own)
    return [portrait or next(free) for portrait in own]


def _last_rounds(size: int, entries: Sequence[LoggedEvent], earlier: Scene | None) -> list[_LastRound]:
    rounds = [_LastRound() for _ in range(size)]
    if earlier:
        rounds = [_LastRound(each.roll, each.shielded, each.resting) for each in earlier.prisoners]
    rester = None
    for event, seat, what, _ in entries:
        if event == Event.RESTED:
            rester = seat
        elif event in (Event.TURNED, Event.ENEMY_APPEARED, Event.ROUND_BEGAN, Event.TALLYING):
            rounds, rester = [_LastRound(resting=place == rester) for place in range(size)], None
        elif event in ROLLS:
            rounds[seat] = _LastRound(FACES[what])
        elif event == Event.SHIELDED:
            rounds[seat].shielded = True
    return rounds
