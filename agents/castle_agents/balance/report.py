"""A whole report on a pack."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from castle_agents.balance.games import Series, play_series
from castle_agents.balance.options import option_rows
from castle_agents.balance.rankings import card_rows, item_rows, party_rows, size_rows
from castle_agents.evaluation.statistics import CONFIDENCE
from castle_env.arguments import whole_number
from castle_env.games import Settings
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.loading import PackSource, load_pack

Report = dict[str, Any]
FORMAT = 1
FEWEST_GAMES, MOST_GAMES = 1000, 2_000_000
# The other measurements get these fractions of the games: random play, each item, and each round on an option.
_RANDOM_SHARE, _ITEM_SHARE, _OPTION_SHARE = 1 / 5, 1 / 20, 1 / 50
_FEWEST_POSITIONS = 400  # a smaller search would condemn options just because it had not met their use


def balance_report(
    pack: PackSource,
    *,
    games: int,
    seed: int = 0,
    num_players: int | Sequence[int] | None = None,
    characters: str | Sequence[str] | None = None,
) -> Report:
    """What `castle balance --json` prints. With no party given, it is the pack's own, or any party of any size."""
    games = whole_number("games", games, FEWEST_GAMES, MOST_GAMES)
    pack = load_pack(pack)
    if num_players is None and characters is None and not pack.castle.party:
        num_players = range(1, MAX_PLAYERS + 1)
    settings = Settings(pack=pack, num_players=num_players, characters=characters)
    series = Series(settings, whole_number("seed", seed, 0))
    played = play_series(series, games)
    return {
        "format": FORMAT,
        "pack": pack.name,
        "seed": series.seed,
        "games": games,
        "confidence": CONFIDENCE,
        "sizes": size_rows(series, played, round(games * _RANDOM_SHARE)),
        "parties": party_rows(series, played),
        **card_rows(settings.encoded, played),
        "items": item_rows(series, played.won[: round(games * _ITEM_SHARE)]),
        "options": option_rows(series, max(round(games * _OPTION_SHARE), _FEWEST_POSITIONS)),
    }
