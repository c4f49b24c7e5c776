"""The parser of the `castle` command."""

from __future__ import annotations

from importlib import import_module
from typing import Annotated

import typer

# Each is a module in `commands` that has a function of the same name.
COMMANDS = ("train", "sweep", "export", "benchmark", "solve", "prove", "check", "balance", "play", "watch", "replay")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"castle_agents.commands.{_name}"), _name))


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"castle {version('dark-castle-env')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Train, benchmark, solve and play Escape the Dark Castle."""
