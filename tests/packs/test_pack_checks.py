"""The limits and rules of a pack, each from both sides."""

import pytest

from castle_env.errors import CastleError
from castle_env.packs.loading import pack_from_data

DIE = ["might", "cunning", "wisdom"] * 2
DRAW = {"draw": 1}
ROLLER = {"damage": {"who": "roller", "amount": 1}}


def load(**keys):
    return pack_from_data({"format": 1, "name": "P", "castle": {"chapters": 0}, "bosses": [{"name": "B"}]} | keys, "p")


def steps(*steps):
    return {"bosses": [{"name": "B", "steps": steps}]}


def fight(**keys):
    return steps({"fight": {"dice": ["might"], "attack": 1} | keys})


def tally(**keys):
    return {"tally": {"need": "might", "count": 1} | keys}


def item(effect="heal", **keys):
    return {"items": [{"name": "I", "effect": effect} | keys]}


def copies(count, **keys):
    return [{"name": "One"} | keys, {"name": "Rest", "copies": count - 1} | keys]


def choice(*steps, options=1):
    return {"choice": [{"label": "Go", "steps": steps}] * options}


def nested(levels):
    return DRAW if levels == 1 else choice(nested(levels - 1))


def character(die, name="Ratter"):
    return {"characters": [{"name": name, "die": die}]}


LIMITS = {
    "chapters": (512, lambda n: {"chapters": copies(n)}),
    "bosses": (32, lambda n: {"bosses": copies(n)}),
    "items": (384, lambda n: {"items": copies(n, effect="ward")}),
    "characters": (64, lambda n: {"characters": [{"name": f"C{i}", "die": DIE} for i in range(n)]}),
    "dealt": (200, lambda n: {"castle": {"chapters": n}, "chapters": copies(300)}),
    "options": (4, lambda n: steps(choice(options=n))),
    "draw": (4, lambda n: steps({"draw": n})),
    "loot": (4, lambda n: fight(loot=n)),
    "steps": (16, lambda n: steps(*[DRAW] * n)),
    "nesting": (4, lambda n: steps(nested(n))),
    "enemy dice": (32, lambda n: fight(dice=["might"] * (n - 28), per_player=7)),
    "attack": (99, lambda n: fight(attack=n)),
    "health": (99, lambda n: {"castle": {"chapters": 0, "health": n}}),
    "health by size": (99, lambda n: {"castle": {"chapters": 0, "health": {2: n}}}),
    "party size": (4, lambda n: {"castle": {"chapters": 0, "health": {n: 5}}}),
    "damage": (99, lambda n: steps({"damage": {"amount": n}})),
    "item amount": (99, lambda n: item(amount=n)),
    "hands": (2, lambda n: item(hands=n)),
    "attempts": (9, lambda n: steps({"test": {"need": "might", "attempts": n}})),
    "tally attempts": (9, lambda n: steps(tally(attempts=n))),
    "tally target": (32, lambda n: steps(tally(count=n - 28, per_player=7))),
    "penalty": (99, lambda n: steps({"discard": {"penalty": n}})),
    "name": (60, lambda n: {"name": "x" * n}),
    "text": (400, lambda n: item(text="x" * n)),
}


@pytest.mark.parametrize("what", LIMITS)
def test_a_limit_can_be_reached_but_not_passed(what):
    limit, keys = LIMITS[what]
    assert load(**keys(limit)) != load()
    with pytest.raises(CastleError, match=rf"^p: .* limit of {limit}\b[^\n]*$"):
        load(**keys(limit + 1))


