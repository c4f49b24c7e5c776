"""All that v0 can say. These lists are literal, so that the engine can grow and leave v0 as it is."""

from enum import IntEnum

import numpy as np

from castle_env.engine.state import Phase
from castle_env.packs.codes import Kind

ACTION_COUNT = 37  # the engine's first so many
ITEM_GROUPS = ("food", "spent", "lasting")
# In the observation's order, each with the group that its items are counted in.
EFFECTS = {
    "heal": "food",
    "ward": "spent",
    "strike": "spent",
    "reroll": "spent",
    "transmute": "spent",
    "armour": "lasting",
    "extra_die": "lasting",
    "echo": "lasting",
    "second_chance": "lasting",
    "mend": "lasting",
}


class Decision(IntEnum):
    """The places in the observation's `decision`."""

    TURN = 0
    SHARE = 1
    TRADE = 2
    MAKE_ROOM = 3
    CHOOSE = 4
    PAY = 5
    DISCARD = 6
    STEP_FORWARD = 7
    TEST = 8
    TRANSMUTE = 9
    REST = 10
    REROLL = 11
    KEEP = 12
    STRIKE = 13
    MEND = 14
    BLOW = 15


class ShownStep(IntEnum):
    """The places in the observation's `step`."""

    FIGHT = 0
    DAMAGE = 1
    HEAL = 2
    DISCARD = 3
    TEST = 4


NOT_SHOWN = -1


def _places(codes: type[IntEnum], shown: type[IntEnum]) -> np.ndarray:
    """For each of the engine's codes, the place of the same name."""
    places = np.full(max(codes) + 1, NOT_SHOWN, np.int8)
    places[[codes[each.name] for each in shown]] = list(shown)
    return places


PLACE_OF_PHASE, PLACE_OF_KIND = _places(Phase, Decision), _places(Kind, ShownStep)
# A tally shows as a test.
PLACE_OF_PHASE[[Phase.TALLY_REROLL, Phase.TALLY_STRIKE]], PLACE_OF_KIND[Kind.TALLY] = Decision.TEST, ShownStep.TEST
