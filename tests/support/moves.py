"""The tests' one kernel. It has a file to itself because any edit to the file compiles it again."""

from castle_env.compiler.decorators import kernel
from castle_env.engine.rules import make_move


@kernel
def advance(episodes, packs, logs, move):
    """Take an action or a chance outcome. Returns the legal actions, or the number of outcomes, that come next."""
    return make_move(episodes[0].game, packs[0], logs[0], move)
