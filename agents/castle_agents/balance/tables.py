"""A report as text."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import groupby

from castle_agents.balance.options import NEVER, WORTH_TAKING
from castle_agents.balance.rankings import Row
from castle_agents.balance.report import Report
from castle_agents.reports.output import as_json
from castle_agents.reports.tables import Cell, Table, explained_once, percent, points
from castle_env.plain_text import printable

_SECTIONS = ("sizes", "parties", "start", "chapters", "bosses", "items", "options")
_ESTIMATE = ("value", "ci_low", "ci_high", "episodes")
_CARD_TITLES = {
    "start": "Start card",
    "chapters": "Chapters, deadliest first",
    "bosses": "Bosses, deadliest first",
}
_CARD_LEGEND = {
    "Effect": "the win rate in castles that hold the card minus that in the others, in percentage points.",
    "Ends the game": "how often a prisoner dies on the card, once it is turned.",
    "Health lost each": "what the card costs one prisoner, on average.",
    "Turned": "how many times the card was turned.",
}
_LEGENDS = dict.fromkeys(_CARD_TITLES, _CARD_LEGEND) | {
    "sizes": {"Heuristic": "the win rate of the scripted policy.", "Random": "the win rate of random legal actions."},
    "items": {"Effect": "the percentage points of win rate that the party gains by starting with one."},
    "options": {
        "On average": "the percentage points of win rate that it gains over the strongest other option.",
        "Positions": "how many positions from real games that average covers.",
        "At best": "the same gain, in the position that was found to suit the option best.",
    },
}


def written_as(style: str, report: Report, *, everything: bool = False) -> str:
    """`style` is text, csv or json. Only text ever leaves rows out."""
    if style == "json":
        return as_json(report)
    if style == "csv":
        return Table("", ("section", "name", "option", "measure", *_ESTIMATE, "verdict"), list(_data(report))).csv()
    shown = report if everything else shortened(report)
    shown = shown | {"options": [row for row in report["options"] if everything or row["verdict"] != WORTH_TAKING]}
    tables = explained_once(table for table in _tables(shown) if table.rows)
    lines = [f"{printable(heading(report))}\n", *map(Table.text, tables)]
    if options := report["options"]:
        never, worth = (sum(row["verdict"] == verdict for row in options) for verdict in (NEVER, WORTH_TAKING))
        lines.append(f"Of {len(options)} options: {worth} {WORTH_TAKING}, {never} {NEVER}.\n")
    if hidden := sum(len(report[section]) - len(shown[section]) for section in _SECTIONS):
        lines.append(f"--all shows {hidden} more row{'s' * (hidden > 1)}.\n")
    return "\n".join(lines)


def heading(report: Report) -> str:
    return f"{report['pack']}: {report['games']:,} games by the heuristic, seed {report['seed']}, 95% intervals"


def shortened(report: Report) -> Report:
    """The report with the middle of each long ranking left out."""
    by_size = groupby(report["parties"], key=lambda row: row["players"])
    return report | {
        "parties": [row for _, rows in by_size for row in _ends(list(rows), 2, 2)],
        "chapters": _ends(report["chapters"], 10, 4),
        "bosses": _ends(report["bosses"], 4, 2),
        "items": _ends(report["items"], 8, 4),
    }


def name_of(row: Row) -> str:
    """What any section's row is about."""
    if "card" in row:
        return row["card"] + (f" (choice {row['choice']})" if row["choice"] > 1 else "")
    if "characters" in row:
        return ", ".join(row["characters"])
    return row["name"] if "name" in row else f"{row['players']} player{'s' * (row['players'] > 1)}"


def _ends(rows: list[Row], first: int, last: int) -> list[Row]:
    return rows if len(rows) <= first + last else rows[:first] + rows[-last:]


def _data(report: Report) -> Iterator[list[Cell]]:
    for section in _SECTIONS:
        for row in report[section]:
            for measure, estimate in row.items():
                if measure != "best_position" and isinstance(estimate, dict | None):
                    figures = [estimate[key] if estimate else None for key in _ESTIMATE]
                    yield [section, name_of(row), row.get("label"), measure, *figures, row.get("verdict")]


def _tables(report: Report) -> Iterator[Table]:
    def table(section: str, title: str, columns: dict[str, Callable[[Row], Cell]], names: int = 1) -> Table:
        rows = [[cell(row) for cell in columns.values()] for row in report[section]]
        return Table(title, list(columns), rows, names, _LEGENDS.get(section, {}))

    sizes = {"Heuristic": _cell("heuristic", percent), "Games": _count("heuristic")}
    sizes |= {"Random": _cell("random", percent), "Random games": _count("random")}
    yield table("sizes", "Win rate by party size", {"Party": name_of, **sizes})
    parties = {"Win rate": _cell("win_rate", percent), "Games": _count("win_rate")}
    yield table("parties", "Parties of each size, strongest first", {"Party": name_of, **parties})
    cards = {"Effect": _cell("effect", points), "Ends the game": _cell("deaths", percent)}
    cards |= {"Health lost each": _cell("health_lost", _health), "Turned": _count("deaths")}
    for section, title in _CARD_TITLES.items():
        yield table(section, title, {"Card": name_of, **cards})
    title = "Items, best first"
    yield table("items", title, {"Item": name_of, "Effect": _cell("effect", points), "Games": _count("effect")})
    title = "Options, the least useful first"
    options = {"Card": name_of, "Option": lambda row: row["label"], "Verdict": lambda row: row["verdict"]}
    options |= {"On average": _cell("average_edge", points), "Positions": _count("average_edge")}
    yield table("options", title, options | {"At best": _cell("best_edge", points)}, names=3)


def _cell(measure: str, style: Callable[[float, float, float], str]) -> Callable[[Row], Cell]:
    return lambda row: style(*(row[measure][key] for key in _ESTIMATE[:3])) if row[measure] else "n/a"


def _count(measure: str) -> Callable[[Row], Cell]:
    return lambda row: f"{row[measure]['episodes'] if row[measure] else 0:,}"


def _health(value: float, low: float, high: float) -> str:
    return f"{value:z.2f} ({low:z.2f} to {high:z.2f})"
