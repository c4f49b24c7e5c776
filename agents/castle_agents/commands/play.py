"""`castle play`."""

import secrets
from pathlib import Path
from typing import Annotated

import typer


def play(
    seats: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SEAT]...", help="Who takes each seat, in order: human, or a policy. Default: human."),
    ] = None,
    policy: Annotated[str, typer.Option(help="Who takes the seats that are left.")] = "heuristic",
    players: Annotated[int | None, typer.Option(help="Prisoners, from 1 to 4. Default: the seats named, or 2.")] = None,
    characters: Annotated[str | None, typer.Option(metavar="A,B", help="The party, in seat order.")] = None,
    pack: Annotated[str, typer.Option(help="A bundled pack's name, or a path.")] = "standard",
    health: Annotated[int | None, typer.Option(help="Starting health, in place of the pack's.")] = None,
    chapters: Annotated[int | None, typer.Option(help="Chapters dealt, in place of the pack's.")] = None,
    seed: Annotated[int | None, typer.Option(help="Which castle is dealt. Default: a new one.")] = None,
    hints: Annotated[str, typer.Option(metavar="POLICY", help="Who gives hints.")] = "heuristic",
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the recording goes. Default: under runs/played/.")
    ] = None,
) -> None:
    """Play in the terminal, with policies in the other seats."""
    from castle_agents.play.session import HUMAN, Session
    from castle_env.envs.team import DarkCastleTeamEnv
    from castle_env.packs.limits import MAX_PLAYERS

    if players is None and characters is None and seats and len(seats) > 1:
        players = min(len(seats), MAX_PLAYERS)
    env = DarkCastleTeamEnv(pack=pack, num_players=players, characters=characters, health=health, chapters=chapters)
    session = Session(env, seats or [HUMAN], policy, hints, secrets.randbelow(10**6) if seed is None else seed)
    session.play(record)
