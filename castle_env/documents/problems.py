"""Words pydantic's errors, and finds the line of each."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

from pydantic_core import ErrorDetails

from castle_env.documents.fields import BRANCHES, COMMA_IN_NUMBER, is_cut_at_comma
from castle_env.documents.syntax import Origin, Scalar, entry, is_empty, key_in, repeated
from castle_env.documents.words import closest, quote, suggest_or_list
from castle_env.errors import CastleError
from castle_env.plain_text import printable

MAX_PROBLEMS = 500

Place = tuple[str | int, ...]
"""The keys and list indices that lead to a value."""

Problems = Iterator[tuple[str | Place, str]]
"""What a check yields: a place in its own model ("ppo.epochs", ("items", 3), or "" for the whole) and a message."""

Hint = Callable[[Place, str, Any], str]
"""Given an unknown key's section, the key and its value, ends the message about it. It may have nothing to say."""

NEEDS_A_VALUE = "needs a value (text that begins with '#' must be in quotes)"
_WORDING = {
    "less_than_equal": "{input} is over the limit of {le}",
    "less_than": "must be less than {lt}, not {input}",
    "greater_than_equal": "must be at least {ge}, not {input}",
    "greater_than": "must be more than {gt}, not {input}",
    "too_long": "has {actual_length} entries, over the limit of {max_length}",
    "too_short": "has {actual_length} entries, and needs at least {min_length}",
    "string_too_long": "is longer than the limit of {max_length} characters",
    "string_type": "takes one value, not a list or 'key: value' pairs",
    "bool_parsing": "{input!r:.60} is neither true nor false",
    "dict_type": "takes 'key: value' pairs",
    "recursion_loop": "is nested without end",
    "value_error": "{error}",
}


class Problem(NamedTuple):
    place: Place
    message: str
    origin: Origin | None = None  # where it is not that of the place


class StrayKey(NamedTuple):
    """Stands in for the value of a key that a model refuses, so that pydantic's error can say more."""

    key: Any
    value: Any
    fields: Collection[str]
    first: Any = None  # the earlier key that it repeats

    def explain(self, section: Place, hint: Hint | None) -> str:
        key = str(self.key)
        if self.first is not None:
            return repeated(key, self.first)
        if is_cut_at_comma(self.key, self.value):
            return f"{quote(',' + key)}: {COMMA_IN_NUMBER}"
        advice = (hint and hint(section, key, self.value)) or suggest_or_list(key, self.fields)
        if ":" in key:
            advice += "; a colon needs a space after it"
        elif is_empty(self.value):
            advice += "; between braces a comma ends a value, so put text in quotes"
        return f"unknown key {quote(key)}{advice}"


def place_of(where: str | Place) -> Place:
    """A check's place, which it may give with dots."""
    return tuple(filter(None, where.split("."))) if isinstance(where, str) else where


def problems_of(errors: list[ErrorDetails], hint: Hint | None) -> Iterator[Problem]:
    """Each error once: a misspelt key is not missing too, nor a list too short because a member is wrong."""
    explained: set[Place] = set()
    for error in errors:
        explained.update(error["loc"][:length] for length in range(len(error["loc"])))
        if isinstance(stray := error["input"], StrayKey) and (meant := closest(str(stray.key), stray.fields)):
            explained.add((*error["loc"][:-1], meant))
    for error in errors:
        place = tuple(part for part in error["loc"] if part not in (*BRANCHES, "[key]"))
        if error["type"] in ("missing", "too_short") and error["loc"] in explained:
            continue
        if isinstance(stray := error["input"], StrayKey):
            yield Problem(place[:-1], stray.explain(place[:-1], hint), _origin_of(stray.key))
        elif error["type"] == "missing":
            yield Problem(place[:-1], f"the key '{place[-1]}' is missing")
        elif error["input"] is None or is_empty(error["input"]):
            yield Problem(place, NEEDS_A_VALUE)
        elif error["type"] in _WORDING:
            yield Problem(place, _WORDING[error["type"]].format(input=error["input"], **error.get("ctx", {})))
        else:
            yield Problem(place, error["msg"])


def report(problems: Iterable[Problem], data: Any, where: str) -> CastleError:
    """One error with a line for each problem of the document `data`, in the order of the file."""
    rows = []
    for problem in problems:
        traced, words = _trace(data, problem.place)
        origin = problem.origin or traced or Origin(where)
        text = ": ".join(filter(None, (origin.within(where), words, problem.message)))
        rows.append(((origin.source == where and origin.line) or 0, printable(text)))
    lines = [text for _, text in sorted(rows, key=lambda row: row[0])]
    if len(lines) == 1:
        return CastleError(lines[0])
    count = f"{len(lines)} problems" if len(lines) < MAX_PROBLEMS else f"many problems; the first {len(lines)} are"
    return CastleError("\n  ".join([f"{printable(where)} has {count}:", *lines]))


def _origin_of(value: Any) -> Origin | None:
    """A list or a mapping stands where its first member does."""
    if isinstance(value, list | dict):
        return next((_origin_of(member) for member in value if isinstance(member, Scalar | dict)), None)
    return value.origin if isinstance(value, Scalar) else None


def _trace(data: Any, place: Place) -> tuple[Origin | None, str]:
    """Where a place was written, or the nearest thing to it that was, and its description."""
    origin = None
    words = joint = ""
    for part in place:
        if isinstance(part, int):
            if isinstance(data, list | tuple):
                data = data[part] if part < len(data) else None
            origin = _origin_of(data) or origin
            words += f" {_title(data) or f'#{part + 1}'}"
            joint = ", "
        else:
            key = key_in(data, part)
            data = None if key is None else data[key]
            origin = _origin_of(key) or origin
            words += joint + part[:60]
            joint = "."
            if part == place[0] and (title := _title(data)):
                words += f" {title}"
                joint = ", "
    return origin, words.strip()


def _title(data: Any) -> str:
    title = entry(data, "name") or entry(data, "label")
    return quote(title) if isinstance(title, str) and title else ""
