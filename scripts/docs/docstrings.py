"""Reads the docstrings and signatures of public names. It imports none of them, so it needs no optional library."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import griffe

from scripts.docs.public import Entry

ROOT = Path(__file__).resolve().parents[2]
_PACKAGES = ("castle_env", "castle_agents")
_STARS = {griffe.ParameterKind.var_positional: "*", griffe.ParameterKind.var_keyword: "**"}
_SILENT_TYPES = ("Any", "object", "None")


@dataclass
class Described:
    """What the reference says of a function, a class or an attribute.

    Attributes:
        defined_at: Its dotted path, which tells an inherited method from a new one.
        text: The docstring without its sections.
        signature: Each parameter as a call shows it, or None if users do not call it.
        types: Each parameter's type, which is empty where the annotation says nothing.
        arguments: What the docstring says of each parameter.
        result_type: The dotted path of the class that it returns, or else the annotation. None if it returns nothing.
        returns: What the docstring says of the result.
        raises: When each error is raised, by its name.
    """

    defined_at: str
    text: str = ""
    signature: list[str] | None = None
    types: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, str] = field(default_factory=dict)
    result_type: str | None = None
    returns: str = ""
    raises: dict[str, str] = field(default_factory=dict)


def describe(entry: Entry) -> Described:
    """An entry itself. A class that documents no arguments is not for users to call, and shows no signature."""
    found = _find(entry.source)
    described = _described(found)
    if isinstance(found, griffe.Class) and (entry.imports or entry.called_with) and "__init__" in found.all_members:
        constructor = _described(_target(found.all_members["__init__"]))
        described.arguments |= constructor.arguments
        described.raises |= constructor.raises
        if described.arguments:
            described.signature, described.types = constructor.signature, constructor.types
    return described


def describe_members(entry: Entry) -> dict[str, Described]:
    """An entry's public members, by name. An attribute may be documented in its class's `Attributes` section."""
    owner, members = _find(entry.source), {}
    listed = {
        each.name: each.description
        for section in _sections(owner)
        if isinstance(section, griffe.DocstringSectionAttributes)
        for each in section.value
    }
    for member in entry.members:
        name, _, defined_as = member.partition("=")
        if name in listed:
            members[name] = Described(f"{owner.path}.{name}", listed[name])
        else:
            members[name] = _described(_target(owner.all_members[defined_as or name]))
    return members


@cache
def _modules() -> griffe.ModulesCollection:
    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "agents"], allow_inspection=False)
    for package in _PACKAGES:
        loader.load(package, try_relative_path=False)
    return loader.modules_collection


def _find(path: str) -> Any:
    return _target(_modules()[path])


def _target(found: Any) -> Any:
    return found.final_target if found.is_alias else found


def _sections(found: Any) -> list[griffe.DocstringSection]:
    return found.docstring.parse("google", warnings=False, returns_multiple_items=False) if found.docstring else []


def _described(found: Any) -> Described:
    described = Described(found.path)
    for section in _sections(found):
        match section:
            case griffe.DocstringSectionText():
                described.text = f"{described.text}\n\n{section.value}".strip()
            case griffe.DocstringSectionParameters():
                described.arguments = {each.name: each.description for each in section.value}
            case griffe.DocstringSectionReturns():
                described.returns = section.value[0].description
            case griffe.DocstringSectionRaises():
                described.raises = {str(each.annotation): each.description for each in section.value}
    if isinstance(found, griffe.Function):
        _add_signature(described, found)
    return described


def _add_signature(described: Described, function: griffe.Function) -> None:
    shown: list[str] = []
    described.signature = shown
    for parameter in function.parameters:
        if parameter.name in ("self", "cls") or parameter.name.startswith("_") or str(parameter.annotation) == "Never":
            continue
        name = _STARS.get(parameter.kind, "") + parameter.name
        if parameter.kind == griffe.ParameterKind.keyword_only and not any(each.startswith("*") for each in shown):
            shown.append("*")
        has_default = parameter.default is not None and parameter.kind not in _STARS
        shown.append(f"{name}={_spelt_out(parameter.default)}" if has_default else name)
        annotation = _spelt_out(parameter.annotation)
        described.types[name] = "" if annotation in _SILENT_TYPES else annotation
    if str(function.returns) != "None":
        described.result_type = str(function.returns)
        if isinstance(function.returns, griffe.ExprName) and _is_ours(function.returns):
            described.result_type = _find(function.returns.canonical_path).path


def _is_ours(expression: griffe.Expr) -> bool:
    return expression.canonical_path.partition(".")[0] in _PACKAGES


def _spelt_out(expression: Any) -> str:
    """An annotation or a default, with the values of our own aliases and constants. Their names are not public."""
    if not isinstance(expression, griffe.Expr):
        return str(expression).replace("'", '"')
    if isinstance(expression, griffe.ExprCall) or (
        isinstance(expression, griffe.ExprAttribute) and _is_ours(expression.first)  # type: ignore[arg-type]
    ):
        return "..."
    if isinstance(expression, griffe.ExprName):
        found = _find(expression.canonical_path) if _is_ours(expression) else None
        return _spelt_out(found.value) if isinstance(found, griffe.Attribute) else expression.name
    return "".join(map(_spelt_out, expression.iterate(flat=False)))
