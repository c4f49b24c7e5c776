"""Parses YAML into dicts, lists and text that remembers its line.

Nothing is given a type here. The model knows whether `No` is a switch or a card's name, and the parser does not.
"""

from __future__ import annotations

import re
from typing import Any, NamedTuple, Self

import yaml

from castle_env.documents.words import fold_keyword, quote
from castle_env.errors import CastleError

MAX_DEPTH = 48
MAX_VALUES = 500_000
PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_STANDARD_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_CHARACTERS_PER_VALUE = 32  # so that aliases cannot multiply a long text either
_TOO_DEEP = f"lists and mappings are nested past the limit of {MAX_DEPTH} levels"
# Web pages put no-break spaces in indentation and after keys, where YAML would take them for letters.
_PASTED_SPACES = re.compile(r"^[ \u00a0-]*\u00a0|\b:\u00a0", re.MULTILINE)
_BLANK_WITH_TABS = re.compile(r"^[ \t]+(?=#|$)", re.MULTILINE)


class Origin(NamedTuple):
    """Where a value was typed: a line of a file, or an argument of a command."""

    source: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.source}:{self.line}" if self.line else self.source

    def within(self, where: str) -> str:
        """How a message about the document `where` names this place."""
        return str(self) if self.source == where else f"{where} ({self})"


class Scalar(str):
    """A key or a value as it was typed. It is `plain` if it had no quotes."""

    origin: Origin
    plain: bool

    @classmethod
    def at(cls, origin: Origin, text: str, *, plain: bool = True) -> Self:
        scalar = cls(text)
        scalar.origin = origin
        scalar.plain = plain
        return scalar


def is_empty(value: Any) -> bool:
    """Whether nothing was typed after a key."""
    return isinstance(value, Scalar) and value.plain and not value


def is_null(value: Any) -> bool:
    """Whether a value is left empty, or is YAML's or Python's null."""
    return value is None or (isinstance(value, Scalar) and value.plain and value.lower() in ("", "~", "null"))


def key_in(mapping: Any, name: str) -> Any:
    """The key of `mapping` that spells `name`, or None. The exact spelling comes first."""
    if not isinstance(mapping, dict):
        return None
    if name in mapping:
        return next(key for key in mapping if key == name)
    folded = fold_keyword(name)
    return next((key for key in mapping if fold_keyword(str(key)) == folded), None)


def entry(data: Any, dotted: str) -> Any:
    """The value under dotted keys, however those are spelt, or None."""
    for name in dotted.split("."):
        key = key_in(data, name)
        data = None if key is None else data[key]
    return data


def parse_value(text: str, origin: Origin, where: str) -> Any:
    """A value from a command line. Without brackets or quotes it is taken whole, since '#' and ': ' are only text."""
    return parse_yaml(text, where, origin) if text.startswith(("[", "{", "'", '"')) else Scalar.at(origin, text)


def parse_yaml(text: str, where: str, origin: Origin | None = None) -> Any:
    """The one document in `text`, which messages call `where`. Its scalars carry their line, or else `origin`."""
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    text = _PASTED_SPACES.sub(lambda found: found[0].replace("\u00a0", " "), text)
    text = _BLANK_WITH_TABS.sub(lambda found: found[0].replace("\t", " "), text)
    return _Parser(where, origin).parse(text)


