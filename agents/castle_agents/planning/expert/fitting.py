"""Fits the value network by self-play: one thread plays while another learns from the latest games.

A fit is a fixed amount of work, so its result does not depend on how fast or how busy the machine is.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_optimizer import SOAP
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, hardswish

from castle_agents.planning.expert.dense_inputs import dense_inputs
from castle_agents.planning.expert.mind import new_mind
from castle_agents.planning.expert.network import MEMBERS, SEAT_SHARE, WIDTH, Parameters, compile_network
from castle_agents.planning.expert.self_play import MOST_SAMPLES_A_GAME, PLAY, SAMPLE, play_itself
from castle_agents.progress import Progress
from castle_env.games import Batch, Settings

LEARNING_RATE = 0.004
# A round of play ends at whichever comes first, so that its time is about the same on any pack.
_SAMPLES_A_ROUND, _POSITIONS_A_ROUND = 4096, 3_000_000
_UPDATES_A_ROUND, _PAIRS_A_BATCH = 8, 512
_WARM_UP_ROUNDS = 4
_KEPT_SHARE, _FEWEST_KEPT, _MOST_KEPT = 0.04, 3, 32  # rounds whose samples are still learnt from
_TRACE_DECAYS = 0.95, 0.85  # first and last: long traces carry the end back fast, short ones are less noisy
# What an error in the difference of two partners counts for, against the same error in one value.
_SIDE_LINE_WEIGHT, _SUCCESSOR_WEIGHT = 10.0, 2.0
_FITTING_INDEX = 2**32 + 2  # apart from the games of training, validation and benchmarks

Member = dict[str, Tensor]


def logits(member: Member, party: Tensor, seats: Tensor, owners: Tensor) -> Tensor:
    """One member's forward pass. `seats` has a row for each prisoner, and `owners` says in which game."""
    context, own = (party @ member["party"]).split(WIDTH, dim=1)
    each = hardswish(context.index_select(0, owners) + seats @ member["seat"])
    summed = torch.zeros_like(own).index_add(0, owners, each, alpha=SEAT_SHARE)
    hidden = hardswish(torch.cat([hardswish(own), summed], dim=1) @ member["first"] + member["first_bias"])
    hidden = hidden + hardswish(hidden @ member["second"] + member["second_bias"])
    return (hidden @ member["last"] + member["last_bias"])[:, 0]


def fit(
    settings: Settings, rounds: int, start: Parameters, *, learning_rate: float = LEARNING_RATE, seed: int = 0
) -> Parameters:
    """Weights for the games that the settings deal, after so many rounds of play and learning from `start`."""
    random, weights = np.random.default_rng(seed), start
    members = [{name: torch.tensor(w[n], requires_grad=True) for name, w in weights.items()} for n in range(MEMBERS)]
    parameters = [parameter for member in members for parameter in member.values()]
    optimizer = SOAP(parameters, betas=(0.9, 0.99), weight_decay=0, precondition_frequency=50, max_precondition_dim=700)
    network, memory = compile_network(settings.encoded, weights), _Memory(rounds)
    play_round(settings, network, seed, 0, 0.0, _new_play(-1))  # compiles in this thread, where Ctrl-C is heard
    title = f"Fitting the expert to {settings.pack.name!r}"
    with Progress(title, rounds) as bar, _Player(settings, seed) as player, _one_thread():
        playing = player.start(network, 0, 0.0)
        for done in range(rounds):
            memory.add(samples := playing.result())
            bar.update(done, f"error {100 * np.abs(samples['gap']).mean():.2f} points" if len(samples) else "")
            if done + 1 < rounds:
                playing = player.start(network, done + 1, done / rounds)
            optimizer.param_groups[0]["lr"] = learning_rate * min(1, (done + 1) / _WARM_UP_ROUNDS) * (1 - done / rounds)
            for _ in range(_UPDATES_A_ROUND if len(memory.samples) else 0):
                optimizer.zero_grad()
                _loss(members, settings, network, memory.samples, memory.draw_pairs(random)).backward()
                optimizer.step()
            weights = {name: np.stack([member[name].numpy(force=True) for member in members]) for name in weights}
            network = compile_network(settings.encoded, weights)
    return weights


def _loss(members: list[Member], settings: Settings, network: Any, samples: Any, pairs: NDArray[np.int64]) -> Tensor:
    """The cross-entropy of every sample, and the squared error of the difference within each pair."""
    rows = pairs.ravel()
    inputs = [torch.from_numpy(array) for array in dense_inputs(settings, network, samples["game"], rows)]
    targets = torch.from_numpy(samples["target"][rows].clip(0, 1))
    weights = torch.from_numpy(
        np.where(samples["is_aside"][pairs[0]], _SIDE_LINE_WEIGHT, _SUCCESSOR_WEIGHT).astype("f4")
    )
    # Near its target, a cross-entropy is the squared error over twice this.
    variances = (targets * (1 - targets)).view(2, -1).mean(dim=0) + 0.03
    loss = torch.zeros(())
    for member in members:
        found = logits(member, *inputs)
        own, partners = (found.sigmoid() - targets).view(2, -1)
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


def play_round(settings: Settings, network: Any, seed: int, number: int, done: float, plays: Any = None) -> Any:
    """The SAMPLEs of one round of self-play, when a share of the fit is `done`. `plays` is from `_new_play`."""
    games, samples = Batch(settings, _SAMPLES_A_ROUND), np.zeros(_SAMPLES_A_ROUND + MOST_SAMPLES_A_GAME, SAMPLE)
    games.deal(seed, _FITTING_INDEX, number * len(games) + np.arange(len(games)))
    decay, plays = float(np.interp(done, (0, 0.5), _TRACE_DECAYS)), _new_play() if plays is None else plays
    return samples[: play_itself(new_mind(), settings.encoded.record, network, games.episodes, plays, decay, samples)]


def _new_play(most_visited: int = _POSITIONS_A_ROUND) -> Any:
    plays = np.zeros(1, PLAY)
    plays["most_visited"] = most_visited
    return plays


class _Player(ThreadPoolExecutor):
    """The thread that plays. Leaving it, as on Ctrl-C, cuts its round short."""

    def __init__(self, settings: Settings, seed: int) -> None:
        super().__init__(1)
        self._settings, self._seed, self._plays = settings, seed, _new_play()

    def start(self, network: Any, number: int, done: float) -> Future[Any]:
        return self.submit(play_round, self._settings, network, self._seed, number, done, self._plays)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._plays["most_visited"] = -1
        super().shutdown(wait, cancel_futures=cancel_futures)


class _Memory:
    """The latest samples. Old ones carry the mistakes of a younger network, and hold its values back."""

    def __init__(self, rounds: int) -> None:
        self._kept: deque[NDArray[Any]] = deque(maxlen=min(max(_FEWEST_KEPT, int(rounds * _KEPT_SHARE)), _MOST_KEPT))
        self.samples: Any = np.zeros(0, SAMPLE)

    def add(self, samples: NDArray[Any]) -> None:
        if len(samples):
            self._kept.append(samples.view(np.uint8))  # NumPy joins records a field at a time
            self.samples = np.concatenate(self._kept).view(SAMPLE)

    def draw_pairs(self, random: np.random.Generator) -> NDArray[np.int64]:
        """The places of some samples, and those of their partners. One that has none stands in for its own."""
        rows = random.integers(len(self.samples), size=_PAIRS_A_BATCH)
        return np.stack([rows, rows + self.samples["partner"][rows]])
