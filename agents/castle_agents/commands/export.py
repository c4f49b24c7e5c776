"""`castle export`."""

from pathlib import Path
from typing import Annotated

import typer

from castle_agents.commands.options import TrustOption


def export(
    run: Annotated[str, typer.Argument(help="A run's folder, a weights file, or a built-in network's name.")],
    onnx: Annotated[Path, typer.Option(metavar="FILE", help="The ONNX file to write.")],
    env: Annotated[
        str, typer.Option(metavar="open|private", help="The game whose built-in network to export.")
    ] = "open",
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="The seat to export, from 0, if each has a network of its own.")
    ] = None,
    trust: TrustOption = None,
) -> None:
    """Write a trained network as an ONNX model, with its mask and any memory."""
    from castle_agents.networks.network_policy import SeatNetworks
    from castle_agents.teams.loading import weights_named
    from castle_agents.user_code import trusting
    from castle_env.errors import CastleError
    from castle_env.files import refuse_existing, write_new
    from castle_env.plain_text import printable

    refuse_existing(onnx)
    with trusting(trust or ()):
        weights = weights_named(run, env, to_play=True)
    if isinstance(weights, SeatNetworks):
        if seat is None:
            raise CastleError(f"{run}: holds a network for each of {len(weights.seats)} seats; pick one with --seat")
        weights = weights.for_seat(seat)

    from castle_agents.networks.onnx_export import as_onnx  # torch is slow to import, so mistakes are told first

    write_new(onnx, as_onnx(weights))
    print(printable(f"Wrote {onnx}, which plays {weights.version.name}"))
