"""Ranks where a policy's regret comes from: by what it played in place of what, by card, and by kind of decision."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from castle_agents.benchmark.decision_words import action_words, card_names, decision_names
from castle_agents.benchmark.figures import points_cell
from castle_agents.benchmark.report import Mistake, Report, Row, marked_name
from castle_agents.evaluation.decisions import NO_GIST
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.statistics import mean_of
from castle_agents.reports.tables import Cell, Link, Table

LINES = 10  # of each ranking
LINES_UNASKED = 5  # without --details
_LEGEND = {
    "Points a game": "the win probability that these decisions cost in an average game, in percentage points.",
    "Times a game": "how often it happens in an average game.",
    "Example": "the game and step of the clearest case.",
}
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


def ranked_mistakes(runs: Mapping[str, Sequence[Evaluation]]) -> dict[str, list[Mistake]] | None:
    """The costliest groups of decisions in the series of a row's runs, by name. None if no judge priced them."""
    series = [(run, place, played) for run, by_size in runs.items() for place, played in enumerate(by_size)]
    parts = [played.judgement.decisions for *_, played in series if played.judgement]
    costly = [part[part["played"] != NO_GIST] for part in parts if part is not None]
    if not costly:
        return None
    decisions = np.concatenate(costly)
    owners = np.repeat(np.arange(len(series)), list(map(len, costly)))
    settings = series[0][2].settings
    episodes = len(series[0][2].outcomes)

    def line(rows: NDArray[np.intp]) -> Mistake:
        own = decisions[rows]
        # Runs and party sizes play the same castles, so each castle counts once.
        regret = mean_of(np.bincount(own["episode"], own["regret"], episodes) / len(series))
        clearest = rows[np.lexsort((own["cost"], own["marked_cost"]))[-1]]
        run, place, played = series[owners[clearest]]
        example = decisions[clearest]
        return {
            "value": regret.value,
            "ci_low": max(0.0, regret.low) if played.judgement and played.judgement.exact else regret.low,
            "ci_high": regret.high,
            "per_game": len(rows) / (episodes * len(series)),
            "example": {
                "run": run,
                "game": place * episodes + int(example["episode"]),
                "players": played.settings.sizes[0],
                "episode": int(example["episode"]),
                "step": int(example["step"]),
                "cost": float(example["cost"]),
            },
        }

    def ranking(**columns: Iterable[Any]) -> list[Mistake]:
        numbers: dict[tuple[Any, ...], int] = {}
        keys = zip(*columns.values(), strict=True)
        groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        totals = np.bincount(groups, decisions["regret"])
        names = [dict(zip(columns, key, strict=True)) for key in numbers]
        worst = [group for group in np.argsort(-totals, kind="stable")[:LINES] if totals[group] > 0]
        return [cast("Mistake", names[group] | line(np.flatnonzero(groups == group))) for group in worst]

    played_words, better_words = action_words(decisions, settings)
    return {
        "by_action": ranking(played=played_words, better=better_words),
        "by_card": ranking(card=card_names(decisions, settings)),
        "by_decision": ranking(decision=decision_names(decisions)),
    }


def mistake_tables(report: Report, row: Row, *, details: bool) -> list[Table]:
    """A row's costliest habits, and with `details` all of them, its cards and its kinds of decision."""
    mistakes: Any = row["mistakes"]
    if not mistakes:
        return []
    title = f"Where {marked_name(row)} goes wrong"

    def cells(line: Mistake) -> list[Cell]:
        return [points_cell(line, "z.2f"), f"{line['per_game']:.2f}", _example_cell(report, row, line["example"])]

    habits = mistakes["by_action"][: None if details else LINES_UNASKED]
    tables = [
        Table(
            f"{title}: its costliest habits, by the {report['judge']}",
            ["What it does", "What the best play does", *_LEGEND],
            [[line["played"], line["better"], *cells(line)] for line in habits],
            name_columns=2,
            legend=_LEGEND,
        )
    ]
    if details:
        cards = [[line["card"] or "(between cards)", *cells(line)] for line in mistakes["by_card"]]
        kinds = [[_decision_cell(line["decision"]), *cells(line)] for line in mistakes["by_decision"]]
        tables.append(Table(f"{title}, by card", ["Card", *_LEGEND], cards))
        tables.append(Table(f"{title}, by kind of decision", ["Decision", *_LEGEND], kinds))
    return [table for table in tables if table.rows]


def _decision_cell(decision: str) -> str:
    return f"{decision}: {_DECISIONS[decision]}" if decision in _DECISIONS else decision


def _example_cell(report: Report, row: Row, example: Mapping[str, Any]) -> Cell:
    """It is a link once the example has been saved."""
    words = [example["run"]] if len(row["runs"]) > 1 else []
    words += [f"party of {example['players']}"] if len(report["players"]) > 1 else []
    text = ", ".join([*words, f"episode {example['episode']}", f"step {example['step']}"])
    return Link(text, f"{quote(example['page'])}#{example['step']}") if "page" in example else text
