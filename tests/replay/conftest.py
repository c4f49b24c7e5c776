import pytest

from castle_agents.planning.solver import Solver
from castle_agents.replay.review import judged, review
from support.showing import REFERENCE, recorded


@pytest.fixture(scope="session")
def blundering():
    """A solved game of random play that has several mistakes and passes through every card."""
    solver, game = Solver(), {"pack": REFERENCE / "crossroads.yaml", "characters": ["Smith", "Tailor"]}
    reviews = (judged(review(recorded(seed, **game)), solver) for seed in range(100))
    return next(each for each in reviews if len(each.mistakes) > 2 and len(each.card_starts) > 4)
