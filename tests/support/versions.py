"""A second env version. It shows a seat little, and knows every effect that the engine has."""

from typing import get_args

import numpy as np

from castle_env.engine.actions import MEANINGS
from castle_env.engine.compiling import inlined
from castle_env.packs.schema import Effect
from castle_env.versions import EnvVersion, Observer
from castle_env.versions.layout import Field, Layout


def count_items(tables):
    return np.array([len(tables.items)], np.float32)


@inlined
def observe(game, pack, estimates, seat, view):
    view.health, view.cleared, view.kinds_of_item = game.health[seat], game.cleared, estimates[0]


LAYOUT = Layout([Field("health", "", 99), Field("cleared", "", 202), Field("kinds_of_item", "", 384)])
OBSERVER = Observer(count_items, observe)
SPARSE = EnvVersion("sparse_v0", MEANINGS, LAYOUT, OBSERVER, get_args(Effect))
