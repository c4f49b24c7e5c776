"""Finds a pack by name or path, and reads it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from castle_env.documents import document_from_data, dump_document, parse_document
from castle_env.documents.text import MAX_FILE_BYTES, read_text
from castle_env.documents.words import fold_keyword, fold_name, quote, suggest, suggest_or_list
from castle_env.errors import CastleError
from castle_env.packs.generator import POOLS, generate
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.schema import Pack

BUNDLED = Path(__file__).parent / "bundled"

PackSource = str | os.PathLike[str] | Pack


def bundled_packs() -> list[str]:
    """The names of the packs that come with the package, in alphabetical order."""
    return sorted(path.stem for path in BUNDLED.glob("*.yaml"))


def load_pack(source: PackSource) -> Pack:
    """Read and check a pack.

    Args:
        source: A bundled pack's name, a generated one's such as `generated:7`, a YAML file, or a loaded pack.

    Returns:
        The pack. It is cached by the file's content, so an edit is noticed.

    Raises:
        CastleError: If there is no such pack, or it has mistakes. The message lists them by line.
    """
    if isinstance(source, Pack):
        return source
    if not isinstance(source, str | os.PathLike):
        raise CastleError(f"a pack is a bundled name or a path, not {type(source).__name__}")
    if isinstance(source, str) and (generated := generate(source)):
        return generated
    path = _find(source)
    return _parse(read_text(path), path)


def _find(source: str | os.PathLike[str]) -> str:
    # The functions of os.path answer False where those of Path raise, as for a name that is too long.
    path, names = os.fspath(source), bundled_packs()
    if path in names and isinstance(source, str):
        return str(BUNDLED / f"{path}.yaml")
    if os.path.exists(os.path.expanduser(path)):  # noqa: PTH110, PTH111
        return path
    for name in names:
        if fold_keyword(name) == fold_keyword(path):
            return str(BUNDLED / f"{name}.yaml")
    near = [*names, *(path + suffix for suffix in (".yaml", ".yml") if os.path.isfile(path + suffix))]  # noqa: PTH113
    near += [f"{family}:{path.partition(':')[2] or 0}" for family in POOLS]
    raise CastleError(
        f"{path or quote(path)}: no such file, and no bundled pack has that name{suggest(path, near)}; "
        f"the bundled packs are: {', '.join(names)}"
    )


@lru_cache(maxsize=32)
def _parse(text: str, where: str) -> Pack:
    """Cached by content, so that many envs share one reading and an edit is still noticed."""
    return parse_document(text, Pack, where)


def pack_from_data(data: Any, where: str) -> Pack:
    """Check a pack that is given as dicts and lists.

    Args:
        data: What a pack's file holds, such as the result of `Pack.model_dump`.
        where: What messages call it.

    Returns:
        The pack.

    Raises:
        CastleError: If it has mistakes. The message lists them.
    """
    return document_from_data(data, Pack, where)


def dump_pack(pack: Pack) -> str:
    """Write a pack out.

    Args:
        pack: A loaded pack.

    Returns:
        YAML that loads back as an equal pack.
    """
    text = dump_document(pack, defaults=False)
    if len(text.encode()) > MAX_FILE_BYTES:
        return dump_document(pack, defaults=False, compact=True)
    return text


def find_characters(pack: Pack, names: str | Iterable[str]) -> tuple[int, ...]:
    """Look up a party by its names.

    Args:
        pack: A loaded pack.
        names: A list of names, or one string with commas. Their case does not matter.

    Returns:
        Each one's index in `pack.cast`.

    Raises:
        CastleError: If a name is unknown or repeated, or there are not 1 to 4 of them.
    """
    if isinstance(names, str):
        names = [name for name in names.split(",") if name.strip()]
    names = list(names) if isinstance(names, Iterable) else [names]
    if not all(isinstance(name, str) for name in names):
        raise CastleError("characters must be a list of names, such as ['Smith', 'Abbot']")
    if not 1 <= len(names) <= MAX_PLAYERS:
        raise CastleError(f"a party has 1 to {MAX_PLAYERS} characters, not {len(names)}")
    known = [character.name for character in pack.cast]
    indices = {fold_name(name): index for index, name in enumerate(known)}
    unknown = [name.strip() for name in names if fold_name(name) not in indices]
    if unknown:
        raise CastleError(
            "; ".join(f"unknown character {quote(name)}{suggest_or_list(name, known)}" for name in unknown)
        )
    party = tuple(indices[fold_name(name)] for name in names)
    for index in party:
        if party.count(index) > 1:
            raise CastleError(f"the character {quote(known[index])} is repeated; each prisoner is a different one")
    return party
