"""`castle play`."""

import secrets
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from castle_agents.commands.options import EnvOption, SignalsOption, TrustOption
from castle_agents.commands.replay import JUDGES, NO_JUDGE, JudgeOption


def play(
    seats: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SEAT]...", help="Who takes each seat, in order: human, or a policy. Default: human."),
    ] = None,
    policy: Annotated[str, typer.Option(help="Who takes the seats that are left.")] = "heuristic",
    env: EnvOption = "open",
    signals: SignalsOption = None,
    players: Annotated[
        int | None, typer.Option(help="Prisoners, from 1 to 4. Default: the seats named, or 2; 3 if private.")
    ] = None,
    characters: Annotated[str | None, typer.Option(metavar="A,B", help="The party, in seat order.")] = None,
    pack: Annotated[str, typer.Option(help="A bundled pack's name, or a path.")] = "standard",
    health: Annotated[int | None, typer.Option(help="Starting health, in place of the pack's.")] = None,
    chapters: Annotated[int | None, typer.Option(help="Chapters dealt, in place of the pack's.")] = None,
    seed: Annotated[int | None, typer.Option(help="Which castle is dealt. Default: a new one.")] = None,
    hints: Annotated[
        str | None, typer.Option(metavar="POLICY", help="Who gives hints. Default: the judge, or heuristic if private.")
    ] = None,
    judge: JudgeOption = None,
    record: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where the recording goes. Default: under runs/played/.")
    ] = None,
    trust: TrustOption = None,
) -> None:
    """Play in the terminal, with policies in the other seats, and hear a verdict at the end."""
    from castle_agents.planning.judges import find_judge
    from castle_agents.play.hints import judge_adviser, policy_adviser
    from castle_agents.play.session import HUMAN, Session
    from castle_agents.policies.user_code import trusting
    from castle_agents.replay.review import judged, review
    from castle_agents.replay.terminal import verdict_text
    from castle_env.arguments import one_of
    from castle_env.envs.team import DarkCastleTeamEnv
    from castle_env.packs.limits import MAX_PLAYERS
    from castle_env.render.text import say
    from castle_env.versions import game_named

    if players is None and characters is None and seats and len(seats) > 1:
        players = min(len(seats), MAX_PLAYERS)
    game: dict[str, Any] = {"characters": characters, "health": health, "chapters": chapters, "signals": signals}
    table = DarkCastleTeamEnv(version=game_named(env).name, pack=pack, num_players=players, **game)
    settings, seed = table.batch.settings, secrets.randbelow(10**6) if seed is None else seed
    the_judge = cache(lambda: find_judge(settings, judge))
    if judge is not None and one_of("--judge", judge, JUDGES) == "solver":
        the_judge()  # so that a game too large for it is refused before it is played
    with trusting(trust or ()):
        if hints is None and judge != NO_JUDGE and not settings.is_private:  # a judge sees every hand
            adviser = judge_adviser(the_judge)
        else:
            adviser = policy_adviser("heuristic" if hints is None else hints, settings, seed)
        recording = Session(table, seats or [HUMAN], policy, adviser, seed).play(record)
    if recording.outcome != "unfinished" and judge != NO_JUDGE:
        say(f"\n{verdict_text(judged(review(recording), the_judge()), cards=False)}")
