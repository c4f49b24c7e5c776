"""Options that several commands take."""

from typing import Annotated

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
