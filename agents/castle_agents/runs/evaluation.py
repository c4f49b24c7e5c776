"""Scores weights on held-out games of the config's plain game."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from castle_agents.evaluation.runner import VALIDATION_INDEX, play_games
from castle_agents.evaluation.series import evaluate_team, luck_adjusted_rate, plain_rate
from castle_agents.networks.weights_file import Weights
from castle_agents.planning.judges import Judge, cheap_judge, find_judge
from castle_agents.runs.config import RunConfig
from castle_agents.runs.folder import PACK_FILE
from castle_agents.runs.logs import ADJUSTED_RATE, PLAIN_RATE
from castle_agents.teams.team import Team
from castle_env.errors import CastleError
from castle_env.games import Settings
from castle_env.packs.loading import load_pack
from castle_env.packs.schema import Pack

_MOST_GAMES_OF_THE_HEURISTIC = 2000


class Evaluator:
    """Plays the same games at each of a run's evaluations."""

    def __init__(self, config: RunConfig, pack: Pack) -> None:
        self._config, name = config, config.evaluation.judge
        self._settings = _settings_by_size(config, pack)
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
        config, seed = self._config, self._config.evaluation.seed
        played = {
            size: evaluate_team(
                Team(config.team(size, learner), seed, settings=settings),
                settings,
                math.ceil(episodes / len(self._settings)),
                seed,
                index=VALIDATION_INDEX,
                judge=judge,
                regret=False,
            )
            for size, settings in self._settings.items()
        }
        rate = plain_rate(list(played.values()))
        scores = dict(zip((*PLAIN_RATE, "episodes"), rate, strict=True))
        scores |= {f"win_rate_{size}": float(each.outcomes["won"].mean()) for size, each in played.items()}
        if adjusted := luck_adjusted_rate(list(played.values())):
            scores |= dict(zip(ADJUSTED_RATE, adjusted, strict=False))
        return scores

    def is_as_good(self, row: Mapping[str, float], best: Mapping[str, float]) -> bool:
        """Whether an evaluation matches or beats the best so far, by the luck-adjusted rate where both have one."""
        figure = "luck_adjusted" if "luck_adjusted" in row and "luck_adjusted" in best else "win_rate"
        return not best or row[figure] >= best[figure]


def fresh_wins(config: RunConfig, folder: Path, weights: Weights, episodes: int) -> np.ndarray:
    """By party size and game. These games did not pick the weights, and the benchmark does not play them."""
    seed, wins = 2**32 + config.evaluation.seed, []
    for size, settings in _settings_by_size(config, load_pack(folder / PACK_FILE)).items():
        team = Team(config.team(size, weights), seed, settings=settings)
        wins.append(play_games(team, settings, episodes, seed, index=VALIDATION_INDEX)["won"])
    return np.array(wins)


def _settings_by_size(config: RunConfig, pack: Pack) -> dict[int, Settings]:
    return {size: config.game.settings(pack, size) for size in config.game.party_sizes}
