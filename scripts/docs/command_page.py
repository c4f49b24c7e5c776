"""Writes the reference of the `castle` command as Markdown, from its own parser."""

from __future__ import annotations

import re
from typing import Any

import typer

from castle_agents.commands.app import app
from castle_agents.reports.tables import markdown_table

_INTRODUCTION = """\
# Commands

Installing the package gives one program, `castle`. In a checkout, `python scripts/train.py` is the same as
`castle train`, and `python scripts/benchmark.py` is the same as `castle benchmark`.

```sh
castle --version
castle benchmark --help    # what this page says of that command
```

Results go to stdout, and progress goes to stderr. A mistake in your input ends a command with one message and exit
status 2. Ctrl-C ends it with status 130.
"""


def command_page() -> str:
    """The text of docs/commands.md."""
    group: Any = typer.main.get_command(app)
    commands = group.commands
    rows = [(f"[`castle {name}`](#castle-{name})", command.help) for name, command in commands.items()]
    sections = (_section(name, command) for name, command in commands.items())
    return "\n".join([_INTRODUCTION, markdown_table(("Command", "What it does"), rows), *sections])


def _section(name: str, command: Any) -> str:
    parameters = [each for each in command.params if not each.hidden]
    needed = [_spelling(each) for each in parameters if each.required or each.param_type_name == "argument"]
    has_options = len(needed) < len(parameters)
    usage = " ".join(["castle", name, *needed, *["[OPTIONS]"] * has_options])
    rows = [(f"`{_spelling(each)}`", _meaning(each)) for each in parameters]
    table = markdown_table(
        ("Argument or option", "Meaning"), [[cell.replace("|", r"\|") for cell in row] for row in rows]
    )
    return f"## `castle {name}`\n\n{command.help}\n\n```text\n{usage}\n```\n\n{table}"


def _spelling(parameter: Any) -> str:
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value
    return " / ".join([*parameter.opts, *parameter.secondary_opts]) + ("" if parameter.is_flag else f" {value}")


def _meaning(parameter: Any) -> str:
    text = re.sub(r"--[\w-]+", r"`\g<0>`", parameter.help)
    has_default = not (parameter.required or parameter.default in (None, "") or isinstance(parameter.default, bool))
    return text + (f" Default: {parameter.default}." if has_default else "")
