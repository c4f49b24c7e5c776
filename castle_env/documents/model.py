"""The base of everything that is read from a document, and the reading of one."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from types import NoneType
from typing import Any, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import InitErrorDetails

from castle_env.documents.problems import MAX_PROBLEMS, Hint, Problems, StrayKey, place_of, problems_of, report
from castle_env.documents.syntax import is_empty, is_null, parse_yaml
from castle_env.documents.words import fold_keyword, quote
from castle_env.errors import CastleError

AnyModel = TypeVar("AnyModel", bound=BaseModel)
_Check = TypeVar("_Check", bound=Callable[[Any], Problems])


def check(method: _Check) -> _Check:
    """Marks a model's method as a rule about several fields. It runs once each field is right by itself."""
    method.is_check = True  # type: ignore[attr-defined]
    return method


class Model(BaseModel):
    """Frozen, refuses unknown keys, and takes keys as people type them. `fields` does the same for values."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,
    )

    @classmethod
    def in_full(cls, data: Any) -> Any:
        """What a short way of typing this model stands for."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, data: Any) -> Any:
        if isinstance(data, cls):
            return data
        data = cls.in_full(data)
        if not isinstance(data, dict):
            found = "a list" if isinstance(data, list) else quote(str(data))
            raise ValueError(f"expected 'key: value' pairs ({', '.join(cls.model_fields)}), but found {found}")
        names, optional, required = _field_names(cls)
        values: dict[str, Any] = {}
        keys: dict[str | None, Any] = {}
        for number, (key, value) in enumerate(data.items()):
            name = names.get(key) or names.get(fold_keyword(str(key)))
            if name is None or name in keys:
                values[str(number)] = StrayKey(key, value, cls.model_fields, keys.get(name))
                continue
            keys[name] = key
            if name in optional and is_none(value) and not is_empty(value):
                values[name] = None
            elif not is_null(value):
                values[name] = value
            elif name in required:
                values[name] = None if is_empty(value) else value
        return values

    @model_validator(mode="after")
    def _run_checks(self) -> Self:
        errors = [
            InitErrorDetails(type="value_error", loc=place_of(place), input=self, ctx={"error": message})
            for rule in _checks_of(type(self))
            for place, message in rule(self)
        ]
        if errors:
            raise ValidationError.from_exception_data(type(self).__name__, errors)
        return self


def is_none(value: Any) -> bool:
    """Whether a value switches off what is optional. People write `none` for that as often as `null`."""
    return is_null(value) or (isinstance(value, str) and fold_keyword(value) == "none")


@cache
def _field_names(model_class: type[BaseModel]) -> tuple[dict[str, str], set[str], set[str]]:
    """Each field by its exact and its folded name, those that can be None, and those that are required."""
    fields = model_class.model_fields
    return (
        {spelling: name for name in fields for spelling in (name, fold_keyword(name))},
        {name for name, field in fields.items() if NoneType in get_args(field.annotation)},
        {name for name, field in fields.items() if field.is_required()},
    )


@cache
def _checks_of(model_class: type) -> list[Callable[[Any], Problems]]:
    members = {name: member for base in reversed(model_class.__mro__) for name, member in vars(base).items()}
    return [member for member in members.values() if callable(member) and hasattr(member, "is_check")]


def parse_document(text: str, model_class: type[AnyModel], where: str) -> AnyModel:
    """Read YAML text, which messages call `where`."""
    data = parse_yaml(text, where)
    if data == {} and any(field.is_required() for field in model_class.model_fields.values()):
        raise CastleError(f"{where}: the file is empty")
    return document_from_data(data, model_class, where)


def document_from_data(data: Any, model_class: type[AnyModel], where: str, hint: Hint | None = None) -> AnyModel:
    """The model that dicts and lists describe, or one CastleError with their problems."""
    try:
        return model_class.model_validate(data)
    except ValidationError as error:
        raise report(problems_of(error.errors(include_url=False)[:MAX_PROBLEMS], hint), data, where) from None
