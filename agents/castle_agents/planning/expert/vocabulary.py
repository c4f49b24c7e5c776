"""The rows of the value network's first layer: which token stands for what.

The party has one set of rows, and each seat another. Both begin with *common* rows, which mean the same on every pack.
In a network that has read a pack, a row follows for each of its steps, cards, items and characters. In the weights, the
rows follow that those are made of.
"""

from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined
from castle_env.engine.state import Phase
from castle_env.packs.codes import NEEDS, TRAIT_COUNT
from castle_env.packs.limits import MAX_BOSSES, MAX_CHAPTERS, MAX_CHARACTERS, MAX_ITEMS, MAX_NESTING, MAX_PLAYERS
from castle_env.packs.schema import STANDARD_CHARACTERS

Record = Any

# A count has a row for each value below its limit, and larger values share the last.
DEPTHS, HEALTHS, DICE, BLOWS, RESTS, FEW, WOUNDS = 20, 24, 8, 12, 4, 10, 5
PHASES = int(Phase.TALLY_REROLL)  # the rarer ones, from here on, share the last row
KINDS, WHOS, EFFECTS = 12, 7, 10  # those that the shipped weights know
STEP_ROWS = 4096  # a pack with more steps shares rows between them
USUAL_HITS = 4 / 9  # of each trait, in one roll of the average die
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
TALLY_MISSING = _party.take(FEW)
TALLY_ATTEMPTS = _party.take(FEW)
TALLY_ROUNDS = _party.take()
TALLY_PERIL = _party.take()
SHORTFALLS_TO_COME = _party.take()
FAILURE_TO_COME = _party.take()
DUEL_TO_COME = _party.take()
FULL_HEALTH = _party.take()
TOLL_AHEAD = _party.take()
MEAN_MARGIN = _party.take()
LEAST_MARGIN = _party.take()
TOLL_IN_DOUBTS = _party.take()
CERTAINTY = _party.take()
MEAN_SAFETY = _party.take()
LEAST_SAFETY = _party.take()
STEPS = COMMON_PARTY_ROWS = _party.count

# The columns of a toll. The first four are the harm to each such prisoner. Other health is shared out over the party.
_toll = _Rows()
TO_YOU = _toll.take()
TO_OTHERS = _toll.take()
TO_CHOSEN = _toll.take()
TO_ROLLER = _toll.take()
BY_TRAIT = _toll.take(TRAIT_COUNT)  # the harm of fights, by the enemy's dice
BLOWS_TAKEN = _toll.take()
SPREAD = _toll.take()  # grows with the square of a blow
AT_STAKE = _toll.take()  # between passing and failing
HEALING = _toll.take()
RESTING = _toll.take()
ITEMS_GAINED = _toll.take()
ITEMS_LOST = _toll.take()
NET = _toll.take()  # all of it as health lost
DESCRIBED_COLUMNS = _toll.count
YOUR_STAKES = _toll.take(TRAIT_COUNT)  # the health that hangs on YOU's die showing each trait
TOLL_COLUMNS = _toll.count

_item = _Rows()
EFFECT = _item.take(EFFECTS)
TWO_HANDS = _item.take()
MORE_HEALING = _item.take()
MORE_ARMOUR = _item.take()
MORE_MENDING = _item.take()
STRUCK_TRAIT = _item.take(TRAIT_COUNT)
REROLLED_TRAIT = _item.take(TRAIT_COUNT)

KIND = _party.take(KINDS)
WHO = _party.take(WHOS)
IS_NESTED = _party.take()
ENDS_CARD = _party.take()
STRIKES_WEAKEST = _party.take()
REVIVES = _party.take()
AT_RANDOM = _party.take()
OWN_TOLL = _party.take(DESCRIBED_COLUMNS)
LATER_TOLL = _party.take(DESCRIBED_COLUMNS)
FAILURE_TOLL = _party.take(DESCRIBED_COLUMNS)
A_CHAPTER = _party.take()
CHAPTER_TOLL = _party.take(DESCRIBED_COLUMNS)
BOSS_TOLL = _party.take(DESCRIBED_COLUMNS)
NEAR_BOSS_TOLL = _party.take(DESCRIBED_COLUMNS)
DRAWN_ITEM = _party.take(_item.count)
ITEM_IN_DECK = _party.take(_item.count)
PARTY_INPUTS = _party.count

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
IS_TALLYING = _seat.take()
HEALTH_LOST = _seat.take(WOUNDS)
YOUR_HARM = _seat.take()
DIE_EDGE = _seat.take()  # the health that this die saves on this card, beside the average one
ARMOUR_SAVES = _seat.take()
CHARACTERS = COMMON_SEAT_ROWS = _seat.count

SHOWS = _seat.take(TRAIT_COUNT)
DOUBLES = _seat.take(TRAIT_COUNT)
HELD_ITEM = _seat.take(_item.count)
SEAT_INPUTS = _seat.count

# These hold a pack's rows, and also the weights of a network that has its own for each of them.
MOST_PARTY_ROWS = PARTY_INPUTS + 1 + STEP_ROWS + MAX_CHAPTERS + 2 * (MAX_ITEMS + 1) + 2
MOST_SEAT_ROWS = SEAT_INPUTS + _CAST + MAX_ITEMS + 1

TOKENS = np.dtype([("count", "i8"), ("rows", "i4", 56), ("weights", "f4", 56)], align=True)
_DIE = np.dtype([("shows", "f4", TRAIT_COUNT), ("doubles", "f4", TRAIT_COUNT), ("odds", "f4", 1 << len(NEEDS))])
# Where a pack's rows start, and what can be worked out about it beforehand for a party of one size.
VOCABULARY = np.dtype(
    [
        *((name, "i4") for name in ("drawn", "chapter_deck", "item_deck", "boss", "party_rows", "held", "seat_rows")),
        ("mean_chapter", "f4", TOLL_COLUMNS),
        ("mean_boss", "f4", TOLL_COLUMNS),
        ("boss_variance", "f4"),  # of their net tolls
        ("dice", _DIE, _CAST),
        ("names_you", "i1", 1 + MAX_CHAPTERS + MAX_BOSSES),  # by card: whether it matters who turned it
        ("step_rows", "i2", STEP_ROWS),  # counted from STEPS
        ("own", "f4", (STEP_ROWS, TOLL_COLUMNS)),  # a step's toll
        ("later", "f4", (STEP_ROWS, TOLL_COLUMNS)),  # that of the rest of its card
        ("party_meanings", TOKENS, MOST_PARTY_ROWS),
        ("seat_meanings", TOKENS, MOST_SEAT_ROWS),
    ],
    align=True,
)


@inlined
def add_token(tokens: Record, row: int, weight: float) -> None:
    """A token without weight is left out."""
    place = np.uint64(tokens.count)
    tokens.rows[place] = row
    tokens.weights[place] = weight
    tokens.count += weight != 0
