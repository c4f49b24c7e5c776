"""The site has every page, loads nothing from another host, and does not build with a broken link."""

import re
import subprocess
import sys

import pytest

from support.manual import PAGES, ROOT

DOCS = ROOT / "docs"
# What a browser fetches unasked. A link that the reader has to click may lead anywhere.
FETCHED = r"""(?:<(?:script|img|iframe|link)\b[^>]*\b(?:src|href)=|url\(|@import\s)["']?((?:https?:)?//[^"')\s]+)"""


def build(source, site, *options):
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--conf-dir", DOCS, *options]
    return subprocess.run([*command, source, site], capture_output=True, text=True)


def test_the_readme_and_the_navigation_list_every_page():
    pages = {page.stem for page in DOCS.glob("*.md")} - {"index"} | {"tutorial", "api/index"}
    manual = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Manual")[2]
    assert set(re.findall(r"\(docs/([\w/-]+)\.", manual.replace("(CHANGELOG", "(docs/changelog"))) == pages
    assert set(re.findall(r"^[\w/-]+$", (DOCS / "index.md").read_text(encoding="utf-8"), re.MULTILINE)) == pages


@pytest.mark.slow
def test_the_site_can_be_searched_and_loads_nothing_from_another_host(tmp_path):
    built = build(DOCS, site := tmp_path / "site")
    assert built.returncode == 0, built.stderr
    assert all((site / page.relative_to(DOCS)).with_suffix(".html").exists() for page in PAGES[2:])
    assert "withregret" in (site / "searchindex.js").read_text(encoding="utf-8").lower()
    files = [*site.rglob("*.html"), *site.rglob("*.css")]
    assert [found for file in files for found in re.findall(FETCHED, file.read_text(encoding="utf-8"))] == []


@pytest.mark.slow
def test_a_broken_link_or_anchor_fails_the_build(tmp_path):
    (source := tmp_path / "docs").mkdir()
    (source / "start.md").write_text(
        "# Start\n\n[a](gone.md) [b](start.md#nowhere) [c](../lost.py) [d](start.md#start)"
    )
    built = build(source, tmp_path / "site", "--define", "root_doc=start")
    assert built.returncode != 0
    assert len(re.findall("WARNING", built.stderr)) == 3, built.stderr
    assert all(target in built.stderr for target in ("gone", "nowhere", "lost.py"))
