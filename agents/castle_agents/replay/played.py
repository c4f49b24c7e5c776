"""Who sat at a game of `castle play`, and whether it still has secrets from them."""

from __future__ import annotations

from castle_env.recording import Recording
from castle_env.versions import find_version

HUMAN = "human"
DEFAULT = "default"  # who made a move that a person's routine answered


def stored_seats(recording: Recording) -> list[str]:
    """`human` or a policy's name for each seat, or nothing for a game that `castle play` did not record."""
    if recording.play:
        return recording.play.seats
    seats = recording.policy.split(" + ")  # a file without `play` tells them only here
    if HUMAN not in seats:
        return []
    return seats * len(recording.party) if len(seats) == 1 else seats


def keeps_secrets(recording: Recording) -> bool:
    """Whether it is a private game that people can still go on with, which a replay would spoil."""
    is_private = find_version(recording.env).is_private
    return is_private and recording.outcome == "unfinished" and HUMAN in stored_seats(recording)
