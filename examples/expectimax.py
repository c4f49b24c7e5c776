"""A planner of your own. Its guess suits the solved task `guardroom`. From the project's folder:

castle benchmark examples.expectimax:Expectimax heuristic --pack guardroom
"""

import math
from functools import lru_cache

from castle_env.dark_castle_v1 import decode
from castle_env.games import Position, Positions

DEPTH = 3  # moves to look ahead. Rolls count too, since a fight can go on for ever without a decision


class Expectimax:
    def act_on_positions(self, positions: Positions) -> list[int]:
        return [max(here.legal_actions(), key=lambda action: value(here.child(action), DEPTH)) for here in positions]


@lru_cache(maxsize=200_000)  # many rolls lead to the same position
def value(position: Position, depth: int) -> float:
    if position.is_over:
        return float(position.won)
    if depth == 0:
        return guess(position)
    if position.is_chance:
        return sum(odds * value(position.child(outcome), depth - 1) for outcome, odds in position.chance_outcomes())
    return max(value(position.child(action), depth - 1) for action in position.legal_actions())


@lru_cache(maxsize=200_000)
def guess(position: Position) -> float:
    """A rough chance of winning: everyone's health, against what is left of the castle."""
    table = decode(position.observation())
    strength = math.prod(seat["health"] for seat in table["seats"] if seat["present"])
    danger = math.exp(0.3 * sum(table["enemy"].values()) + 0.5 * table["cards_left"])
    return strength / (strength + danger)
