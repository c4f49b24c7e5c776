"""The manual's samples run, its commands parse, and its links lead somewhere."""

import re
import shlex

import pytest
import typer

from castle_agents.commands.app import app
from support.manual import PAGES, ROOT, blocks
from support.table import make_pack


def name_of(page):
    return page.relative_to(ROOT).as_posix().removeprefix("docs/")


def pages_with(language):
    return pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, language)], ids=name_of)


@pages_with("python")
def test_a_pages_python_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "sample"}
    for number, sample in enumerate(blocks(page, "python"), 1):
        exec(compile(sample, f"{page.name}, sample {number}", "exec"), names)


@pages_with("sh")
def test_a_pages_commands_use_options_and_scripts_that_exist(page):
    commands = typer.main.get_command(app).commands
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line, comments=True) or [""]
        if program == "castle" and not words[0].startswith("-"):
            known = {flag for option in commands[words[0]].params for flag in (*option.opts, *option.secondary_opts)}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= {"--help", *known}, line
        elif program == "python" and words[0].startswith(("scripts/", "examples/")):
            assert (ROOT / words[0]).exists(), line


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_pages_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text(encoding="utf-8")):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings], target


def test_each_kind_of_card_in_the_pack_manual_loads():
    cards = re.findall(r"\| `(\[\{.*)` \|$", (ROOT / "docs/packs.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert len(make_pack(*cards).chapters) == 8
