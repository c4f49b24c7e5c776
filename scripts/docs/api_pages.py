"""Writes the API reference as Markdown, from the list of public names and their docstrings."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

from scripts.docs.docstrings import Described, describe, describe_members
from scripts.docs.public import PAGES, Entry, Page

_WIDTH = 120
_CODE_WIDTH = 80  # what the site shows without scrolling
_INDEX = """\
# API reference

These pages list what is public. Every name on them keeps working from release to release, with its arguments, unless
[the changelog](../../CHANGELOG.md) gives an upgrade step. Anything else in the packages may change, even where it
can be imported.

```python
import castle_agents
from castle_env import dark_castle_v1

env = dark_castle_v1.env(num_players=3)  # castle_env has the game, and never imports torch
policy = castle_agents.load("heuristic", env=env)  # castle_agents has policies, training and benchmarks
```

| Page | Covers | Names |
| --- | --- | --- |
{rows}

A class that is listed without an import is one that a call hands you. Its listed members are public, and the module
that defines it is not. A mistake in your input raises [`CastleError`](envs.md#castleerror), whose message names the
cause.

These are public too:

- [the commands](../commands.md), with their options and their JSON;
- the keys of [a config](../config.md) and of [a pack](../packs.md);
- the methods of [a policy](../own-policy.md) or [a callback](../own-algorithm.md#callbacks) of your own;
- every file that a release has written. Each has a `format` number, and later releases still open it.
"""


def api_pages() -> dict[str, str]:
    """The text of each file in docs/api/, by its name."""
    rows = [
        f"| [{page.title}]({file}) | {page.covers} | "
        + ", ".join(f"[`{entry.title}`]({file}#{_anchor(entry.title)})" for entry in page.entries)
        + " |"
        for file, page in PAGES.items()
    ]
    pages = {file: _PageWriter(file).text(page) for file, page in PAGES.items()}
    return {"index.md": _INDEX.format(rows="\n".join(rows)), **pages}


def _anchor(heading: str) -> str:
    return re.sub(r"\W", "", heading.lower())


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, first, rest, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(" ".join(text.split()))


class _PageWriter:
    def __init__(self, file: str) -> None:
        self._places = {
            entry.title: f"{'' if other == file else other}#{_anchor(entry.title)}"
            for other, page in PAGES.items()
            for entry in page.entries
        }
        self._titles = {describe(entry).defined_at: entry.title for page in PAGES.values() for entry in page.entries}
        self._written: dict[str, str] = {}  # the heading of each method so far, by where it is defined
        self._arguments: dict[str, dict[str, str]] = {}  # those of each entry so far, by its title

    def text(self, page: Page) -> str:
        blocks = [f"# {page.title}", *map(_wrapped, page.introduction.split("\n\n"))]
        return "\n\n".join([*blocks, *(block for entry in page.entries for block in self._entry(entry))]) + "\n"

    def _entry(self, entry: Entry) -> Iterator[str]:
        described = describe(entry)
        yield f"## `{entry.title}`"
        if twin := next((title for title, each in self._arguments.items() if each == described.arguments), None):
            text = f"{described.text} It takes the same arguments as `{twin}`."
            described = Described(described.defined_at, text, ["..."])
        elif len(described.arguments) > 1:
            self._arguments[entry.title] = described.arguments
        if usage := "\n\n".join(_usage(entry, described)):
            yield f"```py\n{usage}\n```"
        yield from self._body(described)
        members = describe_members(entry)
        if attributes := {name: each for name, each in members.items() if each.signature is None}:
            yield "**Attributes**"
            yield "\n".join(self._item(f"`{name}`", each.text, each) for name, each in attributes.items())
        methods = {name: each for name, each in members.items() if name not in attributes}
        shared = {
            name: self._written[each.defined_at] for name, each in methods.items() if each.defined_at in self._written
        }
        if shared:
            links = ", ".join(f"[`{name}`](#{_anchor(heading)})" for name, heading in shared.items())
            yield _wrapped(f"It shares these methods with the envs above: {links}.")
        for name, method in methods.items():
            if name not in shared:
                self._written[method.defined_at] = heading = f"{entry.instance or entry.title}.{name}"
                yield f"### `{heading}`"
                yield f"```py\n{_call(name, method.signature or [])}\n```"
                yield from self._body(method)

    def _body(self, described: Described) -> Iterator[str]:
        yield from (_wrapped(self._linked(paragraph, described)) for paragraph in described.text.split("\n\n"))
        if described.arguments:
            yield "**Arguments**"
            labels = {name: f"`{name}`" + (f" (`{kind}`)" if kind else "") for name, kind in described.types.items()}
            yield "\n".join(self._item(labels[name], text, described) for name, text in described.arguments.items())
        if described.returns:
            title = self._titles.get(described.result_type or "")
            kind = f" ([`{title}`]({self._places[title]}))" if title else ""
            yield _wrapped(f"**Returns**{kind}: {self._linked(described.returns, described)}")
        if described.raises:
            yield "**Raises**"
            errors = described.raises.items()
            yield "\n".join(self._item(self._linked(f"`{name}`", described), text, described) for name, text in errors)

    def _item(self, label: str, text: str, described: Described) -> str:
        return _wrapped(f"{label}: {self._linked(text, described)}", "- ", "  ")

    def _linked(self, text: str, described: Described) -> str:
        """Each public name in backticks becomes a link, unless an argument has that name too."""

        def link(found: re.Match[str]) -> str:
            is_public = found[1] in self._places and found[1] not in described.types
            return f"[{found[0]}]({self._places[found[1]]})" if is_public else found[0]

        return re.sub(r"`([^`]+)`", link, text)


def _usage(entry: Entry, described: Described) -> Iterator[str]:
    """How to import it, and how to call it."""
    name = entry.title
    if entry.imports:
        module = entry.imports[0].rpartition(".")[0]
        if module.startswith("castle_env.dark_castle_"):  # PettingZoo's custom is to import the version's module
            name, (module, _, imported) = f"{module.rpartition('.')[2]}.{name}", module.rpartition(".")
            yield f"from {module} import {imported}"
            if described.signature is None:
                yield name
        else:
            yield f"from {module} import {name}"
    if described.signature is not None:
        yield _call(name, [entry.called_with, *described.signature] if entry.called_with else described.signature)


def _call(name: str, parameters: list[str]) -> str:
    line = f"{name}({', '.join(parameters)})"
    if len(line) <= _CODE_WIDTH:
        return line
    return "\n".join([f"{name}(", *(f"    {parameter}," for parameter in parameters), ")"])
