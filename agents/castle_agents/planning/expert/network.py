"""The value network in compiled code: two members, fitted apart, so that each can check the other.

The party's tokens make a context, which is added to each seat's tokens. The seats are summed, so their order does not
matter, and two dense layers follow. `fitting.logits` is the same network in torch.

The positions of one look-ahead are much alike, so the sums of their situations and seats are kept. A kept sum is the
one that would be made again, bit for bit, and no value depends on what was asked before.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.features import (
    FEATURES,
    describe_condition,
    describe_seat,
    describe_situation,
    is_in_situation,
)
from castle_agents.planning.expert.hashing import impersonal_key_of
from castle_agents.planning.expert.lanes import (
    aligned_record,
    dot,
    hardswish,
    load,
    load_pair,
    paired,
    plus,
    row_of,
    row_pair_of,
    store,
    zeros_like,
)
from castle_agents.planning.expert.vocabulary import MOST_PARTY_ROWS, MOST_SEAT_ROWS, VOCABULARY, Record, vocabulary_of
from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.engine.bits import has, lowest, without_lowest
from castle_env.engine.state import HANDS, Game
from castle_env.engine.streams import mix
from castle_env.packs.encoding import CHAPTER_WORDS, WORD_BITS, EncodedPack
from castle_env.packs.limits import MAX_PLAYERS

Parameters = dict[str, NDArray[np.float32]]

MEMBERS, WIDTH, DENSE_WIDTH = 2, 64, 32
SEAT_SHARE = 0.5  # of each seat in their sum
# Decks' rows are whole multiples of this, so that their running sums are exact and no value depends on the last one.
_DECK_GRAIN = 2.0**-14
_KEPT_SITUATIONS, _KEPT_SEATS = 64, 256  # powers of two, and few enough for the processor's cache

# A row fills half of the registers of AVX2, so sums go a row at a time.
_ROW, _DENSE_ROW = row_of(WIDTH), row_of(DENSE_WIDTH)
_CONTEXT, _OWN = 0, MEMBERS  # + member: a party's token has a row that every seat is told, and one that skips the seats
_PARTY_PARTS = 2 * MEMBERS
_PARTY_ROW = np.dtype([("parts", _ROW, _PARTY_PARTS)])
_SEAT_ROW = np.dtype([("parts", _ROW, MEMBERS)])
# The dense layers are read whole for every position. At half the precision they stay in the processor's nearest cache.
HALF_PRECISION = "first", "second"
_DENSE_PAIR = row_pair_of(DENSE_WIDTH)
_LAYERS = np.dtype(
    [
        ("from_party", _DENSE_PAIR, WIDTH // 2),
        ("from_seats", _DENSE_PAIR, WIDTH // 2),
        ("first_bias", _DENSE_ROW),
        ("second", _DENSE_PAIR, DENSE_WIDTH // 2),
        ("second_bias", _DENSE_ROW),
        ("last", _DENSE_ROW),
        ("last_bias", "f4"),
        ("rest_of_cache_line", "f4", 15),
    ]
)
NETWORK = np.dtype(
    [
        ("layers", _LAYERS, MEMBERS),
        ("seat_rows", _SEAT_ROW, MOST_SEAT_ROWS),
        ("party_rows", _PARTY_ROW, MOST_PARTY_ROWS),
        ("vocabulary", VOCABULARY),
    ],
    align=True,
)
_DECK = np.dtype([("parts", _ROW, _PARTY_PARTS), ("counted", "i8", CHAPTER_WORDS)], align=True)
_KEPT_SITUATION = np.dtype([("key", "u8"), ("rounds", "f8")])
_KEPT_SEAT = np.dtype([("key", "u8"), ("reserve", "i4"), ("blows_left", "i4")])
# What one network works in. The rows come first, so that each starts a cache line.
ACTIVATIONS = np.dtype(
    [
        ("situation_sums", _PARTY_ROW, _KEPT_SITUATIONS),
        ("seat_sums", _SEAT_ROW, _KEPT_SEATS),
        ("chapters", _DECK),
        ("items", _DECK),
        ("context", _ROW),
        ("party", _ROW, MEMBERS),
        ("seats", _ROW, MEMBERS),
        ("hidden", _DENSE_ROW, MEMBERS),
        ("situations", _KEPT_SITUATION, _KEPT_SITUATIONS),
        ("kept_seats", _KEPT_SEAT, _KEPT_SEATS),
        ("seat_slots", "u8", MAX_PLAYERS),
        ("values", "f4", MEMBERS),
        ("features", FEATURES),
    ],
    align=True,
)


def shapes_for(encoded: EncodedPack) -> dict[str, tuple[int, ...]]:
    """The weights of a pack's network, each with the members first and its inputs before its outputs."""
    vocabulary = vocabulary_of(encoded)
    shapes = {
        "party": (int(vocabulary["party_rows"]), 2 * WIDTH),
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
    """An array of one NETWORK, which compiled code only reads."""
    networks = aligned_record(NETWORK)
    network, layers = networks[0], networks[0]["layers"]
    network["vocabulary"] = vocabulary = vocabulary_of(encoded)
    party, decks = weights["party"].astype(np.float32), slice(vocabulary["chapter_deck"], vocabulary["tally"])
    party[:, decks] = np.rint(party[:, decks] / _DECK_GRAIN) * _DECK_GRAIN
    parts = np.concatenate(np.split(party, 2, axis=2))
    network["party_rows"]["parts"]["numbers"][: party.shape[1]] = parts.swapaxes(0, 1)
    network["seat_rows"]["parts"]["numbers"][: weights["seat"].shape[1]] = weights["seat"].swapaxes(0, 1)
    layers["from_party"]["numbers"], layers["from_seats"]["numbers"] = np.split(paired(weights["first"]), 2, axis=1)
    layers["second"]["numbers"] = paired(weights["second"])
    layers["first_bias"]["numbers"], layers["second_bias"]["numbers"] = weights["first_bias"], weights["second_bias"]
    layers["last"]["numbers"], layers["last_bias"] = weights["last"][..., 0], weights["last_bias"][..., 0]
    return networks


@inlined
def _recount(deck: Record, cards: Any, slots: Any, rows: Any, first_row: int) -> None:
    """Bring a deck's sum up to date, by the cards that came or went."""
    for word in range(len(cards)):
        changed = deck.counted[word] ^ cards[word]
        deck.counted[word] = cards[word]
        while changed:
            row = rows[first_row + slots[word * WORD_BITS + lowest(changed)]]
            sign = 1 if has(cards[word], lowest(changed)) else -1
            for part in range(_PARTY_PARTS):
                store(deck.parts[part], plus(load(deck.parts[part]), load(row.parts[part]), sign))
            changed = without_lowest(changed)


@inlined
def _plus_tokens(total: Any, tokens: Record, rows: Any, part: int) -> Any:
    for token in range(tokens.count):
        total = plus(total, load(rows[np.uint64(tokens.rows[token])].parts[part]), tokens.weights[token])
    return total


@inlined
def _situation_sums(
    game: Game, pack: Record, network: Record, members: range, impersonal_key: Any, work: Record
) -> Record:
    key, features, vocabulary = impersonal_key, work.features, network.vocabulary
    for seat in range(game.size):
        for hand in range(HANDS):
            if is_in_situation(game, pack, game.hands[seat, hand]):
                key = mix(key, game.hands[seat, hand] * MAX_PLAYERS + seat)
    slot = key & np.uint64(_KEPT_SITUATIONS - 1)
    kept, sums = work.situations[slot], work.situation_sums[slot]
    if kept.key != key:
        describe_situation(game, pack, vocabulary, features)
        _recount(work.chapters, game.chapter_deck, pack.chapter_slots, network.party_rows, vocabulary.chapter_deck)
        _recount(work.items, game.item_deck, pack.item_slots, network.party_rows, vocabulary.item_deck)
        for member in members:
            for part in range(member, _PARTY_PARTS, MEMBERS):
                total = plus(zeros_like(load(work.context)), load(work.chapters.parts[part]), features.chapter_weight)
                total = plus(total, load(work.items.parts[part]), features.item_weight)
                store(sums.parts[part], _plus_tokens(total, features.situation, network.party_rows, part))
        kept.key, kept.rounds = key, features.rounds
    features.rounds = kept.rounds
    return sums


@inlined
def _find_seat_sums(
    game: Game, pack: Record, network: Record, members: range, impersonal_key: Any, work: Record
) -> None:
    """Leaves the place of each seat's sums in `work.seat_slots`."""
    features = work.features
    shared_key = mix(impersonal_key, np.float64(features.rounds).view(np.int64))
    for seat in range(game.size):
        prisoner = game.health[seat] * 2 + (game.you == seat)
        for hand in range(HANDS):
            prisoner = prisoner << 16 | game.hands[seat, hand]
        key = mix(shared_key, prisoner * MAX_PLAYERS + seat)
        # Each seat has its own share of the slots, so that none takes another's in the same position.
        work.seat_slots[seat] = slot = key & np.uint64(_KEPT_SEATS - MAX_PLAYERS) | np.uint64(seat)
        kept = work.kept_seats[slot]
        if kept.key != key:
            describe_seat(game, pack, network.vocabulary, seat, features)
            for member in members:
                total = _plus_tokens(zeros_like(load(work.context)), features.seats[seat], network.seat_rows, member)
                store(work.seat_sums[slot].parts[member], total)
            kept.key, kept.reserve, kept.blows_left = key, features.reserves[seat], features.blows_left[seat]
        features.reserves[seat], features.blows_left[seat] = kept.reserve, kept.blows_left


@inlined
def _dense(total: Any, pairs: Any, inputs: Any) -> Any:
    """Two sums at once, since each addition must wait for the one before."""
    other = zeros_like(total)
    for pair in range(len(pairs)):
        first, second = load_pair(pairs[np.uint64(pair)])
        total, other = (
            plus(total, first, inputs[np.uint64(2 * pair)]),
            plus(other, second, inputs[np.uint64(2 * pair + 1)]),
        )
    return plus(total, other, 1)


@inlined
def _first_layer(game: Game, network: Record, situation: Record, member: int, work: Record) -> None:
    """Writes a member's `party` and `seats`."""
    own, context, condition = _OWN + member, _CONTEXT + member, work.features.condition
    party = _plus_tokens(load(situation.parts[own]), condition, network.party_rows, own)
    store(work.party[member], hardswish(party))
    store(work.context, _plus_tokens(load(situation.parts[context]), condition, network.party_rows, context))
    seats = zeros_like(party)
    for seat in range(game.size):
        total = plus(load(work.context), load(work.seat_sums[work.seat_slots[seat]].parts[member]), 1)
        seats = plus(seats, hardswish(total), SEAT_SHARE)
    store(work.seats[member], seats)


@shared
@takes(4, "the expert's network")
def evaluate(raw: Record, pack: Record, network: Record, first: int, stop: int, work: Record) -> None:
    """Leaves a RAW_GAME's win probability in `work.values`, by each of the members from `first` up to `stop`."""
    game, members, key = raw.game, range(first, stop), impersonal_key_of(raw, first * MEMBERS + stop)
    situation = _situation_sums(game, pack, network, members, key, work)
    _find_seat_sums(game, pack, network, members, key, work)
    describe_condition(game, work.features)
    # A layer at a time, so that the processor can work on one member while it waits for the other.
    for member in members:
        _first_layer(game, network, situation, member, work)
    for member in members:
        layers = network.layers[member]
        from_party = _dense(load(layers.first_bias), layers.from_party, work.party[member].numbers)
        store(work.hidden[member], hardswish(_dense(from_party, layers.from_seats, work.seats[member].numbers)))
    for member in members:
        layers, hidden = network.layers[member], work.hidden[member]
        store(hidden, plus(load(hidden), hardswish(_dense(load(layers.second_bias), layers.second, hidden.numbers)), 1))
    for member in members:
        layers = network.layers[member]
        logit = dot(load(layers.last), load(work.hidden[member])) + layers.last_bias
        work.values[member] = np.float32(1) / (np.float32(1) + np.exp(-logit))
