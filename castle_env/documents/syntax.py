"""Parses YAML into nodes.

It works from the parser's events, not with `yaml.load`: that recurses without bound, forgets line numbers, keeps
the last of two equal keys, and reads a card named `No` as false.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

import yaml

from castle_env.documents.nodes import MAX_DEPTH, MAX_VALUES, Mapping, Node, Origin, Scalar, Sequence
from castle_env.documents.problems import locate
from castle_env.documents.words import fold_keyword, quote, suggest
from castle_env.errors import CastleError

PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_STANDARD_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("str", "int", "float", "bool", "null", "seq", "map")}
_CHARACTERS_PER_VALUE = 32  # so that aliases cannot multiply a long text either
_TOO_DEEP = f"lists and mappings are nested past the limit of {MAX_DEPTH} levels"
# Web pages put no-break spaces in indentation and after keys, where YAML would take them for letters.
_PASTED_SPACES = re.compile(r"^[ \u00a0-]*\u00a0|\b:\u00a0", re.MULTILINE)
_BLANK_WITH_TABS = re.compile(r"^[ \t]+(?=#|$)", re.MULTILINE)
_HINTS = {
    "mapping values are not allowed": "check the indentation, and put text that holds ': ' in quotes",
    "cannot start any token": "put text that begins with a symbol in quotes",
    "expected key": "check the indentation and the quotes",
    "expected <block end>": "check the indentation and the quotes",
    "expected ':'": "a key needs a colon and a space after it",
    "expected ','": "a bracket may have been left open",
    "end of stream": "a quote or a bracket may have been left open",
}


@dataclass(slots=True)
class _Measured:
    """A node, with the size and the height that it has once its aliases are written out."""

    node: Node
    size: int = 1
    height: int = 0
    anchor: str | None = None
    children: list[Node] = field(default_factory=list)


def parse_yaml(text: str, where: str, origin: str | None = None) -> Node:
    """The one document in `text`. Nodes carry their line, or else `origin`."""
    text = text.lstrip("\ufeff").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    text = _PASTED_SPACES.sub(lambda found: found[0].replace("\u00a0", " "), text)
    text = _BLANK_WITH_TABS.sub(lambda found: found[0].replace("\t", " "), text)
    composer = _Composer(where, origin)
    if found := yaml.reader.Reader.NON_PRINTABLE.search(text):
        composer.line = text.count("\n", 0, found.start()) + 1
        raise composer.refusal(f"the control character {quote(found[0])} is not allowed; is this a text file?")
    try:
        for event in yaml.parse(text, Loader=PARSER):
            composer.take(event)
    except yaml.MarkedYAMLError as error:
        composer.line = error.problem_mark.line + 1 if error.problem_mark else composer.line
        raise composer.refusal(_explain(error, text.split("\n")[composer.line - 1 : composer.line])) from None
    except CastleError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        raise composer.refusal(f"not valid YAML: {error}") from None
    return composer.root or Scalar("", origin)


def _explain(error: yaml.MarkedYAMLError, lines: list[str]) -> str:
    if any(re.match(r"[ -]*\t", line) for line in lines):
        return "a tab is used for indentation, and its width is ambiguous; indent with spaces"
    if any(line.startswith("```") for line in lines):
        return "this is a Markdown code fence, not YAML; remove the lines with ```"
    if "nesting depth" in str(error.problem):  # libyaml reads ahead, and may meet its own limit first
        return _TOO_DEEP
    message = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        message += f", {error.context} that starts on line {error.context_mark.line + 1}"
    return message + next((f"; {hint}" for sign, hint in _HINTS.items() if sign in message), "")


class _Composer:
    def __init__(self, where: str, origin: str | None) -> None:
        self.root: Node | None = None
        self.line = 1
        self._where, self._fixed_origin = where, origin
        self._open: list[_Measured] = []
        self._anchors: dict[str, _Measured] = {}
        self._size = 0

    @property
    def _origin(self) -> Origin:
        return self._fixed_origin or self.line

    def refusal(self, message: str, origin: Origin = None) -> CastleError:
        return CastleError(f"{locate(self._where, origin or self._origin)}: {message}")

    def take(self, event: yaml.Event) -> None:
        if event.start_mark:
            self.line = event.start_mark.line + 1
        tag = getattr(event, "tag", None)
        if tag and tag not in _STANDARD_TAGS:
            raise self.refusal(f"the tag {quote(tag)} is not allowed; put text that begins with '!' in quotes")
        if isinstance(event, yaml.ScalarEvent):
            scalar = Scalar(event.value, self._origin, plain=not event.style and not (tag or "").endswith(":str"))
            size = 1 + len(event.value) // _CHARACTERS_PER_VALUE + event.value.count(",")  # commas can make a list
            self._grow(size, 0)
            self._place(_Measured(scalar, size, anchor=event.anchor))
        elif isinstance(event, yaml.AliasEvent):
            self._place(self._follow(event.anchor or ""))
        elif isinstance(event, yaml.CollectionStartEvent):
            self._grow(1, 1)
            is_list = isinstance(event, yaml.SequenceStartEvent)
            node = Sequence([], self._origin) if is_list else Mapping([], self._origin, bool(event.flow_style))
            self._open.append(_Measured(node, height=1, anchor=event.anchor))
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = self._open.pop()
            if isinstance(closed.node, Mapping):
                closed.node.entries = self._pair(closed.children)
            elif isinstance(closed.node, Sequence):
                closed.node.items = closed.children
            self._place(closed)

    def _grow(self, size: int, height: int) -> None:
        self._size += size
        if self._size > MAX_VALUES:
            raise self.refusal(f"with its aliases written out, the file passes the limit of {MAX_VALUES:,} values")
        if len(self._open) + height > MAX_DEPTH:
            raise self.refusal(_TOO_DEEP)

    def _follow(self, anchor: str) -> _Measured:
        if any(each.anchor == anchor for each in self._open):
            raise self.refusal(f"the alias {quote(anchor)} is inside its own anchor, so it never ends")
        if anchor not in self._anchors:
            raise self.refusal(f"the alias {quote(anchor)} has no anchor above it{suggest(anchor, self._anchors)}")
        target = self._anchors[anchor]
        self._grow(target.size, target.height)
        return target

    def _place(self, done: _Measured) -> None:
        if done.anchor:
            self._anchors[done.anchor] = done
        if self._open:
            parent = self._open[-1]
            parent.children.append(done.node)
            parent.size += done.size
            parent.height = max(parent.height, done.height + 1)
        elif not (isinstance(done.node, Scalar) and done.node.empty):
            if self.root is not None:
                raise self.refusal("a second document starts here; remove the '---' above it", done.node.origin)
            self.root = done.node

    def _pair(self, children: list[Node]) -> list[tuple[Scalar, Node]]:
        entries: list[tuple[Scalar, Node]] = []
        merged: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                raise self.refusal("a key must be a word, not a list or a mapping", key.origin)
            if key.plain and key.text == "<<":
                if merged:
                    raise self.refusal("the key '<<' is repeated; merge several with <<: [*one, *other]", key.origin)
                merged = value.items if isinstance(value, Sequence) else [value]
            else:
                entries.append((key, value))
        taken = {fold_keyword(key.text) for key, _ in entries} if merged else set()
        for source in merged:
            if not isinstance(source, Mapping):
                raise self.refusal("'<<' can only merge mappings", source.origin)
            entries += [entry for entry in source.entries if fold_keyword(entry[0].text) not in taken]
            taken.update(fold_keyword(key.text) for key, _ in source.entries)
        return entries
