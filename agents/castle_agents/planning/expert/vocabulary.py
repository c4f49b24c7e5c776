"""The rows of the value network's first layer: which token stands for what.

The party has one set of rows, and each seat another. Both begin with rows that every pack has. After those, each step,
card, item and character of the pack has its own, so a network belongs to one pack.
"""

from typing import Any

import numpy as np

from castle_env.engine.dice import is_double, meets, trait_of
from castle_env.engine.state import Phase
from castle_env.packs.codes import DIE_SIDES, NEEDS, TRAIT_COUNT, Kind, Who
from castle_env.packs.encoding import EncodedPack
from castle_env.packs.limits import MAX_BOSSES, MAX_CHAPTERS, MAX_CHARACTERS, MAX_ITEMS, MAX_NESTING, MAX_PLAYERS
from castle_env.packs.schema import STANDARD_CHARACTERS

Record = Any

# A count has a row for each value below its limit, and larger values share the last.
DEPTHS, HEALTHS, DICE, BLOWS, RESTS, FEW = 32, 32, 8, 12, 4, 10
PHASES = int(Phase.TALLY_REROLL)  # the rarer ones, from here on, share the last row
STEP_ROWS = 2048  # a pack with more steps shares rows between them
_CAST = len(STANDARD_CHARACTERS) + MAX_CHARACTERS


class _Rows:
    """Hands out rows in order."""

    def __init__(self, first: int = 0) -> None:
        self.count = first

    def take(self, rows: int = 1) -> int:
        """Returns the first of them."""
        self.count += int(rows)
        return self.count - int(rows)


_party = _Rows()
ALWAYS = _party.take()
SIZE = _party.take(MAX_PLAYERS)
CARDS_AHEAD = _party.take(DEPTHS)
PHASE = _party.take(PHASES)
ITEMS_TO_DRAW = _party.take(FEW)
DICE_TO_ROLL = _party.take(FEW)
ATTEMPTS = _party.take(FEW)
ENEMY_DICE = _party.take(TRAIT_COUNT * DICE)
FEWEST_BLOWS_LEFT = _party.take(BLOWS)
NEXT_FEWEST_BLOWS_LEFT = _party.take(BLOWS)
ROUNDS_BY_TRAIT = _party.take(TRAIT_COUNT)
ROUNDS = _party.take()
DAMAGE_TO_COME = _party.take()
ATTACK = _party.take()
MAY_REST = _party.take()
SHIELDS_WORK = _party.take()
LOOT = _party.take()
SHARE_AHEAD = _party.take()
NEARNESS_OF_END = _party.take()
PARTY_HITS = _party.take(TRAIT_COUNT)
FIGHTER_HITS = _party.take(TRAIT_COUNT)
LEAST_RESERVE = _party.take()
TOTAL_RESERVE = _party.take()
GREATEST_PERIL = _party.take()
NEXT_GREATEST_PERIL = _party.take()
COMMON_PARTY_ROWS = _party.count

# Only a pack with a tally has these, and one more for each seat.
_tally = _Rows()
TALLY_MISSING = _tally.take(FEW)
TALLY_ATTEMPTS = _tally.take(FEW)
TALLY_ROUNDS = _tally.take()
TALLY_PERIL = _tally.take()

_seat = _Rows()
HEALTH = _seat.take(HEALTHS)
RESERVE = _seat.take(HEALTHS)  # health and food
BLOWS_LEFT = _seat.take(BLOWS)
RESTS_TO_A_BLOW = _seat.take(RESTS)
ROLLER = _seat.take(2 * MAX_NESTING)  # at each level: whether it rolls, and whether it has yet to
HEALTH_SHARE = _seat.take()
RESERVE_AMOUNT = _seat.take()
FRAILTY = _seat.take()
IS_YOU = _seat.take()
HARM = _seat.take()
HARM_SHARE = _seat.take()
USEFUL_HITS = _seat.take()
BLOW = _seat.take()
IS_SHELTERED = _seat.take()
IS_BYSTANDER = _seat.take()
ODDS = _seat.take()
ODDS_IF_ASKED = _seat.take()
IS_ASKED = _seat.take()
DAMAGE_IF_ASKED = _seat.take()
PERIL = _seat.take()
COMMON_SEAT_ROWS = _seat.count

MOST_PARTY_ROWS = COMMON_PARTY_ROWS + 1 + STEP_ROWS + MAX_CHAPTERS + 2 * (MAX_ITEMS + 1) + _tally.count
MOST_SEAT_ROWS = COMMON_SEAT_ROWS + _CAST + MAX_ITEMS + 2

_DIE = np.dtype([("shows", "f4", TRAIT_COUNT), ("doubles", "f4", TRAIT_COUNT), ("odds", "f4", 1 << len(NEEDS))])
# Where a pack's own rows start, and what can be worked out about it beforehand.
VOCABULARY = np.dtype(
    [
        *((name, "i4") for name in ("step", "drawn", "chapter_deck", "item_deck", "tally", "party_rows")),
        *((name, "i4") for name in ("character", "held", "tallying", "seat_rows")),
        ("dice", _DIE, _CAST),
        ("step_rows", "i2", STEP_ROWS),  # counted from `step`
        ("names_you", "i1", 1 + MAX_CHAPTERS + MAX_BOSSES),  # by card: whether it matters who turned it
    ],
    align=True,
)


def vocabulary_of(encoded: EncodedPack) -> Record:
    """The VOCABULARY of a pack."""
    vocabulary, pack, items = np.zeros(1, VOCABULARY)[0], encoded.pack, len(encoded.items) + 1
    steps = encoded.record[0]["steps"][: len(encoded.sources)]
    # The look-ahead never stops at the end of a card or the head of a branch, so they share the row of no card.
    is_met = ~np.isin(steps["kind"][:STEP_ROWS], (Kind.END, Kind.BRANCH))
    vocabulary["step_rows"][: len(is_met)] = is_met.cumsum() * is_met
    has_tally = (steps["kind"] == Kind.TALLY).any()

    party = _Rows(COMMON_PARTY_ROWS)
    vocabulary["step"], vocabulary["drawn"] = party.take(1 + is_met.sum()), party.take(items)
    vocabulary["chapter_deck"], vocabulary["item_deck"] = party.take(len(pack.chapters)), party.take(items)
    vocabulary["tally"], vocabulary["party_rows"] = party.take(_tally.count * has_tally), party.count
    seat = _Rows(COMMON_SEAT_ROWS)
    vocabulary["character"], vocabulary["held"] = seat.take(len(pack.cast)), seat.take(items)
    vocabulary["tallying"], vocabulary["seat_rows"] = seat.take(has_tally), seat.count

    is_aimed = np.isin(steps["kind"], (Kind.FIGHT, Kind.DAMAGE, Kind.HEAL, Kind.DISCARD, Kind.TEST, Kind.TALLY))
    vocabulary["names_you"][steps["card"][is_aimed & np.isin(steps["who"], (Who.YOU, Who.OTHERS, Who.CHAMPION))]] = True
    for die, faces in zip(vocabulary["dice"], encoded.record[0]["characters"]["die"][: len(pack.cast)], strict=False):
        for face in faces.tolist():
            die["shows"][trait_of(face)] += 1 / DIE_SIDES
            die["doubles"][trait_of(face)] += is_double(face) / DIE_SIDES
            die["odds"] += [meets(face, need) / DIE_SIDES for need in range(len(die["odds"]))]
    return vocabulary
