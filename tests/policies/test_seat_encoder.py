"""Each score belongs to its action: moving a seat, an item or an option moves the score with it."""

import numpy as np
import pytest

from castle_agents.networks import seat_encoder
from castle_agents.networks.weights_file import Layer
from castle_env.versions import V0

ACTIONS, NAMES = V0.actions, V0.layout.names


@pytest.fixture
def layers():
    generator = np.random.default_rng(0)
    return {
        name: Layer(generator.normal(size=(outputs, inputs)) / inputs**0.5, generator.normal(size=outputs))
        for name, (inputs, outputs) in seat_encoder.layer_sizes(V0, seat_encoder.EncoderWidths(8, 6)).items()
    }


@pytest.fixture
def seen():
    return dict(zip(NAMES, np.random.default_rng(1).random(len(NAMES)), strict=True))


def scores(seen, layers):
    values = seat_encoder.encode(V0, np.array([[seen[name] for name in NAMES]]), layers, np.tanh, np)[1]
    return dict(zip(ACTIONS, values[0], strict=True))


def swapped(table, pairs):
    def partner(name):
        for one, other in (*pairs, *map(reversed, pairs)):
            if one in name:
                return name.replace(one, other)
        return name

    return {name: table.get(partner(name), value) for name, value in table.items()}


@pytest.mark.parametrize(
    ("fields", "actions"),
    [
        ([("seats[1]", "seats[3]")], [("_to_1", "_to_3")]),
        ([("hands[0]", "hands[1]")], [("_first", "_second")]),
        ([("branches[0]", "branches[2]"), ("branch_odds.1", "branch_odds.3")], [("option_1", "option_3")]),
    ],
)
def test_scores_follow_what_their_actions_name(layers, seen, fields, actions):
    layers["table"].weight[:] = 0  # the one layer that reads items and options by place
    before, after = scores(seen, layers), scores(swapped(seen, fields), layers)
    assert after == pytest.approx(swapped(before, actions))
    assert after != pytest.approx(before)


def test_only_a_seat_that_has_yet_to_answer_is_a_rival(layers, seen):
    layers["seat"].weight[:, NAMES.index("seats[0].waiting") - NAMES.index("seats[0].present")] = 0
    before, after = scores(seen, layers), scores(seen | {"seats[2].waiting": 0}, layers)
    assert [name for name in ACTIONS if after[name] > before[name]] == ["turn_card", "rest", "step_forward"]


def test_an_item_on_its_way_is_read_as_one_that_is_held(layers, seen):
    held, sent, absent = (
        scores(seen | {"seats[1].kit.armour": kit, "seats[1].incoming.armour": incoming}, layers)
        for kit, incoming in ((1, 0), (0, 1), (0, 0))
    )
    assert sent == pytest.approx(held)
    assert sent != pytest.approx(absent)
