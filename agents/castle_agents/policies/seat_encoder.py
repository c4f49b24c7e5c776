"""An optional first stage for a network, which reads every seat, item and option with the same weights.

A plain network must learn what health or an item means once for each place where it can stand, and again for each
action that names that place. This one learns it once. It is written for NumPy and torch alike.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from castle_env.engine.actions import DISCARD, OPTION, PLACES, TURN_CARD, WARD
from castle_env.packs.limits import MAX_OPTIONS, MAX_PLAYERS
from castle_env.versions.v0.layout import NAMES, OBSERVATION_SIZE

Array = Any  # NumPy's or torch's


def _columns(*prefixes: str) -> slice:
    places = [place for place, name in enumerate(NAMES) if name.startswith(prefixes)]
    return slice(places[0], places[-1] + 1)


def _width(columns: slice) -> int:
    return columns.stop - columns.start


_SEATS, _ITEMS = _columns("seats["), _columns("hands[", "offered.")
_OPTIONS, _OPTION_ODDS = _columns("branches["), _columns("branch_odds.")
_SEAT_SIZE, _ITEM_SIZE = _width(_SEATS) // MAX_PLAYERS, _width(_ITEMS) // len(PLACES)
_OPTION_SIZE = _width(_OPTIONS) // MAX_OPTIONS
_PRESENT, _WAITING = (NAMES.index(f"seats[0].{name}") - _SEATS.start for name in ("present", "waiting"))
# A seat ends with `kit` and then `incoming`, and each of those with its `hands`.
_KIT = _SEAT_SIZE - 2 * _ITEM_SIZE
_LARGEST_SCORE = 30  # keeps exp() finite

SCORING_LAYERS = ("volunteer", "option", "eat", "spend", "keep", "receive")


def layer_sizes(table: int, seat: int) -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs."""
    return {
        "table": (OBSERVATION_SIZE - _width(_SEATS), table),
        "seat": (_KIT + _ITEM_SIZE + 1, seat),
        "table_to_seat": (table, seat),
        "team": (table + seat, table),
        "seat_again": (seat, seat),
        "team_to_seat": (table, seat),
        "volunteer": (seat, OPTION - TURN_CARD),
        "option": (table, _OPTION_SIZE + 1),
        "eat": (seat, _ITEM_SIZE),
        "spend": (seat, 1 + DISCARD - WARD),
        "keep": (seat, _ITEM_SIZE),
        "receive": (seat, _ITEM_SIZE),
    }


def encode(
    observations: Array, layers: Mapping[str, Any], activate: Callable[[Array], Array], library: Any
) -> tuple[Array, Array]:
    """For a batch: `table` features of the whole game, and a score to add to each action's logit."""
    count = len(observations)
    shown = observations[:, _SEATS].reshape(count, MAX_PLAYERS, _SEAT_SIZE).swapaxes(0, 1)
    shown = shown.reshape(-1, _SEAT_SIZE).reshape(MAX_PLAYERS, count, _SEAT_SIZE)  # a copy, seat by seat
    rest = library.concatenate([observations[:, : _SEATS.start], observations[:, _SEATS.stop :]], axis=1)
    table = activate(layers["table"](rest))
    # An item on its way to a seat is read as one that is there, or the value would drop with every good gift.
    weight, bias = layers["seat"].weight, layers["seat"].bias
    weight = library.concatenate([weight[:, :-1], weight[:, _KIT:-2], weight[:, -1:]], axis=1)
    seats = activate(shown @ weight.T + (layers["table_to_seat"](table) + bias)) * (shown[:, :, _PRESENT, None] / 2)
    team = activate(layers["team"](library.concatenate([table, seats.sum(0)], axis=1)))
    seats = activate(layers["seat_again"](seats) + layers["team_to_seat"](team))
    return team, _scores(observations, shown[1:, :, _WAITING], team, seats, layers, library).T


def _scores(
    observations: Array, waiting: Array, team: Array, seats: Array, layers: Mapping[str, Any], library: Any
) -> Array:
    """As [action, game]. The games run along every last axis here, since short last axes are slow."""
    count, own = len(observations), seats[0]

    def read(name: str, features: Array) -> Array:
        weight, bias = layers[name].weight, layers[name].bias
        outputs = weight @ features.reshape(-1, features.shape[-1]).T + bias[:, None]
        return outputs.reshape(len(bias), *features.shape[:-1])

    def each(columns: slice, size: int) -> Array:
        return observations[:, columns].T.reshape(-1).reshape(_width(columns) // size, size, count)  # a copy

    # To step up is to beat everyone who has yet to answer, and the choice of nobody.
    fitness = read("volunteer", seats).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    volunteer = fitness[:, 0] - library.log1p((library.exp(fitness[:, 1:]) * waiting).sum(1))
    options = library.concatenate([each(_OPTIONS, _OPTION_SIZE), each(_OPTION_ODDS, 1)], axis=1)
    items = each(_ITEMS, _ITEM_SIZE)
    kept, eaten = ((items * read(name, own)).sum(1) for name in ("keep", "eat"))
    # Seat 0 takes the offered item, and the other seats are given any.
    moved = (items[:, :, None] * read("receive", seats)).sum(1) - kept[:, None]
    spent = read("spend", own)
    return library.concatenate(
        [
            spent[:1],
            volunteer,
            (options * read("option", team)).sum(1),
            eaten - kept,
            spent[1:],
            -kept,
            moved[-1, :1],
            moved[:, 1:].reshape(len(PLACES) * (MAX_PLAYERS - 1), count),
        ]
    )
