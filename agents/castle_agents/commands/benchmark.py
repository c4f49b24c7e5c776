"""`castle benchmark`."""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, redirect_stdout
from inspect import signature
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from castle_agents.commands import options

_POLICY = (
    "A built-in policy or your own: random, heuristic[:CODE], search[:BUDGET], expert[:BUDGET], optimal, pretrained, "
    "apprentice, newcomer, proven, partners/NAME, a run's folder, a folder of runs, a model file, "
    "or module:name[:KEY=VALUE,...]. "
    "In the private game, POLICY@2413, POLICY@any and POLICY@silent change what its signals mean. "
    "A+B seats a mixed team, and LABEL=POLICY names the row."
)


def benchmark(
    context: typer.Context,
    policies: Annotated[list[str], typer.Argument(metavar="POLICY...", help=_POLICY)],
    task: Annotated[
        str | None, Option(metavar="NAME", help="Play this task's test, and show its references beside the policies.")
    ] = None,
    pack: Annotated[
        list[str] | None,
        Option(
            metavar="P[,P]", help="A pack's name or file, a pool such as generated:test, or several. Default: standard."
        ),
    ] = None,
    env: Annotated[str | None, Option(metavar="open|private", help=options.ENV_HELP)] = None,
    signals: options.SignalsOption = None,
    players: Annotated[
        str | None, Option(metavar="N[,N]", help="Party sizes. Default: the pack's party, or 2; 3 if private.")
    ] = None,
    characters: options.CharactersOption = None,
    episodes: Annotated[
        int | None,
        Option(
            metavar="N",
            help="Games for each policy and party size. Default: 2000, or with --partners 200 for each team and seat.",
        ),
    ] = None,
    seed: Annotated[int | None, Option(metavar="S", help="Which series of castles to play. Default: 0.")] = None,
    health: options.HealthOption = None,
    chapters: options.ChaptersOption = None,
    baseline: Annotated[
        str | None,
        Option(metavar="POLICY", help="What the others are compared with. Default: heuristic, or the first."),
    ] = None,
    cross_play: Annotated[
        bool, Option("--cross-play", help="Also play every two policies as one team, both ways round.")
    ] = False,
    partners: Annotated[
        str | None,
        Option(metavar="test|train", help="Score each private policy beside every team of this set, in every seat."),
    ] = None,
    channel: Annotated[
        str | None,
        Option(
            metavar="muted|shuffled|permuted",
            help="Test whether a private team uses its signals, by tampering with what its seats hear.",
        ),
    ] = None,
    judge: Annotated[
        str | None,
        Option(
            metavar="solver|expert[:unfitted]",
            help="Take the luck out of the win rates, and list costly habits. The solver needs a small pack.",
        ),
    ] = None,
    regret: Annotated[
        bool | None,
        Option(help="Measure the win probability that decisions give up. Default: with --judge, or on a small pack."),
    ] = None,
    memory: Annotated[str, Option(metavar="SIZE", help="The solver's memory budget.")] = "4GiB",
    threads: Annotated[
        int | None, Option(metavar="N", help="Threads for playing and judging. Default: one for each core.")
    ] = None,
    details: Annotated[
        bool, Option("--details", help="Add tables of mistakes, habits, survival, cards, parties and signals.")
    ] = False,
    as_json: options.JsonOption = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print the tables as Markdown.")] = False,
    as_latex: Annotated[bool, Option("--latex", help="Print the tables as LaTeX.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Also write every format, plots, and a page with replays of mistakes.")
    ] = None,
    plots: Annotated[
        str | None, Option(metavar="png|pdf|svg", help="The format of --out's plots. Default: png.")
    ] = None,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="Save each policy's first wins and losses, for `castle replay`.")
    ] = None,
    keep: Annotated[
        int | None, Option(metavar="N", help="Games of each ending that --record saves. Default: 3.")
    ] = None,
    only_worse: Annotated[
        bool, Option("--only-worse", help="Record only games that the baseline won and the policy did not.")
    ] = False,
    trust: options.TrustOption = None,
) -> None:
    """Compare policies on the same seeded castles.

    The game is the one that the runs trained on, or without runs the default. An option replaces its part.
    """
    from castle_agents.benchmark.cut_short import CutShort, Interrupted
    from castle_agents.benchmark.evaluate import evaluate
    from castle_agents.benchmark.results import KEPT, Results
    from castle_agents.benchmark.tables import written_as
    from castle_agents.planning.solver import TooLargeError
    from castle_agents.reports.output import PLOT_FORMATS, claimed
    from castle_env.arguments import one_of, whole_number
    from castle_env.errors import CastleError
    from castle_env.files import writing
    from castle_env.plain_text import printable

    style = options.chosen_style(json=as_json, csv=as_csv, markdown=as_markdown, latex=as_latex)
    if details and as_csv:
        raise CastleError("--details adds tables, and --csv prints none; --json has every figure")
    try:
        sizes = None if players is None else [int(size) for size in players.replace(",", " ").split() or [""]]
    except ValueError:
        raise CastleError(f"--players: {players!r} is not a party size or a list of them, such as 2,3,4") from None
    if not record and (only_worse or keep is not None):
        raise CastleError("--keep and --only-worse say which games to record, so they need --record DIR")
    if only_worse and len(policies) == 1 and baseline is None:
        raise CastleError("--only-worse needs a second policy, or a --baseline, to compare with")
    keep = whole_number("--keep", KEPT if keep is None else keep, 1)
    if plots is not None and not out:
        raise CastleError("--plots says how to write the plots, so it needs --out DIR")
    plot_format = one_of("--plots", "png" if plots is None else plots, PLOT_FORMATS)
    if record:
        with writing(record):
            record.mkdir(parents=True, exist_ok=True)

    arguments = {name: value for name, value in context.params.items() if name in signature(evaluate).parameters}
    arguments["players"] = sizes[0] if sizes and len(sizes) == 1 else sizes
    packs = [part for each in pack or () for part in ([each] if os.access(each, os.F_OK) else each.split(","))]
    arguments["pack"] = packs[0] if len(packs) == 1 else packs or None
    arguments["trust"] = trust or ()

    def hand_over(results: Results) -> None:
        try:
            typer.echo(written_as(style, results.report, details=details), nl=False)
        finally:  # a full disk or a closed pipe on stdout must not cost the files
            with redirect_stdout(sys.stderr):
                if draft:
                    print(printable(f"To see it all in a browser, open {results.publish(draft, plot_format)}"))
                elif style == "text" and any(policy["mistakes"] for policy in results.report["policies"]):
                    print("--out DIR writes a page on which each example opens as a replay.")
                if record and not results.record(record, keep=keep, only_worse=only_worse):
                    print("No game was recorded, since no policy did worse than the baseline in any.")

    with _ending_as_if_interrupted(), claimed(out) if out else nullcontext() as draft:
        try:
            # Whatever a user's policy prints must not end up among the results.
            with redirect_stdout(sys.stderr):
                results = evaluate(**arguments, _keep_actions=bool(out or record), _keep_decisions=False)
        except (Interrupted, CastleError) as stop:
            # A faulty policy is to be mended and run again, unless a language model's games would be lost.
            if isinstance(stop, CutShort) and (isinstance(stop, Interrupted | TooLargeError) or stop.has_paid_games):
                hand_over(stop.results)
            if not isinstance(stop, TooLargeError) or isinstance(stop.__cause__, MemoryError):
                raise
            raise CastleError(f"{stop}\n--memory raises that budget, and the expert needs no solution") from None
        hand_over(results)


@contextmanager
def _ending_as_if_interrupted() -> Iterator[None]:
    """Treat SIGTERM, which a scheduler sends to a job that has run out of time, as Ctrl-C with another exit status."""
    from castle_agents.runs.stopping import restoring_signal_handlers

    def terminate(*_: object) -> None:
        afterwards.callback(sys.exit, 128 + signal.SIGTERM)
        raise KeyboardInterrupt

    with restoring_signal_handlers() as settable, ExitStack() as afterwards:
        if signal.SIGTERM in settable:
            signal.signal(signal.SIGTERM, terminate)
        yield
