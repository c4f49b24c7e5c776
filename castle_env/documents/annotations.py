"""What the reader needs to know about type annotations, worked out once for each."""

from __future__ import annotations

import types
from collections import abc
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, TypeAdapter

from castle_env.documents.nodes import Node
from castle_env.documents.scalars import read_bool, read_float, read_int, read_keyword


@dataclass(frozen=True)
class Shorthand:
    """`Annotated` metadata: rewrites a short way of typing a value as the full one, before it is read."""

    expand: Callable[[Node], Node]


@dataclass
class Shape:
    kind: Literal["scalar", "list", "dict", "model", "union", "any"]
    parts: tuple[Shape, ...] = ()
    """A list's member, a dict's key and value, or a union's alternatives."""
    build: Callable[..., Any] = str
    """Reads a scalar from its text; or the class of a list or a model."""
    nullable: bool = False
    shorthand: Shorthand | None = None
    constraints: TypeAdapter[Any] | None = None


_SCALARS: dict[Any, Callable[[str], Any]] = {int: read_int, float: read_float, bool: read_bool}


@cache
def field_shapes(model_class: type[BaseModel]) -> dict[str, Shape]:
    model_class.model_rebuild()
    return {name: _shape(field.rebuild_annotation()) for name, field in model_class.model_fields.items()}


def _shape(annotation: Any) -> Shape:
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        shape = _shape(arguments[0])
        shape.shorthand = next((each for each in arguments[1:] if isinstance(each, Shorthand)), None)
        if not all(isinstance(each, Shorthand) for each in arguments[1:]):
            shape.constraints = TypeAdapter(annotation)
        return shape
    if origin in (Union, types.UnionType):
        parts = tuple(_shape(each) for each in arguments if each is not types.NoneType)
        return Shape("union", parts, nullable=types.NoneType in arguments)
    if origin is Literal:
        return Shape("scalar", build=partial(read_keyword, keywords=arguments))
    if origin in (tuple, list, set, frozenset, abc.Sequence):
        return Shape("list", (_shape(arguments[0] if arguments else Any),), list if origin is list else tuple)
    if origin in (dict, abc.Mapping):
        return Shape("dict", tuple(map(_shape, arguments or (str, Any))))
    if origin is Any or not isinstance(origin, type):
        return Shape("any", nullable=True)
    if issubclass(origin, BaseModel):
        return Shape("model", build=origin)
    if issubclass(origin, Enum):
        return Shape("scalar", build=partial(read_keyword, keywords=[member.value for member in origin]))
    return Shape("scalar", build=_SCALARS.get(origin, str.strip))
