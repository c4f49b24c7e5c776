"""Fits the value network by self-play: a round of games, then a few updates on the latest rounds.

A fit is a fixed amount of work, so its result does not depend on how fast or how busy the machine is.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_optimizer import SOAP
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, hardswish

from castle_agents.planning.expert.dense_inputs import dense_inputs
from castle_agents.planning.expert.mind import new_mind
from castle_agents.planning.expert.network import MEMBERS, SEAT_SHARE, WIDTH, Parameters, compile_network, pack_names
from castle_agents.planning.expert.self_play import MOST_SAMPLES_A_GAME, PLAY, SAMPLE, play_itself
from castle_agents.planning.expert.vocabulary import COMMON_PARTY_ROWS, COMMON_SEAT_ROWS
from castle_agents.progress import Progress
from castle_env.games import Batch, Settings

LEARNING_RATE = 0.002
# A round of play ends at whichever comes first, so that its time is about the same on any pack.
_SAMPLES_A_ROUND, _POSITIONS_A_ROUND = 4096, 3_000_000
_GAMES_A_ROUND = 1024  # at most
_UPDATES_A_ROUND, _PAIRS_A_BATCH = 8, 512
_WARM_UP_ROUNDS = 4
_KEPT_SHARE, _FEWEST_KEPT, _MOST_KEPT = 0.08, 3, 48  # rounds whose samples are still learnt from
_TRACE_DECAYS = 0.95, 0.85  # first and last: long traces carry the end back fast, short ones are less noisy
# What an error in the difference of two partners counts for, against the same error in one value.
_SIDE_LINE_WEIGHT, _SUCCESSOR_WEIGHT = 10.0, 2.0
_LEAST_URGENCY = 0.015  # a sample is drawn in proportion to its gap and this
_FITTING_INDEX = 2**32 + 2  # apart from the games of training, validation and benchmarks

Member = dict[str, Tensor]


class _Round(NamedTuple):
    """What one round of play gives to learn from. All but `seats` have a row for each sample."""

    party: NDArray[np.float16]
    seats: NDArray[np.float16]
    first_seats: NDArray[np.int64]
    sizes: NDArray[np.int8]
    targets: NDArray[np.float32]
    partners: NDArray[np.int64]  # one that has none stands in for its own
    pair_weights: NDArray[np.float32]
    urgencies: NDArray[np.float64]  # summed up to each sample


def logits(member: Member, party: Tensor, seats: Tensor, owners: Tensor) -> Tensor:
    """One member's forward pass. `seats` has a row for each prisoner, and `owners` says in which game."""
    context, own = (party @ member["party"]).split(WIDTH, dim=1)
    each = hardswish(context.index_select(0, owners) + seats @ member["seat"])
    summed = torch.zeros_like(own).index_add(0, owners, each, alpha=SEAT_SHARE)
    hidden = hardswish(torch.cat([hardswish(own), summed], dim=1) @ member["first"] + member["first_bias"])
    hidden = hidden + hardswish(hidden @ member["second"] + member["second_bias"])
    return (hidden @ member["last"] + member["last_bias"])[:, 0]


def refine(settings: Settings, rounds: int, reader: Parameters) -> Parameters:
    """Weights for the settings' one pack, with a row of its own for each card and item."""
    vocabulary = vocabulary_of(settings, reader)
    party_rows = vocabulary["party_rows"] - COMMON_PARTY_ROWS
    seat_rows = vocabulary["seat_rows"] - COMMON_SEAT_ROWS
    party = np.pad(reader["party"], [(0, 0), (0, party_rows), (0, 0)])
    seat = np.pad(reader["seat"], [(0, 0), (0, seat_rows), (0, 0)])
    return fit(settings, rounds, reader | {"party": party, "seat": seat})


def vocabulary_of(settings: Settings, weights: Parameters) -> Any:
    """The VOCABULARY of the first game that the settings deal."""
    network = compile_network(weights)
    first = Batch(settings, 1)
    first.deal(0, _FITTING_INDEX, 0)
    dense_inputs(settings.pool, weights, network, first.games)
    return network[0]["vocabulary"]


