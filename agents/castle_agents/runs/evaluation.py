"""Scores a network on held-out games of the config's plain game."""

from __future__ import annotations

from castle_agents.evaluation.runner import VALIDATION_INDEX, play_games
from castle_agents.evaluation.statistics import share_of
from castle_agents.evaluation.team import Team
from castle_agents.policies.network import NetworkPolicy, SeatNetworks
from castle_agents.runs.config import Config
from castle_env.games import Settings
from castle_env.packs.schema import Pack


def evaluate(network: NetworkPolicy | SeatNetworks, config: Config, pack: Pack) -> dict[str, float]:
    """The win rate over all party sizes with its interval, and each size's own."""
    game, seed = config.game, config.evaluation.seed
    episodes = -(-config.evaluation.episodes // len(game.party_sizes))
    won = {}
    for size in game.party_sizes:
        team = Team(config.teammates.by_seat(size, network) if config.teammates else [network] * size, seed)
        settings = Settings(
            pack=pack, num_players=size, characters=game.characters, health=game.health, chapters=game.chapters
        )
        won[size] = play_games(team, settings, episodes, seed, index=VALIDATION_INDEX)["won"]
    rate = share_of(list(won.values()))
    by_size = {f"win_rate_{size}": float(games.mean()) for size, games in won.items()}
    return {"win_rate": rate.value, "ci_low": rate.low, "ci_high": rate.high, "episodes": rate.episodes, **by_size}
