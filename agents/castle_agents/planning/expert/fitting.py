"""Fits the value network by self-play: one thread plays while another learns from the latest games."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_optimizer import SOAP
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, hardswish

from castle_agents.planning.expert.features import FEATURES, Record, describe
from castle_agents.planning.expert.look_ahead import new_mind
from castle_agents.planning.expert.network import MEMBERS, SEAT_SHARE, WIDTH, Parameters, compile_network, shapes_for
from castle_agents.planning.expert.self_play import MOST_SAMPLES_A_GAME, SAMPLE, play_itself
from castle_agents.planning.solver.keys import Array
from castle_agents.progress import Progress
from castle_env.compiler.decorators import inlined, kernel, takes
from castle_env.engine.bits import lowest, without_lowest
from castle_env.games import Batch, Settings
from castle_env.packs.encoding import WORD_BITS
from castle_env.packs.limits import MAX_PLAYERS

# A round of play ends at whichever comes first, so that its time is about the same on any pack.
_SAMPLES_A_ROUND, _POSITIONS_A_ROUND = 4096, 8_000_000
_UPDATES_A_ROUND, _BATCH = 12, 1024
_KEPT_SHARE, _FEWEST_KEPT, _MOST_KEPT = 0.025, 3, 32  # rounds whose samples are still learnt from
_LEARNING_RATE = 0.006
_TRACE_DECAYS = 0.95, 0.85  # first and last: long traces carry the end back fast, short ones are less noisy
_FITTING_INDEX = 2**32 + 2  # apart from the games of training, validation and benchmarks


def logits(member: dict[str, Tensor], table: Tensor, seats: Tensor, owners: Tensor) -> Tensor:
    """One member's forward pass. `seats` has a row for each prisoner, and `owners` says in which game."""
    context, own = (table @ member["table"]).split(WIDTH, dim=1)
    each = hardswish(context.index_select(0, owners) + seats @ member["seat"])
    summed = torch.zeros_like(own).index_add(0, owners, each, alpha=SEAT_SHARE)
    hidden = hardswish(torch.cat([hardswish(own), summed], dim=1) @ member["first"] + member["first_bias"])
    hidden = hidden + hardswish(hidden @ member["second"] + member["second_bias"])
    return (hidden @ member["last"] + member["last_bias"])[:, 0]


def fit(
    settings: Settings, rounds: int, *, seconds: float = np.inf, seed: int = 0, start: Parameters | None = None
) -> Parameters:
    """Weights for the games that the settings deal. A slow machine hurries through the rounds to keep to `seconds`."""
    random, encoded = np.random.default_rng(seed), settings.encoded
    weights = start or _random_weights(settings, random)
    members = [{name: torch.tensor(w[n], requires_grad=True) for name, w in weights.items()} for n in range(MEMBERS)]
    parameters = [parameter for member in members for parameter in member.values()]
    optimizer = SOAP(parameters, betas=(0.9, 0.99), weight_decay=0, precondition_frequency=50, max_precondition_dim=700)
    network = compile_network(encoded, weights)
    memory = _Memory(rounds)
    memory.add(_play(settings, network, seed, 0, 0))
    memory.batch(settings, network, random)  # so that all is compiled before the clock starts
    began, done = time.monotonic(), 0.0
    title = f"Fitting the expert to {settings.pack.name!r}"
    with Progress(title, 1) as bar, ThreadPoolExecutor(1) as player, _one_thread():
        while done < 1:
            playing = player.submit(_play, settings, network, seed, memory.rounds, done)
            optimizer.param_groups[0]["lr"] = _LEARNING_RATE * min(1, memory.rounds / 4) * (1.002 - done)
            for _ in range(_UPDATES_A_ROUND):
                *inputs, targets = memory.batch(settings, network, random)
                optimizer.zero_grad()
                for member in members:
                    binary_cross_entropy_with_logits(logits(member, *inputs), targets).backward()
                optimizer.step()
            weights = {name: np.stack([member[name].numpy(force=True) for member in members]) for name in weights}
            network = compile_network(encoded, weights)
            memory.add(samples := playing.result())
            done = max((memory.rounds - 1) / rounds, (time.monotonic() - began) / seconds)
            bar.update(done, f"error {100 * np.abs(samples['gap']).mean():.2f} points" if len(samples) else "")
    return weights


