"""The expert as a policy and as a judge."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.hashing import key_of
from castle_agents.planning.expert.look_ahead import best_action, look_ahead
from castle_agents.planning.expert.network import pack_names, turn_to
from castle_agents.planning.expert.self_play import PLAY, SAMPLE, play_on
from castle_agents.planning.expert.store import Thinkers
from castle_agents.planning.expert.vocabulary import Record
from castle_agents.planning.judge import MOVE_VALUE
from castle_agents.planning.marking import error_margin
from castle_agents.planning.solver.keys import Array
from castle_env.arguments import whole_number
from castle_env.compiler.decorators import inlined, kernel, takes
from castle_env.engine.actions import ACTION_COUNT
from castle_env.engine.bits import bit, lowest, without_lowest
from castle_env.engine.rules import legal_actions
from castle_env.engine.state import Game, is_decision, is_over
from castle_env.engine.streams import name_streams
from castle_env.games import Positions
from castle_env.games.places import Places, pack_of

DEFAULT_BUDGET = 1
MAX_BUDGET = 100_000
MAX_FITTING_ROUNDS = 100_000
UNFITTED = "unfitted"  # after `expert:`, in place of a budget
_NO_MOVE = -1
_POSITIONS_A_CALL = 500_000  # visited, after which Python gets its turn to hear Ctrl-C
_ROLLOUT_HORIZONS = 4
_PRIOR_ROLLOUTS = 8  # the look-ahead's own word counts as this many

_ANSWER = np.dtype(
    [("move_value", MOVE_VALUE), ("action", "i8"), ("values", "f8", ACTION_COUNT), ("spreads", "f8", ACTION_COUNT)],
    align=True,
)
_ROLLOUTS = np.dtype(
    [("count", "i8"), ("seed", "i8"), ("play", PLAY), ("samples", SAMPLE, _ROLLOUT_HORIZONS)], align=True
)


class Expert:
    """A `Judge` of any pack, and a policy that reads positions."""

    name, exact = "expert", False
    plans_pools = True

    def __init__(self, budget: int = DEFAULT_BUDGET, seed: int = 0, *, fitting_rounds: int | None = None) -> None:
        """`budget` is how often a close call is weighed: once by the look-ahead, and then by rollouts from `seed`.

        On a single pack whose cards are not the standard ones, it first refines its network for `fitting_rounds`.
        """
        self.budget = whole_number("the expert's budget", budget, 1, MAX_BUDGET)
        self._seed = seed % 2**63
        if fitting_rounds is not None:
            fitting_rounds = whole_number("fitting_rounds", fitting_rounds, 0, MAX_FITTING_ROUNDS)
        self._thinkers = Thinkers(fitting_rounds)

    def act_on_positions(self, positions: Positions) -> NDArray[np.int64]:
        """The best action at each decision."""
        return self._answer(positions, _NO_MOVE, self.budget - 1)["action"]

    def action_values(self, positions: Positions) -> NDArray[np.float64]:
        """The win probability after each action, with the best play from then on. NaN for an illegal action."""
        return self._answer(positions, _NO_MOVE, self.budget - 1)["values"]

    def two_opinions(self, positions: Positions) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The action values by both members of the network and by the first alone. Neither takes rollouts."""
        answers = self._answer(positions, _NO_MOVE, 0)
        return answers["values"], answers["values"] + answers["spreads"]

    def value_moves(self, positions: Positions, moves: NDArray[np.int64]) -> NDArray[Any]:
        """A MOVE_VALUE of each move, by the look-ahead alone, since whole series of games are priced."""
        return self._answer(positions, moves, 0)["move_value"]

    def _answer(self, positions: Positions, moves: Any, rollout_count: int) -> NDArray[Any]:
        answers, rollouts = np.zeros(len(positions), _ANSWER), np.zeros(1, _ROLLOUTS)
        answers["values"] = np.nan
        rollouts["count"], rollouts["seed"] = rollout_count, self._seed
        rollouts["play"]["most_visited"] = np.iinfo(np.int64).max
        games, moves = positions.games, np.array(np.broadcast_to(moves, len(positions)), np.int64)
        pool = positions.settings.pool
        packs = pool.places, pool.worked_out(pack_names)
        for rows, mind, network in self._thinkers.share_out(positions.settings, games):
            done = 0
            while done < len(rows):
                done += _think(mind, *packs, network, games, moves, rows[done:], rollouts, answers)
        return answers


@inlined
def _close_rivals(mind: Record, answer: Record) -> int:
    """The actions that fall short of the best by less than the network may be out."""
    best, close, untried = mind.moves[answer.action], 0, mind.sensible
    while untried:
        action, untried = lowest(untried), without_lowest(untried)
        own = mind.moves[action]
        if 0 < best.mean - own.mean < error_margin(best.mean, abs(best.spread - own.spread)):
            close |= bit(action)
    return close


@inlined
def _roll_out(mind: Record, pack: Record, network: Record, game: Game, rollouts: Record, answer: Record) -> None:
    """Correct the values of close actions by the gaps that follow each. All meet the same luck, not the env's."""
    best, close, play = answer.action, _close_rivals(mind, answer), rollouts.play
    name, baseline, untried, action = key_of(mind.root, 0), 0.0, close, best
    while close:
        gaps, samples = 0.0, rollouts.samples[:]
        for rollout in range(rollouts.count):
            play.episode.game = game
            name_streams(play.episode.streams, ~rollouts.seed, name, rollout)
            for sample in samples[: play_on(mind, pack, network, play, action, samples)]:
                gaps += sample.gap
        if action == best:
            baseline = gaps
        correction = (gaps - baseline) / (rollouts.count + _PRIOR_ROLLOUTS)
        answer.values[action] = min(max(answer.values[action] + correction, 0), 1)
        if answer.values[action] > answer.values[answer.action]:
            answer.action = action
        if not untried:
            break
        action, untried = lowest(untried), without_lowest(untried)


@kernel
@takes(1, "the expert")
def _think(
    minds: Array,
    places: Places,
    names: Array,
    networks: Array,
    games: Array,
    moves: Array,
    rows: Array,
    rollouts: Array,
    answers: Array,
) -> int:
    """Answer for the first of some rows of `games`, and for more until a call's work is done. Returns how many."""
    mind = minds[0]
    limit = mind.visited + _POSITIONS_A_CALL
    for done, row in enumerate(rows):
        game, move, answer = games[row], moves[row], answers[row]
        if mind.visited > limit:
            return done
        if is_over(game):
            continue
        pack = pack_of(places, game)
        turn_to(game, pack, names, networks[0])
        look_ahead(mind, pack, networks[0], game)
        if move != _NO_MOVE:
            answer.move_value.before, answer.move_value.after = mind.worth.mean, mind.moves[move].mean
        if not is_decision(game):
            continue
        legal, answer.action = legal_actions(game, pack), best_action(mind)
        while legal:
            action, legal = lowest(legal), without_lowest(legal)
            answer.values[action] = min(mind.moves[action].mean, mind.worth.mean)
            answer.spreads[action] = mind.moves[action].spread
        if rollouts[0].count:
            _roll_out(mind, pack, networks[0], game, rollouts[0], answer)
    return len(rows)
