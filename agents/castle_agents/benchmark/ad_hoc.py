"""The figures and tables of the teamwork test: how a row does beside each partner, and one score for them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from castle_agents.benchmark.figures import Cells, Sample, adjusted_rate, estimate, points_cell, win_cell, with_interval
from castle_agents.benchmark.pairings import Pairing
from castle_agents.benchmark.report import AdHoc, Estimate, Report, Row, name_of
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.statistics import mean_of, over_runs, ratio_of
from castle_agents.reports.tables import Table
from castle_agents.teams.partners import PLAYERS, best_responses

STAGES = ("early", "middle", "late")  # the thirds of the castle
_LEGEND = {
    "Score": "the win rate as a share of the best response's. Over several teams, it is the mean of those shares.",
    "Best response": "the most that any policy is known to win beside that team, when it knows the team's code.",
    "Early": "in the first third of the castle. A policy that learns its partners' code gains on others later on.",
}


def ad_hoc_figures(sample: Sample, pairings: Sequence[Pairing]) -> AdHoc:
    """From the judged games of each of a row's runs in each pairing."""
    teams = [pairing.partner for pairing in pairings[::PLAYERS] if pairing.partner]
    results = sample.judged("luck_adjusted").reshape(len(sample.series), len(teams), PLAYERS, -1)
    best = np.array([best_responses()[team.name]["win_rate"] for team in teams])
    shares = results / best[:, None, None]
    score = over_runs(mean_of(shares), shares)
    signalling = [place for place, pairing in enumerate(pairings) if pairing.partner and not pairing.partner.silent]
    return {
        "score": score.value,
        "score_ci_low": score.low,
        "score_ci_high": score.high,
        **adjusted_rate(results),
        "by_partner": [
            {
                "partner": team.name,
                **(own := adjusted_rate(results[:, place])),
                "by_seat": [adjusted_rate(results[:, place, seat]) for seat in range(PLAYERS)],
                "best_response": float(best[place]),
                "score": own["win_rate"] / float(best[place]),
            }
            for place, team in enumerate(teams)
        ],
        "regret_per_card": _regret_per_card([run[place] for run in sample.series for place in signalling]),
    }


def stages_of(cleared: NDArray[Any], length: Any) -> NDArray[np.int64]:
    """The place in STAGES of the card that follows so many, in a castle of this length."""
    return cleared.astype(np.int64) * len(STAGES) // length


def own_decisions(played: Evaluation, pairing: Pairing) -> Evaluation:
    """The same games with only the tested policy's decisions, since a partner's mistakes are not its to mend."""
    if not (pairing.partner and played.judgement and (decisions := played.judgement.decisions) is not None):
        return played
    return replace(played, judgement=played.judgement._replace(decisions=decisions[decisions["seat"] == pairing.seat]))


def _regret_per_card(series: Sequence[Evaluation]) -> dict[str, Estimate] | None:
    """What the whole team gives up on a card, in each third of the castle. None if no decision was priced.

    The partners' decisions count too, since a wrong symbol shows in what they do about it.
    """
    length = int(series[0].outcomes["length"].max())
    stage_of = stages_of(np.arange(length), length)
    regrets, cards = np.zeros((2, len(STAGES), len(series[0].outcomes)))
    for played in series:
        if not played.judgement or (decisions := played.judgement.decisions) is None:
            return None
        np.add.at(regrets, (stage_of[decisions["depth"]], decisions["episode"]), decisions["regret"])
        np.add.at(cards, stage_of, np.arange(length)[:, None] <= played.outcomes["cleared"])
    return {stage: estimate(ratio_of(regrets[place], cards[place])) for place, stage in enumerate(STAGES)}


def partner_tables(report: Report) -> Iterator[Table]:
    """Each row's score, its pairings, and its regret in each third of the castle. There are none without partners."""
    if not (tests := {name_of(row): row["ad_hoc"] for row in report["policies"] if row["ad_hoc"]}):
        return
    scores = [[name, score_cell(test), win_cell(test), f"{test['episodes']:,}"] for name, test in tests.items()]
    title = f"Teamwork beside {partner_words(report)}"
    yield Table(title, ["Policy", "Score", "Luck-adjusted", "Games"], scores, legend=_LEGEND)
    for name, test in tests.items():
        teams = [
            {
                "Partner": team["partner"],
                **{f"Seat {seat}": f"{rate['win_rate']:.1%}" for seat, rate in enumerate(team["by_seat"])},
                "All seats": win_cell(team),
                "Best response": f"{team['best_response']:.1%}",
                "Score": f"{team['score']:.2f}",
            }
            for team in test["by_partner"]
        ]
        yield Table.of_records(f"{name} beside each team: luck-adjusted win rates", teams, _LEGEND)
    stages = [[name, *stage_cells(test)] for name, test in tests.items() if test["regret_per_card"]]
    title = "Beside the teams that signal: the points of win probability that the whole team gives up on a card"
    yield Table(title, ["Policy", *map(str.capitalize, STAGES)], stages, legend=_LEGEND)


def partner_words(report: Report) -> str:
    """Which partners a report's rows played beside."""
    return "the {set} partners of suite {suite}".format_map(report["partners"] or {})


def score_cell(test: AdHoc) -> str:
    """A score with its interval."""
    return f"{test['score']:.3f} ({test['score_ci_low']:.3f} to {test['score_ci_high']:.3f})"


def stage_cells(test: AdHoc) -> list[str]:
    """The regret on a card in each of STAGES."""
    return [points_cell(each, "z.2f") for each in (test["regret_per_card"] or {}).values()]


def score_columns(report: Report, row: Row) -> Cells:
    """What the test adds to a row's line of the CSV."""
    if not (report["partners"] and (test := row["ad_hoc"])):
        return {}
    suite = {"partners": report["partners"]["set"], "suite": report["partners"]["suite"]}
    return suite | {key: cast("float", test.get(key)) for key in ("score", "score_ci_low", "score_ci_high")}


def partner_lines(report: Report, row: Row) -> Iterator[Cells]:
    """A line of the CSV for each team that a row played beside."""
    for team in row["ad_hoc"]["by_partner"] if row["ad_hoc"] else ():
        line: Cells = {"policy": row["name"], "teammates": team["partner"], "players": PLAYERS}
        line |= {"runs": len(row["runs"]), "episodes": team["episodes"], **score_columns(report, row)}
        line |= with_interval("luck_adjusted", "win_rate")(team)
        yield line | {"score": team["score"], "score_ci_low": None, "score_ci_high": None}
