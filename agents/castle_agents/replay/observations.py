"""What the numbers of an observation stand for."""

from __future__ import annotations

import re

from castle_agents.replay.review import Moment, Review


def seat_names(moment: Moment) -> list[str]:
    """Who is behind `seats[0]`, `seats[1]` and so on: the observer, and then round the table."""
    names = [prisoner.name for prisoner in moment.scene.prisoners]
    return names[moment.seat :] + names[: moment.seat]


def owner(field: str, moment: Moment) -> str:
    """The prisoner whom a field describes, if any."""
    found = re.match(r"seats\[(\d+)\]", field)
    return dict(enumerate(seat_names(moment))).get(int(found[1]), "") if found else ""


def last_decisions(review: Review) -> list[int | None]:
    """For each step, the one at which the same seat was last asked. Changes are counted from there."""
    latest: dict[int, int] = {}
    steps = []
    for step, moment in enumerate(review.moments):
        steps.append(latest.get(moment.seat))
        latest[moment.seat] = step
    return steps
