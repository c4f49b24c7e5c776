"""`castle benchmark`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

_POLICY = (
    "random, heuristic, search[:BUDGET], optimal, pretrained, a run's folder, a folder of runs, or module:name. "
    "A+B seats a mixed team, and LABEL=POLICY names the row."
)


def benchmark(
    policies: Annotated[list[str], typer.Argument(metavar="POLICY...", help=_POLICY)],
    pack: Annotated[str, Option(metavar="P", help="A bundled pack's name, or a YAML file.")] = "standard",
    players: Annotated[
        str | None, Option(metavar="N[,N]", help="Party sizes. Default: the pack's party, or 2.")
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
    regret: Annotated[bool | None, Option(help="Measure regret. Default: where the game solves quickly.")] = None,
    memory: Annotated[str, Option(metavar="SIZE", help="The solver's memory budget.")] = "4GiB",
    details: Annotated[bool, Option("--details", help="Add habits, survival, deadly cards and parties.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print everything as JSON.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print the tables as Markdown.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write JSON, CSV, Markdown and plots here.")] = None,
    record: Annotated[Path | None, Option(metavar="DIR", help="Keep each policy's first wins and losses here.")] = None,
) -> None:
    """Compare policies on the same seeded castles."""
    from castle_agents.benchmark.protocol import run_benchmark
    from castle_agents.reports import output
    from castle_env.errors import CastleError

    styles = [style for style, wanted in (("json", as_json), ("csv", as_csv), ("markdown", as_markdown)) if wanted]
    if len(styles) > 1:
        raise CastleError(f"--{styles[0]} and --{styles[1]} cannot both be printed; --out DIR writes every format")
    try:
        sizes = None if players is None else [int(size) for size in players.replace(",", " ").split() or [""]]
    except ValueError:
        raise CastleError(f"--players: {players!r} is not a party size or a list of them, such as 2,3,4") from None
    if out:
        output.claim_folder(out)
    # Whatever a user's policy prints must not end up among the results.
    with redirect_stdout(sys.stderr):
        report = run_benchmark(
            policies,
            pack=pack,
            num_players=sizes[0] if sizes and len(sizes) == 1 else sizes,
            characters=characters,
            health=health,
            chapters=chapters,
            episodes=episodes,
            seed=seed,
            baseline=baseline,
            regret=regret,
            memory=memory,
            cross_play=cross_play,
            record=record,
        )
    typer.echo(output.written_as(styles[0] if styles else "text", report, details=details), nl=False)
    if out:
        output.write_folder(report, out)
