"""What the numbers of an observation stand for."""

from __future__ import annotations

import re

from castle_agents.replay.review import Moment

# The fields outside `seats` that describe the observer. The open game has only the first two.
_OWN_FIELDS = re.compile(r"(hands\[\d+\]|offered|seat|health|peril|shielded|roll|blow|fatal|incoming)(\.|$)")
_SEAT_FIELDS = re.compile(r"\w*seats\[(\d+)\]")


def seat_names(moment: Moment) -> list[str]:
    """Who is behind `seats[0]`, `seats[1]` and so on: the observer, and then round the table."""
    names = [prisoner.name for prisoner in moment.scene.prisoners]
    return names[moment.seat :] + names[: moment.seat]


def place_of(field: str) -> int | None:
    """How many seats after the observer the prisoner sits whom a field describes, if it describes one."""
    if found := _SEAT_FIELDS.match(field):
        return int(found[1])
    return 0 if _OWN_FIELDS.match(field) else None


def owner(field: str, moment: Moment) -> str:
    """The name of the prisoner whom a field describes, or nothing."""
    names, place = seat_names(moment), place_of(field)
    return names[place] if place is not None and place < len(names) else ""
