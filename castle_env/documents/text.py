"""Turns a file into text, whichever editor saved it."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from bs4 import UnicodeDammit

from castle_env.errors import CastleError

MAX_FILE_BYTES = 1024 * 1024

_WINDOWS = "windows-1252"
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
    if len(content) > MAX_FILE_BYTES:
        raise CastleError(f"{where}: the file is larger than the limit of 1 MB")
    # The encodings are tried in order. A guess from statistics takes short UTF-8, such as "€5", for Windows-1252.
    decoded = UnicodeDammit(content, user_encodings=[json.detect_encoding(content), _WINDOWS])
    if decoded.original_encoding == _WINDOWS and b"\0" not in content and (mixed := _UTF8_LETTER.search(content)):
        line = content.count(b"\n", 0, mixed.start()) + 1
        raise CastleError(f"{where}:{line}: this line is UTF-8, but others are not; save it as UTF-8")
    return decoded.unicode_markup or ""