@pytest.mark.slow
def test_the_limit_on_steps_in_all():
    card_steps = [choice(*[DRAW] * 16, options=4)] * 16
    cards = [{"name": f"C{number}", "steps": card_steps} for number in range(49)]
    assert len(load(chapters=cards[:48]).chapters) == 48
    with pytest.raises(CastleError, match="50,960 instructions in all is over the limit of 50,000"):
        load(chapters=cards)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"format": 2}, "reads packs of format 1, not 2"),
        ({"name": " "}, "must not be blank"),
        ({"name": None}, "needs a value"),
        ({"bosses": []}, "needs at least 1"),
        ({"castle": {"chapters": 4}, "chapters": copies(3)}, "4 chapters are dealt, but the pack has only 3"),
        ({"castle": {"chapters": 0, "health": 0}}, "castle.health: must be at least 1"),
        ({"start": {"name": "S", "copies": 2}}, "takes no copies"),
        ({"chapters": [{"name": "b"}]}, "another card is already named"),
        ({"items": [{"name": name, "effect": "ward"} for name in ("É", "e\u0301")]}, "another item is already named"),
        (character(DIE, "SMITH"), "another character is already named"),
        (character(DIE, "A, B"), "cannot hold a comma"),
        (character(DIE[:5]), "exactly 6 faces, not 5"),
        (character(["wisdom"] * 6) | fight(), "no face shows might.*'B'"),
        (character(["might", "wisdom"] * 3) | fight(per_player=1), "no face shows cunning"),
        (character(["might"] * 6) | fight(revive="wisdom"), "no face shows wisdom.*'B'"),
        (steps(tally(count=0)), "a tally needs a target"),
        (steps(tally(need="double")), "need: unknown word 'double'"),
        (steps(tally(failure=[choice(tally())])), "a tally cannot be inside another"),
        (steps(tally(shortfall=[ROLLER])), "'roller' only means"),
        (steps(tally(who="bystanders")), "'bystanders' only means"),
        (steps({"damage": {"who": "bystanders", "amount": 1}}), "'bystanders' only means"),
        (steps({"damage": {"who": "champion", "amount": 1}}), "unknown word 'champion'"),
        (steps(ROLLER), "'roller' only means"),
        (steps(choice(ROLLER)), "'roller' only means"),
        (steps({"test": {"who": "roller", "need": "might"}}), "'roller' only means"),
        (steps({"choice": [{"label": "Pay", "pay": True}]}), "no option is free"),
        (steps({"choice": []}), "needs at least 1"),
        (steps({"test": {"need": []}}), "needs at least 1"),
        (steps({}), "an instruction needs one of"),
        (steps({"dance": 1}), "unknown key 'dance'"),
        (steps(DRAW | {"discard": {}}), "draw and discard are in one instruction"),
        (steps({"draw": 0}), "at least 1"),
        (fight(dice=[]), "at least one enemy die"),
        (fight(loot=-1), "at least 0"),
        (fight(attack=0), "at least 1"),
        (item("strike"), "needs a trait"),
        (item("heal", trait="might"), "takes no trait"),
        (item("ward", amount=1), "takes no amount"),
    ],
)
def test_one_mistake_gets_one_message(keys, cause):
    with pytest.raises(CastleError, match=cause) as refusal:
        load(**keys)
    assert "\n" not in str(refusal.value)


def test_roller_reaches_into_a_choice_under_a_test():
    pack = load(**steps({"test": {"need": "might", "failure": [choice(ROLLER)]}}))
    assert pack.bosses[0].steps[0].test.failure[0].choice[0].steps[0].damage.who == "roller"


def test_a_die_may_lack_a_trait_that_no_enemy_has():
    assert load(**character(["double might"] * 6), **fight()).cast[6].die == ("double might",) * 6


@pytest.mark.parametrize(("health", "expected"), [(5, [5, 5, 5, 5]), ({"3": 9}, [18, 18, 9, 12])])
def test_health_is_filled_in_for_every_party_size(health, expected):
    assert load(castle={"chapters": 0, "health": health}).castle.health == dict(enumerate(expected, 1))


def test_a_transmute_can_give_an_enemy_any_trait_so_every_die_needs_all_three():
    pack = {
        "format": 1,
        "name": "Stuck",
        "castle": {"chapters": 0},
        "characters": [{"name": "Ox", "die": ["double might"] * 6}],
        "bosses": [{"name": "Wall", "steps": [{"fight": {"dice": ["might"], "attack": 1}}]}],
    }
    assert pack_from_data(pack, "stuck").name == "Stuck"
    with pytest.raises(CastleError, match="no face shows cunning"):
        pack_from_data(pack | {"items": [{"name": "Glass", "effect": "transmute"}]}, "stuck")
