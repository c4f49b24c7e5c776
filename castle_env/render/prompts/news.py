"""The private game's news in words: what happened in public since a seat's last decision."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from castle_env.turns.private.record import PartyNews, SeatNews

_OF_THE_PARTY = {
    PartyNews.CLEARED: "cards cleared",
    PartyNews.ROUNDS: "rounds fought",
    PartyNews.ENEMIES: "enemies beaten",
}
_OF_A_SEAT = {
    SeatNews.RESTED: "rests",
    SeatNews.CHOSEN: "times chosen",
    SeatNews.PASSED: "passes",
    SeatNews.FAILED: "failures",
    SeatNews.THREATENED: "damage faced",
    SeatNews.TENDED: "healing offered",
    SeatNews.USED: "items used",
    SeatNews.GAVE_UP: "items given up",
}


def news_words(news: Any, names: Sequence[str]) -> str:
    """One seat's NEWS record as a line, or nothing if nothing has happened. `names` are the prisoners'."""
    choices = {place: f"option {place - PartyNews.CHOSE + 1} picked" for place in range(len(news["party"]))}
    parts = [_counts(news["party"], choices | {int(place): words for place, words in _OF_THE_PARTY.items()})]
    for seat, name in enumerate(names):
        recipients = enumerate([*names[seat:], *names[:seat]])
        gifts = {SeatNews.GAVE_TO + after: f"items to {recipient}" for after, recipient in recipients}
        if counts := _counts(news["seats"][seat], {**_OF_A_SEAT, **gifts}):
            parts.append(f"{name}: {counts}")
    told = "; ".join(filter(None, parts))
    return told and f"Since your last decision: {told}"


def _counts(numbers: Any, labels: dict[Any, str]) -> str:
    return ", ".join(f"{label} {numbers[place]}" for place, label in labels.items() if numbers[place])
