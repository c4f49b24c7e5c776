from collections import Counter
from typing import get_args

from castle_env.packs.loading import load_pack
from castle_env.packs.schema import Effect, Step, Who

PACK = load_pack("standard")


def actions_in(steps):
    """Every step under a list, however deep, as (key, value)."""
    for step in steps:
        yield next((key, value) for key, value in step if value is not None)
        for option in step.choice or ():
            yield from actions_in(option.steps)
        if rolled := step.test or step.tally:
            yield from actions_in(rolled.success + rolled.failure + getattr(rolled, "shortfall", ()))


def test_it_is_as_large_as_the_box():
    counts = [sum(card.copies for card in deck) for deck in ([PACK.start], PACK.chapters, PACK.bosses, PACK.items)]
    assert counts == [1, 45, 3, 35]


def test_no_two_chapters_play_alike():
    assert len({card.steps for card in PACK.chapters}) == 45


def test_it_uses_every_effect_and_all_the_steps_and_targets_but_a_tallys():
    used = [action for card in PACK.chapters for action in actions_in(card.steps)]
    assert {key for key, _ in used} == set(Step.model_fields) - {"tally"}
    assert {value.who for _, value in used if hasattr(value, "who")} == set(get_args(Who)) - {"bystanders"}
    assert {item.effect for item in PACK.items} == set(get_args(Effect))
    assert Counter(item.hands for item in PACK.items)[2] >= 3


def test_about_half_of_the_chapters_can_fight_and_a_third_care_who_turns_them():
    cards = [list(actions_in(card.steps)) for card in PACK.chapters]
    assert 20 <= sum(any(key == "fight" for key, _ in card) for card in cards) <= 25
    assert sum(any(getattr(value, "who", "") in ("you", "others") for _, value in card) for card in cards) >= 15


def test_undercroft_has_each_mechanic_that_standard_lacks_on_several_chapters():
    pack = load_pack("undercroft")
    assert (len(pack.chapters) >= 20, len(pack.bosses)) == (True, 2)
    used = [dict(value) for card in pack.chapters for key, value in actions_in(card.steps) if hasattr(value, "who")]
    for key, value in [
        ("shortfall", None),
        ("who", "champion"),
        ("target", "weakest"),
        ("revive", None),
        ("random", True),
    ]:
        assert sum(step.get(key) == value if value else bool(step.get(key)) for step in used) >= 3, key
    assert any(step.get("penalty") for step in used)
