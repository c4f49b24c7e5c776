"""A planner that tries each legal action on clones of the game, and lets the heuristic play on from there.

A rollout stops at the end of the card, where the expert's network takes over: a whole game's dice would drown the
difference between two actions. All actions meet the same luck, which comes from the planner's own generator.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.network import MEMBERS, evaluate, pack_names, turn_to
from castle_agents.planning.expert.store import Thinkers
from castle_agents.planning.playouts import SCRATCH, Array, heuristic_action, is_at_turn
from castle_agents.planning.solver.keys import RAW_GAME
from castle_agents.policies.heuristic.weights import as_record, tuned_weights
from castle_env.arguments import whole_number
from castle_env.compiler.decorators import inlined, kernel, takes
from castle_env.engine.actions import ACTION_COUNT, EAT
from castle_env.engine.bits import bit, has, lowest
from castle_env.engine.episode import EPISODE, play
from castle_env.engine.state import Phase, is_over, is_trading
from castle_env.engine.streams import mix, name_streams
from castle_env.games import Batch
from castle_env.games.places import Places, estimates_of, pack_of
from castle_env.versions import V0

DEFAULT_BUDGET = 128
MAX_BUDGET = 1_000_000
_EATING = 1 << EAT | 1 << EAT + 1
_ROUND = 8  # rollouts between looks at which actions are still in the running
_DROP_AT, _SWITCH_AT = 1.5, 1.0  # in standard errors of the difference from the heuristic's action

_WORK = np.dtype(
    [
        ("clone", EPISODE),
        ("raw", RAW_GAME),
        ("scratch", SCRATCH),
        ("sums", "f8", ACTION_COUNT),
        ("squares", "f8", ACTION_COUNT),
    ],
    align=True,
)


@inlined
def _margin(work: Any, action: int, rollouts: int, errors: float) -> float:
    """An action's mean gain over the heuristic's, plus some standard errors."""
    mean = work.sums[action] / rollouts
    return mean + errors * np.sqrt(max(work.squares[action] / rollouts - mean**2, 0.0) / rollouts)


@inlined
def _value_of_clone(work: Any, pack: Any, network: Any) -> float:
    if is_over(work.clone.game):
        return 1.0 if work.clone.game.phase == Phase.WON else 0.0
    work.raw.game = work.clone.game
    evaluate(work.raw, pack, network, 0, MEMBERS)
    return (network.values[0] + network.values[1]) / 2


@kernel
@takes(2, "the search")
def _plan(
    episodes: Array,
    packs: Places,
    names: Array,
    setups: Array,
    weights: Array,
    rows: Array,
    networks: Array,
    works: Array,
    budget: int,
    seed: int,
    chosen: Array,
) -> None:
    work = works[0]
    clone = work.clone
    for row in rows:
        episode = episodes[row]
        pack = pack_of(packs, episode.game)
        estimates = estimates_of(packs, episode.game)
        turn_to(episode.game, pack, names, networks[0])
        usual = heuristic_action(episode, pack, estimates, weights[0], work.scratch)
        rivals = episode.legal & ~bit(usual)
        if episode.game.phase == Phase.BLOW or episode.game.phase == Phase.TRADE:
            rivals &= ~_EATING  # food never does more good sooner, whatever the network guesses
        # Between cards, what is decided shows on the next one.
        depth = episode.game.cleared + 1 + (is_trading(episode.game) and episode.game.step > 0)
        # Named by the game and step, so that a result does not depend on which games share a batch.
        name = mix(mix(episode.index, episode.number), episode.steps)
        for action in range(ACTION_COUNT):
            work.sums[action] = work.squares[action] = 0.0
        rollouts = 0
        while rivals and rollouts < budget:
            baseline, untried, action = 0.0, rivals, usual
            while True:
                work.clone = episode
                name_streams(clone.streams, ~seed, name, rollouts)  # the game's own streams are overwritten unread
                move = action
                while True:
                    play(clone, pack, work.scratch.log, move)
                    if is_at_turn(clone, setups[0], depth):
                        break
                    move = heuristic_action(clone, pack, estimates, weights[0], work.scratch)
                value = _value_of_clone(work, pack, networks[0])
                if action == usual:
                    baseline = value
                work.sums[action] += value - baseline
                work.squares[action] += (value - baseline) ** 2
                if not untried:
                    break
                action = lowest(untried)
                untried &= ~bit(action)
            rollouts += 1
            if rollouts % _ROUND == 0 and rollouts > _ROUND:
                for action in range(ACTION_COUNT):
                    if has(rivals, action) and _margin(work, action, rollouts, _DROP_AT) <= 0:
                        rivals &= ~bit(action)
        chosen[row], best = usual, 0.0
        for action in range(ACTION_COUNT):
            if has(rivals, action) and _margin(work, action, rollouts, -_SWITCH_AT) > best:
                chosen[row], best = action, _margin(work, action, rollouts, -_SWITCH_AT)


class SearchPolicy:
    plans_pools = True

    def __init__(self, budget: int = DEFAULT_BUDGET, seed: int = 0) -> None:
        """`budget` is the most rollouts for each legal action at each decision."""
        self.budget = whole_number("the search budget", budget, 1, MAX_BUDGET)
        self._seed = seed % 2**63
        self._weights = as_record(tuned_weights())
        self._thinkers = Thinkers(fitting_rounds=0)

    def plan(self, batch: Batch) -> NDArray[np.int64]:
        settings = batch.settings
        chosen = np.empty(len(batch), np.int64)
        game = batch.episodes, V0.places(settings.pool), settings.pool.worked_out(pack_names), settings.record
        for rows, _, network in self._thinkers.share_out(settings, batch.games):
            _plan(*game, self._weights, rows, network, np.zeros(1, _WORK), self.budget, self._seed, chosen)
        return chosen
