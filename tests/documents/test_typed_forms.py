"""Every way of typing or saving a pack or a config gives what the clean file gives."""

import codecs
import unicodedata

import pytest
import yaml

from castle_agents.experiments.config import load_config
from castle_env.documents import syntax
from castle_env.errors import CastleError
from castle_env.packs.loading import _parse, load_pack

PACK = """\
format: 1
name: Château
castle:
  chapters: 1
  shuffle: false
characters:
  - {name: Zoë, die: [might, might, double might, cunning, wisdom, wisdom]}
items:
  - {name: Poker, effect: second_chance, trait: might}
chapters:
  - name: Gaoler
    copies: 100
    steps:
      - fight: {dice: [might], per_player: 1, attack: 2}
      - discard: {}
bosses:
  - name: Castellan
    steps:
      - fight: {dice: [might], per_player: 1, attack: 2}
"""
CONFIG = """\
format: 1
steps: 1000000
game:
  pack: château.yaml
  characters: [Zoë]
network:
  policy: [64]
  value: [64]
  activation: tanh
ppo:
  learning_rate: 0.0003
  entropy: {start: 0.5, end: 0}
"""
KINDS = {"pack": (PACK, load_pack), "config": (CONFIG, load_config)}
FIGHT = "{dice: [might], per_player: 1, attack: 2}"


@pytest.fixture(params=["libyaml", "python"], autouse=True)
def parser(request, monkeypatch):
    _parse.cache_clear()
    if request.param == "python":
        monkeypatch.setattr(syntax, "PARSER", yaml.SafeLoader)


@pytest.fixture
def load(tmp_path):
    (tmp_path / "château.yaml").write_text(PACK, encoding="utf-8")

    def load(kind, content=None, *overrides, name="file.yaml"):
        text, loader = KINDS[kind]
        content = text if content is None else content
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return loader(tmp_path / name, *([overrides] if overrides else []))

    return load


def edited(kind, old, new):
    assert old in KINDS[kind][0]
    return KINDS[kind][0].replace(old, new, 1)


def test_the_clean_files_say_what_was_written(load):
    pack, config = load("pack"), load("config")
    assert (pack.name, pack.castle.shuffle, pack.chapters[0].copies) == ("Château", False, 100)
    assert pack.chapters[0].steps[0].fight.dice == ("might",)
    assert (config.steps, config.ppo.learning_rate, config.game.characters) == (10**6, 3e-4, ("Zoë",))


SAVED = {
    "utf-8 mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-le"),
    "utf-32": lambda text: text.encode("utf-32"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "comments": lambda text: "# first\n" + text.replace("\n", "  # why\n\t# more\n"),
    "document marks": lambda text: f"---\n{text}...\n---\n",
    "no last newline": str.rstrip,
    "pasted indentation": lambda text: text.replace("\n  ", "\n\u00a0\u00a0"),
    "pasted spaces after keys": lambda text: text.replace(": ", ":\u00a0"),
    "stray spaces": lambda text: text.replace(": ", "  :   ").replace("\n", "  \n"),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("form", SAVED)
def test_however_it_is_saved(load, kind, form):
    assert load(kind, SAVED[form](KINDS[kind][0])) == load(kind)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["file.yml", "FILE.YAML", "mon château é.yaml"])
def test_whatever_the_file_is_called(load, kind, name):
    assert load(kind, name=name) == load(kind)


@pytest.mark.parametrize(
    ("kind", "old", "new"),
    [
        *[("pack", "per_player", new) for new in ("per player", "per-player", "Per Player", "perPlayer")],
        *[("pack", "second_chance", new) for new in ("Second Chance", "second-chance", "' SECOND  chance '")],
        *[("pack", "100", new) for new in ("1e2", "1_00", "'100'", "100.0", "+100", "0100", "1000e-1")],
        *[("pack", "false", new) for new in ("No", "OFF", "'false'")],
        *[("pack", "discard: {}", new) for new in ("discard", "Discard:", "discard: {who: }")],
        ("pack", "double might", "Double-Might"),
        ("pack", "[might]", "might"),
        ("pack", "bosses:", "' BOSSES ':"),
        ("pack", "bosses:", "start:\nbosses:"),
        ("pack", "  shuffle", "  health:\n  shuffle"),
        ("pack", "  shuffle", "  health: {3: 14}\n  shuffle"),
        ("pack", "    copies", "    text: ~\n    copies"),
        ("pack", "Zoë", unicodedata.normalize("NFD", "Zoë")),
        *[("config", "learning_rate", new) for new in ("learning rate", "Learning-Rate", "' LEARNING_RATE '")],
        *[("config", "1000000", new) for new in ("1e6", "1_000_000", "'1000000'", "1,000,000", "1 000 000", "1.0E+6")],
        *[("config", "0.0003", new) for new in ("3e-4", "'3e-4'", ".0003")],
        ("config", "tanh", "' TanH '"),
        ("config", "[64]", "64"),
        ("config", "[Zoë]", "Zoë"),
        ("config", "ppo:", "evaluation:\nppo:"),
        ("config", "ppo:", "ppo:\n  epochs:"),
        ("config", "[64]\n  value: [64]", "&width [64]\n  value: *width"),
        ("config", "{start: 0.5, end: 0}", "{<<: {Start: 9, end: 0}, start: 0.5}"),
    ],
)
def test_however_it_is_typed(load, kind, old, new):
    assert load(kind, edited(kind, old, new)) == load(kind)


