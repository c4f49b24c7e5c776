"""The `castle` command."""

from __future__ import annotations

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

# Each is a module in `commands` that has a function of the same name.
COMMANDS = ("train", "benchmark", "solve", "check", "balance", "play", "replay")
USER_MISTAKE = 2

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


def main(arguments: list[str] | None = None) -> None:
    """Run the command line. A user's mistake ends in one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a console may lack the letters of a card's name
    try:
        app(arguments, prog_name="castle")
    except ValueError as error:
        # Imported late: the package brings Gymnasium with it, which `--help` should not wait for.
        from castle_env.errors import CastleError
        from castle_env.plain_text import printable

        if not isinstance(error, CastleError):
            raise
        print(f"error: {printable(str(error), keep_lines=True)}", file=sys.stderr)
        sys.exit(USER_MISTAKE)
