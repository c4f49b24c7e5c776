"""A task's scores: of the rows that were played, and of the references, whose games are not played again.

Each run keeps its figures' means over blocks of the test games. Those are enough to pool seeds that were tested at
different times, and to pair two policies' games.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from castle_agents.benchmark.figures import Cells, Sample, estimate, points_cell, win_cell, win_figures
from castle_agents.benchmark.report import (
    Estimate,
    Figures,
    Reference,
    Report,
    Result,
    Row,
    Run,
    joint_marks,
    marked_name,
)
from castle_agents.evaluation.statistics import Rate, block_means, over_blocks
from castle_agents.reports.tables import Table, percent
from castle_agents.suite.references import load_references
from castle_agents.suite.tasks import Task

_NO_LEAD: Estimate = {"value": 0.0, "ci_low": 0.0, "ci_high": 0.0}  # the heuristic's own
_BOUNDS = {"win_rate": (0.0, 1.0), "luck_adjusted": (0.0, 1.0), "lead": (-1.0, 1.0), "regret": (0.0, math.inf)}
_COLUMNS = {  # a score's heading, and its format if it is in points
    "win_rate": ("Win rate", None),
    "luck_adjusted": ("Luck-adjusted win rate", None),
    "lead": ("Lead", "+z.1f"),
    "regret": ("Regret", "z.2f"),
}
_SOURCES = {None: "played now", "learner": "reference", "floor": "floor", "ceiling": "ceiling"}
_GAIN = "the difference of the two scores in points. Its interval counts the games and both sets of seeds."
_LEGEND = {
    "Runs": "several are pooled by their interquartile mean, whose interval counts the spread between them.",
    "Lead": "the points of win rate over the heuristic. Its interval counts the spread between packs.",
    "Regret": "the points of win probability given up in a game. Less is better.",
}


def score_of(figures: Figures, task: Task) -> Estimate:
    """The figure that is the task's headline."""
    others = {"lead": figures["difference"] or _NO_LEAD, "win_rate": figures}
    found: Any = others.get(task.test.score) or figures.get(task.test.score)
    return estimate(Rate(found.get("win_rate", found.get("value")), found["ci_low"], found["ci_high"], 0))


def blocks_of(sample: Sample) -> dict[str, list[float]]:
    """One run's means of each figure that could be a score. A block holds whole packs, where there are several."""
    won = sample.outcomes["won"]
    results = {"win_rate": won}
    if len(sample.first.settings.pool) > 1:
        results["lead"] = won - (sample.baseline or sample).outcomes["won"].astype(float)
    if judgement := sample.first.judgement:
        results["luck_adjusted"] = sample.judged("luck_adjusted")
        if judgement.regret is not None:
            results["regret"] = sample.judged("regret").sum(axis=3)
    return {name: block_means(each, sample.packs).round(6).tolist() for name, each in results.items()}


def reference_rows(task: Task) -> list[Reference]:
    """A row for each reference of which any run has been made."""
    rows = []
    for name, reference in load_references(task).items():
        if not (runs := cast("list[Run]", reference.runs)):
            continue
        row: dict[str, Any] = dict(runs[0])
        if len(runs) > 1:
            shared = [key for key in _BOUNDS if all(key in (run["blocks"] or ()) for run in runs)]
            rates = {key: over_blocks(_blocks(runs, key), runs[0]["episodes"], bounds=_BOUNDS[key]) for key in shared}
            row |= win_figures(rates["win_rate"]) | {"score": estimate(rates[task.test.score])}
            row["luck_adjusted"] = win_figures(rates["luck_adjusted"]) if "luck_adjusted" in rates else None
            row["regret"] = estimate(rates["regret"]) if "regret" in rates else None
        row |= joint_marks(name, runs) | {"runs": runs, "kind": reference.kind, "shortfall": reference.shortfall}
        rows.append(cast("Reference", {key: row[key] for key in Reference.__annotations__}))
    return rows


def gains_over(runs: Sequence[Run], references: Sequence[Reference], task: Task) -> dict[str, Estimate]:
    """The runs' score less each reference's, with an interval for the games and for the seeds of both."""
    own = _blocks(runs, task.test.score)
    gains = {}
    for each in references:
        games = min(runs[0]["episodes"], each["episodes"])
        gains[each["name"]] = estimate(over_blocks(own, games, _blocks(each["runs"], task.test.score)))
    return gains


def _blocks(runs: Sequence[Run], figure: str) -> np.ndarray:
    return np.array([(run["blocks"] or {})[figure] for run in runs])


def own_rows(report: Report) -> list[Row]:
    """The rows that were asked for. The heuristic that was played only to measure a lead is none of them."""
    is_lead = report["scored_by"] == "lead"
    return [row for row in report["policies"] if row["difference"] or not is_lead] or report["policies"]


def score_cells(result: Result, report: Report) -> Cells:
    """In a task its score, and always its plain win rate."""
    if not ((name := report["scored_by"]) and (score := result["score"])):
        return {"Win rate": win_cell(result)}
    heading, style = _COLUMNS[name]
    cell = points_cell(score, style) if style else percent(score["value"], score["ci_low"], score["ci_high"])
    return {heading: cell, "Win rate": win_cell(result)}


def task_tables(report: Report) -> Iterator[Table]:
    """The rows beside the references, best first. Whatever a judge has taught is in a table of its own."""
    if not (task := report["task"]):
        return
    own = own_rows(report)
    rows: list[Any] = [*own, *report["references"]]
    rows.sort(key=lambda row: row["score"]["value"], reverse=report["scored_by"] != "regret")
    lines: dict[bool, list[Cells]] = {False: [], True: []}
    notes: dict[bool, list[str]] = {False: [], True: []}
    for row in rows:
        is_taught = bool(row["taught_by"])
        cells: Cells = {"Policy": marked_name(row), "Source": _SOURCES[row.get("kind")]}
        cells |= {"Runs": row["shortfall"] or len(row["runs"]), **score_cells(row, report)}
        for each in own if "kind" in row else ():
            cells[f"{each['name']} minus it"] = points_cell((each["over_references"] or {})[row["name"]])
        lines[is_taught].append(cells)
        if row["departures"]:
            notes[is_taught].append(f"{row['name']} departs from the task: {'; '.join(row['departures'])}.")
    if missing := report["missing_references"]:
        notes[not lines[False]].append(f"These references have not been made yet: {', '.join(missing)}.")
    title = f"Task {task['name']}, version {task['version']}, with a budget of {task['steps']:,} steps"
    legend = _LEGEND | {f"{own[0]['name']} minus it": _GAIN}
    for is_taught, ending in ((False, "95% intervals"), (True, "apart, since a judge taught them")):
        table = Table.of_records(f"{title}: {ending}", lines[is_taught], legend)
        yield replace(table, name_columns=2, notes=notes[is_taught])
