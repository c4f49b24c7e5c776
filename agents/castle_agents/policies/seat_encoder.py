"""An optional first stage for a network, which reads every seat, item and option with the same weights.

A plain network must learn what health or an item means once for each place where it can stand, and again for each
action that names that place. This one learns it once. It is written for NumPy and torch alike.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from castle_env.packs.limits import MAX_OPTIONS, MAX_PLAYERS
from castle_env.versions import EnvVersion

Array = Any  # NumPy's or torch's

_PLACES = 3  # for an item: in either hand, or on offer
_LARGEST_SCORE = 30  # keeps exp() finite

SCORING_LAYERS = ("volunteer", "option", "eat", "spend", "keep", "receive")


class _Columns(NamedTuple):
    """Where a version's observation keeps each part, and how wide one seat, item or option is."""

    seats: slice
    items: slice
    options: slice
    option_odds: slice
    seat_size: int
    item_size: int
    option_size: int
    present: int  # these three are within a seat
    waiting: int
    kit: int


def _width(columns: slice) -> int:
    return columns.stop - columns.start


@cache
def _columns_of(version: EnvVersion) -> _Columns:
    names = version.layout.names

    def named(*prefixes: str) -> slice:
        places = [place for place, name in enumerate(names) if name.startswith(prefixes)]
        return slice(places[0], places[-1] + 1)

    seats, items, options = named("seats["), named("hands[", "offered."), named("branches[")
    sizes = _width(seats) // MAX_PLAYERS, _width(items) // _PLACES, _width(options) // MAX_OPTIONS
    present, waiting, kit = (named(f"seats[0].{name}").start - seats.start for name in ("present", "waiting", "kit."))
    return _Columns(seats, items, options, named("branch_odds."), *sizes, present, waiting, kit)


def layer_sizes(version: EnvVersion, table: int, seat: int) -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs."""
    columns, action = _columns_of(version), version.actions.index
    return {
        "table": (version.layout.size - _width(columns.seats), table),
        # A seat ends with `kit` and then `incoming`, and each of those with its `hands`.
        "seat": (columns.kit + columns.item_size + 1, seat),
        "table_to_seat": (table, seat),
        "team": (table + seat, table),
        "seat_again": (seat, seat),
        "team_to_seat": (table, seat),
        "volunteer": (seat, action("option_1") - action("turn_card")),
        "option": (table, columns.option_size + 1),
        "eat": (seat, columns.item_size),
        "spend": (seat, 1 + action("discard_first") - action("ward")),
        "keep": (seat, columns.item_size),
        "receive": (seat, columns.item_size),
    }


def encode(
    version: EnvVersion,
    observations: Array,
    layers: Mapping[str, Any],
    activate: Callable[[Array], Array],
    library: Any,
) -> tuple[Array, Array]:
    """For a batch: `table` features of the whole game, and a score to add to each action's logit."""
    count, columns = len(observations), _columns_of(version)
    shown = observations[:, columns.seats].reshape(count, MAX_PLAYERS, columns.seat_size).swapaxes(0, 1)
    shown = shown.reshape(-1, columns.seat_size).reshape(MAX_PLAYERS, count, columns.seat_size)  # a copy, seat by seat
    rest = library.concatenate([observations[:, : columns.seats.start], observations[:, columns.seats.stop :]], axis=1)
    table = activate(layers["table"](rest))
    # An item on its way to a seat is read as one that is there, or the value would drop with every good gift.
    weight, bias = layers["seat"].weight, layers["seat"].bias
    weight = library.concatenate([weight[:, :-1], weight[:, columns.kit : -2], weight[:, -1:]], axis=1)
    seats = activate(shown @ weight.T + (layers["table_to_seat"](table) + bias))
    seats = seats * (shown[:, :, columns.present, None] / 2)
    team = activate(layers["team"](library.concatenate([table, seats.sum(0)], axis=1)))
    seats = activate(layers["seat_again"](seats) + layers["team_to_seat"](team))
    return team, _scores(columns, observations, shown[1:, :, columns.waiting], team, seats, layers, library).T


def _scores(
    columns: _Columns,
    observations: Array,
    waiting: Array,
    team: Array,
    seats: Array,
    layers: Mapping[str, Any],
    library: Any,
) -> Array:
    """As [action, game]. The games run along every last axis here, since short last axes are slow."""
    count, own = len(observations), seats[0]

    def read(name: str, features: Array) -> Array:
        weight, bias = layers[name].weight, layers[name].bias
        outputs = weight @ features.reshape(-1, features.shape[-1]).T + bias[:, None]
        return outputs.reshape(len(bias), *features.shape[:-1])

    def each(part: slice, size: int) -> Array:
        return observations[:, part].T.reshape(-1).reshape(_width(part) // size, size, count)  # a copy

    # To step up is to beat everyone who has yet to answer, and the choice of nobody.
    fitness = read("volunteer", seats).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    volunteer = fitness[:, 0] - library.log1p((library.exp(fitness[:, 1:]) * waiting).sum(1))
    options = library.concatenate([each(columns.options, columns.option_size), each(columns.option_odds, 1)], axis=1)
    items = each(columns.items, columns.item_size)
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
            moved[:, 1:].reshape(_PLACES * (MAX_PLAYERS - 1), count),
        ]
    )
