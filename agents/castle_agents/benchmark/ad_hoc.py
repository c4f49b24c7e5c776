"""The figures and tables of the teamwork test: how a row does beside each partner, and beside them all."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from castle_agents.benchmark.figures import Cells, Sample, adjusted_rate, estimate, points_cell, win_cell, with_interval
from castle_agents.benchmark.pairings import Pairing
from castle_agents.benchmark.report import AdHoc, Estimate, Report, Row, name_of
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.statistics import ratio_of
from castle_agents.reports.tables import Table
from castle_agents.teams.partners import PLAYERS

STAGES = ("early", "middle", "late")  # the thirds of the castle
_LEGEND = {
    "Early": "in the first third of the castle. A policy that learns its partners' code gains on others later on.",
}


def ad_hoc_figures(sample: Sample, pairings: Sequence[Pairing]) -> AdHoc:
    """From the judged games of each of a row's runs in each pairing."""
    teams = [pairing.partner for pairing in pairings[::PLAYERS] if pairing.partner]
    results = sample.judged("luck_adjusted")
    by_pairing = results.reshape(len(results), len(teams), PLAYERS, -1)
    signalling = [place for place, pairing in enumerate(pairings) if pairing.partner and not pairing.partner.silent]
    return {
        **adjusted_rate(results),
        "by_partner": [
            {
                "partner": team.name,
                **adjusted_rate(by_pairing[:, place].reshape(len(results), -1)),
                "by_seat": [adjusted_rate(by_pairing[:, place, seat]) for seat in range(PLAYERS)],
            }
            for place, team in enumerate(teams)
        ],
        "regret_per_card": _regret_per_card([[run[place] for run in sample.series] for place in signalling]),
    }


def own_decisions(played: Evaluation, pairing: Pairing) -> Evaluation:
    """The same games with only the tested policy's decisions, since a partner's mistakes are not its to mend."""
    if not (pairing.partner and played.judgement and (decisions := played.judgement.decisions) is not None):
        return played
    return replace(played, judgement=played.judgement._replace(decisions=decisions[decisions["seat"] == pairing.seat]))


def _regret_per_card(pairings: Sequence[Sequence[Evaluation]]) -> dict[str, Estimate] | None:
    """What the whole team gives up on a card, in each third of the castle. None if no decision was priced.

    The partners' decisions count too, since a wrong symbol shows in what they do about it.
    """
    outcomes = pairings[0][0].outcomes
    depths = np.arange(outcomes["length"].max())
    stage_of = depths * len(STAGES) // len(depths)
    regrets, cards = np.zeros((2, len(STAGES), len(pairings), len(outcomes)))
    for place, runs in enumerate(pairings):
        for played in runs:
            if not played.judgement or (decisions := played.judgement.decisions) is None:
                return None
            np.add.at(regrets[:, place], (stage_of[decisions["depth"]], decisions["episode"]), decisions["regret"])
            np.add.at(cards[:, place], stage_of, depths[:, None] <= played.outcomes["cleared"])
    return {stage: estimate(ratio_of(regrets[n].ravel(), cards[n].ravel())) for n, stage in enumerate(STAGES)}


def partner_tables(report: Report) -> Iterator[Table]:
    """Each row's win rates beside the partners, and its regret in each third of the castle."""
    tests = {name_of(row): row["ad_hoc"] for row in report["policies"] if row["ad_hoc"]}
    for name, test in tests.items():
        teams = [
            {
                "Partner": team["partner"],
                "Luck-adjusted win rate": win_cell(team),
                **{f"Seat {seat}": f"{rate['win_rate']:.1%}" for seat, rate in enumerate(team["by_seat"])},
            }
            for team in test["by_partner"]
        ]
        every_team = {"Partner": "all", "Luck-adjusted win rate": win_cell(test)}
        yield Table.of_records(f"{name} beside {partner_words(report)}", [every_team, *teams])
    stages = [
        [name, *(points_cell(each, "z.2f") for each in by_stage.values())]
        for name, test in tests.items()
        if (by_stage := test["regret_per_card"])
    ]
    title = "Beside the teams that signal: the points of win probability that the whole team gives up on a card"
    yield Table(title, ["Policy", *map(str.capitalize, STAGES)], stages, legend=_LEGEND)


def partner_words(report: Report) -> str:
    """Which partners a report's rows played beside."""
    return "the {set} partners, version {suite}".format_map(report["partners"] or {})


def partner_lines(row: Row) -> Iterator[Cells]:
    """A line of the CSV for each team that a row played beside."""
    for team in row["ad_hoc"]["by_partner"] if row["ad_hoc"] else ():
        line: Cells = {"policy": row["name"], "teammates": team["partner"], "players": PLAYERS}
        line |= {"runs": len(row["runs"]), "episodes": team["episodes"]}
        yield line | with_interval("luck_adjusted", "win_rate")(team)
