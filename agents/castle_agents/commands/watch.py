"""`castle watch`."""

from typing import Annotated

import typer

from castle_agents.commands.options import ChaptersOption, CharactersOption, HealthOption, SignalsOption, TrustOption
from castle_agents.commands.play import GameOption, PackOption, PlayersOption, SeedOption, game_options

_SLOWEST_FPS = 0.01


def watch(
    context: typer.Context,
    policies: Annotated[
        list[str], typer.Argument(metavar="POLICY...", help="Who takes each seat, in order. The last takes the rest.")
    ],
    env: GameOption = None,
    signals: SignalsOption = None,
    players: PlayersOption = None,
    characters: CharactersOption = None,
    pack: PackOption = None,
    health: HealthOption = None,
    chapters: ChaptersOption = None,
    seed: SeedOption = None,
    games: Annotated[int, typer.Option(help="How many games to show, with seeds that count up.")] = 1,
    fps: Annotated[float, typer.Option(help="Steps a second.")] = 2.0,
    seat: Annotated[int | None, typer.Option(help="Show only what this seat of a private game sees.")] = None,
    text: Annotated[bool, typer.Option("--text", help="Show the game in the terminal, and open no window.")] = False,
    trust: TrustOption = None,
) -> None:
    """Watch policies play, in a window."""
    from castle_agents.play.seating import fill_seats
    from castle_agents.play.starting import game_for, seed_or_new
    from castle_agents.play.watching import watch_games
    from castle_agents.replay.played import HUMAN
    from castle_agents.teams.loading import MAX_SEED
    from castle_agents.user_code import trusting
    from castle_env.arguments import whole_number
    from castle_env.errors import CastleError

    game = game_for(policies, **game_options(context))
    (size,) = game.settings.sizes
    seats = fill_seats(policies, policies[-1] if len(policies) < size else None, size)
    first = seed_or_new(seed)
    if HUMAN in seats:
        raise CastleError("castle watch seats only policies; to take a seat yourself, use castle play")
    if not fps >= _SLOWEST_FPS:
        raise CastleError(f"--fps must be {_SLOWEST_FPS} or more, not {fps}")
    if seat is not None:
        if not game.settings.is_private:
            raise CastleError(
                "--seat is for the private game, in which the seats see different things; add --env private"
            )
        whole_number("--seat", seat, 0, len(seats) - 1)
    seeds = range(first, first + whole_number("--games", games, 1, MAX_SEED - first + 1))
    with trusting(trust or ()):
        watch_games(seats, game, seeds, fps, seat, as_text=text)
