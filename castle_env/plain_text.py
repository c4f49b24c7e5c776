"""Keeps what users wrote from acting as anything but text."""

import re
import shlex
import sys

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, *, keep_lines: bool = False) -> str:
    """Spell out control characters, so that a terminal shows them instead of obeying them."""
    if keep_lines:
        return "\n".join(printable(line) for line in text.split("\n"))
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shell_word(path: object) -> str:
    """A path as one argument of a command that the user may paste into this system's shell."""
    text = str(path)
    if sys.platform != "win32":
        return shlex.quote(text)
    # cmd.exe knows only double quotes, which no path on Windows can hold.
    return text if re.fullmatch(r"[\w.:/\\-]+", text) else f'"{text}"'
