"""Options that several commands take."""

from typing import Annotated

from typer import Option

ENV_HELP = "Which game. The private one hides each prisoner's health, items and rolls. Default: a run's own, or open."
SignalsOption = Annotated[
    int | None, Option(metavar="N", help="How many signals the private game has: 0 for silence, or 2 to 8. Default: 4.")
]
CharactersOption = Annotated[str | None, Option(metavar="A,B", help="A fixed party, in seat order.")]
HealthOption = Annotated[int | None, Option(metavar="N", help="Starting health, in place of the pack's.")]
ChaptersOption = Annotated[int | None, Option(metavar="N", help="Chapters dealt, in place of the pack's.")]
JsonOption = Annotated[bool, Option("--json", help="Print every figure as JSON.")]
OverridesOption = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a key of the config, as in ppo.epochs=3. Repeat it for more."),
]
TrustOption = Annotated[
    list[str] | None,
    Option(metavar="MODULE:NAME", help="Allow a stored run or game to import this code. Repeat it for more."),
]


def chosen_style(**flags: bool) -> str:
    """The format whose flag is set, or else `text`."""
    from castle_env.errors import CastleError  # the package is slow to import

    styles = [style for style, wanted in flags.items() if wanted]
    if len(styles) > 1:
        raise CastleError(f"--{styles[0]} and --{styles[1]} cannot both be printed; --out DIR writes every format")
    return styles[0] if styles else "text"
