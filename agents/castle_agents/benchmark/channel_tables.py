"""The tables on a private team's symbols: what they are worth, and what they mean."""

from __future__ import annotations

from collections.abc import Iterator

from castle_agents.benchmark import legend
from castle_agents.benchmark.names import Figures, Report, marked_name, name_of, rows_by_size
from castle_agents.reports.tables import Cell, Table, percent, points


def channel_table(report: Report) -> Table:
    """Each row on its changed channel, beside the same games with the channel intact."""
    rows: list[list[Cell]] = []
    for policy, size, row in rows_by_size(report):
        if test := row.get("channel"):
            rates = [percent(each["win_rate"], each["ci_low"], each["ci_high"]) for each in (test["intact"], row)]
            gains = filter(None, (test["difference"], test["luck_adjusted_difference"]))
            rows.append(
                [name_of(policy), size, *rates, *(points(g["value"], g["ci_low"], g["ci_high"]) for g in gains)]
            )
    columns = ["Policy", "Players", "Intact", str(report.get("channel")).capitalize(), "Difference"]
    title = f"The {report.get('channel')} channel against the intact one, on the same games"
    return Table(title, columns + ["Luck-adjusted"] * bool(report.get("judge")), rows, legend=legend.CHANNEL)


def codes_in(report: Report) -> Iterator[tuple[Figures, str, Figures]]:
    """Each run that showed symbols, with words for which of its games and seats, and what the symbols meant there."""
    for run in (run for policy in report["policies"] for run in policy["runs"]):
        for code in (code for code in run.get("symbols", ()) if code["times_shown"]):
            where = [f"party of {code['players']}"] * (len(report["players"]) > 1)
            where += [f"player_{code['seats'][0]}"] * (len(code["seats"]) < code["players"])
            yield run, "".join(f", {words}" for words in where), code


def symbols_table(report: Report) -> Table:
    """What each symbol says of whoever shows it."""
    styles = {
        "share": ".1%",
        "mean_health": ".1f",
        "health_over_usual": "+z.1f",
        "mean_items": ".2f",
        "bits_of_health": ".2f",
        "bits_of_hands": ".2f",
    }
    rows: list[list[Cell]] = []
    for run, where, code in codes_in(report):
        for symbol in (*code["symbols"], code | {"symbol": "any"}):
            cells = [None if symbol.get(key) is None else format(symbol[key], style) for key, style in styles.items()]
            rows.append([marked_name(run) + where, symbol["symbol"], *cells])
    return Table(
        "What each symbol tells of the prisoner who shows it",
        ["Policy", "Symbol", "Shown", "Health", "Over usual", "Items", "Bits of health", "Bits of hands"],
        rows,
        legend=legend.SYMBOLS,
    )
