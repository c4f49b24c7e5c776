"""A report's rows and their names. One that sees or has learned from more than a seat does is marked everywhere."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from castle_agents.reports.tables import percent

Report = dict[str, Any]
Figures = dict[str, Any]


def marks_of(policy: Figures) -> list[str]:
    """What a reader must know of a row, or of one of its runs, before comparing it with another."""
    marks = ["sees everything"] if policy.get("sees_everything") else []
    return marks + ([f"taught by the {teacher}"] if (teacher := policy.get("taught_by")) else [])


def in_brackets(notes: list[str], gap: str = " ") -> str:
    """What follows a name, if there is anything to note."""
    return f"{gap}({', '.join(notes)})" if notes else ""


def marked_name(policy: Figures) -> str:
    """The name of a row or a run, with its marks."""
    return policy["name"] + in_brackets(marks_of(policy))


def name_of(policy: Figures) -> str:
    """A row's name beside its win rate, which for several runs is their interquartile mean."""
    runs = len(policy["runs"])
    return policy["name"] + in_brackets([f"IQM of {runs} runs"] * (runs > 1) + marks_of(policy))


def win_cell(figures: Figures) -> str:
    """A win rate with its interval, as every table writes it."""
    return percent(figures["win_rate"], figures["ci_low"], figures["ci_high"])


def rows_by_size(report: Report) -> Iterator[tuple[Figures, int | str, Figures]]:
    """Each policy with a party size and its figures there, and then over `all` sizes if there are several."""
    for place, size in enumerate(report["players"]):
        yield from ((policy, size, policy["by_size"][place]) for policy in report["policies"])
    if len(report["players"]) > 1:
        yield from ((policy, "all", policy) for policy in report["policies"])


def runs_by_name(report: Report) -> dict[str, Figures]:
    """Every run of a report, by the name that cross-play gives it."""
    return {run["name"]: run for policy in report["policies"] for run in policy["runs"]}