class _Parser:
    def __init__(self, where: str, origin: Origin | None) -> None:
        self._where = where
        self._fixed_origin = origin
        self._size = 0
        self._scalars: dict[yaml.Node, Scalar] = {}  # an alias shares its anchor's

    def parse(self, text: str) -> Any:
        if found := yaml.reader.Reader.NON_PRINTABLE.search(text):
            cause = f"expected YAML text, but found the control character {quote(found[0])}"
            raise self._refusal(text.count("\n", 0, found.start()), cause)
        try:
            self._check_events(text)
            documents = [node for node in yaml.compose_all(text, Loader=PARSER) if node.value != ""]
        except yaml.MarkedYAMLError as error:
            index = error.problem_mark.line if error.problem_mark else 0
            raise self._refusal(index, _explain(error, "".join(text.split("\n")[index : index + 1]))) from None
        except CastleError:
            raise
        except (yaml.YAMLError, ValueError, OverflowError) as error:
            raise self._refusal(0, f"not valid YAML: {error}") from None
        if len(documents) > 1:
            cause = "a second document starts here; remove the '---' above it"
            raise self._refusal(documents[1].start_mark.line, cause)
        return self._data(documents[0], 0) if documents else {}

    def _origin(self, line_index: int) -> Origin:
        return self._fixed_origin or Origin(self._where, line_index + 1)

    def _refusal(self, line_index: int, message: str) -> CastleError:
        return CastleError(f"{self._origin(line_index).within(self._where)}: {message}")

    def _check_events(self, text: str) -> None:
        """Composing recurses, in C, so the depth has to be known first."""
        depth = 0
        event: Any  # a parsed one always has its marks
        for event in yaml.parse(text, Loader=PARSER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise self._refusal(event.start_mark.line, _TOO_DEEP)
            if (tag := getattr(event, "tag", None)) and tag not in _STANDARD_TAGS:
                cause = f"the tag {quote(tag)} is not allowed; put text that begins with '!' in quotes"
                raise self._refusal(event.start_mark.line, cause)

    def _data(self, node: yaml.Node, depth: int) -> Any:
        """Writes each alias out, within the limits."""
        text = node.value if isinstance(node, yaml.ScalarNode) else ""
        self._size += 1 + len(text) // _CHARACTERS_PER_VALUE + text.count(",")  # commas can make a list
        if self._size > MAX_VALUES:
            cause = f"with its aliases written out, the file passes the limit of {MAX_VALUES:,} values"
            raise self._refusal(node.start_mark.line, cause)
        if depth > MAX_DEPTH:
            raise self._refusal(node.start_mark.line, _TOO_DEEP)
        if isinstance(node, yaml.ScalarNode):
            if node not in self._scalars:
                self._scalars[node] = Scalar.at(self._origin(node.start_mark.line), text, plain=not node.style)
            return self._scalars[node]
        if isinstance(node, yaml.SequenceNode):
            return [self._data(item, depth + 1) for item in node.value]
        return self._mapping(node, depth + 1)

    def _mapping(self, node: yaml.Node, depth: int) -> dict[Scalar, Any]:
        mapping: dict[Scalar, Any] = {}
        for key_node, value_node in node.value:
            key = self._data(key_node, depth)
            if not isinstance(key, Scalar):
                raise self._refusal(key_node.start_mark.line, "a key must be a word, not a list or a mapping")
            if key in mapping:
                raise self._refusal(key_node.start_mark.line, repeated(key, key_in(mapping, key)))
            mapping[key] = self._data(value_node, depth)
        merge_key = next((key for key in mapping if key.plain and key == "<<"), None)
        if merge_key is None:
            return mapping
        merged = mapping.pop(merge_key)
        taken = set(map(fold_keyword, mapping))
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise self._refusal(node.start_mark.line, "'<<' can only merge mappings")
            mapping |= {key: value for key, value in source.items() if fold_keyword(key) not in taken}
            taken.update(map(fold_keyword, source))
        return mapping


def repeated(key: str, first: Any) -> str:
    """The message for a key that stands twice in one mapping."""
    earlier = f" (first on line {first.origin.line})" if isinstance(first, Scalar) and first.origin.line else ""
    return f"the key {quote(key)} is repeated{earlier}; keep one"


def _explain(error: yaml.MarkedYAMLError, line: str) -> str:
    if re.match(r"[ -]*\t", line):
        return "a tab is used for indentation, and its width is ambiguous; indent with spaces"
    if line.startswith("```"):
        return "this is a Markdown code fence, not YAML; remove the lines with ```"
    if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may meet its own limit first
        return _TOO_DEEP
    start = error.context_mark
    context = f", {error.context} that starts on line {start.line + 1}" if error.context and start else ""
    advice = "check the indentation and the brackets, and put text with ': ' or a leading symbol in quotes"
    return f"not valid YAML: {error.problem}{context}; {advice}"
