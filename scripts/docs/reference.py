"""Rewrites docs/api/ and docs/commands.md. Run it after changing a public docstring or a command's option."""

from pathlib import Path

from scripts.docs.api_pages import api_pages
from scripts.docs.command_page import command_page
from scripts.pages.parts import DOCS

NOTICE = (
    "<!-- Written by scripts/docs/reference.py. Edit the docstrings or the options' help, and run that again. -->\n\n"
)


def reference_pages() -> dict[Path, str]:
    """What each page should hold."""
    pages = {DOCS / "api" / name: text for name, text in api_pages().items()} | {DOCS / "commands.md": command_page()}
    return {path: NOTICE + text for path, text in pages.items()}


if __name__ == "__main__":
    for path, text in reference_pages().items():
        path.write_text(text, encoding="utf-8", newline="\n")
        print(path)
