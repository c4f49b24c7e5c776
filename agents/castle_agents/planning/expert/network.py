"""The value network in compiled code: two members, fitted apart, so that each can check the other.

The party's tokens make a context, which is added to each seat's tokens. The seats are summed, so their order does not
matter, and two dense layers follow. `fitting.logits` is the same network in torch.

The rows for a pack's own cards are made from their meanings, whenever a game of another pack or party size comes.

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
from castle_agents.planning.expert.reading import read_pack
from castle_agents.planning.expert.vocabulary import (
    COMMON_PARTY_ROWS,
    COMMON_SEAT_ROWS,
    MOST_PARTY_ROWS,
    MOST_SEAT_ROWS,
    PARTY_INPUTS,
    VOCABULARY,
    Record,
)
from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.engine.bits import has, lowest, without_lowest
from castle_env.engine.state import HANDS, Game
from castle_env.engine.streams import mix
from castle_env.packs.encoding import CHAPTER_WORDS, WORD_BITS
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.pools import Pool

Parameters = dict[str, NDArray[np.float32]]

MEMBERS, WIDTH, DENSE_WIDTH = 2, 64, 32
SEAT_SHARE = 0.5  # of each seat in their sum
# Decks' rows are whole multiples of this, so that their running sums are exact and no value depends on the last one.
_DECK_GRAIN = 2.0**-14
_VARIANT_BITS = 8  # the low ones of a reading, which a key adds its own small number to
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
_DECK = np.dtype([("parts", _ROW, _PARTY_PARTS), ("counted", "i8", CHAPTER_WORDS)], align=True)
_KEPT_SITUATION = np.dtype([("key", "u8"), ("rounds", "f8"), ("toll", "f8"), ("doubt", "f8")])
_KEPT_SEAT = np.dtype([("key", "u8"), ("reserve", "i4"), ("blows_left", "i4")])
# A network with all that it works in, for one thread. The rows come first, so that each starts a cache line.
NETWORK = np.dtype(
    [
        ("layers", _LAYERS, MEMBERS),
        ("seat_weights", _SEAT_ROW, MOST_SEAT_ROWS),
        ("party_weights", _PARTY_ROW, MOST_PARTY_ROWS),
        ("seat_rows", _SEAT_ROW, MOST_SEAT_ROWS),
        ("party_rows", _PARTY_ROW, MOST_PARTY_ROWS),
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
        ("has_own_rows", "?"),
        ("reading", "i8"),  # names the pack and party size that the rows are for. It goes into every key
        ("vocabulary", VOCABULARY),
    ],
    align=True,
)


def compile_network(weights: Parameters) -> Any:
    """An array of one NETWORK. Each array of weights has the members first."""
    networks = aligned_record(NETWORK)
    network, layers = networks[0], networks[0]["layers"]
    party = np.concatenate(np.split(weights["party"], 2, axis=2))
    for name, parts, common in (("party", party, COMMON_PARTY_ROWS), ("seat", weights["seat"], COMMON_SEAT_ROWS)):
        network[f"{name}_weights"]["parts"]["numbers"][: parts.shape[1]] = parts.swapaxes(0, 1)
        network[f"{name}_rows"]["parts"]["numbers"][:common] = parts[:, :common].swapaxes(0, 1)
    network["has_own_rows"] = party.shape[1] > PARTY_INPUTS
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


@shared
@takes(1, "the expert's rows for a pack")
def _make_rows(pack: Record, size: int, network: Record) -> None:
    vocabulary = network.vocabulary
    zeros = zeros_like(load(network.context))
    read_pack(pack, size, network.has_own_rows, vocabulary)
    for row in range(COMMON_PARTY_ROWS, vocabulary.party_rows):
        for part in range(_PARTY_PARTS):
            made = network.party_rows[row].parts[part]
            store(made, _plus_tokens(zeros, vocabulary.party_meanings[row], network.party_weights, part))
            if vocabulary.chapter_deck <= row < vocabulary.boss:
                for unit in range(WIDTH):
                    made.numbers[unit] = np.rint(made.numbers[unit] * np.float32(1 / _DECK_GRAIN)) * np.float32(
                        _DECK_GRAIN
                    )
    for row in range(COMMON_SEAT_ROWS, vocabulary.seat_rows):
        for member in range(MEMBERS):
            made = network.seat_rows[row].parts[member]
            store(made, _plus_tokens(zeros, vocabulary.seat_meanings[row], network.seat_weights, member))
    for deck in (network.chapters, network.items):
        for part in range(_PARTY_PARTS):
            store(deck.parts[part], zeros)
        for word in range(CHAPTER_WORDS):
            deck.counted[word] = 0


def pack_names(pool: Pool) -> NDArray[np.int64]:
    """A number for each pack, which is the same in any pool. `turn_to` takes them."""
    return np.frombuffer(b"".join(encoded.digest[:8] for encoded in pool.encoded), np.int64).copy()


@inlined
def turn_to(game: Game, pack: Record, names: Any, network: Record) -> None:
    """Make the network ready for a game's pack and party size."""
    reading = names[game.pack] ^ game.size << _VARIANT_BITS
    if network.reading != reading:
        network.reading = reading
        _make_rows(pack, game.size, network)


