"""The tables of a report, in every format."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from castle_agents.benchmark.ad_hoc import partner_lines, partner_tables, partner_words
from castle_agents.benchmark.figures import FIGURES, Cells, win_cell, with_interval
from castle_agents.benchmark.mistakes import mistake_tables
from castle_agents.benchmark.report import (
    CrossPlay,
    Report,
    Run,
    mark_columns,
    marked_name,
    name_of,
    rows_by_size,
    runs_by_name,
)
from castle_agents.benchmark.scores import score_cells, task_tables
from castle_agents.reports.output import as_json
from castle_agents.reports.tables import Cell, Table, explained_once

_CARDS_SHOWN = 3
_WRITERS = {"text": Table.text, "markdown": Table.markdown, "latex": Table.latex, "html": Table.html}
_MARKS = {  # by the key of a row that bears the mark
    "sees_everything": "One that sees everything reads whole positions, and not just its seat's observation.",
    "taught_by": "One that was taught has trained on a judge's values.",
    "leaks": "One that has met its test in training may score too well.",
}
# For each key of a symbol's meaning: its heading, its format and its legend.
_MEANINGS = {
    "share": ("Shown", ".1%", "the signal's share of all that were shown."),
    "mean_health": ("Health", ".1f", "the mean health of a prisoner who shows it."),
    "health_over_usual": ("Over usual", "+z.1f", "that health minus the mean of all prisoners at the same depth."),
    "mean_items": ("Items", ".2f", "the mean number of items that such a prisoner holds."),
    "bits_of_health": ("Bits of health", ".2f", "how much it tells of that prisoner's health. Zero is nothing."),
    "bits_of_hands": ("Bits of hands", ".2f", "how much it tells of their number of items, and of any food or ward."),
}


def written_as(style: str, report: Report, *, details: bool = False) -> str:
    """A report as text, markdown, latex, html, csv or json. `details` adds to the tables of the first four."""
    if style == "json":
        return as_json(report)
    if style == "csv":
        return Table.of_records("", list(_csv_lines(report))).csv()
    tables = main_tables(report)
    tables += [table for row in report["policies"] for table in mistake_tables(report, row, details=details)]
    return "\n".join(map(_WRITERS[style], explained_once(tables + (detail_tables(report) if details else []))))


def main_tables(report: Report) -> list[Table]:
    """The task, partners, win rates, differences, regret, each run and cross-play, as far as the report has them."""
    loss = "Regret" if report["signals"] is None else "Gap to the open game's ceiling"
    titles = {
        "results": _title(report),
        "channel": f"The {report['channel']} channel against the intact one, on the same games",
        "differences": f"Points over {report['baseline']}, on the same games",
    }
    if report["packs"] > 1:  # packs differ so much in difficulty that a win rate alone says little
        del titles["differences"]
        titles = {"differences": f"The lead over {report['baseline']}. {_title(report)}"} | titles
        titles["results"] = "The win rates behind it" if len(report["policies"]) > 1 else _title(report)
    if any(row["regret"] for row in report["policies"]):
        given_up = "points of win probability given up in a game, by kind of decision"
        titles["regret"] = f"{loss}, {regret_quality(report)}: {given_up}"
    runs = [run for row in report["policies"] if len(row["runs"]) > 1 for run in row["runs"]]
    each_run = [{"Run": marked_name(run), **score_cells(run, report), "Games": f"{run['episodes']:,}"} for run in runs]
    iqm = {"Run": "one seed of a row above, whose IQM is the mean of its runs without the best and worst quarter."}
    tables = [
        *task_tables(report),
        *partner_tables(report),
        *(figure_table(report, name, title) for name, title in titles.items()),
        Table.of_records("Each run by itself", each_run, iqm),
        *(_cross_table(report, each) for each in report["cross_play"]),
    ]
    return [table for table in tables if table.rows]


def detail_tables(report: Report) -> list[Table]:
    """What `--details` adds, apart from more mistakes."""
    tables = (
        figure_table(report, "habits", "Habits: times in a game, and the share of chances taken"),
        figure_table(report, "survival", "Survival: the share of games that clear so many cards"),
        losses_table(report),
        party_table(report),
        _symbols_table(report),
    )
    return [table for table in tables if table.rows]


def figure_table(report: Report, name: str, title: str) -> Table:
    """The figures that are declared for one table, with a line for each row and party size."""
    shown = [figure for figure in FIGURES if figure.table == name]
    named = marked_name if name in ("habits", "survival") else name_of  # which pool games, and take no mean of runs
    lines = []
    for row, size, figures in rows_by_size(report):
        cells: Cells = {"Win rate": win_cell(figures)} if name == "results" else {}
        for figure in shown:
            cells |= figure.cells(figures, report)
        if cells:
            lines.append({"Policy": named(row), "Players": size, **cells})
    legend = {
        heading.format(baseline=report["baseline"]): meaning
        for figure in shown
        for heading, meaning in figure.legend.items()
    }
    if marks := [meaning for key, meaning in _MARKS.items() if any(row.get(key) for row in report["policies"])]:
        legend["Policy"] = f"brackets mark an advantage. {' '.join(marks)}"
    return Table.of_records(title, lines, legend)


def unfinished_note(report: Report) -> str:
    """A sentence on the rows that a report lacks, if it lacks any."""
    return f"Left out, as unfinished: {', '.join(report['unfinished'])}." if report["unfinished"] else ""


def regret_quality(report: Report) -> str:
    """Whether a report's regret is exact, in words."""
    return "exact" if report["optimum"] is not None else f"estimated by the {report['judge']}"


