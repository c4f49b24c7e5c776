"""The tables of a report. One that was stored before there were judges lacks their keys."""

from __future__ import annotations

from typing import Any

from castle_agents.benchmark import legend
from castle_agents.benchmark.channel_tables import channel_table, symbols_table
from castle_agents.benchmark.mistake_tables import mistake_tables
from castle_agents.benchmark.names import Figures, Report, marked_name, name_of, rows_by_size, runs_by_name, win_cell
from castle_agents.benchmark.partner_tables import flat_ad_hoc, partner_tables, partner_words
from castle_agents.reports.output import as_json
from castle_agents.reports.tables import Cell, Table, explained_once, percent, points

CARDS_SHOWN = 3
STAGES_SHOWN = 6
_WRITERS = {"text": Table.text, "markdown": Table.markdown, "latex": Table.latex, "html": Table.html}


def written_as(style: str, report: Report, *, details: bool = False) -> str:
    """A report as text, markdown, latex, html, csv or json. `details` adds to the tables of the first four."""
    if style == "json":
        return as_json(report)
    if style == "csv":
        return data_table(report).csv()
    tables = main_tables(report)
    tables += [table for policy in report["policies"] for table in mistake_tables(report, policy, details=details)]
    return "\n".join(map(_WRITERS[style], explained_once(tables + (detail_tables(report) if details else []))))


def main_tables(report: Report) -> list[Table]:
    """Win rates, differences, regret, each run and cross-play, as far as the report has them."""
    tables = [
        win_table(report),
        channel_table(report),
        difference_table(report),
        regret_table(report),
        runs_table(report),
        *partner_tables(report),
    ]
    return [table for table in (*tables, *(cross_table(report, each) for each in report["cross_play"])) if table.rows]


def detail_tables(report: Report) -> list[Table]:
    """What `--details` adds, apart from more mistakes."""
    tables = (
        habits_table(report),
        survival_table(report),
        losses_table(report),
        party_table(report),
        symbols_table(report),
    )
    return [table for table in tables if table.rows]


def unfinished_note(report: Report) -> str:
    """A sentence on the rows that a report lacks, if it lacks any."""
    return f"Left out, as unfinished: {', '.join(names)}." if (names := report.get("unfinished")) else ""


def difference_cell(figures: Figures) -> str:
    gain = figures["difference"]
    return points(gain["value"], gain["ci_low"], gain["ci_high"]) if gain else "baseline"


def adjusted_cell(figures: Figures) -> str:
    rate = figures["luck_adjusted"]
    return percent(rate["win_rate"], rate["ci_low"], rate["ci_high"], digits=2)


def adjusted_difference_cell(figures: Figures) -> str:
    gain = figures["luck_adjusted_difference"]
    return points(gain["value"], gain["ci_low"], gain["ci_high"], "+z.2f") if gain else "baseline"


def fewer_games_cell(plain: Figures, adjusted: Figures) -> str:
    """How many times as many games the plain figure needs for an interval as narrow as the adjusted one."""
    times = ((plain["ci_high"] - plain["ci_low"]) / (adjusted["ci_high"] - adjusted["ci_low"])) ** 2
    return f"{times:,.0f}x" if times >= 10 else f"{times:.2g}x"


def regret_cell(figures: Figures) -> str:
    regret = figures["regret"]
    return points(regret["value"], regret["ci_low"], regret["ci_high"], "z.2f")


def win_table(report: Report) -> Table:
    setting = [f"Pack {report['pack']}", *([" + ".join(report["characters"])] if report["characters"] else [])]
    setting += [f"{name} {report[name]}" for name in ("health", "chapters", "seed") if report[name] is not None]
    if "signals" in report:
        setting.insert(1, f"private with {report['signals'] or 'no'} signals")
    if channel := report.get("channel"):
        setting.insert(2, f"on a {channel} channel")
    columns: dict[str, Any] = {"Win rate": win_cell}
    over_baseline = f"Points over {report['baseline']}"
    if report.get("judge"):
        setting.append(f"judged by the {report['judge']}")
        columns["Luck-adjusted"] = adjusted_cell
        columns["Fewer games"] = lambda figures: fewer_games_cell(figures, figures["luck_adjusted"])
    elif len(report["policies"]) > 1:
        columns[over_baseline] = difference_cell
    columns["Mean depth"] = lambda figures: f"{figures['mean_depth']:.1f}"
    if any(policy["truncated"] for policy in report["policies"]):
        columns["Cut short"] = lambda figures: figures["truncated"]
    games = f"{report['episodes']:,} games" + (" for each party size" if len(report["players"]) > 1 else "")
    if "partners" in report:
        games += f" in each seat beside each of {partner_words(report)}"
    return Table(
        f"{', '.join(setting)}: {games}, with 95% intervals"
        + (f". {note}" if (note := unfinished_note(report)) else ""),
        ["Policy", "Players", *columns],
        [
            [name_of(policy), size, *(cell(row) for cell in columns.values())]
            for policy, size, row in rows_by_size(report)
        ],
        legend=legend.RATES | {over_baseline: legend.POINTS_OVER},
    )