@pytest.mark.parametrize("use", ["*guard", "{<<: *guard}", "{<<: [{attack: 2}, *guard], Per Player: 1}"])
def test_anchors_in_a_pack(load, use):
    first, between, last = PACK.split(FIGHT)
    assert load("pack", f"{first}&guard {FIGHT}{between}{use}{last}") == load("pack")


@pytest.mark.parametrize("name", ["No", "On", "null", "1984", "1e3", "007", "1.50", "2024-01-01", "12:30", "=1+1"])
def test_a_name_stays_as_written(load, tmp_path, name):
    pack = load("pack", PACK.replace("Gaoler", name).replace("Zoë", name), name="château.yaml")
    assert pack.chapters[0].name == pack.characters[0].name == name
    assert load("config", edited("config", "Zoë", name)).game.characters == (name,)


@pytest.mark.parametrize(
    ("kind", "old", "new", "line", "cause"),
    [
        ("pack", "100", "0,5", 12, "comma in a number is ambiguous"),
        ("pack", "100", "1.000", 12, "ambiguous"),
        ("pack", "100", "1.5", 12, "not a whole number"),
        ("pack", "100", "1e9999", 12, "too large"),
        ("pack", "100", "true", 12, "not a number"),
        ("pack", "attack: 2", "attack: 2,5", 14, "comma in a number is ambiguous"),
        ("pack", "Poker", "Poker, bent", 9, "put text in quotes"),
        ("pack", "    copies", "    Name: Other\n    copies", 12, r"'Name' is repeated \(first on line 11\)"),
        ("pack", "  shuffle", "  health: {1: 3, 01: 4}\n  shuffle", 5, "is repeated"),
        ("pack", "  shuffle", "\tshuffle", 5, "a tab is used for indentation"),
        ("pack", "Gaoler", "#1", 11, "needs a value"),
        ("pack", "Gaoler", "Gaoler: the return", 11, "in quotes"),
        ("pack", "Gaoler", "!!python/name:os.getcwd ''", 11, "tag .* is not allowed"),
        ("pack", "Gaoler", "Gao\0ler", 11, "control character"),
        ("pack", "bosses:", "---\nbosses:", 17, "a second document"),
        ("pack", FIGHT, "*nowhere", 14, "undefined alias"),
        ("config", "0.0003", "0,5", 11, "comma in a number is ambiguous"),
        ("config", "0.5", "0,5", 12, "comma in a number is ambiguous"),
        ("config", "1000000", "1,000", 2, "comma in a number is ambiguous"),
        ("config", "[64]", "1,024", 7, "comma in a number is ambiguous"),
        ("config", "0.0003", ".nan", 11, "not a number"),
        ("config", "game:", "steps: 5\ngame:", 3, r"'steps' is repeated \(first on line 2\)"),
        ("config", "  value", "\tvalue", 8, "a tab is used for indentation"),
        ("config", "format", "```yaml\nformat", 1, "Markdown code fence"),
        ("config", "tanh", "tahn", 9, "did you mean 'tanh'"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(load, kind, old, new, line, cause):
    with pytest.raises(CastleError, match=rf"file\.yaml:{line}: .*{cause}") as refusal:
        load(kind, edited(kind, old, new))
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("kind", KINDS)
def test_mixed_encodings_are_not_garbled(load, kind):
    with pytest.raises(CastleError, match=r"file\.yaml:\d+: .*save it as UTF-8"):
        load(kind, KINDS[kind][0].encode() + "# é\n".encode("cp1252"))


@pytest.mark.parametrize(
    ("override", "old", "new"),
    [
        (" PPO . Learning-Rate = 1e-2 ", "0.0003", "0.01"),
        ("steps=2_000", "1000000", "2000"),
        ("steps='2e3'", "1000000", "2000"),
        ("steps=", "steps: 1000000\n", ""),
        ("network.activation=ReLU", "tanh", "relu"),
        ("network.policy=32", "[64]", "[32]"),
        ("network.policy=32,16", "[64]", "[32, 16]"),
        ("network.policy=[32, 16]", "[64]", "[32, 16]"),
        ("network.policy.0=32", "[64]", "[32]"),
        ("game.characters=Zoë, Smith", "[Zoë]", "[Zoë, Smith]"),
        ("game.characters=null", "  characters: [Zoë]\n", ""),
        ("ppo.entropy.end=0.1", "end: 0", "end: 0.1"),
        ("ppo.entropy=0.1", "{start: 0.5, end: 0}", "0.1"),
        ("evaluation.every=1e3", "ppo:", "evaluation: {every: 1000}\nppo:"),
    ],
)
def test_set_is_like_editing_the_file(load, override, old, new):
    assert load("config", None, override) == load("config", edited("config", old, new)) != load("config")


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("ppo.learning_rate=0,5", "ambiguous"),
        ("ppo.lerning_rate=1", "did you mean 'learning_rate'"),
        ("game.characters=Smiht", "did you mean 'Smith'"),
        ("ppo.epochs=0", "at least 1"),
        ("ppo.epochs", "KEY=VALUE"),
        ("ppo..epochs=1", "KEY=VALUE"),
        ("network.policy=[1", "not valid YAML"),
        ("network.policy.5=1", "not a position"),
    ],
)
def test_a_bad_set_is_named(load, override, cause):
    with pytest.raises(CastleError, match=cause) as refusal:
        load("config", None, override)
    assert f"(the override {override!r})" in str(refusal.value)
