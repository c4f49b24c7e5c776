"""Ranks where a policy's regret comes from: by what it played in place of what, by card, and by kind of decision."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.decisions import NO_GIST, action_words, card_names, decision_names
from castle_agents.evaluation.figures import Figures
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.statistics import mean_of

LINES = 10  # of each ranking


def ranked_mistakes(runs: Mapping[str, Sequence[Evaluation]]) -> dict[str, list[Figures]] | None:
    """The costliest groups of decisions, or None if no judge priced them.

    Args:
        runs: The games of each of a row's runs, by the run's name and then by party size. They are pooled.

    Returns:
        `by_action`, `by_card` and `by_decision`. Each line has the regret in a game with its interval, how often it
        happens in a game, and where the clearest example is.
    """
    series = [(run, place, played) for run, by_size in runs.items() for place, played in enumerate(by_size)]
    parts = [played.judgement.decisions for *_, played in series if played.judgement]
    costly = [part[part["played"] != NO_GIST] for part in parts if part is not None]
    if not costly:
        return None
    decisions, owners = np.concatenate(costly), np.repeat(np.arange(len(series)), list(map(len, costly)))
    settings, episodes = series[0][2].settings, len(series[0][2].outcomes)

    def line(rows: NDArray[np.intp]) -> Figures:
        own = decisions[rows]
        # Runs and party sizes play the same castles, so each castle counts once.
        regret = mean_of(np.bincount(own["episode"], own["regret"], episodes) / len(series))
        clearest = rows[np.lexsort((own["cost"], own["marked_cost"]))[-1]]
        (run, place, played), example = series[owners[clearest]], decisions[clearest]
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

    def ranking(**columns: Iterable[Any]) -> list[Figures]:
        numbers: dict[tuple[Any, ...], int] = {}
        keys = zip(*columns.values(), strict=True)
        groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
        totals, named = np.bincount(groups, decisions["regret"]), list(numbers)
        worst = [group for group in np.argsort(-totals, kind="stable")[:LINES] if totals[group] > 0]
        return [
            dict(zip(columns, named[group], strict=True)) | line(np.flatnonzero(groups == group)) for group in worst
        ]

    played_words, better_words = action_words(decisions, settings)
    return {
        "by_action": ranking(played=played_words, better=better_words),
        "by_card": ranking(card=card_names(decisions, settings)),
        "by_decision": ranking(decision=decision_names(decisions)),
    }
