"""Puts decisions in words to a policy that reads, such as a language model."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from castle_agents.policies.base import Question
from castle_agents.policies.random_policy import game_hashes
from castle_env.documents.words import quote
from castle_env.errors import IllegalActionError

TRIES = 3
_GAME_KEY = 0x7E47  # sets a prompt's name for a game apart from the numbers that `random` and pools draw on


class Prompt(str):
    """The whole text for one decision. Its parts are there for those who would put them together otherwise."""

    rules: str
    table: str
    actions: Mapping[str, str]  # what each legal action means here, by name
    game: int  # the same for all prompts of one game. It is not the seed, from which the dice could be worked out.
    row: int  # the game's place in the `done` that `reset` is given
    seat: int

    def __new__(cls, rules: str, table: str, actions: Mapping[str, str], remark: str = "") -> Self:
        listed = "\n".join(f"{name}: {words}" for name, words in actions.items())
        prompt = super().__new__(cls, f"{rules}\n\n{table}\n{listed}\n\n{remark}Answer with the name of one action.")
        prompt.rules, prompt.table, prompt.actions = rules, table, actions
        return prompt

    def __reduce__(self) -> tuple[Any, ...]:
        return Prompt, (self.rules, self.table, self.actions), vars(self)

    def with_remark(self, remark: str) -> Prompt:
        """The same decision, with a sentence before the request for an answer."""
        again = Prompt(self.rules, self.table, self.actions, remark)
        vars(again).update(vars(self))
        return again


class UnusableAnswerError(IllegalActionError):
    """A reader's answer names no action. `row` is its place in the question."""

    def __init__(self, cause: str, row: int) -> None:
        super().__init__(cause)
        self.row = row


def ask_in_words(reader: Any, question: Question) -> NDArray[np.int64]:
    """The action that `reader.act_on_text` names in each game of a question about an ObservedBatch.

    An answer that names no one legal action is asked for again, since one slip should not end a long benchmark.
    """
    actions, unanswered = np.zeros(len(question.rows), np.int64), dict(enumerate(_prompts(*question[:3])))
    for tries_left in reversed(range(TRIES)):
        answers = reader.act_on_text(list(unanswered.values()))
        if not (isinstance(answers, list | tuple | np.ndarray) and len(answers) == len(unanswered)):
            cause = f"act_on_text must return a list of {len(unanswered)} names, not {quote(repr(answers))}"
            raise UnusableAnswerError(cause, next(iter(unanswered)))
        for (place, prompt), answer in zip(list(unanswered.items()), answers, strict=True):
            if name := _named_in(str(answer), prompt.actions):
                actions[place] = question.batch.actions.index(name)
                del unanswered[place]
                continue
            cause = f"{quote(str(answer))} does not name one of {', '.join(prompt.actions)}"
            if not tries_left:
                raise UnusableAnswerError(f"after {TRIES} tries, the answer {cause}", place)
            unanswered[place] = prompt.with_remark(f"Your answer {cause}. ")
        if not unanswered:
            break
    return actions


def _prompts(batch: Any, seats: NDArray[np.int64], rows: NDArray[np.int64]) -> list[Prompt]:
    from castle_env.render import scene_of
    from castle_env.render.text import table_lines
    from castle_env.render.words.rules import rules_of

    prompts, rules = [], rules_of(batch.settings)
    # Party sizes share their castles, but are different games. The shift keeps the number within a signed 64 bits.
    games = (game_hashes(batch, _GAME_KEY) >> np.uint64(2)).astype(np.int64) + batch.games["size"]
    for place, seat in enumerate(seats.tolist()):
        scene = scene_of(batch, place, observer=seat)
        table = "\n".join([f"You play {scene.prisoners[seat].name}.", *table_lines(scene)])
        prompt = Prompt(rules, table, {choice.name: choice.words for choice in scene.choices})
        prompt.game, prompt.row, prompt.seat = int(games[place]), int(rows[place]), seat
        prompts.append(prompt)
    return prompts


def _named_in(answer: str, names: Mapping[str, str]) -> str | None:
    """The one legal name on the answer's last line, so that reasoning may come first."""
    last = "".join(answer.strip().lower().splitlines()[-1:])
    found = [name for name in names if re.search(rf"(?<![a-z\d]){name.replace('_', '[_ ]')}(?![a-z\d]|_\w)", last)]
    return found[0] if len(found) == 1 else None
