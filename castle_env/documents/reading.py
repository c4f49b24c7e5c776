"""Gives nodes the types that a model's annotations ask for, and collects every problem on the way."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

from pydantic import BaseModel, ValidationError

from castle_env.documents.annotations import Shape, field_shapes
from castle_env.documents.nodes import Mapping, Node, Origin, Scalar, Sequence
from castle_env.documents.problems import MAX_PROBLEMS, Place, Problem, checks_of, report, reword
from castle_env.documents.scalars import COMMA_IN_NUMBER, read_untyped, split_list
from castle_env.documents.words import closest, fold_keyword, quote, suggest_or_list

AnyModel = TypeVar("AnyModel", bound=BaseModel)
Hint = Callable[[Place, str, Node], str]
"""Given an unknown key with its place and value, ends the message about it, or leaves that to the reader."""

ALREADY_READ = {"read": True}
"""The validation context of values that have been through the reader."""

_BROKEN: Any = object()
_ANY = Shape("any", nullable=True)
_KINDS = {Scalar: ("scalar",), Sequence: ("list",), Mapping: ("model", "dict")}


class _TooManyProblemsError(Exception):
    pass


def read_model(root: Node, model_class: type[AnyModel], where: str, hint: Hint | None = None) -> AnyModel:
    """The model that `root` describes, or one CastleError with all its problems."""
    reader = _Reader(hint)
    with suppress(_TooManyProblemsError):
        model = reader.read(root, Shape("model", build=model_class), ())
        if not reader.problems:
            return cast(AnyModel, model)
    raise report(reader.problems, root, where)


class _Reader:
    def __init__(self, hint: Hint | None) -> None:
        self.hint = hint
        self.problems: list[Problem] = []

    def refuse(self, place: Place, message: str, origin: Origin = None) -> Any:
        self.problems.append(Problem(place, message, origin))
        if len(self.problems) >= MAX_PROBLEMS:
            raise _TooManyProblemsError
        return _BROKEN

    def read(self, node: Node, shape: Shape, place: Place) -> Any:
        if shape.shorthand:
            node = shape.shorthand.expand(node)
        if isinstance(node, Scalar):
            if node.null and shape.nullable:
                return None
            if (node.empty or node.absent) and (place or shape.kind != "model"):
                return self.refuse(place, "needs a value (text that begins with '#' must be in quotes)")
        try:
            value = getattr(self, f"_{shape.kind}")(node, shape, place)
        except ValueError as error:
            return self.refuse(place, str(error))
        if shape.constraints is None or value is _BROKEN:
            return value
        try:
            return shape.constraints.validate_python(value, context=ALREADY_READ)
        except ValidationError as error:
            self.refuse(place, reword(error.errors()[0]))
            # A list that is too long is kept, so that its members are still checked.
            return value if shape.kind == "list" and value else _BROKEN
        except AttributeError:
            if not self.problems:
                raise
            return value

    def _scalar(self, node: Node, shape: Shape, place: Place) -> Any:
        if not isinstance(node, Scalar):
            raise ValueError(f"takes one value, not {_describe(node)}")
        return shape.build(node.text)

    def _any(self, node: Node, shape: Shape, place: Place) -> Any:
        if isinstance(node, Scalar):
            return read_untyped(node)
        if isinstance(node, Sequence):
            return self._list(node, Shape("list", (_ANY,), list), place)
        return self._dict(node, Shape("dict", (Shape("scalar"), _ANY)), place)

    def _list(self, node: Node, shape: Shape, place: Place) -> Any:
        member = shape.parts[0]
        items: list[Node] = node.items if isinstance(node, Sequence) else [node]
        if isinstance(node, Scalar) and member.kind == "scalar":
            items = list(split_list(node))
        values = [self.read(item, member, (*place, index)) for index, item in enumerate(items)]
        if member.kind == "model":
            values = [_partial(cast(Any, member.build), {}, None) if each is _BROKEN else each for each in values]
        return _BROKEN if any(each is _BROKEN for each in values) else shape.build(values)

    def _dict(self, node: Node, shape: Shape, place: Place) -> Any:
        if not isinstance(node, Mapping):
            raise ValueError(f"takes 'key: value' pairs, not {_describe(node)}")
        known, values, first = len(self.problems), {}, dict[Any, Scalar]()
        for key, value in node.entries:
            here = (*place, key.text)
            if cause := _cut_at_comma(node, key, value):
                self.refuse(place, cause, key.origin)
                continue
            name = key.text if shape.parts[0].build is str.strip else self.read(key, shape.parts[0], here)
            if name is not _BROKEN and not self._repeated(first, name, key, place):
                values[name] = self.read(value, shape.parts[1], here)
        return values if len(self.problems) == known else _BROKEN

    def _union(self, node: Node, shape: Shape, place: Place) -> Any:
        fitting = [part for part in shape.parts if part.kind in _KINDS[type(node)]]
        others = [part for part in shape.parts if part.kind == "list" and not isinstance(node, Sequence)]
        known, failures = len(self.problems), []
        for part in fitting + others or shape.parts[:1]:
            value = self.read(node, part, place)
            if len(self.problems) == known:
                return value
            failures.append((value, self.problems[known:]))
            del self.problems[known:]
        if shape.nullable and isinstance(node, Scalar) and fold_keyword(node.text) == "none":
            return None
        value, problems = min(failures, key=lambda failure: len(failure[1]))
        if len(fitting) > 1 and all(part.kind == "scalar" for part in fitting):  # as a number, or a keyword
            problems = [problems[0]._replace(message="; and ".join(own[0].message for _, own in failures))]
        self.problems += problems
        return value

    def _model(self, node: Node, shape: Shape, place: Place) -> Any:
        model_class = cast(type[BaseModel], shape.build)
        shapes = field_shapes(model_class)
        if not isinstance(node, Mapping):
            raise ValueError(f"expected 'key: value' pairs ({', '.join(shapes)}), but found {_describe(node)}")
        known = len(self.problems)
        values, doubtful = self._fields(node, model_class, place)
        for name, field in model_class.model_fields.items():
            if name not in values and name not in doubtful and field.is_required():
                values[name] = self.refuse(place, f"the key '{name}' is missing")
        model = None
        if len(self.problems) == known:
            try:
                model = model_class.model_validate(values, context=ALREADY_READ)
            except ValidationError as error:
                for each in error.errors():
                    self.refuse((*place, *each["loc"][:1]), reword(each))
        if model is None:
            model = _partial(model_class, values, doubtful)
        self._run_checks(model, place, complete=len(self.problems) == known)
        return model

    def _fields(self, node: Mapping, model_class: type[BaseModel], place: Place) -> tuple[dict[str, Any], set[str]]:
        """The values that were given, and the fields that unknown keys were probably meant for."""
        shapes = field_shapes(model_class)
        values, doubtful, first = dict[str, Any](), set[str](), dict[Any, Scalar]()
        for key, value in node.entries:
            name: str | None = key.text
            if name not in shapes:
                name = next((each for each in shapes if fold_keyword(each) == fold_keyword(key.text)), None)
            if name is None:
                hint = (self.hint and self.hint(place, key.text, value)) or suggest_or_list(key.text, shapes)
                self.refuse(place, _unknown_key(node, key, value, hint), key.origin)
                if _cut_at_comma(node, key, value):
                    doubtful.update(list(values)[-1:])
                elif meant := closest(key.text, shapes.keys() - values.keys()):
                    doubtful.add(meant)
                elif len(node.entries) == 1 and place:
                    doubtful.update(shapes)
            elif not self._repeated(first, name, key, place):
                left_out = isinstance(value, Scalar) and (value.empty or (value.null and not shapes[name].nullable))
                if not left_out or model_class.model_fields[name].is_required():
                    values[name] = self.read(value, shapes[name], (*place, name))
        return values, doubtful

    def _repeated(self, first: dict[Any, Scalar], name: Any, key: Scalar, place: Place) -> bool:
        if name not in first:
            first[name] = key
            return False
        earlier = f" (first on line {first[name].origin})" if isinstance(first[name].origin, int) else ""
        self.refuse(place, f"the key {quote(key.text)} is repeated{earlier}; keep one", key.origin)
        return True

    def _run_checks(self, model: BaseModel, place: Place, *, complete: bool) -> None:
        for rule in checks_of(type(model)):
            try:
                for inner, message in rule(model):
                    parts = filter(None, inner.split(".")) if isinstance(inner, str) else inner
                    self.refuse((*place, *parts), message)
            except ValueError as error:
                self.refuse(place, str(error))
            except AttributeError:
                if complete:
                    raise


def _partial(model_class: type[BaseModel], values: dict[str, Any], doubtful: set[str] | None) -> BaseModel:
    """A model for checks to look at, which lacks the fields that are broken or doubtful (None: all of them)."""
    model = model_class.model_construct(**values)
    for name, value in list(vars(model).items()):
        if value is _BROKEN or doubtful is None or name in doubtful:
            del vars(model)[name]
    return model


def _describe(node: Node) -> str:
    if isinstance(node, Scalar):
        hint = " (a colon needs a space after it)" if ":" in node.text else ""
        return "nothing" if node.empty else quote(node.text) + hint
    return "a list" if isinstance(node, Sequence) else "'key: value' pairs"


def _cut_at_comma(parent: Mapping, key: Scalar, value: Node) -> str:
    """Between braces YAML reads `{amount: 0,5}` as `amount: 0` and a key `5` without a value."""
    if parent.in_braces and isinstance(value, Scalar) and value.empty and key.text[:1].isdigit():
        return f"{quote(',' + key.text)}: {COMMA_IN_NUMBER}"
    return ""


def _unknown_key(parent: Mapping, key: Scalar, value: Node, hint: str) -> str:
    message = f"unknown key {quote(key.text)}{hint}"
    if ":" in key.text:
        return f"{message}; a colon needs a space after it"
    if parent.in_braces and isinstance(value, Scalar) and value.empty:
        message += "; between braces a comma ends a value, so put text in quotes and a list in brackets"
    return _cut_at_comma(parent, key, value) or message
