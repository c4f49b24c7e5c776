"""What has happened since the last decision. It is kept beside the game, for whoever wants to tell the story."""

from enum import IntEnum
from typing import Any

import numpy as np

from castle_env.compiler.decorators import inlined

Log = Any  # LOG
LOG_SIZE = 512


class Event(IntEnum):
    """Each has a seat, a `what` and an `amount`. The comments give the last two."""

    TURNED = 0  # card
    CLEARED = 1  # card
    CHOSE = 2  # the option's row
    STEPPED_FORWARD = 3
    HURT = 4  # -, health lost
    HEALED = 5  # -, health gained
    DREW = 6  # item
    GAVE = 7  # item, recipient
    DISCARDED = 8  # item
    PAID = 9  # item
    SPENT = 10  # item
    ENEMY_APPEARED = 11  # the fight's row
    ENEMY_DIE = 12  # trait
    TRANSMUTED = 13  # old trait, new trait
    RESTED = 14
    ROUND_BEGAN = 15
    ROLLED = 16  # face
    ROLLED_AND_HIT = 17  # face, dice that fell
    KEPT_AND_HIT = 18  # face, dice that fell
    SHIELDED = 19
    EXTRA_DIE = 20  # trait, dice that fell
    SECOND_CHANCE = 21  # the new face
    STRUCK = 22  # trait
    ENEMY_FELL = 23
    TESTED = 24  # the test's row
    PASSED = 25
    FAILED = 26
    WON = 27
    LOST = 28
    # What all can see of a blow or a cure, where health is private.
    AIMED = 29  # the step's row, the seats
    MENDED = 30
    FALLEN_DIE = 31  # trait, whether it stands again
    TALLYING = 32  # the tally's row, the rollers
    ROLLED_AND_COUNTED = 33  # face, symbols
    KEPT_AND_COUNTED = 34  # face, symbols
    TALLIED = 35  # the rollers, symbols missing
    TALLY_FAILED = 38
    # The private game's own.
    SIGNALLED = 36  # symbol
    PICKED = 37  # -, the seats that volunteered


ENTRY = np.dtype([("what", "i4"), ("event", "i1"), ("seat", "i1"), ("amount", "i2")], align=True)
# A ring: where more happens than it holds, the latest entries stay.
LOG = np.dtype([("count", "i8"), ("wanted", "?"), ("entries", ENTRY, LOG_SIZE)], align=True)


@inlined
def tell(log: Log, event: Event, seat: int, what: int, amount: int) -> None:
    if log.wanted:
        entry = log.entries[log.count % LOG_SIZE]
        entry.event, entry.seat, entry.what, entry.amount = event, seat, what, amount
        log.count += 1
