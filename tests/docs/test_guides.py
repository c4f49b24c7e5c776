"""What the README, the guides and the citation repeat is the same as its source."""

import re
import shlex
import tomllib

import pytest
import yaml

from support.manual import ROOT, blocks

README, OWN_CARDS = ROOT / "README.md", ROOT / "docs/own-cards.md"


def test_the_readmes_speeds_are_those_of_the_speed_page():
    ratios = re.findall(r"\| (\d+\.\d+ \(\d+\.\d+ to \d+\.\d+\)) \|", README.read_text(encoding="utf-8"))
    measured = (ROOT / "docs/speed.md").read_text(encoding="utf-8")
    assert ratios
    assert [ratio for ratio in ratios if ratio not in measured] == []


def test_the_citation_names_this_version_and_the_licences_holder():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert (citation["version"], citation["license"]) == (project["version"], project["license"])
    assert citation["authors"][0]["name"] in (ROOT / "LICENSE").read_text(encoding="utf-8")


def test_the_algorithm_guide_quotes_its_example():
    example = [line.strip() for line in (ROOT / "examples/reinforce.py").read_text(encoding="utf-8").splitlines()]
    quoted = [line.strip() for line in "".join(blocks(ROOT / "docs/own-algorithm.md", "py")).splitlines()]
    assert quoted
    assert [line for line in quoted if line not in example] == []


def test_the_readmes_config_is_valid(command, tmp_path):
    (config := tmp_path / "my.yaml").write_text(blocks(README, "yaml")[0], encoding="utf-8")
    assert command("check", config)[0] == 0


@pytest.mark.slow
def test_the_cards_guide_prints_what_it_shows(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in zip(("cellar.yaml", "cellar_ppo.yaml"), blocks(OWN_CARDS, "yaml"), strict=True):
        (tmp_path / name).write_text(text, encoding="utf-8")
        assert command("check", name)[0] == 0
    for session in blocks(OWN_CARDS, "console"):
        typed, _, shown = session.partition("\n")
        printed = command(*shlex.split(typed)[2:])[1]
        assert re.sub(r"[\d.]+ s\)", "...)", printed) == shown
