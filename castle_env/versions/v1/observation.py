"""What a seat sees: v0's observer writes its own fields, and this writes the rest."""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined, shared, takes
from castle_env.compiler.vectors import add, copy, local_copy, scale
from castle_env.engine.bits import has
from castle_env.engine.episode import Episode
from castle_env.engine.state import INBOX_SIZE, Game, PackRecord, Phase, is_trading, seat_after
from castle_env.packs.codes import BETWEEN_CARDS, NO_ITEM, Kind
from castle_env.packs.encoding import WORD_BITS
from castle_env.packs.limits import MAX_DRAW, MAX_PLAYERS
from castle_env.versions.v0 import observation as v0
from castle_env.versions.v0.estimates import Estimates
from castle_env.versions.v1.estimates import GROUP_SLOTS, SUBSETS
from castle_env.versions.v1.layout import CHAPTER_DECK_SIZE, HIGHS, PILE_SIZE, SCALES

View = Any  # LAYOUT.view

_GROUPS_A_WORD = WORD_BITS // GROUP_SLOTS


@inlined
def observe(episode: Episode, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    """Write a seat's observation."""
    v0.look(episode.game, pack, estimates, seat, view)
    _look_further(episode.game, pack, estimates, seat, view)
    scale(view.values, view.values, SCALES, HIGHS)


@inlined
def observe_all(episode: Episode, pack: PackRecord, estimates: Estimates, views: Any) -> None:
    for seat in range(len(views)):
        observe(episode, pack, estimates, seat, views[seat])


@inlined
def observe_state(episode: Episode, pack: PackRecord, estimates: Estimates, state: View) -> None:
    """One seat's observation lacks nothing, so the global state is the first seat's."""
    observe(episode, pack, estimates, 0, state)


@shared
@takes(1, "what v1 adds to the observation")
def _look_further(game: Game, pack: PackRecord, estimates: Estimates, seat: int, view: View) -> None:
    only_loot_is_left = is_trading(game) or game.phase == Phase.DRAW_ITEM
    copy(view.terms.values, estimates[BETWEEN_CARDS if only_loot_is_left else game.step].terms)
    copy(view.ahead.values, estimates[game.step].ahead)
    view.fallen = game.to_draw if game.fighters and game.phase != Phase.ENEMY_DIE else 0
    view.tally_missing, view.tally_attempts, view.depth = game.tally_missing, game.tally_attempts, game.cleared
    _show_decks(game, pack, estimates, view)
    copy(view.drawn.values, estimates[game.drawn[1]].pile)
    for place in range(2, MAX_DRAW):
        add(view.drawn.values, view.drawn.values, estimates[game.drawn[place]].pile)
    for place in range(MAX_PLAYERS):
        shown = view.more_seats[place]
        copy(shown.values, estimates[NO_ITEM].pile)  # zeros
        if place < game.size:
            _show_seat(game, pack, estimates, seat_after(game, seat, place), shown)


@inlined
def _row_of_sum(deck: Any, group: int) -> int:
    """Where the sum is kept of those slots in one group that are still in the deck."""
    place = np.uint64(group)
    word = np.uint64(deck[place // np.uint64(_GROUPS_A_WORD)])
    subset = word >> (place % np.uint64(_GROUPS_A_WORD) * np.uint64(GROUP_SLOTS)) & np.uint64(SUBSETS - 1)
    return place * np.uint64(SUBSETS) + subset  # type: ignore[return-value]


@inlined
def _show_decks(game: Game, pack: PackRecord, estimates: Estimates, view: View) -> None:
    # Each sum starts as that of an empty subset.
    chapters = local_copy(estimates[0].chapter_sums, CHAPTER_DECK_SIZE)
    for group in range((pack.chapter_count + GROUP_SLOTS - 1) // GROUP_SLOTS):
        add(chapters, chapters, estimates[_row_of_sum(game.chapter_deck, group)].chapter_sums)
    copy(view.chapter_deck.values, chapters)
    items = local_copy(estimates[0].item_sums, PILE_SIZE)
    for group in range((estimates[0].item_slot_count + GROUP_SLOTS - 1) // GROUP_SLOTS):
        add(items, items, estimates[_row_of_sum(game.item_deck, group)].item_sums)
    copy(view.item_deck.values, items)


@inlined
def _show_seat(game: Game, pack: PackRecord, estimates: Estimates, seat: int, shown: Any) -> None:
    shown.first, shown.chances_used = seat == 0, game.chances_taken[seat]
    shown.tallying, shown.mending = has(game.tally_rollers, seat), has(game.mending, seat)
    held = estimates[game.hands[seat, 0]].item_fingerprint + estimates[game.hands[seat, 1]].item_fingerprint
    shown.own_fingerprint = estimates[game.character[seat]].die_fingerprint + held
    for slot in range(INBOX_SIZE):
        if game.inbox[seat, slot] == NO_ITEM:
            break
        shown.incoming_fingerprint += estimates[game.inbox[seat, slot]].item_fingerprint
    step = pack.steps[game.step]
    for level in range(step.level + (step.kind == Kind.TEST and game.attempts > 0)):
        shown.roller = shown.roller / 2 + (game.roller[level] == seat)
        shown.yet_to_roll = shown.yet_to_roll / 2 + has(game.to_roll[level], seat)
