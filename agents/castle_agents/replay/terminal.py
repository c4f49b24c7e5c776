"""Steps through a review in the terminal."""

from __future__ import annotations

from collections.abc import Iterator

from castle_agents.replay.review import Moment, Review, points
from castle_env.render.text import event_lines, say, table_lines

_KEYS = """\
Enter  next step       b  back a step       NUMBER  go to that step      e  the end
c      next card       p  previous card     o       the observation      q  quit
m      next mistake    w  worst mistake"""
_LISTED_MISTAKES = 5


def overview(review: Review) -> str:
    lines = [review.title, review.summary]
    if review.solved:
        mistakes = review.mistakes
        lines.append(f"Mistakes: {len(mistakes)}" + ". The worst, by the win probability lost:" * bool(mistakes))
        for step in mistakes[:_LISTED_MISTAKES]:
            moment = review.moments[step]
            assert moment.taken
            lines.append(f"  step {step}, {points(moment.cost)}. {moment.scene.question} {moment.taken.words}")
    return "\n".join(lines)


def print_all(review: Review, first: int = 0) -> None:
    for step in range(first, len(review.moments)):
        say(_step_text(review, step))
    say(f"\n{overview(review)}")


def browse(review: Review, step: int = 0) -> None:
    say(f"{overview(review)}\n\n{_KEYS}\n{_step_text(review, step)}")
    while True:
        try:
            say(f"step {step} (? for keys)> ", end="")
            command = input().strip().lower()
        except (EOFError, KeyboardInterrupt):
            say("")
            return
        except UnicodeDecodeError:
            command = "?"
        if command in ("q", "quit"):
            return
        target = _destination(review, step, command)
        if isinstance(target, int):
            step = target
        say(target if isinstance(target, str) else _step_text(review, step))


def _destination(review: Review, step: int, command: str) -> int | str:
    """The step that a command leads to, or what to say instead."""
    last = len(review.moments) - 1
    if command.isdecimal():
        return int(command) if len(command) < 10 and int(command) <= last else f"The steps go from 0 to {last}."
    if command in ("m", "w") and not review.mistakes:
        return "There were no mistakes." if review.solved else "This game is not solved, so no mistakes are marked."
    match command:
        case "" | "n":
            return step + 1 if step < last else "That was the last step. Type q to quit."
        case "b":
            return max(step - 1, 0)
        case "e":
            return last
        case "c":
            return min((start for start in review.card_starts if start > step), default=last)
        case "p":
            return max((start for start in review.card_starts if start < step), default=0)
        case "m":
            return min((each for each in review.mistakes if each > step), default=min(review.mistakes))
        case "w":
            return review.mistakes[0]
        case "o":
            return "\n".join(f"  {name} = {value:g}" for name, value in review.moments[step].fields().items())
    return _KEYS


def _step_text(review: Review, step: int) -> str:
    moment = review.moments[step]
    head = f"\nStep {step} of {len(review.moments) - 1}"
    return "\n".join([head, *event_lines(moment.scene), *table_lines(moment.scene), *_decision_lines(moment)])


def _decision_lines(moment: Moment) -> Iterator[str]:
    for choice in moment.scene.choices:
        columns = (("policy", moment.probabilities), ("wins", moment.win_after))
        figures = "".join(f"{label} {known[choice.name]:7.2%}  " for label, known in columns if choice.name in known)
        yield f"  {'->' if choice == moment.taken else '  '} {figures}{choice.words} ({choice.name})"
    if moment.value is not None:
        yield f"  The policy's value: {moment.value:.3f}"
    if moment.cost:
        yield f"  MISTAKE: it cost {points(moment.cost)} of win probability"
