"""`castle balance`."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from typer import Option


def balance(
    pack: Annotated[str, typer.Argument(metavar="PACK", help="A YAML file, or the name of a bundled pack.")],
    players: Annotated[
        int | None,
        Option(metavar="N", min=1, max=4, help="Play only this party size. Default: the pack's party, or all sizes."),
    ] = None,
    characters: Annotated[str | None, Option(metavar="A,B", help="Play only these characters, in seat order.")] = None,
    games: Annotated[
        int, Option(metavar="N", help="Games for the win rates. Items and options get extra games, in proportion.")
    ] = 100_000,
    seed: Annotated[int, Option(metavar="S", help="Which series of games to play.")] = 0,
    everything: Annotated[
        bool, Option("--all", help="Show every row, and not just the two ends of each ranking.")
    ] = False,
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print every estimate as CSV.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the JSON, the CSV and a plot here.")] = None,
) -> None:
    """Show how hard a pack is, and which cards, items and options make it so."""
    from castle_agents.balance.report import balance_report
    from castle_agents.balance.tables import written_as
    from castle_agents.reports.output import claimed, publish, write_texts
    from castle_env.errors import CastleError
    from castle_env.packs.loading import load_pack

    if as_json and as_csv:
        raise CastleError("choose one of --json and --csv; --out DIR writes both")
    cards = load_pack(pack)
    style = "json" if as_json else "csv" if as_csv else "text"
    with claimed(out) if out else nullcontext() as draft:
        report = balance_report(cards, games=games, seed=seed, num_players=players, characters=characters)
        try:
            typer.echo(written_as(style, report, everything=everything), nl=False)
        finally:  # a full disk or a closed pipe on stdout must not cost the files
            if draft:
                from castle_agents.balance.plot import plot_of
                from castle_agents.reports.drawing import save_figure

                write_texts(draft, {f"results.{style}": written_as(style, report) for style in ("json", "csv")})
                save_figure(plot_of(report), draft / "results-balance.png")
                publish(draft)
