"""The tables of the teamwork test."""

from __future__ import annotations

from castle_agents.benchmark import legend
from castle_agents.benchmark.names import Figures, Report, name_of, win_cell
from castle_agents.reports.tables import Cell, Table, points


def partner_tables(report: Report) -> list[Table]:
    """Each row's score, its pairings, and its regret in each third of the castle. There are none without partners."""
    if "partners" not in report:
        return []
    return [_score_table(report), *map(_pairing_table, report["policies"]), _stage_table(report)]


def partner_words(report: Report) -> str:
    """Which partners a report's rows played beside."""
    return f"the {report['partners']['set']} partners of suite {report['partners']['suite']}"


def flat_ad_hoc(report: Report, policy: Figures) -> dict[str, Cell]:
    """A row's columns in the CSV."""
    if not (test := policy.get("ad_hoc")):
        return {}
    own = {key: test[key] for key in ("score", "score_ci_low", "score_ci_high")}
    return {"partners": report["partners"]["set"], "suite": report["partners"]["suite"]} | own


def score_cell(test: Figures) -> str:
    return f"{test['score']:.3f} ({test['score_ci_low']:.3f} to {test['score_ci_high']:.3f})"


def stage_cells(test: Figures) -> list[str]:
    return [points(each["value"], each["ci_low"], each["ci_high"], "z.2f") for each in test["regret_per_card"].values()]


def _score_table(report: Report) -> Table:
    tests = [(name_of(policy), policy["ad_hoc"]) for policy in report["policies"]]
    return Table(
        f"Teamwork beside {partner_words(report)}",
        ["Policy", "Score", "Luck-adjusted", "Games"],
        [[name, score_cell(test), win_cell(test), f"{test['episodes']:,}"] for name, test in tests],
        legend=legend.PARTNERS,
    )


def _pairing_table(policy: Figures) -> Table:
    rows: list[list[Cell]] = [
        [
            team["partner"],
            *(f"{seat['win_rate']:.1%}" for seat in team["by_seat"]),
            win_cell(team),
            f"{team['best_response']:.1%}",
            f"{team['score']:.2f}",
        ]
        for team in policy["ad_hoc"]["by_partner"]
    ]
    seats = [f"Seat {seat}" for seat in range(len(policy["ad_hoc"]["by_partner"][0]["by_seat"]))]
    columns = ["Partner", *seats, "All seats", "Best response", "Score"]
    return Table(f"{name_of(policy)} beside each team: luck-adjusted win rates", columns, rows, legend=legend.PARTNERS)


def _stage_table(report: Report) -> Table:
    priced = [policy for policy in report["policies"] if policy["ad_hoc"]["regret_per_card"]]
    return Table(
        "Beside the teams that signal: the points of win probability that the whole team gives up on a card",
        ["Policy", "Early", "Middle", "Late"],
        [[name_of(policy), *stage_cells(policy["ad_hoc"])] for policy in priced],
        legend=legend.PARTNERS,
    )
