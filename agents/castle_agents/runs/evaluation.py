"""Scores weights on held-out games of the config's plain game."""

from __future__ import annotations

from collections.abc import Mapping

from castle_agents.evaluation.runner import VALIDATION_INDEX, play_games
from castle_agents.evaluation.statistics import share_of
from castle_agents.evaluation.team import Team
from castle_agents.policies.network import Weights
from castle_agents.runs.config import RunConfig
from castle_env.games import Settings
from castle_env.packs.schema import Pack


class Evaluator:
    def __init__(self, config: RunConfig, pack: Pack) -> None:
        self._config, game = config, config.game
        self._settings = {
            size: Settings(**game.arguments(pack, size) | {"version": config.version}) for size in game.party_sizes
        }

    def scores(self, weights: Weights) -> dict[str, float]:
        """The win rate over all party sizes with its interval, and each size's own."""
        config, seed = self._config, self._config.evaluation.seed
        episodes = -(-config.evaluation.episodes // len(self._settings))
        won = {}
        for size, settings in self._settings.items():
            team = Team(config.team(size, weights), seed)
            won[size] = play_games(team, settings, episodes, seed, index=VALIDATION_INDEX)["won"]
        rate = share_of(list(won.values()))
        by_size = {f"win_rate_{size}": float(games.mean()) for size, games in won.items()}
        return {"win_rate": rate.value, "ci_low": rate.low, "ci_high": rate.high, "episodes": rate.episodes, **by_size}

    def is_as_good(self, row: Mapping[str, float], best: Mapping[str, float]) -> bool:
        return not best or row["win_rate"] >= best["win_rate"]
