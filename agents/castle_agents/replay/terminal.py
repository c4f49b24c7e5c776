"""Steps through a review in the terminal."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len, set_cell_size

from castle_agents.replay.observations import owner
from castle_agents.replay.review import Moment, Review
from castle_agents.replay.verdict import Finding, news_heading, provenance, remark, verdict
from castle_agents.reports.tables import Table
from castle_env.render.text import WIDTH, say, table_lines
from castle_env.render.words.cards import listed

_KEYS = """\
Enter  next step       b  back a step      NUMBER  go to that step    e  the end
c      next card       p  previous card    o [WORDS] the observation  v  the verdict
m      next mistake    w  worst mistake    q  quit"""
_BEFORE_THE_FIRST = -1


def verdict_text(review: Review, *, cards: bool = True) -> str:
    """The verdict, and with `cards` a line for each card."""
    found = verdict(review)
    blocks = [
        [review.title, review.summary],
        [f"WARNING: {found.alarm.words}"] if found.alarm else [],
        [f"{found.headline} {found.basis}".strip(), *_finding_lines(found.ledger)],
        ["The moments that mattered most", *_finding_lines(found.key_moments)] if found.key_moments else [],
        found.cards.text().splitlines() if cards and found.cards.rows else [],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def _finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    for finding in findings:
        head = f"  {finding.label:<12} {finding.figure:>6}  "
        yield from textwrap.wrap(finding.words, WIDTH, initial_indent=head, subsequent_indent=" " * len(head))


def print_all(review: Review, first: int = 0) -> None:
    """Print the verdict, and every step from `first` on."""
    say(verdict_text(review))
    for step in range(first, len(review.moments)):
        say(_step_text(review, step))
    say(f"\n{verdict_text(review, cards=False)}")  # all that a terminal still shows


def browse(review: Review, first: int = 0) -> None:
    """Go through the steps by key. Step 0 waits for one, so that it does not push the verdict off the screen."""
    say(f"{verdict_text(review)}\n\n{_KEYS}")
    step = first or _BEFORE_THE_FIRST
    if first:
        say(_step_text(review, step))
    while True:
        try:
            say(f"{'verdict' if step == _BEFORE_THE_FIRST else f'step {step}'} (? for keys)> ", end="")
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
        return "No mistake was found." if review.judge else "This game is not judged, so no mistakes are marked."
    if command.partition(" ")[0] == "o":
        return _observation_text(review, max(step, 0), command[1:].strip())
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
        case "v":
            return verdict_text(review)
    return _KEYS


def _observation_text(review: Review, step: int, wanted: str) -> str:
    """The fields that have all of these words, or without any, those that are not zero or have just become so."""
    layout = review.games.version.layout
    moment = review.moments[step]
    now = moment.observation
    before = review.moments[step if moment.last_decision is None else moment.last_decision].observation
    rows = []
    for index, (name, meaning, unit) in enumerate(zip(layout.names, layout.meanings, layout.units, strict=True)):
        changed, field = now[index] != before[index], f"{name} {owner(name, moment)}".strip()
        matches = all(word in f"{index} {field} {meaning}".lower() for word in wanted.split())
        if matches if wanted else now[index] or changed:
            was = f"{before[index] * unit:.4g}" if changed else ""
            rows.append([f"{index:>3} {field}", f"{now[index]:.6g}", f"{now[index] * unit:.4g}", was, meaning])
    table = Table("", ["Index and field", "Input", "Plain", "Was"], [row[:-1] for row in rows]).text().splitlines()
    meanings = ["Meaning", "-------", *(row[-1] for row in rows)]
    lines = (
        set_cell_size(line, cell_len(table[1])) + f"  {words}" for line, words in zip(table, meanings, strict=True)
    )
    return "\n".join(["Input is what the policy received: the plain value divided by the field's unit.", *lines])


def _step_text(review: Review, step: int) -> str:
    moment = review.moments[step]
    head = f"\nStep {step} of {len(review.moments) - 1}"
    return "\n".join([head, *_news_lines(moment), *table_lines(moment.scene), *_decision_lines(moment)])


def _news_lines(moment: Moment) -> Iterator[str]:
    if not moment.scene.is_private or not moment.taken:
        yield from (f"* {happening.text}" for happening in moment.news)
        return
    yield f"{news_heading(moment)}:"
    for happening in moment.news:
        yield f"* {happening.text}" + (f" [{happening.secrecy}]" if happening.is_hidden_from(moment.seat) else "")
    names = [prisoner.name for prisoner in moment.scene.prisoners]
    asked = names.pop(moment.seat)
    if names:
        yield f"{asked} could not see what is marked above, nor the health, hands and rolls of {listed(names)}."


def _decision_lines(moment: Moment) -> Iterator[str]:
    best = moment.best_actions
    for action in moment.scene.choices:
        figures = ""
        if action.name in moment.probabilities:
            figures += f"policy {_figure(moment.probabilities[action.name], '.2%'):>7}  "
        if action.name in moment.win_after:
            figures += f"wins {moment.win_after[action.name]:7.2%}{'*' if action in best else ' '} "
        yield f"  {'->' if action == moment.taken else '  '} {figures}{action.words} ({action.name})"
    if moment.other_answers:
        yield f"  At the same time, unseen: {'; '.join(moment.other_answers)}. {moment.settlement}".rstrip()
    if said := provenance(moment):
        yield f"  {said}"
    if moment.value is not None:
        yield f"  The policy's value: {_figure(moment.value, '.3f')}"
    if moment.non_finite:
        yield "  WARNING: the policy's figures are not finite."
    if moment.is_mistake:
        yield f"  MISTAKE: {remark(moment)}"


def _figure(number: float, style: str) -> str:
    return format(number, style) if math.isfinite(number) else str(number).replace("nan", "NaN")