def fit(
    settings: Settings,
    rounds: int,
    start: Parameters,
    *,
    learning_rate: float = LEARNING_RATE,
    seed: int = 0,
    vary: Callable[[Batch], None] = lambda games: None,
) -> Parameters:
    """Weights for the games that the settings deal, after so many rounds. `vary` may change each round's new games."""
    random = np.random.default_rng(seed)
    weights = start
    members = [{name: torch.tensor(w[n], requires_grad=True) for name, w in weights.items()} for n in range(MEMBERS)]
    parameters = [parameter for member in members for parameter in member.values()]
    optimizer = SOAP(parameters, betas=(0.9, 0.99), weight_decay=0, precondition_frequency=50, max_precondition_dim=700)
    # Old samples carry the mistakes of a younger network, and hold its values back.
    latest: deque[_Round] = deque(maxlen=min(max(_FEWEST_KEPT, int(rounds * _KEPT_SHARE)), _MOST_KEPT))
    games = Batch(settings, _GAMES_A_ROUND)
    with Progress(f"Fitting the expert to {settings.pool.name!r}", rounds) as bar, _one_thread():
        for done in range(rounds):
            games.deal(seed, _FITTING_INDEX, done * len(games) + np.arange(len(games)))
            vary(games)
            network = compile_network(weights)
            samples = play_round(games, network, float(np.interp(done / rounds, (0, 0.5), _TRACE_DECAYS)))
            if not len(samples):
                continue
            bar.update(done, f"error {100 * np.abs(samples['gap']).mean():.2f} points")
            latest.append(_to_learn_from(samples, *dense_inputs(settings.pool, weights, network, samples["game"])))
            optimizer.param_groups[0]["lr"] = learning_rate * min(1, (done + 1) / _WARM_UP_ROUNDS) * (1 - done / rounds)
            for batch in _draw_batches(latest, random):
                optimizer.zero_grad()
                _loss(members, *batch).backward()
                optimizer.step()
            weights = {name: np.stack([member[name].numpy(force=True) for member in members]) for name in weights}
    return weights


def play_round(games: Batch, network: Any, trace_decay: float) -> Any:
    """The SAMPLEs of self-play in the first few of some new games."""
    pool = games.settings.pool
    samples = np.zeros(_SAMPLES_A_ROUND + MOST_SAMPLES_A_GAME, SAMPLE)
    plays = np.zeros(1, PLAY)
    plays["most_visited"] = _POSITIONS_A_ROUND
    names = pool.worked_out(pack_names)
    return samples[: play_itself(new_mind(), pool.places, names, network, games.episodes, plays, trace_decay, samples)]


def _to_learn_from(samples: Any, party: NDArray[Any], seats: NDArray[Any]) -> _Round:
    sizes = samples["game"]["size"].copy()
    return _Round(
        party=torch.from_numpy(party).half().numpy(),  # NumPy is slow to halve
        seats=torch.from_numpy(seats).half().numpy(),
        first_seats=sizes.cumsum() - sizes,
        sizes=sizes,
        targets=samples["target"].clip(0, 1),
        partners=np.arange(len(samples)) + samples["partner"],
        pair_weights=np.where(samples["is_aside"], _SIDE_LINE_WEIGHT, _SUCCESSOR_WEIGHT).astype(np.float32),
        # A gap follows from the position alone, so drawing by it biases no target.
        urgencies=(np.abs(samples["gap"]) + _LEAST_URGENCY).cumsum(dtype=np.float64),
    )


def _draw_batches(latest: deque[_Round], random: np.random.Generator) -> Iterator[list[Tensor]]:
    """The arguments of `_loss` for each update, with equally many pairs from each round. Partners stand together."""
    pairs = _PAIRS_A_BATCH // len(latest)
    for _ in range(_UPDATES_A_ROUND):
        parts: list[tuple[Any, ...]] = []
        for kept in latest:
            own = kept.urgencies.searchsorted(random.random(pairs) * kept.urgencies[-1])
            rows = np.column_stack([own, kept.partners[own]]).ravel()
            owners, seats = (np.arange(kept.sizes.max()) < kept.sizes[rows, None]).nonzero()
            inputs = kept.party[rows], kept.seats[kept.first_seats[rows[owners]] + seats]
            parts.append((*inputs, owners + len(parts) * len(rows), kept.targets[rows], kept.pair_weights[own]))
        yield [torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True)]


def _loss(
    members: list[Member], party: Tensor, seats: Tensor, owners: Tensor, targets: Tensor, weights: Tensor
) -> Tensor:
    """The cross-entropy of every sample, and the squared error of the difference within each pair."""
    inputs = party.float(), seats.float(), owners
    # Near its target, a cross-entropy is the squared error over twice this.
    variances = (targets * (1 - targets)).view(-1, 2).mean(dim=1) + 0.03
    loss = torch.zeros(())
    for member in members:
        found = logits(member, *inputs)
        own, partners = (found.sigmoid() - targets).view(-1, 2).T
        loss = loss + binary_cross_entropy_with_logits(found, targets)
        loss = loss + (weights * (own - partners) ** 2 / (4 * variances)).mean()
    return loss


@contextmanager
def _one_thread() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.enable_grad():
            yield
    finally:
        torch.set_num_threads(threads)
