"""What the private game keeps beside the open one: the step under way, the signals, and each seat's news."""

from enum import IntEnum

import numpy as np

from castle_env.engine.episode import EPISODE
from castle_env.packs.limits import MAX_OPTIONS, MAX_PLAYERS

SIGNAL = 37  # + symbol. The engine's first so many actions come before the signals.
MAX_SIGNALS = 8
DEFAULT_SIGNALS = 4


class SeatNews(IntEnum):
    """The places in a seat's `news`."""

    RESTED = 0
    CHOSEN = 1
    PASSED = 2
    FAILED = 3
    THREATENED = 4
    TENDED = 5
    USED = 6
    GAVE_UP = 7
    GAVE_TO = 8  # + seats after the giver


class PartyNews(IntEnum):
    """The places in the observation's `news`."""

    CLEARED = 0
    ROUNDS = 1
    ENEMIES = 2
    CHOSE = 3  # + option


SEAT_NEWS_SIZE, PARTY_NEWS_SIZE = SeatNews.GAVE_TO + MAX_PLAYERS, PartyNews.CHOSE + MAX_OPTIONS
NEWS = np.dtype([("seats", "i2", (MAX_PLAYERS, SEAT_NEWS_SIZE)), ("party", "i2", PARTY_NEWS_SIZE)], align=True)

PRIVATE_PART = np.dtype(
    [
        ("actions", "i8"),  # so far in the game, where `steps` counts a simultaneous step once
        ("picks", "i8"),  # numbers drawn from the team's own stream
        ("open_legal", "i8"),  # the actions of the seat that the engine asks
        ("offers", "i8", MAX_PLAYERS),  # how each seat that is asked can volunteer, or signal
        # Sets of seats. Both are empty where the decision belongs to one seat.
        ("voters", "i1"),
        ("pending", "i1"),
        ("signalling", "?"),
        ("symbols", "i1"),  # how many there are to choose from
        ("answers", "i1", MAX_PLAYERS),
        ("signals", "i1", MAX_PLAYERS),  # each seat's latest symbol, from 1
        ("played", "i1", MAX_PLAYERS),  # the open game's actions that the latest action led to
        ("played_count", "i8"),
        ("news", NEWS, MAX_PLAYERS),  # by observer
    ],
    align=True,
)
PRIVATE_EPISODE = np.dtype(
    [*((name, EPISODE[name]) for name in EPISODE.names or ()), ("private", PRIVATE_PART)], align=True
)
