"""A position's tokens written out as rows of numbers, which is how torch takes them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.features import FEATURES, describe_condition, describe_seat, describe_situation
from castle_agents.planning.expert.vocabulary import Record
from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import inlined, kernel, takes
from castle_env.engine.bits import lowest, without_lowest
from castle_env.games import Settings
from castle_env.packs.encoding import WORD_BITS


def dense_inputs(settings: Settings, network: Any, games: Any, rows: NDArray[np.int64]) -> list[NDArray[Any]]:
    """For some rows of an array of games: the party's inputs, each prisoner's, and the game of each prisoner."""
    vocabulary, owners = network[0]["vocabulary"], np.repeat(np.arange(len(rows)), games["size"][rows])
    party = np.zeros((len(rows), vocabulary["party_rows"]), np.float32)
    seats = np.zeros((len(owners), vocabulary["seat_rows"]), np.float32)
    _spell_out(games, rows, settings.encoded.record, network, np.zeros(1, FEATURES), party, seats)
    return [party, seats, owners]


@inlined
def _spread_tokens(tokens: Record, inputs: Array) -> None:
    for token in range(tokens.count):
        inputs[tokens.rows[token]] += tokens.weights[token]


@inlined
def _spread_deck(deck: Array, slots: Array, weight: float, inputs: Array) -> None:
    for word in range(len(deck)):
        cards = deck[word]
        while cards:
            inputs[slots[word * WORD_BITS + lowest(cards)]] += weight
            cards = without_lowest(cards)


@kernel
@takes(4, "the expert's fit")
def _spell_out(
    games: Array, rows: Array, packs: Array, networks: Array, scratch: Array, party: Array, seats: Array
) -> None:
    pack, vocabulary, features, prisoner = packs[0], networks[0].vocabulary, scratch[0], 0
    for place in range(len(rows)):
        game, inputs = games[rows[place]], party[place]
        describe_situation(game, pack, vocabulary, features)
        for seat in range(game.size):
            describe_seat(game, pack, vocabulary, seat, features)
            _spread_tokens(features.seats[seat], seats[prisoner])
            prisoner += 1
        describe_condition(game, features)
        _spread_tokens(features.situation, inputs)
        _spread_tokens(features.condition, inputs)
        _spread_deck(game.chapter_deck, pack.chapter_slots, features.chapter_weight, inputs[vocabulary.chapter_deck :])
        _spread_deck(game.item_deck, pack.item_slots, features.item_weight, inputs[vocabulary.item_deck :])
