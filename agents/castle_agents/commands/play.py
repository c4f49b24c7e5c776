"""`castle play`."""

import sys
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from castle_agents.commands.options import (
    ENV_HELP,
    ChaptersOption,
    CharactersOption,
    HealthOption,
    SignalsOption,
    TrustOption,
)
from castle_agents.commands.replay import JUDGES, NO_JUDGE, JudgeOption

if TYPE_CHECKING:
    from castle_agents.play.game_file import GameFile
    from castle_agents.play.session import Session
    from castle_agents.play.web.table import WebTable

LOOPBACK = "127.0.0.1"
_HIGHEST_PORT = 65535

# The options that say which game is dealt. `castle watch` has them too.
GameOption = Annotated[str | None, typer.Option(metavar="open|private", help=ENV_HELP)]
PlayersOption = Annotated[
    int | None,
    typer.Option(help="Prisoners, 1 to 4. Default: a run's own, or the seats named, or 2 (3 if private)."),
]
PackOption = Annotated[
    str | None,
    typer.Option(help="A pack, or a pool to draw one from. Default: a run's own, or standard."),
]
SeedOption = Annotated[int | None, typer.Option(help="Which castle is dealt. Default: a new one.")]


def game_options(context: typer.Context) -> dict[str, Any]:
    """The values of the options that say which game is dealt, but for the seed. One that was not given is None."""
    names = "env", "signals", "players", "characters", "pack", "health", "chapters"
    return {name: context.params[name] for name in names}


def play(
    context: typer.Context,
    seats: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[GAME.json] [SEAT]...",
            help="Who takes each seat, in order: human, or a policy. Name a saved game first to go on with it.",
        ),
    ] = None,
    policy: Annotated[str | None, typer.Option(help="Who takes the seats that are left. Default: heuristic.")] = None,
    web: Annotated[bool, typer.Option("--web", help="Play in a browser. The link is printed.")] = False,
    port: Annotated[int | None, typer.Option(help="The port for --web. Default: any free one.")] = None,
    host: Annotated[
        str | None, typer.Option(help=f"The address for --web. Default: {LOOPBACK}, which only this machine reaches.")
    ] = None,
    env: GameOption = None,
    signals: SignalsOption = None,
    players: PlayersOption = None,
    characters: CharactersOption = None,
    pack: PackOption = None,
    health: HealthOption = None,
    chapters: ChaptersOption = None,
    seed: SeedOption = None,
    defaults: Annotated[
        bool | None,
        typer.Option(help="Answer routine questions for you, while little is at stake. Default: only with --web."),
    ] = None,
    secret_code: Annotated[
        bool | None,
        typer.Option("--secret-code/--show-code", help="Whether to hide what your partners' signals mean."),
    ] = None,
    hints: Annotated[
        str | None,
        typer.Option(metavar="POLICY", help="Who gives hints. Default: the judge, or heuristic in the private game."),
    ] = None,
    judge: JudgeOption = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the recording goes. Default: under runs/played/.")
    ] = None,
    trust: TrustOption = None,
) -> None:
    """Play in the terminal or a browser, with policies in the other seats."""
    from castle_agents.planning.judges import find_judge
    from castle_agents.play import starting
    from castle_agents.play.hints import Adviser, JudgeAdviser, PolicyAdviser
    from castle_agents.play.routine import kinds_in
    from castle_agents.play.seating import default_adviser, fill_seats
    from castle_agents.play.terminal import Terminal
    from castle_agents.replay.played import HUMAN
    from castle_agents.replay.review import Review, judged, review
    from castle_agents.replay.terminal import verdict_text
    from castle_agents.user_code import trusting
    from castle_env.arguments import one_of, whole_number
    from castle_env.errors import CastleError
    from castle_env.recording import Recording
    from castle_env.render.text import say

    if judge is not None:
        one_of("--judge", judge, JUDGES)
    if not web and (port is not None or host is not None):
        raise CastleError("--port and --host are for playing in a browser; add --web")
    whole_number("--port", port or 0, 0, _HIGHEST_PORT)
    named = seats or []
    options = game_options(context)

    with trusting(trust or ()):
        if named and starting.is_recording(named[0]):
            if given := [f"--{name}" for name, value in (options | {"seed": seed}).items() if value is not None]:
                raise CastleError(f"{named[0]} has its own settings, so leave out {', '.join(given)}")
            session, file = starting.continued_session(Path(named[0]), named[1:], policy, secret_code, record)
        else:
            game = starting.game_for(named, policy, hints, **options)
            seated = fill_seats(named or [HUMAN], policy, game.settings.sizes[0])
            session, file = starting.new_session(game, seated, starting.seed_or_new(seed), bool(secret_code), record)
        settings = session.settings
        if secret_code and not settings.signals:
            raise CastleError("--secret-code is for a private game with signals, and this one has none")
        if (hints or defaults) and not session.people:
            raise CastleError("--hints and --defaults are for people; give a seat to human")
        the_judge = cache(lambda: find_judge(settings, judge))
        if judge == "solver":
            the_judge()  # so that a game too large for it is refused before it is played
        if hints is None and judge != NO_JUDGE and not settings.is_private:  # a judge sees every hand
            adviser: Adviser = JudgeAdviser(the_judge)
        else:
            adviser = PolicyAdviser(hints or default_adviser(session.play), settings, session.recording.game.seed)

    def reviewed(recording: Recording) -> Review:
        return review(recording) if judge == NO_JUDGE else judged(review(recording), the_judge())

    # People who have chosen their defaults keep them, unless the flag says otherwise.
    unset = [seat for seat in session.people if defaults is not None or (web and seat not in session.play.defaults)]
    kinds = [] if defaults is False else kinds_in(settings.signals)
    session.set_defaults(unset, kinds)
    if web:
        from castle_agents.play.web.table import WebTable

        _serve(WebTable(session, adviser, reviewed), session, file, host or LOOPBACK, port or 0)
        return
    terminal = Terminal(session, adviser)
    try:
        terminal.play()
    finally:
        say(file.advice(session.recording))
    if session.is_over and judge != NO_JUDGE:
        say(f"\n{verdict_text(reviewed(session.recording), cards=False)}")


def _serve(table: "WebTable", session: "Session", file: "GameFile", host: str, port: int) -> None:
    from castle_agents.play.web.server import address_of, listen, serve, server_for
    from castle_env.render.text import say

    with listen(host, port) as listening:
        table.begin()
        prisoners = session.frames(None)[0].scene.prisoners
        for link in table.links:
            owner = prisoners[link.seats[0]]
            label = f"{owner.name} ({owner.agent}): " if len(table.links) > 1 else ""
            say(label + address_of(link, host, listening.getsockname()[1]))
        opening = "Give each person their own link" if len(table.links) > 1 else "Open that link in a browser"
        advice = file.advice(session.recording, " --web")
        print(f"{opening}. Ctrl-C stops the server.\n{advice}", file=sys.stderr, flush=True)
        serve(server_for(table, host), table, listening)
    print(f"\n{file.advice(session.recording, ' --web')}", file=sys.stderr)