def losses_table(report: Report) -> Table:
    """Each row's deadliest cards."""
    lines: list[list[Cell]] = []
    for row in report["policies"]:
        losses = sum(card["losses"] for card in row["losses_by_card"])
        lines += [
            [marked_name(row), card["card"], f"{card['losses']:,}", f"{card['losses'] / losses:.1%}"]
            for card in row["losses_by_card"][:_CARDS_SHOWN]
        ]
    title = f"The cards that end the most games, up to {_CARDS_SHOWN} for each policy"
    return Table(title, ["Policy", "Card", "Losses", "Share of losses"], lines, 2)


def party_table(report: Report) -> Table:
    """The win rate on each pack of a pool, or else of each set of characters, if there are several."""
    kind = "pack" if report["packs"] > 1 else "party"
    by_row: list[Any] = [row["by_pack"] or row["by_party"] for row in report["policies"]]
    lines = [
        [rates[0].get("pack") or " + ".join(rates[0]["party"]), f"{rates[0]['episodes']:,}", *map(win_cell, rates)]
        for rates in zip(*by_row, strict=True)
    ]
    columns = [kind.capitalize(), "Games", *map(marked_name, report["policies"])]
    return Table(f"Win rate by {kind}", columns, lines if len(lines) > 1 else [])


def codes_in(report: Report) -> Iterator[tuple[Run, str, dict[str, Any]]]:
    """Each run that showed symbols, with words for which of its games and seats, and what the symbols meant there."""
    for run in runs_by_name(report).values():
        for code in (code for code in run["symbols"] or () if code["times_shown"]):
            where = [f"party of {code['players']}"] * (len(report["players"]) > 1)
            where += [f"player_{code['seats'][0]}"] * (len(code["seats"]) < code["players"])
            yield run, "".join(f", {words}" for words in where), code


def _title(report: Report) -> str:
    setting = [
        f"Pack {report['pack']}" if report["packs"] == 1 else f"{report['packs']:,} packs of {report['pack']}",
        report["signals"] is not None and f"private with {report['signals'] or 'no'} signals",
        report["channel"] and f"on a {report['channel']} channel",
        " + ".join(report["characters"] or ()),
        report["health"] and f"health {report['health']}",
        report["chapters"] is not None and f"chapters {report['chapters']}",
        f"seed {report['seed']}",
        report["judge"] and f"judged by the {report['judge']}",
    ]
    games = f"{report['episodes']:,} games" + (" for each party size" if len(report["players"]) > 1 else "")
    if report["partners"]:
        games += f" in each seat beside each of {partner_words(report)}"
    title = f"{', '.join(str(part) for part in setting if part)}: {games}, with 95% intervals"
    title += " that count the spread between packs" * (report["packs"] > 1)
    return f"{title}. {note}" if (note := unfinished_note(report)) else title


def _cross_table(report: Report, cross: CrossPlay) -> Table:
    names = [marked_name(runs_by_name(report)[name]) for name in cross["names"]]
    lines = [[name, *map(win_cell, rates)] for name, rates in zip(names, cross["matrix"], strict=True)]
    title = f"Cross-play with {cross['players']} players: the row has the first seat, and the column every other"
    return Table(title, ["First seat", *names], lines)


def _symbols_table(report: Report) -> Table:
    lines = [
        {"Policy": marked_name(run) + where, "Signal": symbol["symbol"]}
        | {
            heading: None if symbol.get(key) is None else format(symbol[key], style)
            for key, (heading, style, _) in _MEANINGS.items()
        }
        for run, where, code in codes_in(report)
        for symbol in (*code["symbols"], code | {"symbol": "any"})
    ]
    legend = {heading: meaning for heading, _, meaning in _MEANINGS.values()}
    return Table.of_records("What each signal tells of the prisoner who shows it", lines, legend)


def _csv_lines(report: Report) -> Iterator[dict[str, Any]]:
    """Plain numbers: a line for each row and party size, and for each partner or mixed team."""
    about = "env", "pack", "signals", "channel", "seed", "baseline", "judge", "format"
    shared = {key: report.get(key) for key in about}
    if partners := report["partners"]:
        shared |= {"partners": partners["set"], "suite": partners["suite"]}
    if task := report["task"]:
        shared |= {"task": task["name"], "task_version": task["version"], "scored_by": report["scored_by"]}
    for row, size, figures in rows_by_size(report):
        line: dict[str, Any] = {"policy": row["name"], "teammates": None, "players": size, "runs": len(row["runs"])}
        line |= {key: figures.get(key) for key in ("episodes", "win_rate", "ci_low", "ci_high")}
        for figure in FIGURES:
            line |= figure.csv_cells(figures)
        yield line | (with_interval("score")(row["score"]) if task else {}) | mark_columns(row) | shared
    for each in report["references"]:
        line = {"policy": each["name"], "reference": each["kind"], "runs": len(each["runs"])}
        line |= {key: each.get(key) for key in ("episodes", "win_rate", "ci_low", "ci_high")}
        yield line | with_interval("score")(each["score"]) | mark_columns(each) | shared
    for row in report["policies"]:
        yield from (line | mark_columns(row) | shared for line in partner_lines(row))
    runs = runs_by_name(report)
    for cross in report["cross_play"]:
        for first, rates in zip(cross["names"], cross["matrix"], strict=True):
            for others, rate in zip(cross["names"], rates, strict=True):
                if others != first:
                    line = {"policy": first, "teammates": others, "players": cross["players"], "runs": 1, **rate}
                    yield line | mark_columns(runs[first], runs[others]) | shared
