"""Reads the action that a model's reply names. Names such as `rest` are everyday words, so prose never counts."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile

from castle_env.documents.words import quote
from castle_env.errors import IllegalActionError
from castle_env.turns import TURNS

FORM = "<answer>name</answer>"
NUMBERS = {name: number for turns in TURNS.values() for number, name in enumerate(turns.actions)}

# The ways of marking an answer. The first that a reply uses is the one that counts.
_MARKED = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"<answer>([^<]*)</answer>",
        r"\\boxed\{(?:\\text\w*\{)?([^{}]*)\}",
        r'"(?:action|answer)"\s*:\s*"([^"]*)"',
        r"^[ *#]*(?:final )?(?:action|answer)[ *]*:(.*\w.*)$",
    )
]
_MARKUP = " \t\r\n*_`$#'\"\u2018\u2019\u201c\u201d[]().!"


def parse_answer(answer: str, prompt: str | Iterable[str]) -> str:
    """Find the action that a model's reply names. It needs only plain data, so it suits a reward function.

    Args:
        answer: The reply. It may reason, and then give `<answer>name</answer>`, `\\boxed{name}`, `{"action": "name"}`,
            a line `Answer: name`, or the name alone on its last line. Case, Markdown and a `<think>` block do not
            matter, and a space may stand for an underscore.
        prompt: The prompt that it answers, even as a plain string; or the names of the legal actions.

    Returns:
        The name of a legal action.

    Raises:
        IllegalActionError: If the reply gives no action in one of those ways, or several, or one that is not legal.
    """
    legal = _listed_in(prompt) if isinstance(prompt, str) else list(prompt)
    listed = ", ".join(legal) or "the legal actions, since this seat is not asked"
    given = _given_in(str(answer))
    if len(given) > 1:
        raise IllegalActionError(f"{quote(str(answer))} gives several answers, and must give just one of {listed}")
    if not given & NUMBERS.keys():
        raise IllegalActionError(f"{quote(str(answer))} does not name one of {listed} in the form {FORM}")
    (name,) = given
    if name not in legal:
        raise IllegalActionError(f"{quote(str(answer))} names {name}, which is not one of {listed}")
    return name


def _given_in(answer: str) -> set[str]:
    said = answer.lower().rpartition("</think>")[2].partition("<think>")[0]
    said = said.replace(FORM, "")  # a model may repeat the request
    for pattern in _MARKED:
        if marked := pattern.findall(said):
            return set(map(_bare, marked))
    lines = [bare for line in said.splitlines() if (bare := _bare(line))]
    return set(lines) & NUMBERS.keys() if lines and lines[-1] in NUMBERS else set()


def _bare(text: str) -> str:
    return "_".join(text.replace("\\", "").strip(_MARKUP).split())


def _listed_in(prompt: str) -> list[str]:
    """The actions are a prompt's last lines before its request."""
    heads = [line.partition(": ")[0] for line in prompt.rpartition("\n\n")[0].splitlines()]
    return list(takewhile(NUMBERS.__contains__, reversed(heads)))[::-1]
