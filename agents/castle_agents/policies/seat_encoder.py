"""An optional first stage for a network, which reads every seat with the same weights.

A plain network must learn what health or an item means four times over, once for each place at the table, and its
value shifts whenever the next seat is asked. This one learns it once. It is written for NumPy and torch alike.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from castle_env.engine.actions import OTHER_SEATS, PLACES
from castle_env.engine.layout import NAMES, OBSERVATION_SIZE
from castle_env.packs.limits import MAX_PLAYERS

Array = Any  # NumPy's or torch's

_SEAT_PLACES = [place for place, name in enumerate(NAMES) if name.startswith("seats[")]
_START, _STOP = _SEAT_PLACES[0], _SEAT_PLACES[-1] + 1
_SEAT_SIZE = len(_SEAT_PLACES) // MAX_PLAYERS
_PRESENT = NAMES.index("seats[0].present") - _START


def layer_sizes(table: int, seat: int) -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs."""
    return {
        "table": (OBSERVATION_SIZE - len(_SEAT_PLACES), table),
        "seat": (_SEAT_SIZE, seat),
        "table_to_seat": (table, seat),
        "seat_again": (seat, seat),
        "team_to_seat": (seat, seat),
        "actor": (table + 2 * seat, table),
        "gifts": (seat, len(PLACES)),
        "team": (table + seat, table),
    }


def output_size(table: int) -> int:
    return 2 * table + OTHER_SEATS * len(PLACES)


def encode(
    observations: Array,
    layers: Mapping[str, Any],
    activate: Callable[[Array], Array],
    library: Any,
) -> Array:
    """For a batch: features of the actor's place, of each other seat as a recipient, and of the team as a whole."""
    count = len(observations)
    shown = observations[:, _START:_STOP].reshape(count, MAX_PLAYERS, _SEAT_SIZE).swapaxes(0, 1)
    shown = shown.reshape(-1, _SEAT_SIZE).reshape(MAX_PLAYERS, count, _SEAT_SIZE)  # a copy, seat by seat
    present = shown[:, :, _PRESENT, None]
    table = activate(layers["table"](library.concatenate([observations[:, :_START], observations[:, _STOP:]], axis=1)))
    seats = activate(layers["seat"](shown) + layers["table_to_seat"](table / 2)) * present
    seats = activate(layers["seat_again"](seats) + layers["team_to_seat"](seats.sum(0) / MAX_PLAYERS)) * present
    team = library.concatenate([table, seats.sum(0) / 2], axis=1)
    actor = activate(layers["actor"](library.concatenate([team, seats[0]], axis=1)))
    gifts = layers["gifts"](seats[1:]).swapaxes(0, 1).reshape(count, OTHER_SEATS * len(PLACES))
    return library.concatenate([actor, gifts, activate(layers["team"](team))], axis=1)
