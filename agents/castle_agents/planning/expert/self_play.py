"""The expert playing on by itself, noting at each horizon how far the network is from its own look-ahead.

Those gaps, summed along a game, are its result with the luck taken out. They are what the network is fitted to, and
what a rollout measures.

Decisions turn on small differences between like positions, which the noise of whole games would drown. So some close
calls are also played the other way for a few horizons, with the same luck. Each position of such a *side line* has a
partner in the main line, and the difference of their targets is nearly free of noise.
"""

import numpy as np

from castle_agents.planning.expert.expectimax import is_horizon, stage_of
from castle_agents.planning.expert.look_ahead import best_action, look_ahead
from castle_agents.planning.expert.network import MEMBERS, evaluate, turn_to
from castle_agents.planning.expert.vocabulary import Record
from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import compiled, inlined, kernel, shared, takes
from castle_env.engine.bits import bit, count, lowest, nth, without_lowest
from castle_env.engine.episode import EPISODE, next_outcome, ready_dice
from castle_env.engine.rules import legal_actions, make_move
from castle_env.engine.state import GAME, Phase, is_decision, is_over
from castle_env.engine.streams import PARTY, random_below
from castle_env.games.places import Places, pack_of

SAMPLE = np.dtype(
    [
        ("game", GAME),
        ("guess", "f4"),  # the network's value
        ("gap", "f4"),  # the look-ahead's, less that
        ("later", "f4"),  # the gaps that follow, each counting less than the one before
        ("target", "f4"),
        ("partner", "i4"),  # how many samples further on it stands; 0 for none
        ("follows", "?"),  # from the sample before, by the best play
        ("is_aside", "?"),  # whether it is on a side line, with its partner in the main one
    ],
    align=True,
)
_MOST_IN_A_MAIN_LINE, _MOST_SIDE_LINES, _SIDE_LINE_LENGTH = 2048, 64, 6
MOST_SAMPLES_A_GAME = _MOST_IN_A_MAIN_LINE + _MOST_SIDE_LINES * _SIDE_LINE_LENGTH
_MOST_EXPLORING, _FORKING = 80, 250  # in a thousand decisions
_CLOSE_CALL = 0.015
_SECOND_TRIES = 4  # most of the error lies on the last card, so that is played again

_FORK = np.dtype([("episode", EPISODE), ("action", "i8"), ("sample", "i8")], align=True)
# A game that the expert plays on, and how.
PLAY = np.dtype(
    [
        ("episode", EPISODE),
        ("exploring", "i8"),  # these two are chances, in a thousand decisions
        ("forking", "i8"),
        ("most_visited", "i8"),  # it stops once its mind has visited more positions
        ("fork_count", "i8"),
        ("forks", _FORK, _MOST_SIDE_LINES),
    ],
    align=True,
)


@inlined
def _below(episode: Record, limit: int) -> int:
    return random_below(episode.streams, PARTY, limit)  # free once the game is dealt


@inlined
def _note_fork(mind: Record, play: Record, next_sample: int) -> None:
    """Keep the decision just looked at, with an action that is nearly the best, if it has one."""
    rivals, untried = 0, mind.sensible
    while untried:
        action, untried = lowest(untried), without_lowest(untried)
        if 0 < mind.worth.mean - mind.moves[action].mean < _CLOSE_CALL:
            rivals |= bit(action)
    if rivals and play.fork_count < _MOST_SIDE_LINES:
        fork = play.forks[play.fork_count]
        fork.episode, fork.sample = play.episode, next_sample
        fork.action = nth(rivals, _below(play.episode, count(rivals)))
        play.fork_count += 1


@shared
@takes(1, "the expert's rollouts")
def play_on(mind: Record, pack: Record, network: Record, play: Record, move: int, samples: Array) -> int:
    """Make a move and play on, until the game ends or the samples are full. Returns how many there are."""
    episode, taken, follows = play.episode, 0, True
    game = episode.game
    while taken < len(samples) and mind.visited <= play.most_visited:
        before = stage_of(game)
        ready_dice(episode)
        moves = make_move(game, pack, mind.log, move)
        if is_over(game):
            break
        at_horizon = is_horizon(before, game)
        if at_horizon or is_decision(game):
            look_ahead(mind, pack, network, game)
        if at_horizon:
            evaluate(mind.root, pack, network, 0, MEMBERS)
            sample = samples[taken]
            sample.game, sample.follows = game, follows
            sample.guess = (network.values[0] + network.values[1]) / 2
            sample.gap = mind.worth.mean - sample.guess
            taken, follows = taken + 1, True
        if not is_decision(game):
            move = next_outcome(episode, moves)
        elif play.exploring and _below(episode, 1000) < play.exploring:
            move = nth(moves, _below(episode, count(moves)))
            follows &= mind.moves[move].mean == mind.worth.mean
        else:
            move = best_action(mind)
            if play.forking and _below(episode, 1000) < play.forking:
                _note_fork(mind, play, taken)
    return taken


