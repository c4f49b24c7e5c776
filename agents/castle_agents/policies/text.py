"""Puts decisions in words to a policy that reads, such as a language model."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from castle_env.documents.words import quote
from castle_env.errors import IllegalActionError
from castle_env.games import ObservedBatch

TRIES = 3


class Prompt(str):
    """The whole text for one decision. Its parts are there for those who would put them together otherwise."""

    rules: str
    table: str
    actions: Mapping[str, str]  # what each legal action means here, by name

    def __new__(cls, rules: str, table: str, actions: Mapping[str, str], remark: str = "") -> Self:
        listed = "\n".join(f"{name}: {words}" for name, words in actions.items())
        prompt = super().__new__(cls, f"{rules}\n\n{table}\n{listed}\n\n{remark}Answer with the name of one action.")
        prompt.rules, prompt.table, prompt.actions = rules, table, actions
        return prompt

    def __reduce__(self) -> tuple[Any, ...]:
        return Prompt, (self.rules, self.table, self.actions)


class UnusableAnswerError(IllegalActionError):
    def __init__(self, cause: str, row: int) -> None:
        super().__init__(cause)
        self.row = row


def reads_text(policy: Any) -> bool:
    return callable(getattr(policy, "act_on_text", None))


def ask_in_words(policy: Any, batch: ObservedBatch, seats: NDArray[np.int64]) -> NDArray[np.int64]:
    """An answer that names no one legal action is asked for again, since one slip should not end a long benchmark."""
    actions, unanswered = np.zeros(len(batch), np.int64), dict(enumerate(_prompts(batch, seats)))
    for tries_left in reversed(range(TRIES)):
        answers = policy.act_on_text(list(unanswered.values()))
        if not (isinstance(answers, list | tuple | np.ndarray) and len(answers) == len(unanswered)):
            cause = f"act_on_text must return a list of {len(unanswered)} names, not {quote(repr(answers))}"
            raise UnusableAnswerError(cause, next(iter(unanswered)))
        for (row, prompt), answer in zip(list(unanswered.items()), answers, strict=True):
            if name := _named_in(str(answer), prompt.actions):
                actions[row] = batch.version.actions.index(name)
                del unanswered[row]
                continue
            cause = f"{quote(str(answer))} does not name one of {', '.join(prompt.actions)}"
            if not tries_left:
                raise UnusableAnswerError(f"after {TRIES} tries, the answer {cause}", row)
            unanswered[row] = Prompt(prompt.rules, prompt.table, prompt.actions, f"Your answer {cause}. ")
        if not unanswered:
            break
    return actions


def _prompts(batch: ObservedBatch, seats: NDArray[np.int64]) -> list[Prompt]:
    from castle_env.render import scene_of
    from castle_env.render.text import table_lines
    from castle_env.render.words.rules import rules_of

    prompts, rules = [], rules_of(batch.version)
    for row, seat in enumerate(seats.tolist()):
        scene = scene_of(batch, row, observer=seat)
        table = "\n".join([f"You play {scene.prisoners[seat].name}.", *table_lines(scene)])
        prompts.append(Prompt(rules, table, {choice.name: choice.words for choice in scene.choices}))
    return prompts


def _named_in(answer: str, names: Mapping[str, str]) -> str | None:
    """The one legal name on the answer's last line, so that reasoning may come first."""
    last = "".join(answer.strip().lower().splitlines()[-1:])
    found = [name for name in names if re.search(rf"(?<![a-z\d]){name.replace('_', '[_ ]')}(?![a-z\d]|_\w)", last)]
    return found[0] if len(found) == 1 else None
