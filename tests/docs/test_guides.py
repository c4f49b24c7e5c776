"""What the README, the guides and the citation repeat is the same as its source."""

import re
import shlex
import tomllib

import pytest
import yaml

from castle_agents.algorithms.registry import ALGORITHMS
from castle_agents.experiments.config_keys import keys_of
from support.manual import PAGES, ROOT, blocks

README = ROOT / "README.md"
OWN_CARDS = ROOT / "docs/packs.md"


def test_the_readmes_speeds_are_those_of_the_speed_page():
    ratios = re.findall(r"\| (\d+\.\d\d \(\d+\.\d+ to \d+\.\d+\)) \|", README.read_text(encoding="utf-8"))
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


CONFIGS = [
    pytest.param(text, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, text in enumerate(blocks(page, "yaml"))
    if page != OWN_CARDS and not text.startswith("env: castle")  # EPyMARL's, which its adapter's tests read
]


@pytest.mark.parametrize("text", CONFIGS)
def test_a_pages_config_is_valid(text, command, tmp_path):
    (config := tmp_path / "my.yaml").write_text(text, encoding="utf-8")
    status, _, err = command("check", config)
    assert status == 0, err


def test_the_page_of_config_keys_names_every_key():
    page = (ROOT / "docs/config.md").read_text(encoding="utf-8")
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", page))))
    keys = {place for algorithm in ALGORITHMS for place in keys_of(algorithm.config)}
    assert {".".join(place) for place in keys if place[-1] not in named} == set()


def test_the_cards_guide_prints_what_it_shows(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (pack,) = blocks(OWN_CARDS, "yaml")
    (tmp_path / "cellar.yaml").write_text(pack, encoding="utf-8")
    (session,) = blocks(OWN_CARDS, "console")
    typed, _, shown = session.partition("\n")
    printed = command(*shlex.split(typed)[2:])[1]
    assert re.sub(r"[\d.]+ s\)", "...)", printed) == shown
