"""A policy of your own. From the project's folder: castle benchmark examples.own_policy:Cautious random heuristic"""

import numpy as np

from castle_env.dark_castle_v1 import ACTIONS, decode


class Cautious:
    """The weakest prisoner rests, the strongest turns the card, and an item is used as soon as it can be."""

    def act(self, observations: np.ndarray, masks: np.ndarray) -> list[int]:
        return [self.choose(decode(seen), mask) for seen, mask in zip(observations, masks, strict=True)]

    def choose(self, table: dict, mask: np.ndarray) -> int:
        healths = [seat["health"] for seat in table["seats"] if seat["present"]]  # one's own comes first
        wishes = ["eat", "strike", "ward", "take", "give_offered"]
        if healths[0] == min(healths) < table["full_health"] / 2:
            wishes.append("rest")
        if healths[0] == max(healths):
            wishes += ["turn_card", "step_forward"]
        legal = np.flatnonzero(mask).tolist()
        return next((action for wish in wishes for action in legal if ACTIONS[action].startswith(wish)), legal[0])
