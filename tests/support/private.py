"""Private games, set up by hand or played at random."""

import numpy as np

from castle_env import dark_castle_private_v0 as private
from castle_env.engine.events import Event
from castle_env.render.log import entries_of
from support.table import PARTY, make_pack

# What a seat lives through itself: its dice, its wounds, and the items that it draws or loses. Not what they achieve.
OWN_ROLLS = (Event.ROLLED, Event.ROLLED_AND_HIT, Event.ROLLED_AND_COUNTED)
OWN = (Event.EXTRA_DIE, Event.SECOND_CHANCE, Event.HURT, Event.HEALED, Event.DREW, Event.DISCARDED, Event.SPENT)
# What lies open on the table, and an observation gives only as features or counts.
OPEN_TO_ALL = (
    Event.TURNED,
    Event.CHOSE,
    Event.PASSED,
    Event.FAILED,
    Event.ROUND_BEGAN,
    Event.TALLYING,
    Event.ENEMY_APPEARED,
)


def random_actions(masks, generator):
    return (masks * (1 + generator.random(masks.shape))).argmax(axis=-1)


def experience(match, observer):
    """The facts on which a seat's text may depend, beside its observations and its own action."""
    facts = [int(match.batch.games[0]["step"])]
    for event, seat, what, amount in entries_of(match.log):
        if event in OPEN_TO_ALL:
            facts.append((event, seat, what))
        elif seat == observer and event in (*OWN_ROLLS, *OWN):
            facts.append(
                ("roll" if event in OWN_ROLLS else event, what, amount * (event in (Event.HURT, Event.HEALED)))
            )
        elif event == Event.GAVE and observer in (seat, amount):
            facts.append(what)
    return tuple(facts)


class Party:
    """A Parallel env on hand-written cards, with full health 10. Seats and actions go by number and name."""

    def __init__(self, *cards, players=3, signals=0, seed=0, items=(), **more):
        pack = make_pack(*cards, items=items, boss="damage: {who: you, amount: 1}")
        self.env = private.parallel_env(pack=pack, characters=PARTY[:players], signals=signals, strict=True, **more)
        self.views, self.infos = self.env.reset(seed=seed)

    @property
    def game(self):
        return self.env.batch.games[0]

    @property
    def legal(self):
        masks = (view["action_mask"] for view in self.views.values())
        return [{private.ACTIONS[action] for action in np.flatnonzero(mask)} for mask in masks]

    def sees(self, seat):
        return private.decode(self.views[f"player_{seat}"])

    def do(self, *names):
        actions = {f"player_{seat}": private.ACTIONS.index(name) for seat, name in enumerate(names)}
        self.views, self.rewards, *_, self.infos = self.env.step(actions)
        return self

    def alone(self, seat, name):
        return self.do(*(name if each == seat else "pass" for each in range(len(self.views))))
