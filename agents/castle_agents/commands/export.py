"""`castle export`."""

from pathlib import Path
from typing import Annotated

import typer

from castle_agents.commands.options import TrustOption
from castle_env.errors import CastleError
from castle_env.files import refuse_existing, write_new
from castle_env.plain_text import printable


def export(
    source: Annotated[
        str,
        typer.Argument(metavar="RUN_OR_PACK", help="A run's folder, a weights file, a built-in network, or a pack."),
    ],
    onnx: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the network to this ONNX file.")] = None,
    yaml: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the pack to this file, to edit.")] = None,
    env: Annotated[
        str, typer.Option(metavar="open|private", help="The game whose built-in network to export.")
    ] = "open",
    seat: Annotated[
        int | None, typer.Option(metavar="N", help="The seat to export, from 0, if each has a network of its own.")
    ] = None,
    trust: TrustOption = None,
) -> None:
    """Write a trained network as an ONNX model, or a generated or bundled pack as YAML."""
    if onnx and not yaml:
        _export_network(source, onnx, env, seat, trust or [])
    elif yaml and not onnx:
        from castle_env.packs.loading import dump_pack, load_pack

        write_new(yaml, dump_pack(load_pack(source)).encode())
        print(printable(f"Wrote {yaml}, which plays as {source} does"))
    else:
        raise CastleError("give either --onnx FILE for a network, or --yaml FILE for a pack")


def _export_network(run: str, onnx: Path, env: str, seat: int | None, trust: list[str]) -> None:
    from castle_agents.networks.network_policy import SeatNetworks
    from castle_agents.teams.loading import weights_named
    from castle_agents.user_code import trusting

    refuse_existing(onnx)
    with trusting(trust):
        weights = weights_named(run, env, to_play=True)
    if isinstance(weights, SeatNetworks):
        if seat is None:
            raise CastleError(f"{run}: holds a network for each of {len(weights.seats)} seats; pick one with --seat")
        weights = weights.for_seat(seat)

    from castle_agents.networks.onnx_export import as_onnx  # torch is slow to import, so mistakes are told first

    write_new(onnx, as_onnx(weights))
    print(printable(f"Wrote {onnx}, which plays {weights.version.name}"))
