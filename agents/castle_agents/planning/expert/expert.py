"""The expert as a policy and as a judge."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.features import Record
from castle_agents.planning.expert.look_ahead import MEAN, SPREAD, best_action, key_of, look_ahead, new_mind
from castle_agents.planning.expert.network import compile_network
from castle_agents.planning.expert.self_play import SAMPLE, play_on
from castle_agents.planning.expert.store import weights_for
from castle_agents.planning.judge import MOVE_VALUE
from castle_agents.planning.solver.keys import Array
from castle_env.arguments import whole_number
from castle_env.compiler.decorators import inlined, kernel, takes
from castle_env.engine.actions import ACTION_COUNT
from castle_env.engine.bits import bit, has, lowest, without_lowest
from castle_env.engine.episode import EPISODE
from castle_env.engine.rules import legal_actions
from castle_env.engine.state import Game, is_decision, is_over
from castle_env.engine.streams import name_streams
from castle_env.games import Positions

DEFAULT_BUDGET = 1
MAX_BUDGET = 100_000
_NO_MOVE = -1
_KINDS_OF_GAME = 256, 8, 128  # more than any length, party size and health
_ROWS_A_CALL = 2048
_ROLLOUT_HORIZONS = 4
_LEAST_ERROR, _ERROR_SHARE = 0.005, 2.0  # the members share their data, and so some of their errors
_PRIOR_ROLLOUTS = 8  # the look-ahead's own word counts as this many

_ANSWER = np.dtype(
    [("move_value", MOVE_VALUE), ("action", "i8"), ("values", "f8", ACTION_COUNT), ("spreads", "f8", ACTION_COUNT)],
    align=True,
)
_ROLLOUTS = np.dtype([("episode", EPISODE), ("samples", SAMPLE, _ROLLOUT_HORIZONS)], align=True)


class Expert:
    name, exact = "expert", False

    def __init__(self, budget: int = DEFAULT_BUDGET, seed: int = 0) -> None:
        """`budget` is how often a close call is weighed: once by the look-ahead, and then by rollouts."""
        self.budget = whole_number("the expert's budget", budget, 1, MAX_BUDGET)
        self._seed = seed % 2**63
        self._known: dict[tuple[Any, ...], tuple[Any, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Expert, (self.budget, self._seed)

    def act_on_positions(self, positions: Positions) -> NDArray[np.int64]:
        return self._answer(positions, _NO_MOVE, self.budget - 1)["action"]

    def action_values(self, positions: Positions) -> NDArray[np.float64]:
        return self._answer(positions, _NO_MOVE, self.budget - 1)["values"]

    def two_opinions(self, positions: Positions) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        answers = self._answer(positions, _NO_MOVE, 0)
        return answers["values"], answers["values"] + answers["spreads"]

    def value_moves(self, positions: Positions, moves: NDArray[np.int64]) -> NDArray[Any]:
        """By the look-ahead alone, since whole series of games are priced."""
        return self._answer(positions, moves, 0)["move_value"]

    def _answer(self, positions: Positions, moves: Any, rollouts: int) -> NDArray[Any]:
        answers, encoded = np.zeros(len(positions), _ANSWER), positions.settings.encoded
        answers["values"] = np.nan
        games, moves = positions.games, np.array(np.broadcast_to(moves, len(positions)), np.int64)
        kinds = np.ravel_multi_index([games[name] for name in ("length", "size", "full_health")], _KINDS_OF_GAME)
        for kind in np.unique(kinds):
            deal = tuple(map(int, np.unravel_index(kind, _KINDS_OF_GAME)))
            if (key := (encoded, positions.settings.party, deal)) not in self._known:
                self._known[key] = new_mind(), compile_network(encoded, weights_for(positions.settings, *deal))
            mind, network = self._known[key]
            rows = np.flatnonzero(kinds == kind)
            # In parts, so that Ctrl-C is heard.
            for part in np.array_split(rows, min(len(rows), 1 + len(rows) * (1 + 8 * rollouts) // _ROWS_A_CALL)):
                work = np.zeros(1, _ROLLOUTS)
                _think(mind, encoded.record, network, games, moves, part, rollouts, self._seed, work, answers)
        return answers


@inlined
def _doubt(mind: Record, move: int, best: int) -> float:
    """How far the difference between two actions may be out, by how far the members disagree about it."""
    own, other = mind.moves[move].worth, mind.moves[best].worth
    value = other[MEAN]
    disagreement = 2 * abs(other[SPREAD] - own[SPREAD])
    return _LEAST_ERROR * (0.25 + 3 * value * (1 - value)) + _ERROR_SHARE * disagreement


@inlined
def _roll_out(
    mind: Record, pack: Record, network: Record, game: Game, rollouts: int, seed: int, work: Record, answer: Record
) -> None:
    """Correct the values of close actions by the gaps that follow each. All meet the same luck, not the env's."""
    best, close, untried = answer.action, 0, mind.sensible
    while untried:
        action, untried = lowest(untried), without_lowest(untried)
        behind = answer.values[best] - answer.values[action]
        if 0 < behind < _doubt(mind, action, best):
            close |= bit(action)
    name, baseline, untried, action = key_of(mind.frames[0].raw.words, 0), 0.0, close, best
    while close:
        gaps = 0.0
        for rollout in range(rollouts):
            work.episode.game = game
            name_streams(work.episode.streams, ~seed, name, rollout)
            for sample in work.samples[: play_on(mind, pack, network, work.episode, action, 0, work.samples)]:
                gaps += sample.gap
        if action == best:
            baseline = gaps
        correction = (gaps - baseline) / (rollouts + _PRIOR_ROLLOUTS)
        answer.values[action] = min(max(answer.values[action] + correction, 0), 1)
        if answer.values[action] > answer.values[answer.action]:
            answer.action = action
        if not untried:
            break
        action, untried = lowest(untried), without_lowest(untried)


@kernel
@takes(2, "the expert")
def _think(
    minds: Array,
    packs: Array,
    networks: Array,
    games: Array,
    moves: Array,
    rows: Array,
    rollouts: int,
    seed: int,
    work: Array,
    answers: Array,
) -> None:
    mind, pack = minds[0], packs[0]
    for row in rows:
        game, move, answer = games[row], moves[row], answers[row]
        if is_over(game):
            continue
        look_ahead(mind, pack, networks[0], game)
        worth, move_value = mind.frames[0].worth, answer.move_value
        if move != _NO_MOVE:
            move_value.before, move_value.after = worth[MEAN], mind.moves[move].worth[MEAN]
        if not is_decision(game):
            continue
        legal, answer.action = legal_actions(game, pack), best_action(mind)
        for action in range(ACTION_COUNT):
            if has(legal, action):
                answer.values[action] = min(mind.moves[action].worth[MEAN], worth[MEAN])
                answer.spreads[action] = mind.moves[action].worth[SPREAD]
        if rollouts:
            _roll_out(mind, pack, networks[0], game, rollouts, seed, work[0], answer)
