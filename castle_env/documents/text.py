"""Turns a file into text, whichever editor saved it."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes

from castle_env.errors import CastleError
from castle_env.file_kinds import refuse_binary

MAX_FILE_BYTES = 1024 * 1024

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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
    refuse_binary(where, content, "YAML text")
    refuse_oversize(len(content), where)
    return _decode(content, where)


def refuse_oversize(size: int, where: str) -> None:
    if size > MAX_FILE_BYTES:
        raise CastleError(f"{where}: the file is larger than the limit of 1 MB")


def _decode(content: bytes, where: str) -> str:
    # Card text may be in any language or none, so a reading is judged by whether it is YAML and not by its prose.
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = max(readings, key=_likeness_to_yaml, default=None)
    # Damaged UTF-8 is refused, because reading it as Windows-1252 would garble its accents.
    if best is None or not (b"\0" in content or best.encoding.startswith(("utf_8", "ascii")) or _is_ansi(best)):
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise CastleError(
            f"{where}:{line}: this is not text in one encoding (UTF-8, UTF-16 or Windows-1252); save it as UTF-8"
        )
    return str(best)


def _likeness_to_yaml(reading: CharsetMatch) -> tuple[bool, int, bool]:
    text = str(reading)
    return "\0" not in text, len(re.findall(r":\s", text)), reading.encoding == "utf_8"


def _is_ansi(reading: CharsetMatch) -> bool:
    return reading.encoding == "cp1252" and not _UTF8_LETTER.search(reading.raw)
