"""The five kinds of decision that regret is split by."""

import numpy as np

from castle_env.engine.state import Phase

PHASES_OF_KIND = {
    "resting": (Phase.REST,),
    "giving": (Phase.SHARE, Phase.TRADE, Phase.MAKE_ROOM, Phase.PAY, Phase.DISCARD),
    "using": (
        *(Phase.TEST, Phase.TRANSMUTE, Phase.REROLL, Phase.KEEP, Phase.STRIKE, Phase.MEND, Phase.BLOW),
        *(Phase.TALLY_REROLL, Phase.TALLY_STRIKE),
    ),
    "choosing": (Phase.CHOOSE, Phase.STEP_FORWARD),
    "turning": (Phase.TURN,),
}
KINDS = tuple(PHASES_OF_KIND)
_KIND_NUMBERS = {phase: KINDS.index(kind) for kind, phases in PHASES_OF_KIND.items() for phase in phases}
KIND_OF_PHASE = np.array([_KIND_NUMBERS.get(Phase(phase), -1) for phase in range(len(Phase))])  # -1: no decision
