"""A second env version. It shows a seat little, and knows every effect that the engine has."""

from typing import get_args

import numpy as np

from castle_env.compiler.decorators import inlined
from castle_env.engine.bits import nth
from castle_env.packs.schema import Effect
from castle_env.turns import OPEN
from castle_env.versions import EnvVersion, Observer
from castle_env.versions.layout import Field, Layout


def count_items(encoded):
    return np.array([len(encoded.items)], np.float32)


@inlined
def observe(episode, pack, estimates, seat, view):
    game = episode.game
    view.health, view.cleared, view.kinds_of_item = game.health[seat], game.cleared, estimates[0]


@inlined
def observe_seats(episode, pack, estimates, seats, views):
    for place in range(len(views)):
        observe(episode, pack, estimates, nth(seats, place), views[place])


@inlined
def observe_state(episode, pack, estimates, state):
    observe(episode, pack, estimates, 0, state)


LAYOUT = Layout([Field("health", "", 99), Field("cleared", "", 202), Field("kinds_of_item", "", 384)])
OBSERVER = Observer(count_items, observe, observe_seats, LAYOUT, observe_state)
SPARSE = EnvVersion("sparse_v0", OPEN, OPEN.actions, LAYOUT, OBSERVER, get_args(Effect))
