"""Hypothesis strategies for small packs that use everything the format has."""

from functools import cache
from typing import get_args

from hypothesis import strategies as st

from castle_env.packs import limits, schema
from castle_env.packs.codes import NEEDS, TRAITS
from castle_env.packs.loading import pack_from_data

traits = st.sampled_from(TRAITS)
amounts = st.sampled_from([1, 2, 3, 1, 2, 5, limits.MAX_AMOUNT])


def record(**fields):
    return st.fixed_dictionaries(fields)


@cache
def step_lists(level=1, in_test=False, in_tally=False):
    allowed = {"roller": in_test, "bystanders": in_tally}
    who = st.sampled_from([who for who in get_args(schema.Who) if allowed.get(who, True)])
    fight = record(
        dice=st.lists(traits, max_size=4),
        per_player=st.integers(0, 2),
        attack=amounts,
        who=st.sampled_from(["all", "all", "champion"]) | who,
        target=st.sampled_from(["all", "weakest"]),
        revive=st.none() | traits,
        loot=st.integers(0, limits.MAX_DRAW),
        rest=st.booleans(),
        shields=st.booleans(),
    ).filter(lambda fight: fight["dice"] or fight["per_player"])

    def inner(in_test, in_tally=in_tally):
        return step_lists(level + 1, in_test, in_tally) if level < limits.MAX_NESTING else st.just([])

    needs = st.lists(st.sampled_from(NEEDS), min_size=1, unique=True)
    options = st.lists(record(pay=st.booleans(), steps=inner(in_test)), min_size=1, max_size=limits.MAX_OPTIONS)
    lists = dict.fromkeys(("shortfall", "success", "failure"), inner(in_test, True))
    few = st.integers(1, 3)
    tally = record(who=who, need=traits, count=few, per_player=st.integers(0, 1), attempts=few, **lists)
    step = st.one_of(
        record(fight=fight),
        record(draw=st.integers(1, limits.MAX_DRAW)),
        record(damage=record(who=who, amount=amounts)),
        record(heal=record(who=who, amount=amounts)),
        record(discard=record(who=who, random=st.booleans(), penalty=st.none() | amounts)),
        *[record(tally=tally)] * (not in_tally),
        record(test=record(who=who, need=needs, attempts=st.integers(1, 3), success=inner(True), failure=inner(True))),
        record(choice=options.filter(lambda some: not all(o["pay"] for o in some)).map(lambda o: _named(o, "label"))),
    )
    return st.lists(step, min_size=level == 1, max_size=3 if level == 1 else 2)


def _named(records, key="name", prefix="No."):
    return [{key: f"{prefix} {number}", **fields} for number, fields in enumerate(records)]


def _items(effect):
    more = {"trait": traits} if effect in ("strike", "second_chance") else {}
    more |= {"amount": amounts} if effect in ("heal", "armour", "mend") else {}
    return record(effect=st.just(effect), copies=st.integers(1, 3), hands=st.sampled_from([1, 1, 2]), **more)


@st.composite
def small_packs(draw):
    """Mostly small enough to solve. Each names its party, and has two bosses and a few items to mix up."""
    cards = record(steps=step_lists(limits.MAX_NESTING - 1))
    chapters = draw(st.lists(cards, max_size=2))
    items = draw(st.lists(st.one_of(*map(_items, get_args(schema.Effect))), min_size=2, max_size=3))
    party = ["Smith", "Tailor", "Abbot"][: draw(st.sampled_from([2, 2, 3, 1]))]
    data = {
        "format": 1,
        "name": "Small",
        "castle": {"chapters": len(chapters), "health": draw(st.sampled_from([6, 5, 4])), "party": party},
        "items": _named([item | {"copies": 1} for item in items]),
        "start": {"name": "Start", "steps": [{"draw": draw(st.sampled_from([2, 3, 1]))}]},
        "chapters": _named(chapters, prefix="Chapter"),
        "bosses": _named(draw(st.lists(cards, min_size=2, max_size=2)), prefix="Boss"),
    }
    return pack_from_data(data, "generated pack")


@st.composite
def packs(draw):
    cards = record(steps=step_lists(), copies=st.integers(1, 2))
    chapters = draw(st.lists(cards, max_size=3))
    items = draw(st.lists(st.one_of(*map(_items, get_args(schema.Effect))), min_size=draw(st.sampled_from([6, 0]))))
    # Every trait on some face, or a lone fight might never end.
    die = [draw(st.sampled_from([trait, f"double {trait}"])) for trait in (*TRAITS, *(draw(traits) for _ in range(3)))]
    data = {
        "format": 1,
        "name": "Generated",
        "castle": {
            "chapters": sum(card["copies"] for card in chapters) - (bool(chapters) and draw(st.booleans())),
            "shuffle": draw(st.booleans()),
            "health": draw(st.sampled_from([12, 30, 4, 1, limits.MAX_AMOUNT])),
        },
        "characters": [{"name": "Stranger", "die": die}],
        "items": _named(items),
        "chapters": _named(chapters, prefix="Chapter"),
        "bosses": _named(draw(st.lists(cards, min_size=1, max_size=2)), prefix="Boss"),
    }
    # Most games start with items, so that the later cards meet full hands.
    start = draw(st.sampled_from([[{"draw": 4}] * 2, [{"draw": 2}], None]))
    return pack_from_data(data | ({"start": {"name": "Start", "steps": start}} if start else {}), "generated pack")
