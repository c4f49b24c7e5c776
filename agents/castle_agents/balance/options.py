"""Which options are worth taking."""

from __future__ import annotations

import numpy as np

from castle_agents.balance.forecast import Forecast
from castle_agents.balance.games import Series
from castle_agents.balance.positions import Choice, choices_in, heuristic_picks, sample_positions
from castle_agents.balance.rankings import Row, stored
from castle_agents.balance.trials import Trials
from castle_agents.evaluation.statistics import Rate, wilson
from castle_agents.progress import Progress
from castle_env.packs.codes import NO_ITEM

NEGLIGIBLE = 0.02
NEVER, UNCLEAR, NO_DIFFERENCE, NOT_OFFERED, WORTH_TAKING = VERDICTS = (
    "never worth taking",
    "unclear",
    "no difference",
    "never offered",
    "worth taking",
)
_GAMES_FOR_A_POSITION = 4


def option_rows(series: Series, playouts: int) -> list[Row]:
    """Every option of every choice, those that a designer should look at first."""
    choices = choices_in(series.settings.encoded)
    if not choices:
        return []
    rows: list[Row] = []
    with Progress("Options", sum(len(choice.labels) for choice in choices)) as bar:
        forecast = Forecast(series, _GAMES_FOR_A_POSITION * playouts)
        bar.update(0)
        met = sample_positions(series, choices, _GAMES_FOR_A_POSITION * playouts, playouts)
        for place, choice in enumerate(choices):
            trials = None
            if choice.step in met:
                generator = np.random.default_rng([series.seed, place])
                trials = Trials(met[choice.step], len(choice.labels), playouts, forecast, generator)
            for option in range(len(choice.labels)):
                bar.update(len(rows))
                rows.append(_option_row(choice, option, trials))
    return sorted(rows, key=lambda row: VERDICTS.index(row["verdict"]))


def verdict_on(average: Rate, best: Rate) -> str:
    """Being worse on average condemns no option: it must also gain nothing where it is at its best."""
    if best.low > 0 or average.low > 0:
        return WORTH_TAKING
    if best.high >= NEGLIGIBLE:
        return UNCLEAR
    return NEVER if average.high < 0 else NO_DIFFERENCE


def _option_row(choice: Choice, option: int, trials: Trials | None) -> Row:
    row = {"card": choice.card, "choice": choice.number, "label": choice.labels[option], "verdict": NOT_OFFERED}
    if trials is None or not trials.open[:, option].any():
        return row | dict.fromkeys(("taken", "average_edge", "best_edge", "best_position"))
    average, (position, best) = trials.average_edge(option), trials.best_edge(option)
    return row | {
        "verdict": verdict_on(average, best),
        "taken": stored(wilson((heuristic_picks(trials.positions) == option).sum(), trials.open[:, option].sum())),
        "average_edge": stored(average),
        "best_edge": stored(best),
        "best_position": _describe(trials, position),
    }


def _describe(trials: Trials, position: int) -> Row:
    """The seats are listed from YOU on."""
    game, settings = trials.positions.games[position], trials.positions.settings
    seats = np.roll(np.arange(game["size"]), -game["you"])
    return {
        "card_number": int(game["cleared"]) + 1,
        "characters": [settings.pack.cast[number].name for number in game["character"][seats]],
        "health": game["health"][seats].tolist(),
        "items": [[settings.encoded.items[n].name for n in hands if n != NO_ITEM] for hands in game["hands"][seats]],
    }
