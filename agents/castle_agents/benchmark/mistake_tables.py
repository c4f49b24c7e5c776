"""The tables that say where each policy of a report goes wrong."""

from __future__ import annotations

from urllib.parse import quote

from castle_agents.benchmark import legend
from castle_agents.benchmark.names import Figures, Report, marked_name
from castle_agents.reports.tables import Cell, Link, Table, points

LINES_UNASKED = 5  # without --details
_DECISIONS = {
    "turn": "who turns the card",
    "share": "who gets a drawn item",
    "trade": "what to give or eat",
    "make_room": "what to drop, with full hands",
    "choose": "which option",
    "pay": "who pays, and with what",
    "discard": "what to give up",
    "step_forward": "who steps forward",
    "test": "an item on a test",
    "transmute": "changing an enemy die",
    "rest": "who rests",
    "reroll": "rolling again",
    "keep": "which face to keep",
    "strike": "spending a strike",
    "mend": "who is mended",
    "blow": "an item against a blow",
    "tally_reroll": "rolling again in a tally",
    "tally_strike": "a strike in a tally",
}


def mistake_tables(report: Report, policy: Figures, *, details: bool) -> list[Table]:
    """A policy's costliest habits, and with `details` all of them, its cards and its kinds of decision."""
    if not (mistakes := policy.get("mistakes")):
        return []
    figures, name = ["Points a game", "Times a game", "Example"], marked_name(policy)

    def cells(line: Figures) -> list[Cell]:
        cost = points(line["value"], line["ci_low"], line["ci_high"], "z.2f")
        return [cost, f"{line['per_game']:.2f}", _example_cell(report, policy, line["example"])]

    habits = mistakes["by_action"][: None if details else LINES_UNASKED]
    tables = [
        Table(
            f"Where {name} goes wrong: its costliest habits, by the {report['judge']}",
            ["What it does", "What the best play does", *figures],
            [[line["played"], line["better"], *cells(line)] for line in habits],
            name_columns=2,
            legend=legend.MISTAKES,
        )
    ]
    if details:
        cards = [[line["card"] or "(between cards)", *cells(line)] for line in mistakes["by_card"]]
        kinds = [[_decision_cell(line["decision"]), *cells(line)] for line in mistakes["by_decision"]]
        tables.append(Table(f"Where {name} goes wrong, by card", ["Card", *figures], cards))
        tables.append(Table(f"Where {name} goes wrong, by kind of decision", ["Decision", *figures], kinds))
    return [table for table in tables if table.rows]


def _decision_cell(decision: str) -> str:
    return f"{decision}: {_DECISIONS[decision]}" if decision in _DECISIONS else decision


def _example_cell(report: Report, policy: Figures, example: Figures) -> Cell:
    """It is a link once the example has been saved."""
    words = [example["run"]] if len(policy["runs"]) > 1 else []
    words += [f"party of {example['players']}"] if len(report["players"]) > 1 else []
    text = ", ".join([*words, f"episode {example['episode']}", f"step {example['step']}"])
    return Link(text, f"{quote(example['page'])}#{example['step']}") if "page" in example else text
