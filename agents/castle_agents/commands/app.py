"""The parser of the `castle` command."""

from __future__ import annotations

from collections import Counter
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from castle_agents.advice import IN_COMMAND

# Each is a module in `commands` that has a function of the same name.
COMMANDS = ("train", "sweep", "export", "benchmark", "solve", "prove", "check", "balance", "play", "watch", "replay")


class _Command(TyperCommand):
    """What holds for every command."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse a repeated option, of which the parser would keep only the last value."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not option.multiple:
                from castle_env.errors import CastleError  # the package is slow to import

                flags = " or ".join([*option.opts, *option.secondary_opts])
                raise CastleError(f"{flags} is given {times} times, but castle {self.name} takes it only once")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """Have advice name flags, and not Python's arguments."""
        before = IN_COMMAND.set(True)
        try:
            return super().invoke(ctx)
        finally:
            IN_COMMAND.reset(before)


app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for _name in COMMANDS:
    app.command(_name, cls=_Command)(getattr(import_module(f"castle_agents.commands.{_name}"), _name))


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
