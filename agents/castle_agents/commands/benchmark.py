"""`castle benchmark`."""

from __future__ import annotations

import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from castle_agents.commands.options import EnvOption, SignalsOption, TrustOption

_POLICY = (
    "random, heuristic[:CODE], search[:BUDGET], expert[:BUDGET], optimal, pretrained, a run's folder, a folder of "
    "runs, or module:name[:KEY=VALUE,...]. A+B seats a mixed team, and LABEL=POLICY names the row."
)


def benchmark(
    policies: Annotated[list[str], typer.Argument(metavar="POLICY...", help=_POLICY)],
    pack: Annotated[str, Option(metavar="P", help="A bundled pack's name, or a YAML file.")] = "standard",
    env: EnvOption = "open",
    signals: SignalsOption = None,
    players: Annotated[
        str | None, Option(metavar="N[,N]", help="Party sizes. Default: the pack's party, or 2; 3 if private.")
    ] = None,
    characters: Annotated[str | None, Option(metavar="A,B", help="A fixed party, in seat order.")] = None,
    episodes: Annotated[int, Option(metavar="N", help="Games for each policy and party size.")] = 2000,
    seed: Annotated[int, Option(metavar="S", help="Which series of castles to play.")] = 0,
    health: Annotated[int | None, Option(metavar="N", help="Starting health, in place of the pack's.")] = None,
    chapters: Annotated[int | None, Option(metavar="N", help="Chapters dealt, in place of the pack's.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="POLICY", help="Default: heuristic if listed, else the first.")
    ] = None,
    cross_play: Annotated[bool, Option("--cross-play", help="Also pair every two policies, both ways round.")] = False,
    judge: Annotated[
        str | None,
        Option(metavar="solver|expert", help="Who takes the luck out of the win rates, and prices the decisions."),
    ] = None,
    regret: Annotated[
        bool | None, Option(help="Measure regret. Default: with --judge, and where the game solves quickly.")
    ] = None,
    memory: Annotated[str, Option(metavar="SIZE", help="The solver's memory budget.")] = "4GiB",
    details: Annotated[bool, Option("--details", help="Add habits, survival, deadly cards and parties.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print everything as JSON.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print the tables as Markdown.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write JSON, CSV, Markdown and plots here.")] = None,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="Keep each policy's first games that were won, lost or cut short.")
    ] = None,
    keep: Annotated[int | None, Option(metavar="N", help="How many of each --record keeps. Default: 3.")] = None,
    only_worse: Annotated[
        bool, Option("--only-worse", help="Record only games that the baseline won and the policy did not.")
    ] = False,
    trust: TrustOption = None,
) -> None:
    """Compare policies on the same seeded castles."""
    from castle_agents.benchmark.protocol import evaluate
    from castle_agents.benchmark.results import KEPT
    from castle_agents.benchmark.tables import written_as
    from castle_agents.reports.output import claim_folder
    from castle_env.arguments import whole_number
    from castle_env.errors import CastleError
    from castle_env.files import writing
    from castle_env.plain_text import printable

    styles = [style for style, wanted in (("json", as_json), ("csv", as_csv), ("markdown", as_markdown)) if wanted]
    if len(styles) > 1:
        raise CastleError(f"--{styles[0]} and --{styles[1]} cannot both be printed; --out DIR writes every format")
    try:
        sizes = None if players is None else [int(size) for size in players.replace(",", " ").split() or [""]]
    except ValueError:
        raise CastleError(f"--players: {players!r} is not a party size or a list of them, such as 2,3,4") from None
    if not record and (only_worse or keep is not None):
        raise CastleError("--keep and --only-worse say which games to record, so they need --record DIR")
    if only_worse and len(policies) == 1 and baseline is None:
        raise CastleError("--only-worse needs a second policy, or a --baseline, to compare with")
    keep = whole_number("--keep", KEPT if keep is None else keep, 1)
    if out:
        claim_folder(out)
    if record:
        with writing(record):
            record.mkdir(parents=True, exist_ok=True)
    # Whatever a user's policy prints must not end up among the results.
    with redirect_stdout(sys.stderr):
        results = evaluate(
            policies,
            pack=pack,
            players=sizes[0] if sizes and len(sizes) == 1 else sizes,
            characters=characters,
            health=health,
            chapters=chapters,
            episodes=episodes,
            seed=seed,
            baseline=baseline,
            judge=judge,
            regret=regret,
            memory=memory,
            cross_play=cross_play,
            env=env,
            signals=signals,
            trust=trust or (),
            _keep_actions=bool(out or record),
        )
    try:
        typer.echo(written_as(styles[0] if styles else "text", results.report, details=details), nl=False)
    finally:  # a full disk or a closed pipe on stdout must not cost the files
        with redirect_stdout(sys.stderr):
            if out:
                results.save(out)
            if record and (saved := results.record(record, keep=keep, only_worse=only_worse)):
                print(printable(f"To see what decided a recorded game: castle replay {shlex.quote(str(saved[-1]))}"))
            elif record:
                print("No game was recorded, since no policy did worse than the baseline in any.")
