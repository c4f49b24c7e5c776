"""Altered and invented cards."""

import numpy as np
import pytest
import yaml

from castle_agents.algorithms.common.config import Variation
from castle_agents.algorithms.games.variation import altered_copy
from castle_agents.benchmark.evaluate import win_rate
from castle_agents.experiments.config import load_config
from castle_env.errors import CastleError
from castle_env.packs.codes import Effect
from castle_env.packs.loading import load_pack


def copy_of_standard(seed, **settings):
    return altered_copy(load_pack("standard"), Variation(**settings), seed, 0)


def test_a_varied_pack_has_the_same_cards_with_other_traits_and_numbers():
    pack = load_pack("standard")
    copy = copy_of_standard(0, nudge=1)
    assert [card.name for card in copy.chapters] == [card.name for card in pack.chapters]
    fights = [
        (old.fight, new.fight)
        for cards in zip(pack.chapters, copy.chapters, strict=True)
        for old, new in zip(cards[0].steps, cards[1].steps, strict=True)
        if old.fight
    ]
    assert all(len(old.dice) == len(new.dice) and abs(old.attack - new.attack) <= 1 for old, new in fights)
    assert any(old.dice != new.dice for old, new in fights) and any(old.attack != new.attack for old, new in fights)


def test_invented_packs_are_new_repeatable_and_about_as_hard():
    pack, copies = load_pack("standard"), [copy_of_standard(seed, invent=1, nudge=0) for seed in range(6)]
    assert copies[0] == copy_of_standard(0, invent=1, nudge=0) != copies[1]
    own = [card.steps for card in pack.chapters]
    assert np.mean([card.steps in own for copy in copies for card in copy.chapters]) < 0.05
    assert len({item.effect for copy in copies for item in copy.items}) == len([e for e in Effect if e.name != "NONE"])
    rates = [win_rate("heuristic", pack=copy, num_players=3, episodes=200).value for copy in copies]
    assert 0.15 < np.mean(rates) < 0.65


def test_invention_is_refused_where_a_die_lacks_a_trait(tiny):
    cards = tiny.with_name("cards.yaml")
    data = yaml.safe_load(cards.read_bytes())
    data["characters"] = [{"name": name, "die": ["might"] * 6} for name in "AB"]
    data["chapters"] = data["bosses"] = [{"name": "Door", "copies": 20, "steps": [{"draw": 1}]}]
    data["bosses"] = [{"name": "Gate", "steps": [{"fight": {"dice": ["might"], "attack": 1}}]}]
    cards.write_text(yaml.safe_dump(data))
    load_config(tiny, ["variation.share=0.5"])
    with pytest.raises(CastleError, match=r"variation\.invent.*never shows cunning"):
        load_config(tiny, ["variation={share: 0.5, invent: 0.5}"])
