"""`castle balance`."""

from __future__ import annotations

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from castle_agents.commands.options import CharactersOption, JsonOption, chosen_style


def balance(
    pack: Annotated[str, typer.Argument(metavar="PACK", help="A YAML file, or a bundled or generated pack's name.")],
    players: Annotated[
        int | None,
        Option(metavar="N", min=1, max=4, help="Play only this party size. Default: the pack's party, or all sizes."),
    ] = None,
    characters: CharactersOption = None,
    games: Annotated[
        int, Option(metavar="N", help="Games for the win rates. Items and options get extra games, in proportion.")
    ] = 100_000,
    seed: Annotated[int, Option(metavar="S", help="Which series of games to play.")] = 0,
    everything: Annotated[
        bool, Option("--all", help="Show every row, and not just the two ends of each ranking.")
    ] = False,
    as_json: JsonOption = False,
    as_csv: Annotated[bool, Option("--csv", help="Print every estimate as CSV.")] = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the JSON, the CSV and a plot here.")] = None,
) -> None:
    """Show how hard a pack is, and which cards, items and options make it so."""
    from castle_agents.balance.report import balance_report
    from castle_agents.balance.tables import written_as
    from castle_agents.reports.output import claimed, publish, write_texts

    style = chosen_style(json=as_json, csv=as_csv)
    with claimed(out) if out else nullcontext() as draft:
        report = balance_report(pack, games=games, seed=seed, num_players=players, characters=characters)
        try:
            typer.echo(written_as(style, report, everything=everything), nl=False)
        finally:  # a full disk or a closed pipe on stdout must not cost the files
            if draft:
                from castle_agents.balance.plot import plot_of
                from castle_agents.reports.drawing import save_figure

                write_texts(draft, {f"results.{style}": written_as(style, report) for style in ("json", "csv")})
                save_figure(plot_of(report), draft / "results-balance.png")
                publish(draft)
