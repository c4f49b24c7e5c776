"""A benchmark's report: its typed form, which is also its JSON, and how its rows are named and marked.

Rates are fractions of 1, intervals are 95% ones, and what does not apply is None.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import ConfigDict, Field, TypeAdapter, ValidationError, with_config
from typing_extensions import TypedDict

from castle_agents.evaluation.statistics import parts_of
from castle_agents.teams.names import read_name
from castle_env.errors import CastleError

_Value = TypeVar("_Value")
Maybe = Annotated[_Value | None, Field(default=None)]  # a stored report may lack the key
Names = Annotated[list[str], Field(default_factory=list)]


class Interval(TypedDict):
    """The ends of a figure's interval."""

    ci_low: float
    ci_high: float


class Estimate(Interval):
    """Any figure that is not a win rate."""

    value: float


class AdjustedRate(Interval):
    """A win rate with the luck taken out."""

    win_rate: float


class WinRate(AdjustedRate):
    """A win rate, and the number of games behind it."""

    episodes: int


class Regret(Estimate):
    """The win probability that a team's decisions give up in a game."""

    exact: Maybe[bool]  # whether the solver judged
    by_kind: dict[str, float]  # never below zero, and adding up to the whole


class ChannelTest(TypedDict):
    """The same games with the channel intact, and what the changed channel gains over them."""

    intact: WinRate
    difference: Estimate
    luck_adjusted_difference: Estimate | None


class Figures(WinRate):
    """What `figures.FIGURES` computes, for one party size or for all."""

    luck_adjusted: Maybe[AdjustedRate]
    difference: Estimate | None  # from the baseline
    luck_adjusted_difference: Maybe[Estimate]
    channel: Maybe[ChannelTest]
    mean_depth: float
    mean_steps: float
    truncated: int
    optimum: float | None
    ceiling: Maybe[float]  # in the private game, the judge's value of the open one
    regret: Regret | None
    habits: dict[str, dict[Literal["per_game", "share_of_chances"], Any]]
    survival: list[float]  # by the number of cards cleared
    losses_by_card: list[dict[Literal["card", "losses"], Any]]  # the deadliest first


class SizeFigures(Figures):
    """The figures of one party size."""

    players: int | str


class PartyRate(WinRate):
    """The win rate of one set of characters."""

    party: list[str]


class PackRate(WinRate):
    """The win rate on one pack of a pool."""

    pack: str


class Mistake(Estimate):
    """What a group of decisions costs in a game. Its ranking adds `played` and `better`, `card` or `decision`."""

    per_game: float
    example: dict[str, Any]  # run, game, players, episode, step and cost


class PartnerRate(WinRate):
    """The luck-adjusted win rate beside one team."""

    partner: str
    by_seat: list[WinRate]


class AdHoc(WinRate):
    """The teamwork test. Its win rates are luck-adjusted."""

    by_partner: list[PartnerRate]
    regret_per_card: dict[str, Estimate] | None  # by third of the castle


class Marks(TypedDict):
    """A row's or a run's name, and what a reader must know before comparing it with another."""

    name: str
    sees_everything: Annotated[bool, Field(default=False)]
    taught_by: Maybe[str]
    leaks: Names  # in words, each way in which it has met what it is tested on
    departures: Names  # in words, each way in which its training or its test is not the task's
    env_versions: Names  # whose observations it was shown


class Result(Marks, WinRate):
    """What a run, a row and a reference all have."""

    luck_adjusted: Maybe[AdjustedRate]
    score: Maybe[Estimate]  # in a task, the figure that the report's `scored_by` names


class Run(Result):
    """One of the teams that a row pools."""

    regret: Maybe[Estimate]
    blocks: Maybe[dict[str, list[float]]]  # in a task, each figure's means over blocks of the games
    curve: dict[str, list[float]] | None  # its evaluations while it trained, by column
    symbols: Maybe[list[dict[str, Any]]]  # what they mean, for each party size and code


class Pooled(Result):
    """A row or a reference."""

    runs: list[Run]
    shortfall: Annotated[str, Field(default="")]  # in a task, the seeds that it lacks, in words


class Reference(Pooled):
    """A stored result on a task."""

    regret: Estimate | None
    kind: str  # learner, floor or ceiling


class Row(Pooled, Figures):
    """One policy, or the seeds of one config, over all party sizes."""

    spec: str
    by_size: list[SizeFigures]
    by_party: list[PartyRate]
    by_pack: Annotated[list[PackRate], Field(default_factory=list)]
    over_references: Maybe[dict[str, Estimate]]  # its score less each one's
    mistakes: Maybe[dict[str, list[Mistake]]]  # ranked by_action, by_card and by_decision
    ad_hoc: Maybe[AdHoc]


