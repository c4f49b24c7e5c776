"""The expert playing on by itself, noting at each horizon how far the network is from its own look-ahead.

Those gaps, summed along a game, are its result with the luck taken out. They are what the network is fitted to, and
what a rollout measures.
"""

import numpy as np

from castle_agents.planning.expert.features import Record
from castle_agents.planning.expert.look_ahead import MEAN, best_action, is_horizon, look_ahead
from castle_agents.planning.expert.network import evaluate
from castle_agents.planning.solver.keys import Array
from castle_env.engine.bits import count, nth
from castle_env.engine.compiling import compiled, inlined, kernel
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
_REVIVALS = 2


@inlined
def _below(episode: Record, limit: int) -> int:
    return random_below(episode.streams, PARTY, limit)  # free once the game is dealt


@compiled
def play_on(
    mind: Record, pack: Record, network: Record, episode: Record, move: int, exploring: int, samples: Array
) -> int:
    """Make a move and play on, until the game ends or the samples are full. Returns how many there are."""
    game, taken, follows = episode.game, 0, False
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
        later = sample.gap + decay * later
        sample.target = sample.guess + later
        later *= sample.follows


@inlined
def _revive(episode: Record, samples: Array) -> bool:
    """Take a lost game back to its last turn, healed, so that the end of a hard castle is learnt too."""
    game = episode.game
    for place in range(len(samples) - 1, -1, -1):
        if game.phase == Phase.LOST and samples[place].game.phase == Phase.TURN:
            episode.game = samples[place].game
            for seat in range(game.size):
                game.health[seat] = game.full_health - _below(episode, game.full_health * 3 // 4 + 1)
            episode.streams.key += np.uint64(1)  # or the same dice would come again
            return True
    return False


@kernel
def play_itself(
    minds: Array, packs: Array, networks: Array, episodes: Array, work: int, decay: float, samples: Array
) -> int:
    """Play dealt games until they run out, or the samples do, or `work` positions are visited. Returns the samples."""
    mind, pack, taken = minds[0], packs[0], 0
    for row in range(len(episodes)):
        episode = episodes[row]
        exploring = _below(episode, _below(episode, _MOST_EXPLORING) + 1)
        for _ in range(1 + _REVIVALS):
            if taken + MOST_SAMPLES_A_GAME > len(samples) or mind.visited > work:
                return taken
            legal = legal_actions(episode.game, pack)
            first, own = nth(legal, _below(episode, count(legal))), samples[taken : taken + MOST_SAMPLES_A_GAME]
            own = own[: play_on(mind, pack, networks[0], episode, first, exploring, own)]
            _set_targets(own, decay)
            taken += len(own)
            if not _revive(episode, own):
                break
    return taken