def difference_table(report: Report) -> Table:
    rows = [
        [name_of(policy), size, difference_cell(row), adjusted_difference_cell(row), fewer_games_cell(plain, adjusted)]
        for policy, size, row in rows_by_size(report)
        if (plain := row["difference"]) and (adjusted := row.get("luck_adjusted_difference"))
    ]
    title = f"Points over {report['baseline']}, on the same games"
    columns = ["Policy", "Players", "Difference", "Luck-adjusted", "Fewer games"]
    return Table(title, columns, rows, legend=legend.RATES | {"Difference": legend.POINTS_OVER})


def regret_table(report: Report) -> Table:
    found = [(policy, size, row) for policy, size, row in rows_by_size(report) if row["regret"]]
    kinds = list(found[0][2]["regret"]["by_kind"]) if found else []
    what, noun, best = "Regret", "Regret", ["optimum"] * (report["optimum"] is not None)
    if "signals" in report:
        what, noun, best = "Gap to the open game's ceiling", "Gap", ["ceiling"]
    rows = [
        [name_of(policy), size, *(f"{row[key]:.2%}" for key in best), regret_cell(row), *kind_cells(row)]
        for policy, size, row in found
    ]
    title = f"{what}, {regret_quality(report)}: points of win probability given up in a game, by kind of decision"
    columns = ["Policy", "Players", *map(str.capitalize, best), noun, *map(str.capitalize, kinds)]
    return Table(title, columns, rows, legend=legend.REGRET)


def regret_quality(report: Report) -> str:
    return "exact" if report["optimum"] is not None else f"estimated by the {report.get('judge')}"


def kind_cells(figures: Figures) -> list[str]:
    return [f"{100 * given_up:z.2f}" for given_up in figures["regret"]["by_kind"].values()]


def runs_table(report: Report) -> Table:
    runs = [run for policy in report["policies"] if len(policy["runs"]) > 1 for run in policy["runs"]]
    rows = [[marked_name(run), win_cell(run), f"{run['episodes']:,}"] for run in runs]
    return Table("Each run by itself", ["Run", "Win rate", "Games"], rows)


def cross_table(report: Report, cross: Figures) -> Table:
    names = [marked_name(runs_by_name(report)[name]) for name in cross["names"]]
    rows = [[name, *map(win_cell, row)] for name, row in zip(names, cross["matrix"], strict=True)]
    title = f"Cross-play with {cross['players']} players: the row has the first seat, and the column every other"
    return Table(title, ["First seat", *names], rows)


def habits_table(report: Report) -> Table:
    def cell(habit: Figures) -> str:
        share = habit["share_of_chances"]
        return "no chance" if share is None else f"{habit['per_game']:.1f} ({share:.0%})"

    rows = [
        [marked_name(policy), size, f"{row['mean_steps']:.0f}", *map(cell, row["habits"].values())]
        for policy, size, row in rows_by_size(report)
    ]
    columns = ["Policy", "Players", "Decisions", *map(str.capitalize, report["policies"][0]["habits"])]
    return Table("Habits: times in a game, and the share of chances taken", columns, rows, legend=legend.HABITS)


def survival_table(report: Report) -> Table:
    last = len(report["policies"][0]["survival"]) - 1
    stages = sorted({round(stage * (last - 1) / (STAGES_SHOWN - 1)) for stage in range(STAGES_SHOWN)} - {0} | {last})
    rows = [
        [marked_name(policy), size, *(f"{row['survival'][depth]:.1%}" for depth in stages)]
        for policy, size, row in rows_by_size(report)
    ]
    return Table(
        "Survival: the share of games that clear so many cards", ["Policy", "Players", *map(str, stages)], rows
    )


