"""Options that several commands take."""

from typing import Annotated

from typer import Option

EnvOption = Annotated[str, Option(metavar="open|private", help="In the private game, a seat sees only its own side.")]
SignalsOption = Annotated[int | None, Option(metavar="N", help="The private game's symbols: 0, or 2 to 8. Default: 4.")]
