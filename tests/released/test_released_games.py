"""The released games are frozen. A failure here is a broken promise: mend the code, never the fixtures."""

import json

import numpy as np
import pytest

from support.released import FIXTURES, PLAYTHROUGHS, SERIES, cards_digest, outcomes, seen_along


@pytest.mark.parametrize("name", PLAYTHROUGHS)
def test_every_seat_sees_and_earns_what_it_did(name):
    with np.load(FIXTURES / "playthroughs.npz") as released:
        for key, seen in seen_along(PLAYTHROUGHS[name], released[f"{name}/actions"].tolist()).items():
            np.testing.assert_allclose(seen, released[f"{name}/{key}"], rtol=0, atol=1e-5, err_msg=key, strict=True)


@pytest.mark.parametrize("name", SERIES)
def test_a_bundled_policy_plays_the_games_that_it_did(name):
    with np.load(FIXTURES / "outcomes.npz") as released:
        differing = (outcomes(*SERIES[name]) != released[name]).any(axis=1)
    # Another processor may round a network's near tie the other way.
    assert differing.mean() <= (0.01 if name.startswith("pretrained") else 0)


def test_the_bundled_packs_hold_the_cards_that_they_did():
    released = json.loads((FIXTURES / "packs.json").read_text(encoding="utf-8"))
    assert len(released) == 11
    assert {name: cards_digest(name) for name in released} == released
