"""The value network in compiled code: two members, fitted apart, so that each can check the other.

The table's tokens make a context, which is added to each seat's tokens. The seats are summed, so their order does not
matter, and two dense layers follow. `fitting.logits` is the same network in torch.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.features import (
    FEATURES,
    MOST_SEAT_ROWS,
    MOST_TABLE_ROWS,
    VOCABULARY,
    Record,
    describe,
    vocabulary_of,
)
from castle_agents.planning.expert.lanes import aligned_record, hardswish, load, plus, row_of, store, zeros_like
from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.engine.bits import has, lowest, without_lowest
from castle_env.engine.state import Game
from castle_env.packs.encoding import CHAPTER_WORDS, WORD_BITS, EncodedPack

Parameters = dict[str, NDArray[np.float32]]

MEMBERS, WIDTH, DENSE_WIDTH = 2, 64, 32
SEAT_SHARE = 0.5  # of each seat in their sum
# Decks' rows are whole multiples of this, so that their running sums are exact and no value depends on the last one.
_DECK_GRAIN = 2.0**-14

_SEAT_ROW, _DENSE_ROW = row_of(MEMBERS * WIDTH), row_of(DENSE_WIDTH)
_TABLE_ROW = np.dtype([("context", _SEAT_ROW), ("own", _SEAT_ROW)])
_LAYERS = np.dtype(
    [
        ("from_table", _DENSE_ROW, WIDTH),
        ("from_seats", _DENSE_ROW, WIDTH),
        ("first_bias", _DENSE_ROW),
        ("second", _DENSE_ROW, DENSE_WIDTH),
        ("second_bias", _DENSE_ROW),
        ("last", row_of(1), DENSE_WIDTH),
        ("last_bias", row_of(1)),
        ("rest_of_cache_line", "f4", 15),
    ]
)
NETWORK = np.dtype(
    [
        ("layers", _LAYERS, MEMBERS),
        ("seat_rows", _SEAT_ROW, MOST_SEAT_ROWS),
        ("table_rows", _TABLE_ROW, MOST_TABLE_ROWS),
        ("vocabulary", VOCABULARY),
    ],
    align=True,
)
_DECK = np.dtype([("total", _TABLE_ROW), ("counted", "i8", CHAPTER_WORDS)], align=True)
# What one network works in.
ACTIVATIONS = np.dtype(
    [
        ("chapters", _DECK),
        ("items", _DECK),
        ("table", _SEAT_ROW),
        ("seats", _SEAT_ROW),
        ("hidden", _DENSE_ROW, MEMBERS),
        ("logit", row_of(1)),
        ("values", "f4", MEMBERS),
        ("features", FEATURES),
    ],
    align=True,
)


def shapes_for(encoded: EncodedPack) -> dict[str, tuple[int, ...]]:
    """The weights of a pack's network, each with the members first and its inputs before its outputs."""
    vocabulary = vocabulary_of(encoded)
    shapes = {
        "table": (int(vocabulary["table_rows"]), 2 * WIDTH),
        "seat": (int(vocabulary["seat_rows"]), WIDTH),
        "first": (2 * WIDTH, DENSE_WIDTH),
        "first_bias": (DENSE_WIDTH,),
        "second": (DENSE_WIDTH, DENSE_WIDTH),
        "second_bias": (DENSE_WIDTH,),
        "last": (DENSE_WIDTH, 1),
        "last_bias": (1,),
    }
    return {name: (MEMBERS, *shape) for name, shape in shapes.items()}


