"""A game with its own chance: dealing it, and playing it from one decision to the next."""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import compiled, inlined, shared, takes
from castle_env.engine import streams
from castle_env.engine.bits import first_slots
from castle_env.engine.cards import chapters_in_deck, is_boss
from castle_env.engine.events import Log
from castle_env.engine.rules import legal_actions, make_move
from castle_env.engine.state import (
    GAME,
    Game,
    PackRecord,
    Phase,
    ask,
    asked,
    everyone,
    is_decision,
    is_over,
    rolls_chapter_die,
)
from castle_env.engine.streams import STREAMS, random_below
from castle_env.packs.codes import NO_CARD
from castle_env.packs.limits import MAX_PLAYERS

Episode = Any  # EPISODE
Setup = Any  # SETUP

ANYONE = -1

EPISODE = np.dtype(
    [
        ("game", GAME),
        ("legal", "i8"),
        ("steps", "i8"),
        ("illegal_actions", "i8"),
        ("seed", "u8"),
        ("index", "i8"),
        ("number", "i8"),
        ("streams", STREAMS),
    ],
    align=True,
)

SETUP = np.dtype(
    [
        ("max_steps", "i8"),
        ("progress_reward", "f8"),
        ("chapters", "i2"),
        ("signals", "i1"),  # symbols, in the private game
        ("size_count", "i1"),
        ("sizes", "i1", MAX_PLAYERS),
        ("party", "i1", MAX_PLAYERS),  # characters, or ANYONE
        ("health", "i1", MAX_PLAYERS + 1),  # by party size
    ],
    align=True,
)

_BLANK_GAME = np.zeros(1, GAME)


@shared
@takes(1, "the deal")
def deal(episode: Episode, pack: PackRecord, setup: Setup) -> None:
    """Start the game that the episode's seed, index and number name."""
    streams.name_streams(episode.streams, episode.seed, episode.index, episode.number)
    episode.game = _BLANK_GAME[0]
    game = episode.game
    game.size = setup.sizes[random_below(episode.streams, streams.PARTY, setup.size_count)]
    game.full_health = setup.health[game.size]
    for seat in range(game.size):
        character = setup.party[seat]
        while character == ANYONE or _is_seated(game, seat, character):
            character = random_below(episode.streams, streams.PARTY, pack.character_count)
        game.character[seat], game.health[seat] = character, game.full_health
    game.length = (pack.start != NO_CARD) + setup.chapters + 1
    chapters = chapters_in_deck(game, pack)
    for word in range(len(game.chapter_deck)):
        game.chapter_deck[word] = first_slots(chapters, word)
    for word in range(len(game.item_deck)):
        game.item_deck[word] = pack.full_item_deck[word]
    ask(game, Phase.TURN, everyone(game))
    episode.legal = legal_actions(game, pack)
    episode.steps = episode.illegal_actions = 0


@inlined
def _is_seated(game: Game, seats: int, character: int) -> bool:
    seated = False
    for seat in range(seats):
        seated |= game.character[seat] == character
    return seated


@inlined
def _stream_for(game: Game) -> int:
    if game.phase == Phase.DRAW_CARD:
        return streams.BOSS if is_boss(game, game.cleared) else streams.CHAPTERS
    if game.phase == Phase.DRAW_ITEM:
        return streams.ITEMS
    if rolls_chapter_die(game):
        return streams.ENEMY_DICE
    return streams.OWN_DICE + asked(game)


@inlined
def ready_dice(episode: Episode) -> None:
    """Before each action. Every card has dice of its own, so that two policies meet the same luck on it."""
    if episode.game.phase == Phase.TURN:
        streams.restart_dice(episode.streams, episode.game.cleared)


@inlined
def next_outcome(episode: Episode, ways: int) -> int:
    return random_below(episode.streams, _stream_for(episode.game), ways)


@compiled
def play(episode: Episode, pack: PackRecord, log: Log, action: int) -> None:
    """Take a legal action, and sample chance up to the next decision or the end."""
    game = episode.game
    ready_dice(episode)
    move = action
    while True:
        moves = make_move(game, pack, log, move)
        if is_decision(game) or is_over(game):
            break
        move = next_outcome(episode, moves)
    episode.legal = moves
    episode.steps += 1


@inlined
def is_truncated(episode: Episode, setup: Setup) -> bool:
    return episode.steps >= setup.max_steps and not is_over(episode.game)


@inlined
def is_finished(episode: Episode, setup: Setup) -> bool:
    return episode.steps >= setup.max_steps or is_over(episode.game)
