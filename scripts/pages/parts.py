"""Rewrites the parts of the manual that commands make. Each stands between `<!-- NAME -->` and `<!-- /NAME -->`."""

import re
from pathlib import Path

from castle_agents.reports.tables import markdown_table as table
from castle_env.errors import CastleError
from castle_env.files import write_atomically

__all__ = ["DOCS", "rewrite", "table", "with_parts"]

DOCS = Path(__file__).resolve().parents[2] / "docs"


def with_parts(page: Path, parts: dict[str, str]) -> str:
    """A page's text, with these parts in place of the old ones."""
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    for name, part in parts.items():
        place = re.search(rf"<!-- {name} -->\n(.*?)<!-- /{name} -->", text, re.DOTALL)
        if not place:
            raise CastleError(f"{page}: needs the lines <!-- {name} --> and <!-- /{name} -->, to put a table between")
        text = f"{text[: place.start(1)]}\n{part.strip()}\n\n{text[place.end(1) :]}"
    return text


def rewrite(page: Path, parts: dict[str, str]) -> None:
    write_atomically(page, with_parts(page, parts).encode())
    print(page)
