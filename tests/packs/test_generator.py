"""Generated packs are frozen, use the whole format, and keep clear of `unseen`."""

import hashlib
import json
from collections import defaultdict
from typing import Literal, get_args, get_origin

import pytest
from pydantic import BaseModel

from castle_env.errors import CastleError
from castle_env.packs import schema
from castle_env.packs.codes import NEEDS, TRAITS, Effect
from castle_env.packs.generator import expand
from castle_env.packs.generator.cards import checksum
from castle_env.packs.generator.chance import data_file
from castle_env.packs.loading import load_pack

# Never update these. A generator that makes other packs is a new version, with new names.
DIGESTS = {
    "generated:0-19": "4e9010497cac80aa",
    "generated:1000000000-1000000029": "79f34d4ecdfc59d1",
    "generated-small:0-19": "b081be5bf4bc55c5",
    "generated-small:test": "4c1d9e43dcde4e53",
}
TEST_POOL_DIGEST = "09598b4edc4d0b6d"
# What the format has gained since version 1, as "Model.field" or "Model.field=word". A later version should use it.
LEFT_TO_A_LATER_VERSION: set[str] = set()


@pytest.fixture(scope="module")
def pools():
    return {name: [load_pack(each) for each in expand(name)] for name in DIGESTS}


def digest(packs):
    text = json.dumps([pack.model_dump(mode="json", exclude_defaults=True) for pack in packs], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def parts_of(part):
    if isinstance(part, BaseModel):
        yield part
        part = tuple(vars(part).values())
    for each in part if isinstance(part, tuple) else ():
        yield from parts_of(each)


def inside(annotation):
    yield annotation
    for argument in get_args(annotation):
        yield from inside(argument)


def rules_of(part, key=""):
    """What a card does, without its words or the order of its dice."""
    if isinstance(part, BaseModel):
        fields = type(part).model_fields
        return {k: rules_of(v, k) for k, v in part if k == "who" or (k != "label" and v != fields[k].default)}
    if isinstance(part, tuple):
        return sorted(part, key=NEEDS.index) if key in ("dice", "need") else [rules_of(each) for each in part]
    return part


@pytest.mark.parametrize("name", DIGESTS)
def test_a_name_gives_the_same_packs_for_ever(pools, name):
    assert digest(pools[name]) == DIGESTS[name]


@pytest.mark.slow
def test_the_whole_test_pool_is_frozen():
    assert digest(map(load_pack, expand("generated:test"))) == TEST_POOL_DIGEST


def test_every_key_and_word_of_the_format_is_used_or_left_to_a_later_version(pools):
    models = [each for each in vars(schema).values() if isinstance(each, type) and issubclass(each, schema.Model)]
    fields = {f"{model.__name__}.{key}": field for model in models for key, field in model.model_fields.items()}
    wanted = set(fields) | {
        f"{name}={word}"
        for name, field in fields.items()
        for part in inside(field.annotation)
        if get_origin(part) is Literal
        for word in get_args(part)
    }
    values = defaultdict(set)
    for part in parts_of(tuple(pack for pool in pools.values() for pack in pool)):
        for key, value in vars(part).items():
            name = f"{type(part).__name__}.{key}"
            values[name] |= {each for each in (value if type(value) is tuple else [value]) if isinstance(each, str)}
            if value != fields[name].default:
                values[name].add(None)
    used = {name if word is None else f"{name}={word}" for name, words in values.items() for word in words}
    assert {f"Item.effect={effect.word}" for effect in Effect} <= wanted
    used |= {"Tally.who=bystanders"}  # that would need a tally inside a tally
    assert wanted - used == LEFT_TO_A_LATER_VERSION


def test_each_full_pack_has_every_kind_of_step_and_item_and_dice_that_end_any_fight(pools):
    for pack in pools["generated:0-19"]:
        assert {item.effect for item in pack.items} == set(data_file("odds")["generated"]["effect"])
        kinds = {kind for card in pack.chapters for step in card.steps for kind, does in step if does}
        assert kinds == set(data_file("odds")["generated"]["main"])
        assert all({face.split()[-1] for face in each.die} == set(TRAITS) for each in pack.cast)


def test_no_card_of_unseen_comes_up_even_by_chance(pools):
    unseen = load_pack("unseen")
    held_out = [rules_of(card.steps) for card in unseen.chapters + unseen.bosses]
    assert set(map(checksum, held_out)) == data_file("odds")["held out"]
    words = {word.lower() for card in unseen.chapters + unseen.bosses + unseen.items for word in (card.name, card.text)}
    for pack in (pack for pool in pools.values() for pack in pool):
        assert not any(rules_of(card.steps) in held_out for card in pack.chapters + pack.bosses)
        assert not words & {
            w.lower() for card in pack.chapters + pack.bosses + pack.items for w in (card.name, card.text)
        }


@pytest.mark.parametrize("name", ["generated:7", "generated-small:7"])
def test_an_exported_pack_reads_back_equal(name, command, tmp_path):
    path = tmp_path / "mine.yaml"
    assert command("export", name, "--yaml", path)[0] == 0
    assert load_pack(path) == load_pack(name)
    assert command("export", "generated:8", "--yaml", path)[0] == 2  # the user's edits are not overwritten
    assert load_pack(path) == load_pack(name)
    status, _, errors = command("export", name)
    assert status == 2 and "--yaml FILE for a pack" in errors


def test_names_stand_for_their_seeds():
    assert expand("generated:3-5") == ["generated:3", "generated:4", "generated:5"]
    assert expand("Generated-Small: 007") == ["generated-small:7"]
    assert expand("standard") is expand("generated") is expand("C:/generated:7") is None
    for family, tests in (("generated", 200), ("generated-small", 30)):
        assert expand(f"{family}:train") == expand(f"{family}:0-999")
        assert len(set(expand(f"{family}:test")) - set(expand(f"{family}:train"))) == tests


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("generated:", "a seed such as 7"),
        ("generated:-1", "a seed such as 7"),
        ("generated:tset", "did you mean 'test'"),
        ("generated:9-2", "generated:2-9"),
        (f"generated:{2**63}", "a seed is at most"),
        ("generated:0-99999999999", "over the limit"),
        ("generated:train", "a pool of 1,000 packs, but one pack is needed here, such as generated:0"),
        ("generate:7", "did you mean 'generated:7'"),
        ("generated", "did you mean 'generated:0'"),
    ],
)
def test_a_mistaken_name_is_explained(name, message):
    with pytest.raises(CastleError, match=message):
        load_pack(name)
