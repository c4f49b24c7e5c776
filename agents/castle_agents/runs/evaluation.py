"""Scores weights on games that training never deals: the config's plain game, with `evaluation.pack` if given."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from castle_agents.evaluation.runner import VALIDATION_INDEX, play_games
from castle_agents.evaluation.series import evaluate_team, luck_adjusted_rate, plain_rate
from castle_agents.networks.weights_file import Weights
from castle_agents.planning.judges import Judge, cheap_judge, find_judge
from castle_agents.runs.config import RunConfig
from castle_agents.runs.logs import ADJUSTED_RATE, PLAIN_RATE
from castle_agents.teams.team import Team
from castle_env.errors import CastleError
from castle_env.games import Settings

_MOST_GAMES_OF_THE_HEURISTIC = 2000


def describe_games(config: RunConfig) -> list[str]:
    """A line for the game that a run trains on, and one for that of its evaluations if it has another pack."""
    line = config.game.settings(config.game.pool).describe(config.version.name)
    if config.evaluation.pack is None:
        return [line]
    pool = config.evaluation_game.pool
    choose = ", and choose the best weights" if config.evaluation.keep == "best" else ""
    return [line, f"Evaluations play the pack{'s' * (len(pool) > 1)} {pool.name}{choose}."]


class Evaluator:
    """Plays the same games at each of a run's evaluations."""

    def __init__(self, config: RunConfig) -> None:
        self._config = config
        self._settings = _settings_by_size(config)
        name = config.evaluation.judge
        largest = self._settings[max(self._settings)]
        self._judge = None if name == "none" else cheap_judge(largest) if name == "auto" else find_judge(largest, name)

    def scores(self, weights: Weights) -> dict[str, float]:
        """The win rate over all party sizes with its interval, each size's own, and the luck-adjusted rate."""
        return self._scores(weights, self._config.evaluation.episodes, self._judge)

    def heuristic_scores(self) -> dict[str, float]:
        """The same without a judge, for the heuristic in the learner's place. It is empty if that cannot play."""
        try:
            return self._scores("heuristic", min(self._config.evaluation.episodes, _MOST_GAMES_OF_THE_HEURISTIC), None)
        except CastleError:
            return {}

    def _scores(self, learner: Weights | str, episodes: int, judge: Judge | None) -> dict[str, float]:
        seed = self._config.evaluation.seed
        episodes = math.ceil(episodes / len(self._settings))
        played = {}
        for size, game in self._settings.items():
            team = _team(self._config, learner, size, game, seed)
            played[size] = evaluate_team(team, game, episodes, seed, index=VALIDATION_INDEX, judge=judge, regret=False)
        rate = plain_rate(list(played.values()))
        scores = dict(zip((*PLAIN_RATE, "episodes"), rate, strict=True))
        scores |= {f"win_rate_{size}": float(each.outcomes["won"].mean()) for size, each in played.items()}
        if adjusted := luck_adjusted_rate(list(played.values())):
            scores |= dict(zip(ADJUSTED_RATE, adjusted, strict=False))
        return scores

    def is_as_good(self, row: Mapping[str, float], best: Mapping[str, float]) -> bool:
        """Whether an evaluation matches or beats the best so far, by the luck-adjusted rate where both have one."""
        figure = "luck_adjusted" if "luck_adjusted" in row and "luck_adjusted" in best else "win_rate"
        return not best or self._config.evaluation.keep == "last" or row[figure] >= best[figure]


def fresh_wins(config: RunConfig, weights: Weights, episodes: int) -> np.ndarray:
    """By party size and game. These games did not pick the weights, and the benchmark does not play them."""
    seed = 2**32 + config.evaluation.seed
    wins = [
        play_games(_team(config, weights, size, settings, seed), settings, episodes, seed, index=VALIDATION_INDEX)
        for size, settings in _settings_by_size(config).items()
    ]
    return np.array([each["won"] for each in wins])


def _team(config: RunConfig, learner: Weights | str, size: int, settings: Settings, seed: int) -> Team:
    return Team(config.team(size, learner), seed, settings=settings, version=config.version)


def _settings_by_size(config: RunConfig) -> dict[int, Settings]:
    game = config.evaluation_game
    return {size: game.settings(game.pool, size) for size in game.party_sizes}
