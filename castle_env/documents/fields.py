"""Types for a model's fields that take numbers, switches, keywords and lists as people type them."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Discriminator, GetPydanticSchema, StringConstraints, Tag
from pydantic_core import CoreSchema, core_schema

from castle_env.documents.syntax import Scalar, is_null
from castle_env.documents.words import fold_keyword, quote, suggest_or_list

NUMBER = re.compile(r"[-+]?(\d+(_\d+)*(\.[\d_]*)?|\.\d[\d_]*)([eE][-+]?\d{1,4})?", re.ASCII)
COMMA_IN_NUMBER = "a comma in a number is ambiguous; write decimals as 0.5 and thousands as 1000 or 1_000"
BRANCHES = _VALUE, _MAPPING = "<value>", "<mapping>"  # pydantic puts these among the keys that lead to an error

_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}((,\d{3}){2,}|([ '\u2019\u00a0\u2009\u202f]\d{3})+)", re.ASCII)
_WITH_COMMA = re.compile(r"[-+]?[\d.]*,[\d,.]+([eE][-+]?\d+)?")
_POINT_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
_LONGEST_NUMBER = 100
_HUGE = 10 ** (_LONGEST_NUMBER - 1)
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_T = TypeVar("_T")
_U = TypeVar("_U")


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | dict):
        raise ValueError("takes one value, not a list or 'key: value' pairs")
    return str(value).strip()


def _decimal(text: str) -> Decimal:
    typed = text.replace("\u2212", "-")
    if len(typed) <= _LONGEST_NUMBER:
        if _GROUPED.fullmatch(typed):
            return Decimal(re.sub(r"[^-\d]", "", typed))
        if NUMBER.fullmatch(typed):
            return Decimal(typed.replace("_", ""))
        if _WITH_COMMA.fullmatch(typed):
            raise ValueError(f"{quote(text)}: {COMMA_IN_NUMBER}")
    raise ValueError(f"{quote(text)} is not a number")


def _read_float(value: Any) -> float:
    number = float(_decimal(text := _text(value)))
    if not math.isfinite(number):
        raise ValueError(f"{quote(text)} is too large")
    return number


def _read_int(value: Any) -> int:
    if type(value) is int and abs(value) < _HUGE:
        return value
    number = _decimal(text := _text(value))
    if _POINT_OR_THOUSANDS.fullmatch(text):
        raise ValueError(f"{quote(text)} is ambiguous, as the point may mark thousands; write it without one")
    if number.adjusted() > _LONGEST_NUMBER:
        raise ValueError(f"{quote(text)} is too large")
    if number != number.to_integral_value():
        raise ValueError(f"{quote(text)} is not a whole number")
    return int(number)


def _read_keyword(keywords: list[str], value: Any) -> str:
    if type(value) is str and value in keywords:
        return value
    text = _text(value)
    for keyword in keywords:
        if fold_keyword(keyword) == fold_keyword(text):
            return keyword
    raise ValueError(f"unknown word {quote(text)}{suggest_or_list(text, keywords)}")


def _keyword_schema(literal: Any, handler: Any) -> CoreSchema:
    schema = handler(literal)
    return core_schema.no_info_before_validator_function(partial(_read_keyword, schema["expected"]), schema)


def _read_list(value: Any) -> Any:
    """Without brackets, a list is one value, or several with commas between."""
    if isinstance(value, list | tuple):
        return value
    if not (isinstance(value, str) and "," in value):
        return [value]
    parts = [part.strip() for part in value.split(",")]
    if _WITH_COMMA.fullmatch(value) and re.fullmatch(r"[-+]?(0,\d+|\d{1,3}(,\d{3})+|.*,0\d.*)", value):
        raise ValueError(f"{quote(value)}: {COMMA_IN_NUMBER}, and a list as [{', '.join(parts[:4])}]")
    return [part for part in parts if part]


def _read_untyped(value: Any) -> Any:
    """What a value means where no annotation says: null, a switch, a number or else text."""
    if isinstance(value, dict):
        for key in value:
            if is_cut_at_comma(key, value[key]):
                raise ValueError(f"{quote(',' + key)}: {COMMA_IN_NUMBER}")
        return {str(key): _read_untyped(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_read_untyped(member) for member in value]
    if not isinstance(value, Scalar):
        return value
    if value.plain:
        if is_null(value):
            return None
        if value.lower() in _SWITCHES:
            return _SWITCHES[value.lower()]
        if NUMBER.fullmatch(value) or _WITH_COMMA.fullmatch(value):
            return _read_float(value) if re.search("[.eE]", value) else _read_int(value)
    return str(value)


def is_cut_at_comma(key: Any, value: Any) -> bool:
    """Between braces YAML reads `{amount: 0,5}` as `amount: 0` and a key `5` without a value."""
    return isinstance(key, Scalar) and key[:1].isdigit() and isinstance(value, Scalar) and not value


def _branch(value: Any) -> str:
    return _MAPPING if isinstance(value, dict | BaseModel) else _VALUE


Integer = Annotated[int, BeforeValidator(_read_int)]
Number = Annotated[float, BeforeValidator(_read_float)]
Switch = Annotated[bool, BeforeValidator(_text)]
Keyword = Annotated[_T, GetPydanticSchema(_keyword_schema)]
"""One of a `Literal`'s words, in any case and with any gaps."""
Several = Annotated[tuple[_T, ...], BeforeValidator(_read_list)]
_Verbatim = Annotated[str, StringConstraints(strip_whitespace=False)]
Untyped = Annotated[dict[_Verbatim, Any], BeforeValidator(_read_untyped)]
"""Keys and values of the user's own, such as the arguments of their code."""
ValueOrMapping = Annotated[Annotated[_T, Tag(_VALUE)] | Annotated[_U, Tag(_MAPPING)], Discriminator(_branch)]
"""A union that reports only the mistakes of the form that was typed."""
