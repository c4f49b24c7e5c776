"""Ranks where a policy's regret comes from: by what it played in place of what, by card, and by kind of decision."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from castle_agents.benchmark.decision_words import spelt_out
from castle_agents.benchmark.figures import points_cell
from castle_agents.benchmark.report import Mistake, Regret, Report, Row, marked_name
from castle_agents.evaluation.decisions import NO_GIST
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.statistics import mean_of, over_runs, parts_of
from castle_agents.reports.tables import Cell, Link, Table

LINES = 10  # of each ranking
LINES_UNASKED = 5  # without --details
_VISIBLE = 0.00005  # less rounds to 0.00 points
_LEGEND = {
    "Points a game": "the win probability that these decisions cost in an average game, in percentage points.",
    "Times a game": "how often it happens in an average game.",
    "Example": "the game and step of the clearest case.",
}
_HABIT_LEGEND = {
    "What it does": "the weakest prisoner has the least health, and the strongest the most. The best at an item's "
    "trait has that trait most often on their die."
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


def ranked_mistakes(runs: Mapping[str, Sequence[Evaluation]], whole: Regret | None) -> dict[str, list[Mistake]] | None:
    """The costliest groups of decisions in the series of a row's runs, by name, as parts of its `whole` regret."""
    if not whole:
        return None
    series = [(run, place, played) for run, by_size in runs.items() for place, played in enumerate(by_size)]
    judgements: list[Any] = [played.judgement for *_, played in series]
    costly = [each.decisions[each.decisions["played"] != NO_GIST] for each in judgements]
    decisions = np.concatenate(costly)
    # Beside partners, only some of the team's decisions are the row's own.
    of_team = sum(each.regret.sum() for each in judgements)
    total = whole["value"] * (np.clip(decisions["regret"].sum(dtype=float) / of_team, 0, 1) if of_team > 0 else 1)
    owners = np.repeat(np.arange(len(series)), list(map(len, costly)))
    first = series[0][2]
    words = spelt_out(decisions, first.settings)
    episodes = len(first.outcomes)
    # Runs and party sizes play the same castles, so each castle counts once.
    indices, deals = np.unique([played.index for *_, played in series], return_inverse=True)
    castles = deals[owners] * episodes + decisions["episode"]

    def line(rows: NDArray[np.intp], part: float) -> Mistake:
        own = decisions[rows]
        by_castle = np.bincount(castles[rows], own["regret"], len(indices) * episodes) * len(indices) / len(series)
        regret = over_runs(mean_of(by_castle), by_castle[None], packs=first.outcomes["pack"])
        clearest = rows[np.lexsort((own["cost"], own["marked_cost"]))[-1]]
        run, place, _ = series[owners[clearest]]
        example = decisions[clearest]
        return {
            "value": part,
            "ci_low": max(0.0, part + regret.low - regret.value),
            "ci_high": part + regret.high - regret.value,
            "per_game": len(rows) / (episodes * len(series)),
            "example": {
                "run": run,
                "game": place * episodes + int(example["episode"]),
                "players": int(example["players"]),
                "episode": int(example["episode"]),
                "step": int(example["step"]),
                "cost": float(example["cost"]),
            },
        }

    def ranking(*columns: str) -> list[Mistake]:
        numbers: dict[tuple[Any, ...], int] = {}
        keys = words[list(columns)].tolist()
        groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        parts = parts_of(total, np.bincount(groups, decisions["regret"]) / (episodes * len(series))).tolist()
        names = [dict(zip(columns, key, strict=True)) for key in numbers]
        worst = [group for group in np.argsort(np.negative(parts), kind="stable")[:LINES] if parts[group] > 0]
        return [cast("Mistake", names[group] | line(np.flatnonzero(groups == group), parts[group])) for group in worst]

    return {"by_action": ranking("played", "better"), "by_card": ranking("card"), "by_decision": ranking("decision")}


def mistake_tables(report: Report, row: Row, *, details: bool) -> list[Table]:
    """A row's costliest habits, and with `details` all of them, its cards and its kinds of decision."""
    mistakes: Any = row["mistakes"]
    if not (mistakes and (regret := row["regret"])):
        return []
    most = LINES if details else LINES_UNASKED

    def table(ranking: str, ending: str, names: dict[str, Callable[[Any], str]]) -> Table:
        lines = mistakes[ranking][:most]
        rows: list[list[Cell]] = [
            [
                *(name(line) for name in names.values()),
                points_cell(line, "z.2f"),
                f"{line['per_game']:.2f}",
                _example_cell(report, row, line["example"]),
            ]
            for line in lines
        ]
        if rows and (rest := regret["value"] - sum(line["value"] for line in lines)) >= _VISIBLE:
            others = f"all beyond these {len(lines)}" + (", and the partners'" if report["partners"] else "")
            rows.append([f"({others})", *[None] * (len(names) - 1), f"{100 * rest:.2f}", None, None])
        title = f"Where {marked_name(row)} goes wrong{ending}"
        return Table(title, [*names, *_LEGEND], rows, len(names), _HABIT_LEGEND | _LEGEND)

    habit = {"What it does": lambda line: line["played"], "What the best play does": lambda line: line["better"]}
    tables = [table("by_action", f": its costliest habits, by the {report['judge']}", habit)]
    if details:
        tables.append(table("by_card", ", by card", {"Card": lambda line: line["card"] or "(between cards)"}))
        tables.append(table("by_decision", ", by kind of decision", {"Decision": _decision_cell}))
    return [each for each in tables if each.rows]


def _decision_cell(line: Mapping[str, Any]) -> str:
    decision = line["decision"]
    return f"{decision}: {_DECISIONS[decision]}" if decision in _DECISIONS else decision


def _example_cell(report: Report, row: Row, example: Mapping[str, Any]) -> Cell:
    """It is a link once the example has been saved."""
    words = [example["run"]] if len(row["runs"]) > 1 else []
    words += [f"party of {example['players']}"] if len(report["players"]) > 1 else []
    text = ", ".join([*words, f"episode {example['episode']}", f"step {example['step']}"])
    return Link(text, f"{quote(example['page'])}#{example['step']}") if "page" in example else text