class CrossPlay(TypedDict):
    """Every two runs as one team."""

    players: int | str
    names: list[str]
    matrix: list[list[WinRate]]  # by who has the first seat, and who has the others


@with_config(ConfigDict(extra="allow"))  # a tool may add keys of its own
class Report(TypedDict):
    """Which games a benchmark played, and every figure that came of them."""

    format: Literal[1]
    version: str  # the package's
    env: str  # the version that all the runs read, and otherwise the game's default
    pack: str
    pack_digest: str
    packs: Annotated[int, Field(default=1)]  # how many the games are drawn from
    players: list[int | str]  # text, such as "2 or 3", where each pack brings its own party
    characters: list[str] | None
    health: int | None
    chapters: int | None
    signals: Maybe[int]
    channel: Maybe[str]
    partners: Maybe[dict[str, Any]]  # the `set`, and the version of the `suite`
    episodes: int  # for each party size, or for each partner and seat
    seed: int
    index: int  # beside partners, that of the first pairing
    baseline: str
    judge: Maybe[str]
    optimum: float | None
    task: Maybe[dict[str, Any]]  # its `name`, `version` and `steps`
    scored_by: Maybe[str]  # the task's headline: win_rate, luck_adjusted, lead or regret
    policies: list[Row]
    references: Annotated[list[Reference], Field(default_factory=list)]
    missing_references: Names
    cross_play: list[CrossPlay]  # for each party size
    unfinished: Names  # the rows that were left out, since the benchmark was cut short


def load_report(path: Path) -> Report:
    """Read the JSON that any release wrote. Keys that it lacks are filled in."""
    try:
        report = TypeAdapter(Report).validate_json(path.read_bytes())
    except OSError as error:
        raise CastleError(f"{path}: cannot be read: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "its text"
        raise CastleError(f"{path}: is not a benchmark's report: {place}: {first['msg']}") from None
    for row in report["policies"]:
        row["sees_everything"] |= read_name(row["spec"]).built_in in ("expert", "search", "optimal")
        for regret in (figures["regret"] for figures in (row, *row["by_size"]) if figures["regret"]):
            if min(parts := list(regret["by_kind"].values())) < 0:  # a stored report's parts may be below zero
                mended = parts_of(regret["value"], parts).tolist()
                regret["by_kind"] = dict(zip(regret["by_kind"], mended, strict=True))
    return report


def joint_marks(name: str, parts: Sequence[Marks]) -> Marks:
    """The marks of runs that are pooled, or that play together."""
    return {
        "name": name,
        "sees_everything": any(part["sees_everything"] for part in parts),
        "taught_by": " and ".join(sorted({part["taught_by"] for part in parts if part["taught_by"]})) or None,
        "leaks": sorted({leak for part in parts for leak in part["leaks"]}),
        "departures": list(dict.fromkeys(words for part in parts for words in part["departures"])),
        "env_versions": sorted({version for part in parts for version in part["env_versions"]}),
    }


def marks_of(row: Marks) -> list[str]:
    """A row's or a run's marks in words."""
    marks = {
        "sees everything": row["sees_everything"],
        f"taught by the {row['taught_by']}": row["taught_by"],
        "departs from the task": row["departures"],
    }
    return [words for words, holds in marks.items() if holds] + row["leaks"]


def mark_columns(*team: Marks) -> dict[str, Any]:
    """The same as columns of a CSV file, for rows or runs that play together."""
    marks = joint_marks("", team)
    return {
        "sees_everything": int(marks["sees_everything"]),
        "taught_by": marks["taught_by"],
        "leaks": "; ".join(marks["leaks"]),
        "departures": "; ".join(marks["departures"]),
    }


def in_brackets(notes: list[str], gap: str = " ") -> str:
    """What follows a name, if there is anything to note."""
    return f"{gap}({', '.join(notes)})" if notes else ""


def marked_name(row: Marks) -> str:
    """The name of a row or a run, with its marks."""
    return row["name"] + in_brackets(marks_of(row))


def name_of(row: Row) -> str:
    """A row's name beside its win rate, which for several runs is their interquartile mean."""
    runs = len(row["runs"])
    return row["name"] + in_brackets([f"IQM of {runs} runs"] * (runs > 1) + marks_of(row))


def rows_by_size(report: Report) -> Iterator[tuple[Row, int | str, Figures]]:
    """Each row with a party size and its figures there, and then over `all` sizes if there are several."""
    for place, size in enumerate(report["players"]):
        yield from ((row, size, row["by_size"][place]) for row in report["policies"])
    if len(report["players"]) > 1:
        yield from ((row, "all", row) for row in report["policies"])


def runs_by_name(report: Report) -> dict[str, Run]:
    """Every run of a report, by the name that cross-play gives it."""
    return {run["name"]: run for row in report["policies"] for run in row["runs"]}
