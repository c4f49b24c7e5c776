"""Options that several commands take."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from typer import Option

ENV_HELP = "Which game. In the private one, prisoners cannot see each other's health, items or rolls."
SignalsOption = Annotated[
    int | None, Option(metavar="N", help="How many symbols the private game has: 0 for silence, or 2 to 8. Default: 4.")
]
OverridesOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key of the config, as in ppo.epochs=3. Repeat it for more."),
]
TrustOption = Annotated[
    list[str] | None,
    Option(metavar="MODULE:NAME", help="Allow a stored run or game to import this code. Repeat it for more."),
]


def seeds_in(text: str) -> list[int]:
    from castle_env.errors import CastleError

    try:
        return [int(seed) for seed in text.replace(",", " ").split()]
    except ValueError:
        raise CastleError(f"--seeds: {text!r} is not a list of whole numbers, such as 0,1,2") from None


@contextmanager
def stopping_with(advice: str) -> Iterator[None]:
    """Ends a command whose run was stopped by a signal."""
    from castle_agents.runs.stopping import RunStopped
    from castle_env.plain_text import printable

    try:
        yield
    except RunStopped as stop:
        typer.echo(printable(f"{stop} {advice}"), err=True)
        raise typer.Exit(stop.exit_status) from None
