"""Random numbers. Each is a hash of the game's name, a stream and a count, so no stream disturbs another."""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined
from castle_env.packs.limits import MAX_PLAYERS

Streams = Any  # STREAMS

PARTY, CHAPTERS, BOSS, ITEMS, ENEMY_DICE, OWN_DICE = range(6)  # OWN_DICE + seat
STREAM_COUNT = OWN_DICE + MAX_PLAYERS
STREAMS = np.dtype([("key", "u8"), ("drawn", "i8", STREAM_COUNT)], align=True)

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
_HALF = np.uint64(32)


@inlined
def mix(key: Any, number: Any) -> Any:
    """Fold a number into a 64-bit key, with SplitMix64's finaliser."""
    bits = np.uint64(key) + (np.uint64(number) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _MULTIPLIERS[0]
    bits = (bits ^ (bits >> np.uint64(27))) * _MULTIPLIERS[1]
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: Any, limit: int) -> Any:
    """Random bits as a number from 0 up to, but not including, a limit."""
    return np.int64(((bits >> _HALF) * np.uint64(limit)) >> _HALF)


@inlined
def _key_of(seed: int, index: int, episode: int) -> Any:
    return mix(mix(mix(0, seed), index), episode)


@inlined
def pack_draw(seed: int, index: int, episode: int) -> float:
    """From 0 up to 1. The game's streams count from 0, so this is none of their numbers."""
    return (mix(_key_of(seed, index, episode), -1) >> _HALF) / 2**32


@inlined
def name_streams(streams: Streams, seed: int, index: int, episode: int) -> None:
    streams.key = _key_of(seed, index, episode)
    for stream in range(STREAM_COUNT):
        streams.drawn[stream] = 0


@inlined
def restart_dice(streams: Streams, depth: int) -> None:
    """Give each card dice of its own, so that policies that parted ways earlier still meet the same luck on it."""
    for stream in range(ENEMY_DICE, STREAM_COUNT):
        streams.drawn[stream] = depth << 32


@inlined
def random_below(streams: Streams, stream: int, limit: int) -> int:
    number = streams.drawn[stream] * STREAM_COUNT + stream
    streams.drawn[stream] += 1
    return below(mix(streams.key, number), limit)
