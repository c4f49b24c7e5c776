"""The figures of the teamwork test: how a row does beside each partner, and one score for them all."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.benchmark.pairings import Pairing
from castle_agents.evaluation.figures import Figures, Grid, with_interval
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.statistics import bounded_mean, mean_of, over_runs, ratio_of
from castle_agents.teams.partners import PLAYERS, best_responses

STAGES = ("early", "middle", "late")  # the thirds of the castle


def ad_hoc_figures(grid: Grid, pairings: Sequence[Pairing]) -> Figures:
    """A row's `ad_hoc`, from the judged games of each of its runs in each pairing."""
    teams = [pairing.partner for pairing in pairings[::PLAYERS] if pairing.partner]
    adjusted = [[played.judgement.luck_adjusted for played in run if played.judgement] for run in grid]
    results = np.reshape(adjusted, (len(grid), len(teams), PLAYERS, -1))
    best = np.array([best_responses()[team.name]["win_rate"] for team in teams])
    shares = results / best[:, None, None]
    score = over_runs(mean_of(shares), shares)
    has_code = [bool(pairing.partner and not pairing.partner.silent) for pairing in pairings]
    return {
        "score": score.value,
        "score_ci_low": score.low,
        "score_ci_high": score.high,
        **_win_figures(results),
        "by_partner": [
            {
                "partner": team.name,
                **(own := _win_figures(results[:, place])),
                "by_seat": [_win_figures(results[:, place, seat]) for seat in range(PLAYERS)],
                "best_response": float(best[place]),
                "score": own["win_rate"] / float(best[place]),
            }
            for place, team in enumerate(teams)
        ],
        "regret_per_card": _regret_per_card(
            [played for run in grid for played, counts in zip(run, has_code, strict=True) if counts]
        ),
    }


def stages_of(cleared: NDArray[Any], length: Any) -> NDArray[np.int64]:
    """The place in STAGES of the card that follows so many, in a castle of this length."""
    return cleared.astype(np.int64) * len(STAGES) // length


def own_decisions(played: Evaluation, pairing: Pairing) -> Evaluation:
    """The same games with only the tested policy's decisions, since a partner's mistakes are not its to mend."""
    if not (pairing.partner and played.judgement and (decisions := played.judgement.decisions) is not None):
        return played
    return replace(played, judgement=played.judgement._replace(decisions=decisions[decisions["seat"] == pairing.seat]))


def _win_figures(results: NDArray[np.float64]) -> Figures:
    rate = over_runs(bounded_mean(results, 0.0, 1.0), results)
    return with_interval(rate, "win_rate") | {"episodes": rate.episodes}


def _regret_per_card(series: Sequence[Evaluation]) -> Figures | None:
    """What the whole team gives up on a card, in each third of the castle. None if no decision was priced.

    The partners' decisions count too, since a wrong symbol shows in what they do about it.
    """
    length, games = int(series[0].outcomes["length"].max()), len(series[0].outcomes)
    stage_of = stages_of(np.arange(length), length)
    regrets, cards = np.zeros((2, len(STAGES), games))
    for played in series:
        if not played.judgement or (decisions := played.judgement.decisions) is None:
            return None
        np.add.at(regrets, (stage_of[decisions["depth"]], decisions["episode"]), decisions["regret"])
        np.add.at(cards, stage_of, np.arange(length)[:, None] <= played.outcomes["cleared"])
    return {stage: with_interval(ratio_of(regrets[place], cards[place])) for place, stage in enumerate(STAGES)}