def _random_weights(settings: Settings, random: np.random.Generator) -> Parameters:
    spreads = {"table": 0.1, "seat": 0.3, "first": 0.1, "second": 0.15, "last": 0.05}
    shapes = shapes_for(settings.encoded)
    return {name: random.normal(0, spreads.get(name, 0), shape).astype(np.float32) for name, shape in shapes.items()}


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)


def _play(settings: Settings, network: Any, seed: int, number: int, done: float) -> NDArray[Any]:
    games, samples = Batch(settings, _SAMPLES_A_ROUND), np.zeros(_SAMPLES_A_ROUND + MOST_SAMPLES_A_GAME, SAMPLE)
    games.deal(seed, _FITTING_INDEX, number * len(games) + np.arange(len(games)))
    decay = float(np.interp(done, (0, 0.5), _TRACE_DECAYS))
    taken = play_itself(
        new_mind(), settings.encoded.record, network, games.episodes, _POSITIONS_A_ROUND, decay, samples
    )
    return samples[:taken]


class _Memory:
    """The latest samples. Old ones carry the mistakes of a younger network, and hold its values back."""

    def __init__(self, rounds: int) -> None:
        self._kept: deque[NDArray[Any]] = deque(maxlen=min(max(_FEWEST_KEPT, int(rounds * _KEPT_SHARE)), _MOST_KEPT))
        self._samples, self.rounds = np.zeros(1, SAMPLE), 0

    def add(self, samples: NDArray[Any]) -> None:
        self.rounds += 1
        if len(samples):
            self._kept.append(samples.view(np.uint8))  # NumPy joins records a field at a time
            self._samples = np.concatenate(self._kept).view(SAMPLE)

    def batch(self, settings: Settings, network: Any, random: np.random.Generator) -> list[Tensor]:
        rows = random.integers(len(self._samples), size=_BATCH)
        inputs = dense_inputs(settings, network, self._samples["game"], rows)
        return [*inputs, torch.from_numpy(self._samples["target"][rows].clip(0, 1))]


def dense_inputs(settings: Settings, network: Any, games: Any, rows: NDArray[np.int64]) -> list[Tensor]:
    """What `logits` takes, for some rows of an array of games."""
    vocabulary = network[0]["vocabulary"]
    table = np.zeros((len(rows), vocabulary["table_rows"]), np.float32)
    seats = np.zeros((len(rows) * MAX_PLAYERS, vocabulary["seat_rows"]), np.float32)
    owners = np.repeat(np.arange(len(rows)), games["size"][rows])
    _spell_out(games, rows, settings.encoded.record, network, np.zeros(1, FEATURES), table, seats)
    return [torch.from_numpy(array) for array in (table, seats[: len(owners)], owners)]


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
    games: Array, rows: Array, packs: Array, networks: Array, scratch: Array, table: Array, seats: Array
) -> None:
    pack, vocabulary, features, prisoner = packs[0], networks[0].vocabulary, scratch[0], 0
    for place in range(len(rows)):
        game, inputs = games[rows[place]], table[place]
        describe(game, pack, vocabulary, features)
        _spread_tokens(features.table, inputs)
        _spread_deck(game.chapter_deck, pack.chapter_slots, features.chapter_weight, inputs[vocabulary.chapter_deck :])
        _spread_deck(game.item_deck, pack.item_slots, features.item_weight, inputs[vocabulary.item_deck :])
        for seat in range(game.size):
            _spread_tokens(features.seats[seat], seats[prisoner])
            prisoner += 1
