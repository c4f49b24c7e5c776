"""The parser of the `castle` command."""

from __future__ import annotations

from collections import Counter
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from castle_agents.advice import IN_COMMAND

# Each command is a module in `commands` that has a function of the same name.
GROUPS = {
    "The main uses": ("train", "benchmark", "replay"),
    "Experiments": ("tasks", "sweep", "export"),
    "Playing": ("play", "watch"),
    "Packs of cards": ("check", "balance"),
    "Exact answers": ("solve", "prove"),
}
COMMANDS = tuple(name for names in GROUPS.values() for name in names)
# Where a config has another word for an option, that word works as a flag too.
_KEYS = {"--env": "--version", "--players": "--num-players", "--games": "--episodes"}


class _Program(TyperGroup):
    """The `castle` command itself."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        """List the commands under their groups' headings."""
        width = max(map(len, COMMANDS))
        for heading, names in GROUPS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(120)) for name in names])


class _Command(TyperCommand):
    """What holds for every command."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for option in self.params:
            option.opts = [*option.opts, *(_KEYS[flag] for flag in option.opts if flag in _KEYS)]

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


app = typer.Typer(
    cls=_Program, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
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
