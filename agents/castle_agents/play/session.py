"""One game of `castle play`, whichever way it is shown: its moves, its defaults, taking back, and saving."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from castle_agents.play.routine import Routine
from castle_agents.play.seating import shown_name, symbol_notes
from castle_agents.replay.played import HUMAN
from castle_agents.teams.team import Team
from castle_env.errors import CastleError, IllegalActionError
from castle_env.games import Batch
from castle_env.recording import Recording
from castle_env.recording.format import RecordedStep, TakenBack, WaitingAnswer, ending_of, snapshot_of
from castle_env.recording.making import recorded_step
from castle_env.render import scene_of
from castle_env.render.scene import LegalAction, Scene

DEFAULT = "default"  # who made a move that a person's routine answered
_SECONDS_DIGITS = 2


@dataclass(frozen=True)
class Frame:
    """The table as a step begins, and the answers that defaults gave for its viewer in the step before."""

    scene: Scene
    defaults: tuple[str, ...] = ()


class Session:
    """A game between moves. It is saved whenever it changes.

    A viewer is a person's seat in the private game, and None for those who see the whole table. The answers to a
    simultaneous step may come in any order. No viewer learns of them, or who has given one, until all are in.
    """

    def __init__(self, recording: Recording, team: Team, save: Callable[[Recording], None]) -> None:
        """Take up a recording where it stops. It must have a `play` part, whose policies are `team`'s."""
        assert recording.play
        self.play, self.settings = recording.play, recording.game_settings()
        self.people = [seat for seat, name in enumerate(self.play.seats) if name == HUMAN]
        self._first, self._team, self._save = recording, team, save
        self._hinted: set[int] = set()  # the people who have had a hint in this step
        self._insists: int | None = None  # the person who took this step back, and so wants to be asked it
        self._take_up(recording)

    @property
    def recording(self) -> Recording:
        """The game so far."""
        batch = self._match.batch
        end = snapshot_of(batch, 0, self._match.seat)
        changes = {"steps": list(self._steps), "end": end, "outcome": ending_of(batch), "play": self.play}
        return self._first.model_copy(update=changes)

    @property
    def history(self) -> list[Batch]:
        """The game before each action, and then as it is now."""
        return [*self._history, self._match.batch.select([0])]

    @property
    def is_over(self) -> bool:
        return bool(self._match.batch.finished[0])

    @property
    def turn(self) -> str:
        """Names the step under way. No name comes twice, even after moves are taken back."""
        return f"{len(self.play.taken_back)}.{self._whole_steps}"

    @property
    def players(self) -> list[str]:
        """Who plays each seat, as the people may be told."""
        return [shown_name(seat, self.play.secret_code) for seat in self.play.seats]

    @property
    def symbol_notes(self) -> list[str]:
        """What the policies' symbols mean."""
        names = [prisoner.name for prisoner in self._frames[None][0].scene.prisoners]
        return symbol_notes(self.play.seats, names, self.settings.signals, self.play.secret_code)

    def viewer_of(self, seat: int) -> int | None:
        """Whose frames the person in a seat is shown."""
        return seat if self.settings.is_private else None

    def frames(self, viewer: int | None) -> Sequence[Frame]:
        """One for each step so far, a simultaneous step counted once. The last is the table now."""
        return self._frames[viewer]

    def asked_people(self) -> list[int]:
        """Those from whom an answer is awaited."""
        answered = {answer.seat for answer in self.play.waiting}
        asked = () if self.is_over else self._match.asked_seats()
        return [seat for seat in asked if seat in self.people and seat not in answered]

    def question_for(self, seat: int) -> Scene:
        """The table as a person sees it, with their choices if they are asked."""
        return self._frames[self.viewer_of(seat)][-1].scene

    def answers_of(self, seat: int) -> list[str]:
        """The words of each answer that a person has given themselves, in order."""
        waiting = self._waiting_of([seat])
        return self._answers[seat] + ([self._choice(seat, waiting.action).words] if waiting else [])

    def answer(self, seat: int, action: int) -> None:
        """Make a person's move. Raises IllegalActionError, and changes nothing, unless it is theirs to make."""
        choices = self.question_for(seat).choices if seat in self.asked_people() else ()
        choice = next((each for each in choices if each.action == action), None)
        if choice is None:
            raise IllegalActionError("that move cannot be made now")
        self._hand_in(seat, choice, HUMAN, time.monotonic() - self._asked_at)

    def advance(self) -> bool:
        """Make one move that needs no person: a default's, or a policy's. Returns whether there was one."""
        if any(answer.seat == self._match.seat for answer in self.play.waiting):
            self._make_waiting_moves()
            return True
        for seat in self.asked_people():
            wanted = () if seat == self._insists else self.play.defaults.get(seat, ())
            if choice := self._routines[seat].answer(self._match.batch, self.question_for(seat), wanted):
                self._hand_in(seat, choice, DEFAULT, 0)
                return True
        if self.is_over or self._match.seat in self.people:
            return False
        batch, policy, began = self._match.batch, self.play.seats[self._match.seat], time.monotonic()
        thoughts, action = self._team.explain(batch, 0), int(self._team.act(batch, [0])[0])
        try:
            step = recorded_step(batch, action, *thoughts, by=policy, seconds=_rounded(time.monotonic() - began))
        except CastleError as error:
            raise CastleError(f"policy {policy}: explain: {error}") from None
        self._asked_at += time.monotonic() - began  # nobody could answer meanwhile
        self._make(step)
        self.save()
        return True

    def note_hint(self, seat: int) -> None:
        """Mark the game, and this person's next move, as hinted."""
        if seat not in self._hinted:
            self._hinted.add(seat)
            self._note(hints=self.play.hints + 1)
            self.save()

    def can_take_back(self, seats: Collection[int]) -> bool:
        """Whether these people have a move to take back. A private game's end shows every hand, and so is final."""
        if self.is_over and self.settings.is_private:
            return False
        return bool(self._waiting_of(seats)) or self._last_move_of(seats) is not None

    def take_back(self, seats: Collection[int]) -> None:
        """Return to the last question that one of these people answered themselves. The dice to come stay the same."""
        if not self.can_take_back(seats):
            raise IllegalActionError("there is no move to take back")
        number = self._last_move_of(seats)
        if answer := self._waiting_of(seats):
            taken = TakenBack(seat=answer.seat, step=len(self._steps), actions=[answer.action])
            self._note(waiting=[each for each in self.play.waiting if each != answer])
        elif number is not None:
            undone = self._steps[number:]
            taken = TakenBack(seat=undone[0].position.seat, step=number, actions=[step.action for step in undone])
            waiting, whole_steps = self.play.waiting, self._whole_steps
            self._note(waiting=[])
            self._take_up(self.recording.model_copy(update={"steps": self._steps[:number], "end": undone[0].position}))
            self._note(waiting=waiting if self._whole_steps == whole_steps else [])
        self._note(taken_back=[*self.play.taken_back, taken])
        self._insists, self._asked_at = taken.seat, time.monotonic()
        self.save()

    def set_defaults(self, seats: Collection[int], kinds: Sequence[str]) -> None:
        """Say which kinds of routine question are answered for these people from now on. The next save keeps it."""
        self._note(defaults=self.play.defaults | {seat: list(kinds) for seat in seats})

    def save(self) -> None:
        """Write the game as it stands."""
        self._save(self.recording)

    @property
    def _whole_steps(self) -> int:
        return int(self._match.batch.episodes["steps"][0])

    def _note(self, **changes: Any) -> None:
        self.play = self.play.model_copy(update=changes)

    def _take_up(self, recording: Recording) -> None:
        """Play a recording again, for the frames, the routines and the policies' memories."""
        viewers = [None, *self.people] if self.settings.is_private else [None]
        self._frames: dict[int | None, list[Frame]] = {viewer: [] for viewer in viewers}
        self._routines = {seat: Routine(seat) for seat in self.people}
        self._answers: dict[int, list[str]] = {seat: [] for seat in self.people}
        self._steps: list[RecordedStep] = []
        self._history: list[Batch] = []
        self._answered_by_default: list[tuple[int, str]] = []
        self._team.reset([True])
        for step, match in zip([*recording.steps, None], recording.replay(), strict=True):
            self._match = match
            self._begin_step_if_new()
            if step:
                self._before(step)
        for answer in self.play.waiting:
            choices = self.question_for(answer.seat).choices if answer.seat in self.people else ()
            if answer.seat < self._match.seat or answer.action not in (choice.name for choice in choices):
                raise CastleError(f"the recording's waiting answer {answer.action!r} is not open to seat {answer.seat}")

    def _hand_in(self, seat: int, choice: LegalAction, by: str, seconds: float) -> None:
        hinted = seat in self._hinted or None
        answer = WaitingAnswer(seat=seat, action=choice.name, by=by, seconds=_rounded(seconds), hinted=hinted)
        self._note(waiting=[*self.play.waiting, answer])
        self._make_waiting_moves()

    def _make_waiting_moves(self) -> None:
        """The game takes answers in seat order."""
        while answer := next((each for each in self.play.waiting if each.seat == self._match.seat), None):
            batch, about = self._match.batch, answer.model_dump(include={"by", "seconds", "hinted"})
            self._make(recorded_step(batch, batch.actions.index(answer.action), None, None, **about))
            self._note(waiting=[each for each in self.play.waiting if each.seat != answer.seat])
        self.save()

    def _make(self, step: RecordedStep) -> None:
        self._before(step)
        self._match.step(self._match.batch.actions.index(step.action))
        self._begin_step_if_new()

    def _before(self, step: RecordedStep) -> None:
        batch, seat = self._match.batch, step.position.seat
        self._team.watch(batch)
        self._team.witness(batch, [0], [batch.actions.index(step.action)])
        self._steps.append(step)
        self._history.append(batch.select([0]))
        if seat in self.people:
            scene = self.question_for(seat)
            choice = self._choice(seat, step.action)
            if step.by == DEFAULT:
                self._answered_by_default.append((seat, f"{scene.prisoners[seat].name}, by default: {choice.words}"))
            else:
                self._answers[seat].append(choice.words)
                self._routines[seat].note(batch, scene, choice)

    def _choice(self, seat: int, name: str) -> LegalAction:
        return next(choice for choice in self.question_for(seat).choices if choice.name == name)

    def _begin_step_if_new(self) -> None:
        if len(self._frames[None]) > self._whole_steps:
            return
        for viewer, frames in self._frames.items():
            scene = scene_of(self._match.batch, 0, self._match.log, frames[-1].scene if frames else None, viewer)
            defaults = tuple(words for seat, words in self._answered_by_default if viewer in (None, seat))
            frames.append(Frame(replace(scene, step=self._whole_steps), defaults))
        self._answered_by_default, self._hinted, self._insists = [], set(), None
        self._asked_at = time.monotonic()

    def _waiting_of(self, seats: Collection[int]) -> WaitingAnswer | None:
        return next((each for each in self.play.waiting if each.seat in seats and each.by == HUMAN), None)

    def _last_move_of(self, seats: Collection[int]) -> int | None:
        """A move without `by`, as in a recording that was taken up, counts as its seat's own."""
        steps = reversed(list(enumerate(self._steps)))
        return next(
            (number for number, step in steps if step.position.seat in seats and step.by in (HUMAN, None)), None
        )


def _rounded(seconds: float) -> float:
    return round(max(seconds, 0), _SECONDS_DIGITS)