@compiled
def _set_targets(line: Array, later: float, decay: float) -> None:
    """TD(λ) targets, where `later` stands for all that follows the line. A sample's partner is the next one."""
    for place in range(len(line) - 1, -1, -1):
        sample = line[place]
        sample.later, sample.target = later, sample.guess + sample.gap + decay * later
        sample.partner, sample.is_aside = place + 1 < len(line) and line[place + 1].follows, False
        # An action that the network passed over is one that it tends to undervalue. That says nothing of the past.
        later = sample.gap * sample.follows + decay * later


@inlined
def _play_side_lines(
    mind: Record, pack: Record, network: Record, play: Record, main_length: int, decay: float, samples: Array
) -> int:
    """Add them to the main line, with which `samples` begins. Returns how many samples there are then."""
    taken, play.exploring, play.forking = main_length, 0, 0
    for number in range(play.fork_count):
        fork, length = play.forks[number], 0
        while length < min(_SIDE_LINE_LENGTH, main_length - fork.sample) and samples[fork.sample + length].follows:
            length += 1
        play.episode = fork.episode
        side = samples[taken : taken + length]
        side = side[: play_on(mind, pack, network, play, fork.action, side)]
        if not len(side):
            continue
        # Both lines take the rest from the main one, so that its noise is no part of their difference.
        _set_targets(side, 0.0 if is_over(play.episode.game) else samples[fork.sample + len(side) - 1].later, decay)
        for place in range(len(side)):
            own, other = side[place].game, samples[fork.sample + place].game
            if own.cleared != other.cleared or own.step != other.step:
                break
            side[place].partner, side[place].is_aside = fork.sample - taken, True
        taken += len(side)
    return taken


@inlined
def _take_back(episode: Record, has_lost: bool, samples: Array) -> bool:
    """Return to the last card turned: hurt after a win, and healed after a loss so that a hard castle's end is met."""
    game = episode.game
    for place in range(len(samples) - 1, -1, -1):
        if samples[place].game.phase == Phase.TURN:
            episode.game = samples[place].game
            for seat in range(game.size):
                if has_lost:
                    game.health[seat] += _below(episode, game.full_health - game.health[seat] + 1)
                else:
                    game.health[seat] -= _below(episode, game.health[seat] // 2 + 1)
            episode.streams.key += np.uint64(1)  # or the same dice would come again
            return True
    return False


@kernel
@takes(2, "the expert's self-play")
def play_itself(
    minds: Array,
    places: Places,
    names: Array,
    networks: Array,
    episodes: Array,
    plays: Array,
    decay: float,
    samples: Array,
) -> int:
    """Play dealt games until they run out, or the samples do, or the PLAY's work is done. Returns the samples."""
    mind = minds[0]
    network = networks[0]
    play = plays[0]
    taken = 0
    for row in range(len(episodes)):
        episode = episodes[row]
        pack = pack_of(places, episode.game)
        turn_to(episode.game, pack, names, network)
        exploring, earlier = _below(episode, _below(episode, _MOST_EXPLORING) + 1), samples[:0]
        for _ in range(1 + _SECOND_TRIES):
            if taken + MOST_SAMPLES_A_GAME > len(samples) or mind.visited > play.most_visited:
                return taken
            legal, own = legal_actions(episode.game, pack), samples[taken : taken + MOST_SAMPLES_A_GAME]
            first = nth(legal, _below(episode, count(legal)))
            play.episode, play.exploring, play.forking, play.fork_count = episode, exploring, _FORKING, 0
            main = own[: play_on(mind, pack, network, play, first, own[:_MOST_IN_A_MAIN_LINE])]
            _set_targets(main, 0.0, decay)
            has_lost, episode.streams = play.episode.game.phase == Phase.LOST, play.episode.streams
            taken += _play_side_lines(mind, pack, network, play, len(main), decay, own)
            if _take_back(episode, has_lost, main):
                earlier = main
            elif not _take_back(episode, has_lost, earlier):
                break
    return taken
