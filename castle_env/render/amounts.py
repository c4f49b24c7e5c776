"""The amounts at stake, which the rules work out and the record does not hold."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from castle_env.compiler.decorators import kernel
from castle_env.engine.bits import lowest
from castle_env.engine.fight import mend_amount
from castle_env.engine.health import blow_to
from castle_env.engine.tally import target_of
from castle_env.packs.codes import Kind
from castle_env.packs.encoding import EncodedPack


class Amounts(NamedTuple):
    """Each is meaningful only in its own kind of step."""

    blow: int  # to the seat, after its armour
    mending: int
    mender: int  # the seat whose item mends
    tally_missing: int


def amounts_of(games: Any, encoded: EncodedPack, seat: int) -> Amounts:
    """The amounts for one seat of the first game in an array of records."""
    return Amounts(*_work_out(np.array(games), encoded.record, seat))


@kernel
def _work_out(games: Any, packs: Any, seat: int) -> tuple[int, int, int, int]:
    game, pack = games[0], packs[0]
    step = pack.steps[game.step]
    mending = mender = missing = 0
    if game.mending:
        mending, mender = mend_amount(game, pack), lowest(game.mending)
    if step.kind == Kind.TALLY:
        missing = game.tally_missing if game.tally_rollers else target_of(game, step)
    return blow_to(game, pack, seat), mending, mender, missing
