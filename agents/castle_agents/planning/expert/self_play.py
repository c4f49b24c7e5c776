"""The expert playing on by itself, noting at each horizon how far the network is from its own look-ahead.

Those gaps, summed along a game, are its result with the luck taken out. They are what the network is fitted to, and
what a rollout measures.
"""

import numpy as np

from castle_agents.planning.expert.features import Record
from castle_agents.planning.expert.look_ahead import MEAN, best_action, is_horizon, look_ahead
from castle_agents.planning.expert.network import evaluate
from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import compiled, inlined, kernel, takes
from castle_env.engine.bits import count, nth
from castle_env.engine.episode import next_outcome, ready_dice
from castle_env.engine.rules import legal_actions, make_move
from castle_env.engine.state import GAME, Phase, is_decision, is_over
from castle_env.engine.streams import PARTY, random_below

SAMPLE = np.dtype(
    [
        ("game", GAME),
        ("guess", "f4"),  # the network's value
        ("gap", "f4"),  # the look-ahead's, less that
        ("target", "f4"),
        ("follows", "?"),  # from the sample before, by the best play
    ],
    align=True,
)
MOST_SAMPLES_A_GAME = 2048
_MOST_EXPLORING = 160  # in a thousand decisions
_SECOND_TRIES = 4  # most of the error lies on the last card, so that is played again


@inlined
def _below(episode: Record, limit: int) -> int:
    return random_below(episode.streams, PARTY, limit)  # free once the game is dealt


@compiled
def play_on(
    mind: Record, pack: Record, network: Record, episode: Record, move: int, exploring: int, samples: Array
) -> int:
    """Make a move and play on, until the game ends or the samples are full. Returns how many there are."""
    game, taken, follows = episode.game, 0, True
    while taken < len(samples):
        phase, cleared = game.phase, game.cleared
        ready_dice(episode)
        moves = make_move(game, pack, mind.log, move)
        if is_over(game):
            break
        at_horizon = is_horizon(phase, cleared, game)
        if at_horizon or is_decision(game):
            look_ahead(mind, pack, network, game)
        if at_horizon:
            evaluate(game, pack, network, mind.activations)
            sample = samples[taken]
            sample.game, sample.follows = game, follows
            sample.guess = (mind.activations.values[0] + mind.activations.values[1]) / 2
            sample.gap = mind.frames[0].worth[MEAN] - sample.guess
            taken, follows = taken + 1, True
        if not is_decision(game):
            move = next_outcome(episode, moves)
        elif exploring and _below(episode, 1000) < exploring:
            move = nth(moves, _below(episode, count(moves)))
            follows &= mind.moves[move].worth[MEAN] == mind.frames[0].worth[MEAN]
        else:
            move = best_action(mind)
    return taken


@inlined
def _set_targets(samples: Array, decay: float) -> None:
    later = 0.0
    for place in range(len(samples) - 1, -1, -1):
        sample = samples[place]
        sample.target = sample.guess + sample.gap + decay * later
        # An action that the network passed over is one that it tends to undervalue. That says nothing of the past.
        later = sample.gap * sample.follows + decay * later


@inlined
def _take_back(episode: Record, samples: Array) -> bool:
    """Return to the last card turned: hurt after a win, and healed after a loss so that a hard castle's end is met."""
    game, has_lost = episode.game, episode.game.phase == Phase.LOST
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
    minds: Array, packs: Array, networks: Array, episodes: Array, work: int, decay: float, samples: Array
) -> int:
    """Play dealt games until they run out, or the samples do, or `work` positions are visited. Returns the samples."""
    mind, pack, taken = minds[0], packs[0], 0
    for row in range(len(episodes)):
        episode, began = episodes[row], taken
        exploring = _below(episode, _below(episode, _MOST_EXPLORING) + 1)
        for _ in range(1 + _SECOND_TRIES):
            if taken + MOST_SAMPLES_A_GAME > len(samples) or mind.visited > work:
                return taken
            legal = legal_actions(episode.game, pack)
            first, own = nth(legal, _below(episode, count(legal))), samples[taken : taken + MOST_SAMPLES_A_GAME]
            own = own[: play_on(mind, pack, networks[0], episode, first, exploring, own)]
            _set_targets(own, decay)
            taken += len(own)
            if not _take_back(episode, samples[began:taken]):
                break
    return taken
