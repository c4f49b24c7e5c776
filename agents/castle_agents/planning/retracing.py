"""Plays games again, to find the state before each action and the chance events that followed it."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import kernel, named_for
from castle_env.engine.actions import PASS
from castle_env.engine.bits import bit, lowest
from castle_env.engine.episode import next_outcome, ready_dice
from castle_env.engine.events import LOG
from castle_env.engine.rules import make_move
from castle_env.engine.state import GAME, Phase, asked, is_decision, is_over
from castle_env.games import Batch, Positions
from castle_env.games.laps import NO_ACTION, played_last
from castle_env.games.places import Places, pack_of
from castle_env.games.turn_kernels import turn_kernels
from castle_env.turns import Turns

NOBODY = -1

_CHANCE_EVENT = np.dtype([("game", GAME), ("outcome", "i8"), ("row", "i8")], align=True)
_PICK = np.dtype([("seat", "i8"), ("action", "i8")])


class Aftermath(NamedTuple):
    """What came of the last answer of some steps."""

    events: Positions  # every chance event up to the next decision, in order
    outcomes: NDArray[np.int64]
    rows: NDArray[np.int64]  # the step that each event followed
    # These two have an entry for each step, and mean something only in a team decision.
    picked: NDArray[np.int64]  # the seat, or NOBODY if nobody rested
    picked_action: NDArray[np.int64]  # `pass` where the seat had only one way to do it


def states_before(dealt: Batch, actions: NDArray[np.int64], starts: NDArray[np.int64]) -> Batch:
    """A row for the state before each action, where game `n` takes `actions[starts[n] : starts[n + 1]]`."""
    settings, before = dealt.settings, Batch(dealt.settings, len(actions))
    game = dealt.episodes.copy(), settings.pool.places, settings.record, np.zeros(1, LOG)
    game[-1]["wanted"] = settings.is_private  # its news is read from the log
    _state_kernel(settings.turns)(*game, np.array(actions, np.int64), np.array(starts, np.int64), before.episodes)
    return before


def aftermath(before: Batch, actions: NDArray[np.int64]) -> Aftermath:
    """Follow one legal action in each game of a batch. Each must be the last answer of its step."""
    played: NDArray[np.signedinteger] = actions[:, None]
    if before.settings.is_private:
        after = before.select(np.arange(len(before)))
        after.advance(actions)
        played = played_last(after)
    played, picks = np.array(played, np.int64, order="C"), np.zeros(len(before), _PICK)
    needed, packs = 4 * len(before), before.settings.pool.places
    while True:
        events = np.zeros(needed, _CHANCE_EVENT)
        needed = _follow(before.as_open().episodes, packs, np.zeros(1, LOG), played, picks, events)
        if needed <= len(events):
            break
    events = events[:needed]
    positions = Positions(before.settings.open, events["game"])
    return Aftermath(positions, events["outcome"], events["row"], picks["seat"], picks["action"])


@cache
def _state_kernel(turns: Turns) -> Callable[..., None]:
    take_action = turn_kernels(turns).take_action

    @named_for(turns.name, kernel)
    def write_states(
        episodes: Array, packs: Places, setups: Array, logs: Array, actions: Array, starts: Array, before: Array
    ) -> None:
        for row in range(len(episodes)):
            for place in range(starts[row], starts[row + 1]):
                before[place] = episodes[row]
                take_action(episodes[row], pack_of(packs, episodes[row].game), setups[0], logs[0], actions[place])

    return write_states


@kernel
def _follow(episodes: Array, packs: Places, logs: Array, played: Array, picks: Array, events: Array) -> int:
    """Play each row's actions of the open game. Returns the number of chance events, also where some had no room."""
    written = 0
    for row in range(len(episodes)):
        episode, pick = episodes[row], picks[row]
        game = episode.game
        pack = pack_of(packs, game)
        for action in played[row]:
            if action == NO_ACTION:
                break
            pick.seat, pick.action = asked(game), action
            if action == PASS:  # if the round ends here, the engine made the last seat do it without asking
                pick.seat = NOBODY if game.phase == Phase.REST else lowest(game.waiting & ~bit(asked(game)))
            ready_dice(episode)
            ways = make_move(game, pack, logs[0], action)
            while not (is_decision(game) or is_over(game)):
                outcome = next_outcome(episode, ways)
                if written < len(events):
                    event = events[written]
                    event.game = game
                    event.outcome, event.row = outcome, row
                written += 1
                ways = make_move(game, pack, logs[0], outcome)
    return written
