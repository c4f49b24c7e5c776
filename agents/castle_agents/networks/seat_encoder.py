"""An optional first stage for a network, which reads every seat, item and option with the same weights.

A plain network must learn what health or an item means once for each place where it can stand, and again for each
action that names that place. This one learns it once. It finds those places in the layout of whichever env version it
is given, and it is written for NumPy and torch alike.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

from castle_env.packs.limits import MAX_OPTIONS, MAX_PLAYERS
from castle_env.versions import EnvVersion

Array = Any  # NumPy's or torch's

_ITEM_PLACES = 3  # in either hand, or on offer
_LARGEST_SCORE = 30  # keeps exp() finite
_LAST_NAMED_ACTION = f"give_offered_to_{MAX_PLAYERS - 1}"  # any after it, such as signals, name no seat, item or option
_OF_A_SEAT = re.compile(r"(\w*seats)\[(\d)\]\.(.*)")

SCORING_LAYERS = ("volunteer", "option", "eat", "spend", "keep", "receive", "other")


class EncoderWidths(NamedTuple):
    """How many features describe the whole game, and how many each seat."""

    table: int
    seat: int


class _Columns(NamedTuple):
    """Where a version's observation keeps each part, and how wide one item or option is."""

    seats: list[slice]  # the groups that have an entry for each seat
    table: list[slice]  # all the rest
    items: slice
    options: slice
    option_odds: slice
    item_size: int
    option_size: int
    seat_weights: list[int]  # for each number of a seat, the column of weights that reads it
    present: int  # these two are within a seat
    rival: int


def _width(columns: slice) -> int:
    return columns.stop - columns.start


@cache
def _columns_of(version: EnvVersion) -> _Columns:
    """A top-level group has an entry for each seat if its name ends in `seats`."""
    names = version.layout.names
    of_seats = [_OF_A_SEAT.fullmatch(name) for name in names]
    seats: list[slice] = []
    table: list[slice] = []
    for group, run in groupby(range(len(names)), lambda place: (found := of_seats[place]) and found[1]):
        places = list(run)
        (seats if group else table).append(slice(places[0], places[-1] + 1))

    def named(*prefixes: str) -> slice:
        places = [place for place, name in enumerate(names) if name.startswith(prefixes)]
        return slice(places[0], places[-1] + 1)

    items, options = named("hands[", "offered."), named("branches[")
    fields = [f"{found[1]}.{found[3]}" for found in of_seats if found and found[2] == "0"]
    # An item on its way to a seat is read as one that is there, or the value would drop with every good gift.
    read_as = [re.sub(r"^seats\.incoming\.(?!hands$)", "seats.kit.", field) for field in fields]
    weighted = list(dict.fromkeys(read_as))
    return _Columns(
        seats=seats,
        table=table,
        items=items,
        options=options,
        option_odds=named("branch_odds."),
        item_size=_width(items) // _ITEM_PLACES,
        option_size=_width(options) // MAX_OPTIONS,
        seat_weights=[weighted.index(field) for field in read_as],
        present=fields.index("seats.present"),
        # In the open game the later seats have yet to answer. In the private one they answer at the same time.
        rival=fields.index("seats.asked" if version.is_private else "seats.waiting"),
    )


