"""A position's tokens written out as rows of numbers, which is how torch takes them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.features import describe_condition, describe_seat, describe_situation
from castle_agents.planning.expert.network import Parameters, pack_names, turn_to
from castle_agents.planning.expert.vocabulary import COMMON_PARTY_ROWS, COMMON_SEAT_ROWS, Record
from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import compiled, inlined, kernel, takes
from castle_env.engine.bits import lowest, without_lowest
from castle_env.games.places import Places, pack_of
from castle_env.packs.encoding import WORD_BITS
from castle_env.packs.pools import Pool


def dense_inputs(pool: Pool, weights: Parameters, network: Any, games: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    """The party's inputs in each of an array of games, and each prisoner's. `network` is compiled from `weights`."""
    party = np.zeros((len(games), weights["party"].shape[1]), np.float32)
    seats = np.zeros((games["size"].sum(), weights["seat"].shape[1]), np.float32)
    _spell_out(np.ascontiguousarray(games), pool.places, pool.worked_out(pack_names), network, party, seats)
    return party, seats


@inlined
def _spread_meaning(meaning: Record, weight: float, inputs: Array) -> None:
    for token in range(meaning.count):
        inputs[meaning.rows[token]] += weight * meaning.weights[token]


@compiled
def _spread_tokens(tokens: Record, common_rows: int, meanings: Array, inputs: Array) -> None:
    for token in range(tokens.count):
        if tokens.rows[token] < common_rows:
            inputs[tokens.rows[token]] += tokens.weights[token]
        else:
            _spread_meaning(meanings[tokens.rows[token]], tokens.weights[token], inputs)


@compiled
def _spread_deck(deck: Array, slots: Array, weight: float, meanings: Array, inputs: Array) -> None:
    for word in range(len(deck)):
        cards = deck[word]
        while cards:
            _spread_meaning(meanings[slots[word * WORD_BITS + lowest(cards)]], weight, inputs)
            cards = without_lowest(cards)


@kernel
@takes(4, "the expert's fit")
def _spell_out(games: Array, places: Places, names: Array, networks: Array, party: Array, seats: Array) -> None:
    vocabulary = networks[0].vocabulary
    features = networks[0].features
    meanings = vocabulary.party_meanings
    prisoner = 0
    for row in range(len(games)):
        game = games[row]
        pack = pack_of(places, game)
        turn_to(game, pack, names, networks[0])
        describe_situation(game, pack, vocabulary, features)
        for seat in range(game.size):
            describe_seat(game, pack, vocabulary, seat, features)
            _spread_tokens(features.seats[seat], COMMON_SEAT_ROWS, vocabulary.seat_meanings, seats[prisoner])
            prisoner += 1
        describe_condition(game, pack, features)
        _spread_tokens(features.situation, COMMON_PARTY_ROWS, meanings, party[row])
        _spread_tokens(features.condition, COMMON_PARTY_ROWS, meanings, party[row])
        chapters = meanings[vocabulary.chapter_deck :]
        _spread_deck(game.chapter_deck, pack.chapter_slots, features.chapter_weight, chapters, party[row])
        _spread_deck(
            game.item_deck, pack.item_slots, features.item_weight, meanings[vocabulary.item_deck :], party[row]
        )
