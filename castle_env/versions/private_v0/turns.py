"""Signals and simultaneous team decisions. Each decision is then played as the open game's lap, so no rule changes."""

import numpy as np

from castle_env.engine.actions import PASS
from castle_env.engine.bits import bit, count, has, lowest, nth
from castle_env.engine.compiling import compiled, inlined, shared, takes
from castle_env.engine.episode import Episode, Setup, deal, play
from castle_env.engine.events import Event, Log, tell
from castle_env.engine.rules import legal_actions
from castle_env.engine.state import PackRecord, Phase, asked, everyone
from castle_env.engine.streams import below, mix
from castle_env.versions.private_v0.news import forget, take_note
from castle_env.versions.private_v0.table import PRIVATE_EPISODE, SIGNAL, TABLE
from castle_env.versions.turns import Turns

_SIGNALLED = bit(Phase.TURN) | bit(Phase.REST)
_OF_THE_TEAM = _SIGNALLED | bit(Phase.STEP_FORWARD) | bit(Phase.MEND) | bit(Phase.PAY)
_BLANK_TABLE = np.zeros(1, TABLE)
_NOBODY = -1


@inlined
def next_seat(episode: Episode) -> int:
    return lowest(episode.table.pending) if episode.table.pending else asked(episode.game)


@inlined
def asked_seats(episode: Episode) -> int:
    """Everyone who answers in this step, whether or not they have yet."""
    return episode.table.voters if episode.table.voters else bit(asked(episode.game))


@inlined
def legal_for(episode: Episode, seat: int) -> int:
    table = episode.table
    if has(table.pending, seat):
        return table.offers[seat] if table.signalling else table.offers[seat] | bit(PASS)
    return table.open_legal if not table.voters and seat == asked(episode.game) else bit(PASS)


@compiled
def _begin_step(episode: Episode, pack: PackRecord, may_signal: bool) -> None:
    game, table = episode.game, episode.table
    table.signalling = may_signal and table.symbols > 0 and has(_SIGNALLED, game.phase)
    table.voters = everyone(game) if table.signalling else game.waiting * has(_OF_THE_TEAM, game.phase)
    table.pending, lap = table.voters, game.waiting
    for seat in range(game.size):
        table.offers[seat] = table.answers[seat] = 0
        if table.signalling:
            table.offers[seat] = (bit(table.symbols) - 1) << SIGNAL
        elif has(table.voters, seat):
            game.waiting = bit(seat)
            table.offers[seat] = legal_actions(game, pack) & ~bit(PASS)
    game.waiting = lap
    episode.legal = legal_for(episode, next_seat(episode))


@compiled
def _deal(episode: Episode, pack: PackRecord, setup: Setup) -> None:
    deal(episode, pack, setup)
    episode.table = _BLANK_TABLE[0]
    episode.table.symbols, episode.table.open_legal = setup.signals, episode.legal
    _begin_step(episode, pack, True)


@inlined
def _pick(episode: Episode, among: int) -> int:
    """From a stream of its own, so that a seed deals the same castle and dice as in the open game."""
    episode.table.picks += 1
    return nth(among, below(mix(~episode.streams.key, episode.table.picks), count(among)))


@compiled
def _play(episode: Episode, pack: PackRecord, log: Log, action: int) -> None:
    table = episode.table
    play(episode, pack, log, action)
    table.played[table.played_count], table.open_legal = action, episode.legal
    table.played_count += 1


@inlined
def _settle(episode: Episode, pack: PackRecord, log: Log) -> None:
    game, table = episode.game, episode.table
    volunteers, chosen, action = 0, _NOBODY, PASS
    for seat in range(game.size):
        volunteers |= (table.answers[seat] != PASS) << seat
    if volunteers or game.phase != Phase.REST:
        chosen = _pick(episode, volunteers if volunteers else table.voters)
        action = table.answers[chosen] if volunteers else _pick(episode, table.offers[chosen])
        if count(volunteers) != 1 and count(table.voters) > 1:
            tell(log, Event.PICKED, chosen, 0, volunteers)
    # Where someone must and only one way is left, the engine takes it without asking.
    unasked = bit(chosen) if game.phase != Phase.REST and count(table.offers[chosen]) == 1 else 0
    lap = table.voters
    while lap:
        seat = asked(game)
        lap &= ~bit(seat)
        _play(episode, pack, log, action if seat == chosen else PASS)
        if seat == chosen or lap == unasked:
            break


@shared
@takes(5, "the private game's turns")
def _act(episode: Episode, pack: PackRecord, setup: Setup, log: Log, action: int) -> None:
    game, table, seat = episode.game, episode.table, next_seat(episode)
    table.actions += 1
    table.played_count = 0
    table.answers[seat], table.pending = action, table.pending & ~bit(seat)
    if table.pending:
        episode.legal = legal_for(episode, next_seat(episode))
        return
    steps, told = episode.steps, log.count
    forget(table.news, asked_seats(episode))
    if table.signalling:
        for each in range(game.size):
            table.signals[each] = table.answers[each] - SIGNAL + 1
            tell(log, Event.SIGNALLED, each, table.signals[each], 0)
    elif table.voters:
        _settle(episode, pack, log)
    else:
        _play(episode, pack, log, action)
    episode.steps = steps + 1
    take_note(table.news, game, pack, log, told)
    _begin_step(episode, pack, not table.signalling)


SIMULTANEOUS = Turns(PRIVATE_EPISODE, _deal, _act, next_seat, legal_for)
