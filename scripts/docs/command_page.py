"""Writes the reference of the `castle` command as Markdown, from its own parser."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

import typer

from castle_agents.commands.app import app

_INTRODUCTION = """\
# Commands

Installing the package gives one program, `castle`. `castle COMMAND --help` prints what this page says of a command, and
`castle --version` prints the package's version. Results go to stdout, and progress goes to stderr. A mistake in your
input ends a command with one message and exit status 2. Ctrl-C ends it with status 130.

Where a command plays games, each key of a config's [`game` section](config.md#the-game) is a flag, as `game.pack` is
`--pack`. Two have a shorter name too: `--env` for `game.version`, and `--players` for `game.num_players`.
"""


def command_page() -> str:
    """The text of docs/commands.md. An option that several commands share is described once."""
    group: Any = typer.main.get_command(app)
    uses = Counter(_line(option) for command in group.commands.values() for option in _shown(command))
    shared = [line for line, times in uses.items() if times > 1]
    sections = (_section(name, command, shared) for name, command in group.commands.items())
    return "\n".join([_INTRODUCTION, *sections, "## Shared options\n", *shared, ""])


def _section(name: str, command: Any, shared: list[str]) -> str:
    parameters = _shown(command)
    needed = [_spelling(each) for each in parameters if each.required or each.param_type_name == "argument"]
    usage = " ".join(["castle", name, *needed])
    own = "\n".join(_line(each) for each in parameters if _line(each) not in shared)
    others = ", ".join(f"`{each.opts[0]}`" for each in parameters if _line(each) in shared)
    also = others and f"It [also takes](#shared-options) {others}."
    return "\n\n".join(filter(None, [f"## `castle {name}`", f"`{usage}`", command.help, own, also])) + "\n"


def _shown(command: Any) -> list[Any]:
    return [each for each in command.params if not each.hidden]


def _line(parameter: Any) -> str:
    return f"- `{_spelling(parameter)}`: {_meaning(parameter)}"


def _spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value
    return " / ".join([*parameter.opts, *parameter.secondary_opts]) + ("" if parameter.is_flag else f" {value}")


def _meaning(parameter: Any) -> str:
    text = re.sub(r"--[\w-]+", r"`\g<0>`", parameter.help)
    has_default = not (parameter.required or parameter.default in (None, "") or isinstance(parameter.default, bool))
    return text + (f" Default: {parameter.default}." if has_default else "")
