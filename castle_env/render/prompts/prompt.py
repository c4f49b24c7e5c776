"""One seat's decision as a text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Self

from castle_env.games import Batch
from castle_env.render.prompts.answers import FORM, NUMBERS, parse_answer
from castle_env.render.prompts.history import History
from castle_env.render.prompts.rulebook import rulebook_of, without_cards
from castle_env.render.prompts.table import table_of
from castle_env.render.reading import scene_of


class Prompt(str):
    """The whole text for one seat's decision. Its parts are in the order of how seldom they change.

    Attributes:
        rules: The rules and the pack's cards. They begin the prompt, and are the same for all games of a pack.
        history: The game so far as the seat saw it, if that was asked for. It only ever grows at its end.
        table: The table as the seat sees it, and the question.
        actions: What each legal action means here, by name. It is empty where the seat is not asked.
        seat: Whose prompt it is, from 0.
        game: For `act_on_text`, a number that is the same for all prompts of one game. It is not the seed, from
            which the dice could be worked out.
        row: For `act_on_text`, the game's place in the `done` that `reset` is given.
    """

    rules: str
    history: str
    table: str
    actions: Mapping[str, str]
    seat: int
    game: int
    row: int
    _remark: str

    def __new__(cls, rules: str, table: str, actions: Mapping[str, str], remark: str = "", history: str = "") -> Self:
        listed = "".join(f"\n{name}: {words}" for name, words in actions.items())
        request = f"{remark}Answer with the name of one action, as {FORM}." if actions else ""
        prompt = super().__new__(cls, "\n\n".join(filter(None, [rules, history, table + listed, request])))
        prompt.rules, prompt.history, prompt.table, prompt.actions = rules, history, table, actions
        prompt._remark = remark
        return prompt

    def __reduce__(self) -> tuple[Any, ...]:
        return Prompt, (self.rules, self.table, self.actions, self._remark, self.history), vars(self)

    @property
    def messages(self) -> list[dict[str, str]]:
        """The prompt for a chat model: the rules as the system's message, and the rest as the user's."""
        rest = self.removeprefix(self.rules).lstrip("\n")
        return [{"role": "system", "content": self.rules}, {"role": "user", "content": rest}]

    def number_of(self, answer: str) -> int:
        """The action that an answer names, as the envs number it.

        Args:
            answer: A reply in any form that `parse_answer` reads.

        Returns:
            The action's number, for the `step` of an env that is not in words.

        Raises:
            IllegalActionError: If it names no legal action, or several.
        """
        return NUMBERS[parse_answer(answer, self.actions)]

    def with_remark(self, remark: str) -> Prompt:
        """The same decision, with a sentence before the request for an answer."""
        return self._with(self.rules, remark)

    def without_cards(self) -> Prompt:
        """The same decision without the list of the castle's cards, for a model with a short context or no cache.

        It still has the card that is being played. Unlike the observation, it says nothing of the cards to come.
        """
        return self._with(without_cards(self.rules), self._remark)

    def _with(self, rules: str, remark: str) -> Prompt:
        again = Prompt(rules, self.table, self.actions, remark, self.history)
        vars(again).update(vars(self), rules=rules, _remark=remark)
        return again


def prompt_of(batch: Batch, row: int, seat: int, history: History | None = None) -> Prompt:
    """The prompt of one seat in one game of a batch. A `history` must have had every action of that game."""
    game = batch.alone(row)
    scene = scene_of(game, 0, observer=seat)
    actions = {choice.name: choice.words for choice in scene.prisoners[seat].choices}
    story = history.told_to(seat, game) if history else ""
    prompt = Prompt(rulebook_of(game.settings), table_of(game, scene, seat), actions, history=story)
    prompt.seat = seat
    return prompt
