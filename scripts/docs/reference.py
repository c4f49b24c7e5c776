"""Rewrites docs/api/, docs/commands.md and the recipes. Run it after changing a docstring, an option or a default."""

from pathlib import Path

from scripts.docs.api_pages import api_pages
from scripts.docs.command_page import command_page
from scripts.docs.recipes import recipe_table
from scripts.pages.parts import DOCS, with_parts

NOTICE = (
    "<!-- Written by scripts/docs/reference.py. Edit the docstrings or the options' help, and run that again. -->\n\n"
)


def reference_pages() -> dict[Path, str]:
    """What each page should hold."""
    pages = {DOCS / "api" / name: text for name, text in api_pages().items()} | {DOCS / "commands.md": command_page()}
    config = DOCS / "config.md"
    written = {path: NOTICE + text for path, text in pages.items()}
    return written | {config: with_parts(config, {"recipes": recipe_table()})}


if __name__ == "__main__":
    for path, text in reference_pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
        print(path)
