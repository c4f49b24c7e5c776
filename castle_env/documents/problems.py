"""What is wrong with a document, where, and how to say so."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

from pydantic_core import ErrorDetails

from castle_env.documents.nodes import Mapping, Node, Origin, Scalar, Sequence
from castle_env.documents.words import quote
from castle_env.errors import CastleError
from castle_env.plain_text import printable

MAX_PROBLEMS = 500

Place = tuple[str | int, ...]
"""The keys and list indices that lead to a value."""

Problems = Iterator[tuple[str | Place, str]]
"""What a check yields: a place in its own model ("ppo.epochs", ("items", 3), or "" for the whole) and a message."""

_Check = TypeVar("_Check", bound=Callable[[Any], Problems])

_WORDING = {
    "less_than_equal": "{input} is over the limit of {le}",
    "less_than": "must be less than {lt}, not {input}",
    "greater_than_equal": "must be at least {ge}, not {input}",
    "greater_than": "must be more than {gt}, not {input}",
    "too_long": "has {actual_length} entries, over the limit of {max_length}",
    "too_short": "has {actual_length} entries, and needs at least {min_length}",
    "string_too_long": "is longer than the limit of {max_length} characters",
    "value_error": "{error}",
}


class Problem(NamedTuple):
    place: Place
    message: str
    origin: Origin = None


def check(method: _Check) -> _Check:
    """Marks a model's method as a rule about several fields.

    It runs even when other fields are wrong. A field that could not be read is missing from the model, and the
    check ends quietly when it touches one, so keep one rule to a method.
    """
    method.is_check = True  # type: ignore[attr-defined]
    return method


@cache
def checks_of(model_class: type) -> list[Callable[[Any], Problems]]:
    members = {name: member for base in reversed(model_class.__mro__) for name, member in vars(base).items()}
    return [member for member in members.values() if callable(member) and hasattr(member, "is_check")]


def reword(error: ErrorDetails) -> str:
    """A pydantic error in the words of the other messages."""
    if error["type"] not in _WORDING:
        return error["msg"][:1].lower() + error["msg"][1:]
    return _WORDING[error["type"]].format(input=error["input"], **error.get("ctx", {}))


def locate(where: str, origin: Origin) -> str:
    if origin is None:
        return where
    return f"{where}:{origin}" if isinstance(origin, int) else f"{where} ({origin})"


def report(problems: list[Problem], root: Node, where: str) -> CastleError:
    """One error with a line for each problem, in the order of the file."""
    rows = []
    for problem in problems:
        origin, place = _trace(root, problem.place)
        origin = problem.origin or origin
        text = ": ".join(filter(None, (locate(where, origin), place, problem.message)))
        rows.append((origin if isinstance(origin, int) else 0, printable(text)))
    lines = [text for _, text in sorted(rows, key=lambda row: row[0])]
    if len(lines) == 1:
        return CastleError(lines[0])
    count = f"{len(lines)} problems" if len(lines) < MAX_PROBLEMS else f"many problems; the first {MAX_PROBLEMS} are"
    return CastleError("\n  ".join([f"{printable(where)} has {count}:", *lines]))


def _trace(root: Node, place: Place) -> tuple[Origin, str]:
    """Where a place was written, or the nearest thing to it that was, and its description."""
    node: Node | None = root
    origin, words, joint = root.origin, "", ""
    for part in place:
        if isinstance(part, int):
            if isinstance(node, Sequence):
                node = node.items[part] if part < len(node.items) else None
            origin = node.origin if node else origin
            words, joint = f"{words} {_title(node) or f'#{part + 1}'}", ", "
        else:
            if isinstance(node, Mapping) and (index := node.find(part)) is not None:
                key, node = node.entries[index]
                origin = key.origin
            else:
                node = None
            words, joint = words + joint + part[:60], "."
            if part == place[0] and (title := _title(node)):
                words, joint = f"{words} {title}", ", "
    return origin, words.strip()


def _title(node: Node | None) -> str:
    if isinstance(node, Mapping):
        for key in ("name", "label"):
            index = node.find(key)
            if index is not None and isinstance(title := node.entries[index][1], Scalar) and title.text:
                return quote(title.text)
    return ""
