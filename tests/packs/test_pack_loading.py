"""Finding packs and characters, and writing packs out again."""

import json
import pickle
from pathlib import Path

import jsonschema
import pytest
import yaml

from castle_agents.experiments.config import bundled_configs
from castle_agents.experiments.config_schema import Config
from castle_env.documents.json_schema import json_schema
from castle_env.errors import CastleError
from castle_env.packs.loading import BUNDLED, bundled_packs, dump_pack, find_characters, load_pack, pack_from_data
from castle_env.packs.schema import Pack

ROOT = Path(__file__).parents[2]
PACKS = [path for path in sorted((ROOT / "tests/reference").glob("*.yaml")) if path.stem != "answers"]
PACKS += sorted(BUNDLED.glob("*.yaml"))
SMALL = {"format": 1, "name": "P", "castle": {"chapters": 0}, "bosses": [{"name": "B"}]}


def published(name):
    return (ROOT / "schemas" / f"{name}.schema.json").read_text(encoding="utf-8")


def schema_errors(name, data):
    return [error.message for error in jsonschema.Draft202012Validator(json.loads(published(name))).iter_errors(data)]


def as_an_editor_reads(path):
    return json.loads(json.dumps(yaml.safe_load(path.read_text(encoding="utf-8"))))


@pytest.mark.parametrize("path", PACKS, ids=lambda path: path.stem)
def test_round_trips(path, tmp_path):
    pack = load_pack(path)
    (tmp_path / "dump.yaml").write_text(dump_pack(pack), encoding="utf-8")
    assert load_pack(tmp_path / "dump.yaml") == pack
    assert pack_from_data(json.loads(json.dumps(pack.model_dump(mode="json"))), "data") == pack
    assert Pack.model_validate(pack.model_dump()) == Pack(**dict(pack)) == pickle.loads(pickle.dumps(pack)) == pack


def test_packs_are_cached_by_content(tmp_path):
    path = tmp_path / "pack.yaml"
    path.write_text(json.dumps(SMALL), encoding="utf-8")
    assert load_pack(path) is load_pack(str(path)) is load_pack(load_pack(path))
    path.write_text(json.dumps(SMALL | {"name": "Q"}), encoding="utf-8")
    assert load_pack(path).name == "Q"


def test_bundled_packs_load_by_name():
    assert "standard" in bundled_packs()
    assert load_pack(" Standard") is load_pack("standard")
    with pytest.raises(CastleError, match="did you mean 'standard'"):
        load_pack("standrad")


@pytest.mark.parametrize(
    ("source", "cause"),
    [(ROOT, "it is a folder"), ("x" * 5000, "no such file"), ("a\0b", "no such file"), ("", "no such"), (3, "not int")],
    ids=["folder", "long", "nul", "empty", "number"],
)
def test_what_is_no_pack_file(source, cause):
    with pytest.raises(CastleError, match=cause):
        load_pack(source)


@pytest.fixture
def pack():
    return pack_from_data(SMALL | {"characters": [{"name": "Old Zoë", "die": ["might"] * 6}]}, "p")


@pytest.mark.parametrize("names", [["Smith", "Old Zoë"], "Smith,Old Zoë", " SMITH , old  zoe\u0308,"])
def test_characters_are_found_however_typed(pack, names):
    assert find_characters(pack, names) == (3, 6)


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("Smiht,old zoe", "did you mean 'Smith'.*did you mean 'Old Zoë'"),
        ("Nobody", "known: Abbot, Cook"),
        ("Smith,smith", "'Smith' is repeated"),
        ("", "1 to 4 characters, not 0"),
        ("Abbot,Cook,Miller,Smith,Tailor", "1 to 4 characters, not 5"),
        ([1], "list of names"),
        (2, "list of names"),
    ],
)
def test_bad_parties(pack, names, cause):
    with pytest.raises(CastleError, match=cause):
        find_characters(pack, names)


@pytest.mark.parametrize(("name", "model_class"), [("pack", Pack), ("config", Config)])
def test_the_published_schemas_are_current(name, model_class):
    jsonschema.Draft202012Validator.check_schema(json.loads(published(name)))
    assert json.loads(published(name)) == json.loads(json_schema(model_class)), "run scripts/pages/editor_schemas.py"


def test_the_schemas_accept_the_clean_files():
    for name, paths in (("pack", PACKS), ("config", bundled_configs().values())):
        for path in paths:
            assert schema_errors(name, as_an_editor_reads(path)) == [], path
    assert schema_errors("config", {"format": 1, "steps": "1_000", "game": {"num_players": 2}}) == []


@pytest.mark.parametrize(
    "step", [{"draw": 5}, {"draw": "x"}, {"figt": {}}, {"draw": 1, "discard": {}}, {"test": {"need": "luck"}}]
)
def test_the_pack_schema_catches_mistakes(step):
    assert schema_errors("pack", SMALL | {"bosses": [{"name": "B", "steps": [step]}]})
