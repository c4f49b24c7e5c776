"""The released games are frozen. A failure here is a broken promise: mend the code, never the fixtures."""

import json

import numpy as np
import pytest

from support import released
from support.released import FIXTURES, SECOND_FIXTURES, THIRD_FIXTURES

PLAYTHROUGHS = [
    pytest.param(release, module, name, game, id=f"{module.ENV_NAME}-{name}")
    for release, module, games in released.PLAYTHROUGHS
    for name, game in games.items()
]
SERIES = {
    name: (folder, play, series)
    for folder, play, listed in (
        (FIXTURES, released.outcomes, released.SERIES),
        (SECOND_FIXTURES, released.outcomes, released.UNDERCROFT_SERIES),
        (SECOND_FIXTURES, released.private_outcomes, released.PRIVATE_SERIES),
    )
    for name, series in listed.items()
}
PACK_COUNTS = {FIXTURES: 11, SECOND_FIXTURES: 13, THIRD_FIXTURES: 14}


@pytest.mark.parametrize(("release", "module", "name", "game"), PLAYTHROUGHS)
def test_every_seat_sees_and_earns_what_it_did(release, module, name, game):
    with np.load(release / "playthroughs.npz") as stored:
        for key, seen in released.seen_along(game, stored[f"{name}/actions"].tolist(), module).items():
            np.testing.assert_allclose(seen, stored[f"{name}/{key}"], rtol=0, atol=1e-5, err_msg=key, strict=True)


@pytest.mark.parametrize("name", SERIES)
def test_a_bundled_policy_plays_the_games_that_it_did(name):
    folder, play, series = SERIES[name]
    with np.load(folder / "outcomes.npz") as stored:
        differing = (play(*series) != stored[name]).any(axis=1)
    # Another processor may round a network's near tie the other way.
    assert differing.mean() <= (0.01 if name.startswith("pretrained") else 0)


@pytest.mark.parametrize("release", released.RELEASES, ids=lambda release: release.name)
def test_the_bundled_packs_hold_the_cards_that_they_did(release):
    stored = json.loads((release / "packs.json").read_text(encoding="utf-8"))
    assert len(stored) == PACK_COUNTS[release]
    assert {name: released.cards_digest(name) for name in stored} == stored