def losses_table(report: Report) -> Table:
    rows: list[list[Cell]] = []
    for policy in report["policies"]:
        losses = sum(card["losses"] for card in policy["losses_by_card"])
        rows += [
            [marked_name(policy), card["card"], f"{card['losses']:,}", f"{card['losses'] / losses:.1%}"]
            for card in policy["losses_by_card"][:CARDS_SHOWN]
        ]
    return Table("The cards that end the most games", ["Policy", "Card", "Losses", "Share of losses"], rows, 2)


def party_table(report: Report) -> Table:
    def games(results: tuple[Figures, ...]) -> str:
        """A policy from another report may have played another number."""
        counts = [f"{result['episodes']:,}" for result in results]
        return counts[0] if len(set(counts)) == 1 else " / ".join(counts)

    rows = [
        [" + ".join(results[0]["party"]), games(results), *map(win_cell, results)]
        for results in zip(*(policy["by_party"] for policy in report["policies"]), strict=True)
    ]
    columns = ["Party", "Games", *map(marked_name, report["policies"])]
    return Table("Win rate by party", columns, rows if len(rows) > 1 else [])


def data_table(report: Report) -> Table:
    """Plain numbers for CSV: a row for each policy and party size, and for each partner or mixed team."""
    shared = {name: report.get(name) for name in ("baseline", "pack", "seed", "format", "judge")}
    shared |= {"env": report["env"], "signals": report["signals"]} if "signals" in report else {}
    # New columns come last, so that those before them keep their places.
    rows = [
        {"policy": policy["name"], "teammates": None, "players": size, "runs": len(policy["runs"])}
        | (_flat(row) | shared | _flat_adjusted(row) | _flat_marks(policy) | _flat_channel(report, row))
        | flat_ad_hoc(report, policy)
        for policy, size, row in rows_by_size(report)
    ]
    for policy in report["policies"]:
        rows += [
            {"policy": policy["name"], "teammates": team["partner"], "players": len(team["by_seat"])}
            | {"runs": len(policy["runs"]), "episodes": team["episodes"], "channel": report.get("channel")}
            | (shared | _flat_marks(policy) | _flat_adjusted({"luck_adjusted": team}) | flat_ad_hoc(report, policy))
            | {"score": team["score"], "score_ci_low": None, "score_ci_high": None}
            for team in policy.get("ad_hoc", {}).get("by_partner", ())
        ]
    runs = runs_by_name(report)
    for cross in report["cross_play"]:
        for first, cells in zip(cross["names"], cross["matrix"], strict=True):
            rows += [
                {"policy": first, "teammates": others, "players": cross["players"], "runs": 1}
                | (cell | shared | _flat_marks(runs[first], runs[others]) | {"channel": report.get("channel")})
                for others, cell in zip(cross["names"], cells, strict=True)
                if others != first
            ]
    return Table("", list(rows[0]), [[row.get(column) for column in rows[0]] for row in rows])


def _flat_channel(report: Report, figures: Figures) -> dict[str, Cell]:
    if not (test := figures.get("channel")):
        return {}
    gains = _flat_estimate(test, "difference") | _flat_estimate(test, "luck_adjusted_difference")
    named = {f"channel_{name}": figure for name, figure in gains.items()}
    return {"channel": report["channel"]} | _flat_estimate(test, "intact", "win_rate") | named


def _flat_marks(*team: Figures) -> dict[str, Cell]:
    return {
        "sees_everything": int(any(each.get("sees_everything") for each in team)),
        "taught_by": next((each["taught_by"] for each in team if each.get("taught_by")), None),
    }


def _flat(figures: Figures) -> dict[str, Cell]:
    plain = ("episodes", "win_rate", "ci_low", "ci_high", "mean_depth", "mean_steps", "truncated", "optimum")
    flat = {name: figures[name] for name in plain}
    flat |= _flat_estimate(figures, "difference") | _flat_estimate(figures, "regret")
    if figures["regret"]:
        flat |= {f"regret_{kind}": given_up for kind, given_up in figures["regret"]["by_kind"].items()}
    return flat | {f"{habit}_per_game": times["per_game"] for habit, times in figures["habits"].items()}


def _flat_adjusted(figures: Figures) -> dict[str, Cell]:
    return _flat_estimate(figures, "luck_adjusted", "win_rate") | _flat_estimate(figures, "luck_adjusted_difference")


def _flat_estimate(figures: Figures, name: str, value: str = "value") -> dict[str, Cell]:
    estimate = figures.get(name) or {}
    return {name: estimate.get(value)} | {f"{name}_{end}": estimate.get(end) for end in ("ci_low", "ci_high")}
