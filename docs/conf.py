"""Sphinx's settings for the site that `make docs` builds. The order of its pages is in index.md."""

import re
import tomllib
from pathlib import Path

from sphinx.application import Sphinx

ROOT = Path(__file__).resolve().parents[1]

project = html_title = "Dark Castle"
release = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
copyright = "The dark-castle-env contributors"

extensions = ["myst_nb", "sphinx_copybutton"]
exclude_patterns = ["**/.ipynb_checkpoints", "runs"]
myst_heading_anchors = 4  # as on GitHub, so that one link serves both
smartquotes = False  # which would set an option's two hyphens as a dash
nb_execution_mode = "off"  # the tutorial is committed with its outputs
nb_merge_streams = True

html_theme = "furo"
html_theme_options = {"top_of_page_buttons": []}
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_use_index = False


def include_top_files(app: Sphinx, page: str, source: list[str]) -> None:
    """The README and the changelog are pages too, with their links made relative to this folder."""
    if name := {"index": "README.md", "changelog": "CHANGELOG.md"}.get(page):
        text = (ROOT / name).read_text(encoding="utf-8")
        source[0] = re.sub(r"\]\((?!https?:|#)", "](../", text).replace("](../docs/", "](") + "\n" + source[0]
    source[0] = source[0].replace("../CHANGELOG.md)", "changelog.md)")


def list_api_pages(app: Sphinx, page: str, source: list[str]) -> None:
    """The pages that the API reference's index links to stand under it. In the file, this list would be noise."""
    if page == "api/index":
        names = re.findall(r"^\| \[.*?\]\((\w+)\.md\)", source[0], re.MULTILINE)
        source[0] += "\n".join(["", "```{toctree}", ":hidden:", "", *names, "```"])


def setup(app: Sphinx) -> None:
    app.connect("source-read", include_top_files)
    app.connect("source-read", list_api_pages)
