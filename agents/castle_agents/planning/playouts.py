"""Whole games of `random` or `heuristic` inside compiled code, for benchmarks, search and balancing."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.policies.heuristic.deciding import decide
from castle_agents.policies.heuristic.weights import Weights, as_record, tuned_weights
from castle_env.arguments import one_of
from castle_env.compiler.decorators import inlined, takes
from castle_env.compiler.threads import Threads, threaded
from castle_env.engine.bits import count, nth
from castle_env.engine.episode import Episode, Setup, is_finished, play
from castle_env.engine.events import LOG
from castle_env.engine.state import PackRecord, Phase, asked
from castle_env.engine.streams import below, mix
from castle_env.games import Batch
from castle_env.games.places import Places, estimates_of, pack_of
from castle_env.packs.limits import MAX_DEALT
from castle_env.versions import V0
from castle_env.versions.v0.estimates import Estimates
from castle_env.versions.v0.layout import VIEW
from castle_env.versions.v0.observation import look

Array = Any
Scratch = Any  # SCRATCH

POLICIES = ("random", "heuristic")
TO_THE_END = MAX_DEALT + 2
SCRATCH = np.dtype([("seen", VIEW), ("log", LOG)], align=True)
_RANDOM_POLICY = 1 << 62  # sets its numbers apart from the game's own streams


@inlined
def heuristic_action(
    episode: Episode, pack: PackRecord, estimates: Estimates, weights: Weights, scratch: Scratch
) -> int:
    # The heuristic is written once, against the observation. Here that is one scratch record that stays in cache.
    look(episode.game, pack, estimates, asked(episode.game), scratch.seen)
    return decide(scratch.seen, episode.legal, weights)


@inlined
def is_at_turn(episode: Episode, setup: Setup, depth: int) -> bool:
    """Whether a playout stops here: at the end, or on deciding who turns a card once `depth` are cleared."""
    return is_finished(episode, setup) or (episode.game.cleared >= depth and episode.game.phase == Phase.TURN)


@threaded
@takes(1, "the playouts")
def _play_out(
    thread: int,
    first: int,
    stop: int,
    episodes: Array,
    packs: Places,
    setups: Array,
    weights: Array,
    scratches: Array,
    at_random: bool,
    depth: int,
) -> None:
    scratch = scratches[thread]
    for row in range(first, stop):
        episode = episodes[row]
        pack = pack_of(packs, episode.game)
        estimates = estimates_of(packs, episode.game)
        while not is_at_turn(episode, setups[0], depth):
            if at_random:
                luck = mix(episode.streams.key, _RANDOM_POLICY + episode.steps)
                action = nth(episode.legal, below(luck, count(episode.legal)))
            else:
                action = heuristic_action(episode, pack, estimates, weights[0], scratch)
            play(episode, pack, scratch.log, action)


def play_out(
    batch: Batch,
    policy: str = "heuristic",
    *,
    depth: int = TO_THE_END,
    num_threads: int = 1,
    weights: dict[str, float] | None = None,
) -> NDArray[np.bool_]:
    """Play a batch's games on from where they stand, and return which are won.

    With `depth`, each stops once that many cards are cleared and it is being settled who turns the next.
    """
    at_random = one_of("policy", policy, POLICIES) == "random"
    settings = batch.settings
    shared = batch.episodes, V0.places(settings.pool), settings.record, as_record(weights or tuned_weights())
    with Threads(num_threads) as threads:
        threads.run(_play_out, (*shared, np.zeros(num_threads, SCRATCH), at_random, depth), len(batch))
    return batch.games["phase"] == Phase.WON