def layer_sizes(version: EnvVersion, widths: EncoderWidths) -> dict[str, tuple[int, int]]:
    """Each layer's inputs and outputs, by name."""
    columns, action, (table, seat) = _columns_of(version), version.actions.index, widths
    sizes = {
        "table": (sum(map(_width, columns.table)), table),
        "seat": (max(columns.seat_weights) + 1, seat),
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
    if version.is_private:  # the observer's health and items are not in its seat's entry, but among the rest
        sizes["table_to_own"] = (table, seat)
    if others := len(version.actions) - 1 - action(_LAST_NAMED_ACTION):
        sizes["other"] = (seat, others)
    return sizes


def seats_in_use(version: EnvVersion, observations: Array) -> int:
    """The size of the largest party in a batch. The seats after those need not be encoded."""
    columns = _columns_of(version)
    group = columns.seats[0]
    present = observations[:, group.start + columns.present : group.stop : _width(group) // MAX_PLAYERS]
    return max((seat + 1 for seat, taken in enumerate((present != 0).any(0).tolist()) if taken), default=1)


def encode(
    version: EnvVersion,
    observations: Array,
    layers: Mapping[str, Any],
    activate: Callable[[Array], Array],
    library: Any,
    seat_count: int = MAX_PLAYERS,
) -> tuple[Array, Array]:
    """For a batch of observations: features of the whole game, and a score to add to each action's logit.

    `layers` are those of `layer_sizes`, `activate` may work in place, and `library` is NumPy or torch. Only the first
    `seat_count` seats are read, and giving an item to a later one scores 0.
    """
    rows, columns = observations.shape[0], _columns_of(version)
    groups = (
        observations[:, group].reshape(rows, MAX_PLAYERS, _width(group) // MAX_PLAYERS) for group in columns.seats
    )
    shown = library.concatenate([group[:, :seat_count].swapaxes(0, 1) for group in groups], axis=2)
    shown = shown.reshape(seat_count * rows, len(columns.seat_weights))  # seat by seat

    def by_seat(values: Array) -> Array:
        return values.reshape(seat_count, rows, values.shape[1])

    table = activate(layers["table"](library.concatenate([observations[:, part] for part in columns.table], axis=1)))
    seats = by_seat(shown @ layers["seat"].weight[:, columns.seat_weights].T)
    seats = seats + (layers["table_to_seat"](table) + layers["seat"].bias)
    if "table_to_own" in layers:
        seats = library.concatenate([seats[:1] + layers["table_to_own"](table), seats[1:]])
    shown = by_seat(shown)
    seats = activate(seats) * (shown[:, :, columns.present, None] / 2)
    team = activate(layers["team"](library.concatenate([table, seats.sum(0)], axis=1)))
    seats = by_seat(layers["seat_again"](seats.reshape(seat_count * rows, seats.shape[2])))
    seats = activate(seats + layers["team_to_seat"](team))
    return team, _scores(columns, observations, shown[1:, :, columns.rival], team, seats, layers, library).T


def _scores(
    columns: _Columns,
    observations: Array,
    rivals: Array,
    team: Array,
    seats: Array,
    layers: Mapping[str, Any],
    library: Any,
) -> Array:
    """As [action, row]. The rows run along every last axis here, since short last axes are slow."""
    rows, own = observations.shape[0], seats[0]

    def read(name: str, features: Array) -> Array:
        weight, bias = layers[name].weight, layers[name].bias
        outputs = weight @ features.reshape(-1, features.shape[-1]).T + bias[:, None]
        return outputs.reshape(len(bias), *features.shape[:-1])

    def each(part: slice, size: int) -> Array:
        return observations[:, part].T.reshape(-1).reshape(_width(part) // size, size, rows)  # a copy

    # To step up is to beat every rival, and the choice of nobody.
    fitness = read("volunteer", seats).clip(-_LARGEST_SCORE, _LARGEST_SCORE)
    volunteer = fitness[:, 0] - library.log1p((library.exp(fitness[:, 1:]) * rivals).sum(1))
    options = library.concatenate([each(columns.options, columns.option_size), each(columns.option_odds, 1)], axis=1)
    items = each(columns.items, columns.item_size)
    kept, eaten = ((items * read(name, own)).sum(1) for name in ("keep", "eat"))
    # Seat 0 takes the offered item, and the other seats are given any.
    moved = (items[:, :, None] * read("receive", seats)).sum(1) - kept[:, None]
    to_empty_seats = [library.zeros_like(moved[:, :1])] * (MAX_PLAYERS - len(seats))
    given = library.concatenate([moved[:, 1:], *to_empty_seats], axis=1)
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
            given.reshape(_ITEM_PLACES * (MAX_PLAYERS - 1), rows),
            *([read("other", own)] if "other" in layers else []),
        ]
    )
