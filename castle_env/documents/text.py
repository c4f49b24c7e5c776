"""Turns a file into text, whichever editor saved it."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from castle_env.errors import CastleError

MAX_FILE_BYTES = 1024 * 1024

# UTF-32 comes first, since its little-endian mark begins with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_UTF8_LETTER = re.compile(rb"[\xc3-\xc5][\x80-\xbf]|\xe2\x80[\x80-\xbf]")


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a file that is within the size limit."""
    where = os.fspath(path)
    try:
        with Path(where).expanduser().open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        raise CastleError(f"{where}: no such file") from None
    except (OSError, ValueError, RuntimeError) as error:
        cause = "it is a folder" if os.path.isdir(where) else getattr(error, "strerror", error)  # noqa: PTH112
        raise CastleError(f"{where}: cannot be read: {cause}") from None
    refuse_oversize(len(content), where)
    return _decode(content, where)


def refuse_oversize(size: int, where: str) -> None:
    if size > MAX_FILE_BYTES:
        raise CastleError(f"{where}: the file is larger than the limit of 1 MB")


def _decode(content: bytes, where: str) -> str:
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), None) or _guess_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = (
            error.object[: error.start].decode(error.encoding.replace("charmap", "cp1252"), "replace").count("\n") + 1
        )
        raise CastleError(
            f"{where}:{line}: this is not text in one encoding (UTF-8, UTF-16 or Windows-1252); save it as UTF-8"
        ) from None


def _guess_encoding(content: bytes) -> str:
    # Keys are ASCII, so UTF-16 without a mark has a zero in every other byte of them.
    for encoding, high_bytes in (("utf-16-le", content[1::2]), ("utf-16-be", content[::2])):
        if high_bytes.count(0) > len(high_bytes) / 3:
            return encoding
    try:
        content.decode("utf-8")
    except UnicodeDecodeError:
        # Damaged UTF-8 is refused, because reading it as Windows-1252 would garble its accents.
        return "utf-8" if _UTF8_LETTER.search(content) else "cp1252"
    return "utf-8"