def compile_network(encoded: EncodedPack, weights: Parameters) -> Any:
    networks = aligned_record(NETWORK)
    network, layers = networks[0], networks[0]["layers"]
    network["vocabulary"] = vocabulary = vocabulary_of(encoded)
    table = weights["table"].astype(np.float32)
    table[:, vocabulary["chapter_deck"] :] = np.rint(table[:, vocabulary["chapter_deck"] :] / _DECK_GRAIN) * _DECK_GRAIN
    for name, rows in zip(("context", "own"), np.split(table, 2, axis=2), strict=True):
        network["table_rows"][name]["numbers"][: table.shape[1]] = np.hstack(list(rows))
    network["seat_rows"]["numbers"][: weights["seat"].shape[1]] = np.hstack(list(weights["seat"]))
    layers["from_table"]["numbers"], layers["from_seats"]["numbers"] = np.split(weights["first"], 2, axis=1)
    for name in ("first_bias", "second", "second_bias", "last", "last_bias"):
        layers[name]["numbers"] = weights[name]
    return networks


@inlined
def _recount(deck: Record, cards: Any, slots: Any, rows: Any, first_row: int) -> None:
    for word in range(len(cards)):
        changed = deck.counted[word] ^ cards[word]
        deck.counted[word] = cards[word]
        while changed:
            row = rows[first_row + slots[word * WORD_BITS + lowest(changed)]]
            sign = 1 if has(cards[word], lowest(changed)) else -1
            store(deck.total.context, plus(load(deck.total.context), load(row.context), sign))
            store(deck.total.own, plus(load(deck.total.own), load(row.own), sign))
            changed = without_lowest(changed)


@inlined
def _dense(total: Any, rows: Any, inputs: Any, first: int) -> Any:
    """Four sums at once, since each addition must wait for the one before."""
    second = third = fourth = zeros_like(total)
    for row in range(0, len(rows), 4):
        place = np.uint64(first + row)
        total = plus(total, load(rows[row]), inputs[place])
        second = plus(second, load(rows[row + 1]), inputs[place + np.uint64(1)])
        third = plus(third, load(rows[row + 2]), inputs[place + np.uint64(2)])
        fourth = plus(fourth, load(rows[row + 3]), inputs[place + np.uint64(3)])
    return plus(plus(total, second, 1), plus(third, fourth, 1), 1)


@shared
@takes(4, "the expert's network")
def evaluate(game: Game, pack: Record, network: Record, work: Record) -> None:
    """Leaves each member's win probability in `work.values`."""
    features, vocabulary = work.features, network.vocabulary
    describe(game, pack, vocabulary, features)
    _recount(work.chapters, game.chapter_deck, pack.chapter_slots, network.table_rows, vocabulary.chapter_deck)
    _recount(work.items, game.item_deck, pack.item_slots, network.table_rows, vocabulary.item_deck)
    context = own = seats = zeros_like(load(work.table))
    for deck, weight in ((work.chapters, features.chapter_weight), (work.items, features.item_weight)):
        context, own = plus(context, load(deck.total.context), weight), plus(own, load(deck.total.own), weight)
    for token in range(features.table.count):
        row, weight = network.table_rows[np.uint64(features.table.rows[token])], features.table.weights[token]
        context, own = plus(context, load(row.context), weight), plus(own, load(row.own), weight)
    store(work.table, hardswish(own))
    for seat in range(game.size):
        tokens, total = features.seats[seat], context
        for token in range(tokens.count):
            total = plus(total, load(network.seat_rows[np.uint64(tokens.rows[token])]), tokens.weights[token])
        seats = plus(seats, hardswish(total), SEAT_SHARE)
    store(work.seats, seats)
    for member in range(MEMBERS):
        layers = network.layers[member]
        first = _dense(load(layers.first_bias), layers.from_table, work.table.numbers, member * WIDTH)
        store(work.hidden[member], hardswish(_dense(first, layers.from_seats, work.seats.numbers, member * WIDTH)))
    for member in range(MEMBERS):
        layers, hidden = network.layers[member], work.hidden[member]
        store(
            hidden, plus(load(hidden), hardswish(_dense(load(layers.second_bias), layers.second, hidden.numbers, 0)), 1)
        )
    for member in range(MEMBERS):
        layers = network.layers[member]
        store(work.logit, _dense(load(layers.last_bias), layers.last, work.hidden[member].numbers, 0))
        work.values[member] = 1 / (1 + np.exp(-work.logit.numbers[0]))
