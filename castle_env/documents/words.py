"""Compares what was typed with what was meant."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Iterable

_GAPS = re.compile(r"[\s_\-\u2010-\u2015]+")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_SHOWN_LENGTH = 60


def fold_name(name: str) -> str:
    """A name without its letter case, stray spaces or the Unicode form of its accents."""
    if name.isascii():
        return " ".join(name.lower().split())
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKD", name))
    return " ".join(unicodedata.normalize("NFKD", visible.casefold()).split())


def fold_keyword(word: str) -> str:
    """As `fold_name`, and blind to the spaces, hyphens or underscores between words."""
    return _GAPS.sub("", word.lower() if word.isascii() else fold_name(word))


def quote(text: str) -> str:
    """A user's text for a message: quoted, on one line, and cut short if it is long."""
    return repr(text if len(text) <= _SHOWN_LENGTH else text[:_SHOWN_LENGTH] + "...")


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` is most likely a slip for, if any is near."""
    spellings = {fold_keyword(each): each for each in known}
    found = difflib.get_close_matches(fold_keyword(word[:200]), spellings, n=1, cutoff=0.65)
    return spellings[found[0]] if found else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A suffix for a message, such as " (did you mean 'might'?)". It is empty when nothing is near."""
    meant = closest(word, known)
    return "" if meant is None else f" (did you mean {quote(meant)}?)"


def suggest_or_list(word: str, known: Iterable[str]) -> str:
    """As `suggest`, but lists what is known when nothing is near."""
    known = list(known)
    return suggest(word, known) or f" (known: {', '.join(known) or 'none'})"
