"""Puts decisions in words to a policy that reads, such as a language model."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from castle_agents.policies.base import Question
from castle_agents.policies.random_policy import game_hashes
from castle_env.documents.words import quote
from castle_env.errors import IllegalActionError
from castle_env.games import Batch
from castle_env.render.prompts import History, Prompt, prompt_of

TRIES = 3
_GAME_KEY = 0x7E47  # sets a prompt's name for a game apart from the numbers that `random` and pools draw on


class UnusableAnswerError(IllegalActionError):
    """A reader cannot be asked, or its answer names no action. `row` is its place in the question."""

    def __init__(self, cause: str, row: int) -> None:
        super().__init__(cause)
        self.row = row


class Histories:
    """Follows the games under way, by their rows, for a reader that wants their history."""

    def __init__(self) -> None:
        self._by_row: dict[int, History] = {}

    def witness(self, batch: Batch, rows: ArrayLike, actions: ArrayLike) -> None:
        """These rows are about to take these actions. To be told of one twice does no harm."""
        for row, action in zip(np.asarray(rows).tolist(), np.asarray(actions).tolist(), strict=True):
            if history := self._up_to_date(batch, row, row):
                history.add(action)

    def of(self, question: Question, place: int) -> History:
        """The history of one of the question's games."""
        if question.history:
            return question.history()
        if history := self._up_to_date(question.batch, place, int(question.rows[place])):
            return history
        raise UnusableAnswerError(
            "it has wants_history, and the game's earlier actions are not known here; "
            "a benchmark and the single envs keep them, and a batched env does not",
            place,
        )

    def _up_to_date(self, batch: Batch, place: int, row: int) -> History | None:
        if (taken := batch.actions_taken[place]) == 0:
            self._by_row[row] = History(batch.select([place]))
        history = self._by_row.get(row)
        return history if history and history.actions_taken == taken else None


def ask_in_words(reader: Any, question: Question, histories: Histories | None = None) -> NDArray[np.int64]:
    """The action that `reader.act_on_text` names in each game of a question about an ObservedBatch.

    An answer that names no one legal action is asked for again, since one slip should not end a long benchmark.
    """
    actions, unanswered = np.zeros(len(question.rows), np.int64), dict(enumerate(_prompts(question, histories)))
    for tries_left in reversed(range(TRIES)):
        answers = reader.act_on_text(list(unanswered.values()))
        if not (isinstance(answers, list | tuple | np.ndarray) and len(answers) == len(unanswered)):
            cause = f"act_on_text must return a list of {len(unanswered)} names, not {quote(repr(answers))}"
            raise UnusableAnswerError(cause, next(iter(unanswered)))
        for (place, prompt), answer in zip(list(unanswered.items()), answers, strict=True):
            try:
                actions[place] = prompt.number_of(answer)
            except IllegalActionError as error:
                if not tries_left:
                    raise UnusableAnswerError(f"after {TRIES} tries, the answer {error}", place) from None
                unanswered[place] = prompt.with_remark(f"Your answer {error}. ")
            else:
                del unanswered[place]
        if not unanswered:
            break
    return actions


def _prompts(question: Question, histories: Histories | None) -> list[Prompt]:
    batch, prompts = question.batch, []
    # Party sizes share their castles, but are different games. The shift keeps the number within a signed 64 bits.
    games = (game_hashes(batch, _GAME_KEY) >> np.uint64(2)).astype(np.int64) + batch.games["size"]
    for place, seat in enumerate(question.seats.tolist()):
        prompt = prompt_of(batch, place, seat, histories.of(question, place) if histories else None)
        prompt.game, prompt.row = int(games[place]), int(question.rows[place])
        prompts.append(prompt)
    return prompts
