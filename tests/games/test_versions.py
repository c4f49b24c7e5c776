"""Env versions as objects."""

import copy
import pickle
from typing import get_args

import numpy as np
import pytest

from castle_env import CastleError, dark_castle_v0
from castle_env.engine.state import GAME
from castle_env.games import ObservedBatch, Settings
from castle_env.packs import codes, schema
from castle_env.turns import OPEN
from castle_env.versions import V0, EnvVersion, find_version
from support.table import make_pack
from support.versions import LAYOUT, OBSERVER, SPARSE


def test_a_second_version_plays_the_same_games_and_shows_them_its_own_way():
    ours, theirs = (ObservedBatch(version, Settings(num_players=3), 16) for version in (V0, SPARSE))
    ours.deal(0, np.arange(16), 0)
    theirs.deal(0, np.arange(16), 0)
    assert ours.positions()[0] == theirs.positions()[0]
    while not ours.finished.all():
        actions = ours.masks().argmax(axis=1)
        full, sparse = ours.step(actions), theirs.step(actions)
        assert (ours.games == theirs.games).all() and (full.masks == sparse.masks[:, : len(V0.actions)]).all()
        assert SPARSE.layout.decode(sparse.observations[0]) == {
            "health": V0.layout.decode(full.observations[0])["seats"][0]["health"],
            "cleared": ours.games["cleared"][0],
            "kinds_of_item": len(ours.settings.pack.items),
        }


@pytest.mark.parametrize("version", [V0, SPARSE], ids=repr)
def test_a_version_is_stored_as_its_name(version):
    assert find_version(version.name) is pickle.loads(pickle.dumps(version)) is copy.deepcopy(version) is version
    assert len(pickle.dumps(version)) < 100


def test_the_digest_tells_layouts_apart():
    assert V0.digest == "dfd57afa99cea265" != SPARSE.digest


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(CastleError, match=r"'dark_castle_v9' is not one .*: dark_castle_v0"):
        find_version("dark_castle_v9")


def test_a_version_cannot_take_a_name_or_renumber_the_actions():
    with pytest.raises(ValueError, match="already"):
        EnvVersion(V0.name, OPEN, OPEN.actions, LAYOUT, OBSERVER, ())
    with pytest.raises(ValueError, match="not the open game's first 1"):
        EnvVersion("other_v0", OPEN, ["rest"], LAYOUT, OBSERVER, ())


def test_a_version_refuses_an_effect_that_it_does_not_know_by_name(monkeypatch):
    monkeypatch.setattr(V0, "effects", ("heal",))
    with pytest.raises(
        CastleError, match=r"dark_castle_v0 cannot play .*'Test'.* effect ward, of the item 'ward'; use"
    ):
        dark_castle_v0.env(pack=make_pack(items=["ward"]))


def test_every_effect_of_the_schema_has_a_code():
    assert set(get_args(schema.Effect)) == {effect.name.lower() for effect in codes.Effect} >= set(V0.effects)


def test_a_games_record_has_no_padding_to_tell_equal_positions_apart():
    assert sum(GAME[name].itemsize for name in GAME.names) == GAME.itemsize
