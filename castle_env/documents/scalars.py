"""Numbers, switches and keywords as people type them. Each reader raises ValueError with the cause."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from castle_env.documents.nodes import Scalar
from castle_env.documents.words import fold_keyword, quote, suggest_or_list

NUMBER = re.compile(r"[-+]?(\d+(_\d+)*(\.[\d_]*)?|\.\d[\d_]*)([eE][-+]?\d{1,4})?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{3}){2,}|([ '\u2019\u00a0\u2009\u202f]\d{3})+)", re.ASCII)
_WITH_COMMA = re.compile(r"[-+]?[\d.]*,[\d,.]+([eE][-+]?\d+)?")
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_LONGEST_NUMBER = 100
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}

COMMA_IN_NUMBER = "a comma in a number is ambiguous; write decimals as 0.5 and thousands as 1000 or 1_000"


def _decimal(text: str) -> Decimal:
    typed = text.strip().replace("\u2212", "-")
    if len(typed) <= _LONGEST_NUMBER:
        if _GROUPED.fullmatch(typed):
            return Decimal(re.sub(r"[^-\d]", "", typed))
        if NUMBER.fullmatch(typed):
            return Decimal(typed.replace("_", ""))
        if _WITH_COMMA.fullmatch(typed):
            raise ValueError(f"{quote(text)}: {COMMA_IN_NUMBER}")
    raise ValueError(f"{quote(text)} is not a number")


def read_float(text: str) -> float:
    number = float(_decimal(text))
    if not math.isfinite(number):
        raise ValueError(f"{quote(text)} is too large")
    return number


def read_int(text: str) -> int:
    number = _decimal(text)
    if _POINT_OR_THOUSANDS.fullmatch(text.strip()):
        raise ValueError(f"{quote(text)} is ambiguous, as the point may mark thousands; write it without one")
    if number.adjusted() > _LONGEST_NUMBER:
        raise ValueError(f"{quote(text)} is too large")
    if number != number.to_integral_value():
        raise ValueError(f"{quote(text)} is not a whole number")
    return int(number)


def read_bool(text: str) -> bool:
    switch = (_SWITCHES | {"1": True, "y": True, "0": False, "n": False}).get(text.strip().lower())
    if switch is None:
        raise ValueError(f"{quote(text)} is neither true nor false")
    return switch


def read_keyword(text: str, keywords: Sequence[Any]) -> Any:
    """The member of a `Literal` that `text` spells."""
    if all(type(each) is int for each in keywords):
        number = read_int(text)
        if number not in keywords:
            raise ValueError(f"must be {' or '.join(map(str, keywords))}, not {number}")
        return number
    wanted = fold_keyword(text)
    for keyword in keywords:
        if fold_keyword(str(keyword)) == wanted:
            return keyword
    raise ValueError(f"unknown word {quote(text)}{suggest_or_list(text, map(str, keywords))}")


def read_untyped(scalar: Scalar) -> Any:
    """What a scalar means where no annotation says: null, a switch, a number or else text."""
    text = scalar.text
    if not scalar.plain:
        return text
    if scalar.null:
        return None
    if text.lower() in _SWITCHES:
        return _SWITCHES[text.lower()]
    if NUMBER.fullmatch(text) or _WITH_COMMA.fullmatch(text):
        return read_float(text) if re.search("[.eE]", text) else read_int(text)
    return text


def split_list(scalar: Scalar) -> list[Scalar]:
    """The members of a list that was typed without brackets: one value, or several with commas between."""
    parts = [part.strip() for part in scalar.text.split(",")]
    if len(parts) == 1:
        return [scalar]
    if _WITH_COMMA.fullmatch(scalar.text) and re.fullmatch(r"[-+]?(0,\d+|\d{1,3}(,\d{3})+|.*,0\d.*)", scalar.text):
        raise ValueError(f"{quote(scalar.text)}: {COMMA_IN_NUMBER}, and a list as [{', '.join(parts[:4])}]")
    return [Scalar(part, scalar.origin, plain=False) for part in parts if part]
