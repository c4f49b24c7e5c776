"""`castle check`, as a user runs it."""

from pathlib import Path

import pytest

PACK = """\
format: 1
name: Faulty
castle: {chapters: 3}
items:
  - {name: Rag, effect: haal}
chapters:
  - name: Gaoler
    steps:
      - fight: {dice: [mihgt], atack: 2}
      - damage: {who: roller, amount: 100}
bosses:
  - name: Toll
    steps:
      - choice: [{label: Pay, pay: true}]
"""


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(source, text=None):
        if text is not None:
            Path(source).write_text(text, encoding="utf-8")
        return command("check", source)

    return run


def test_every_problem_of_a_pack_at_once(run):
    status, out, err = run("p.yml", PACK)
    assert (status, out) == (2, "")
    assert err.splitlines() == [
        "error: p.yml has 5 problems:",
        "  p.yml:5: items 'Rag', effect: unknown word 'haal' (did you mean 'heal'?)",
        "  p.yml:9: chapters 'Gaoler', steps #1, fight.dice #1: unknown word 'mihgt' (did you mean 'might'?)",
        "  p.yml:9: chapters 'Gaoler', steps #1, fight: unknown key 'atack' (did you mean 'attack'?)",
        "  p.yml:10: chapters 'Gaoler', steps #2, damage.amount: 100 is over the limit of 99",
        "  p.yml:14: bosses 'Toll', steps #1, choice: no option is free, so a party without items would be stuck; "
        "remove 'pay' from one",
    ]


def test_the_rules_that_span_a_card_or_a_pack_follow_once_their_parts_are_right(run):
    mended = PACK.replace("haal", "heal").replace("[mihgt], atack", "[might], attack").replace("100", "1")
    assert "p.yml:10: chapters 'Gaoler', steps #2, damage.who: 'roller' only means" in run("p.yml", mended)[2]
    mended = mended.replace("roller", "you").replace(", pay: true", "")
    assert "p.yml:3: castle.chapters: 3 chapters are dealt, but the pack has only 1" in run("p.yml", mended)[2]


def test_every_problem_of_a_config_at_once(run):
    status, _, err = run("c.yml", "format: 1\nstesp: 5\ngame: {health: 100}\nppo: {epochs: 0}\n")
    lines = err.splitlines()
    assert (status, len(lines)) == (2, 4)
    for number, cause in enumerate(["did you mean 'steps'", "over the limit", "at least 1"], 2):
        assert f"c.yml:{number}: " in lines[number - 1]
        assert cause in lines[number - 1]


@pytest.mark.parametrize(
    ("source", "text", "verdict"),
    [
        ("standard", None, "a valid pack"),
        ("generated:7", None, "a valid pack, 'generated:7'"),
        ("generated-small:0-2", None, "a valid pool of 3 packs"),
        ("quick", None, "a valid training config"),
        ("file", "Format: 1\nSteps: 1e3", "a valid training config: 1,000 steps"),
        ("file", "{format: 1, name: P, castle: {chapters: 0}, bosses: {name: B, copies: 2}}", "bosses 2"),
    ],
)
def test_packs_are_told_from_configs(run, source, text, verdict):
    status, out, err = run(source, text)
    assert (status, err) == (0, "")
    assert verdict in out


@pytest.mark.parametrize(
    ("source", "text", "cause"),
    [
        ("quik", None, "did you mean 'quick'"),
        ("f", "# nothing", "is empty"),
        ("f", "[1]", "a list"),
        (".", None, "folder"),
    ],
)
def test_what_is_neither(run, source, text, cause):
    status, _, err = run(source, text)
    assert status == 2
    assert cause in err