@inlined
def _situation_sums(game: Game, pack: Record, network: Record, members: range, impersonal_key: Any) -> Record:
    key, features, vocabulary = impersonal_key, network.features, network.vocabulary
    for seat in range(game.size):
        for hand in range(HANDS):
            if is_in_situation(game, pack, game.hands[seat, hand]):
                key = mix(key, game.hands[seat, hand] * MAX_PLAYERS + seat)
    slot = key & np.uint64(_KEPT_SITUATIONS - 1)
    kept, sums = network.situations[slot], network.situation_sums[slot]
    if kept.key != key:
        describe_situation(game, pack, vocabulary, features)
        _recount(network.chapters, game.chapter_deck, pack.chapter_slots, network.party_rows, vocabulary.chapter_deck)
        _recount(network.items, game.item_deck, pack.item_slots, network.party_rows, vocabulary.item_deck)
        for member in members:
            for part in range(member, _PARTY_PARTS, MEMBERS):
                total = plus(
                    zeros_like(load(network.context)), load(network.chapters.parts[part]), features.chapter_weight
                )
                total = plus(total, load(network.items.parts[part]), features.item_weight)
                store(sums.parts[part], _plus_tokens(total, features.situation, network.party_rows, part))
        kept.key = key
        kept.rounds = features.rounds
        kept.toll = features.toll
        kept.doubt = features.doubt
    features.rounds = kept.rounds
    features.toll = kept.toll
    features.doubt = kept.doubt
    return sums


@inlined
def _find_seat_sums(game: Game, pack: Record, network: Record, members: range, impersonal_key: Any) -> None:
    """Leaves the place of each seat's sums in `network.seat_slots`."""
    features = network.features
    shared_key = mix(impersonal_key, np.float64(features.rounds).view(np.int64))
    for seat in range(game.size):
        prisoner = game.health[seat] * 2 + (game.you == seat)
        for hand in range(HANDS):
            prisoner = prisoner << 16 | game.hands[seat, hand]
        key = mix(shared_key, prisoner * MAX_PLAYERS + seat)
        # Each seat has its own share of the slots, so that none takes another's in the same position.
        network.seat_slots[seat] = slot = key & np.uint64(_KEPT_SEATS - MAX_PLAYERS) | np.uint64(seat)
        kept = network.kept_seats[slot]
        if kept.key != key:
            describe_seat(game, pack, network.vocabulary, seat, features)
            for member in members:
                total = _plus_tokens(zeros_like(load(network.context)), features.seats[seat], network.seat_rows, member)
                store(network.seat_sums[slot].parts[member], total)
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
def _first_layer(game: Game, network: Record, situation: Record, member: int) -> None:
    """Writes a member's `party` and `seats`."""
    own, context, condition = _OWN + member, _CONTEXT + member, network.features.condition
    party = _plus_tokens(load(situation.parts[own]), condition, network.party_rows, own)
    store(network.party[member], hardswish(party))
    store(network.context, _plus_tokens(load(situation.parts[context]), condition, network.party_rows, context))
    seats = zeros_like(party)
    for seat in range(game.size):
        total = plus(load(network.context), load(network.seat_sums[network.seat_slots[seat]].parts[member]), 1)
        seats = plus(seats, hardswish(total), SEAT_SHARE)
    store(network.seats[member], seats)


@shared
@takes(4, "the expert's network")
def evaluate(raw: Record, pack: Record, network: Record, first: int, stop: int) -> None:
    """Leaves a RAW_GAME's win probability in `network.values`, by each of the members from `first` up to `stop`."""
    game, members, key = raw.game, range(first, stop), impersonal_key_of(raw, network.reading + first * MEMBERS + stop)
    situation = _situation_sums(game, pack, network, members, key)
    _find_seat_sums(game, pack, network, members, key)
    describe_condition(game, pack, network.features)
    # A layer at a time, so that the processor can work on one member while it waits for the other.
    for member in members:
        _first_layer(game, network, situation, member)
    for member in members:
        layers = network.layers[member]
        from_party = _dense(load(layers.first_bias), layers.from_party, network.party[member].numbers)
        store(network.hidden[member], hardswish(_dense(from_party, layers.from_seats, network.seats[member].numbers)))
    for member in members:
        layers, hidden = network.layers[member], network.hidden[member]
        store(hidden, plus(load(hidden), hardswish(_dense(load(layers.second_bias), layers.second, hidden.numbers)), 1))
    for member in members:
        layers = network.layers[member]
        logit = dot(load(layers.last), load(network.hidden[member])) + layers.last_bias
        network.values[member] = np.float32(1) / (np.float32(1) + np.exp(-logit))
