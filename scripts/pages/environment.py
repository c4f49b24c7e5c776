"""Rewrite the tables in the envs' pages and docs/reference.md from the code that declares them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from castle_env.packs.limits import MAX_PLAYERS
from castle_env.versions import PRIVATE_V0, V0, V1, EnvVersion
from castle_env.versions.layout import Field
from scripts.pages.parts import DOCS, rewrite, table

PAGE, PRIVATE_PAGE, REFERENCE = DOCS / "environment.md", DOCS / "private.md", DOCS / "reference.md"
_PARTS = {field.name: field.parts for field in V0.layout.fields}
GROUPS = {"seat": _PARTS["seats"], "item": _PARTS["hands"], "outlook": _PARTS["later"]}


def _span(first: int, count: int) -> str:
    return str(first) if count == 1 else f"{first}-{first + count - 1}"


def _width(field: Field) -> int:
    return max(field.repeats, 1) * (sum(map(_width, field.parts)) or len(field.labels) or 1)


def _scale(field: Field) -> str:
    scale = ", ".join(f"{word} {size:g}" for word, size in (("max", field.most), ("unit", field.unit)) if size != 1)
    return f" {scale.capitalize()}." * bool(scale)


def _field_rows(fields: Sequence[Field]) -> Iterator[Sequence[object]]:
    first = 0
    for field in fields:
        name = f"`{field.name}`"
        if field.parts:
            group = next(name for name, parts in GROUPS.items() if parts[0].name == field.parts[0].name)
            name += f": {field.repeats or 1} [{group}{'s' * (field.repeats > 1)}](#{group})"
        elif field.labels:
            name += f": {', '.join(field.labels)}"
        yield _span(first, _width(field)), name, field.meaning + _scale(field)
        first += _width(field)


def _added_rows() -> Iterator[Sequence[object]]:
    """v1's own fields, with the parts of each group beneath it. A pile of items is described once, under Item."""
    first = V0.layout.size
    for field in V1.layout.fields[len(V0.layout.fields) :]:
        is_pile = any(part.name == "hands" for part in field.parts)
        kind = (
            ": an [item](#item)'s fields and a `fingerprint`"
            if is_pile
            else f": {field.repeats} times" * bool(field.repeats)
        )
        yield _span(first, _width(field)), f"`{field.name}`{kind}", field.meaning + _scale(field)
        for _, name, meaning in () if is_pile else _field_rows(field.parts):
            yield "", f"`{field.name}{'[i]' * bool(field.repeats)}.{str(name)[1:]}", meaning
        first += _width(field)


def _action_rows() -> Iterator[Sequence[object]]:
    for _, family in groupby(V0.actions, lambda name: name.partition("_")[0]):
        names = list(family)
        listed = ", ".join(f"`{name}`" for name in names)
        yield _span(V0.actions.index(names[0]), len(names)), listed, V0.action_meanings[names[0]]


def _private_rows(fields: Sequence[Field], prefix: str = "") -> Iterator[Sequence[object]]:
    """Only what differs from the open game."""
    known = [*V0.layout.fields, *GROUPS["seat"]]
    for field in fields:
        if field.name in ("seats", "news"):
            yield from _private_rows(field.parts, f"{prefix}{field.name}{'[i]' * bool(field.repeats)}.")
        elif field not in known:
            yield f"`{prefix}{field.name}`" + f": {', '.join(field.labels)}" * bool(field.labels), field.meaning


def _overview(version: EnvVersion) -> str:
    layout = version.layout
    overview = [
        ("Agents", f"`player_0` to `player_{MAX_PLAYERS - 1}`"),
        ("Action space", f"`Discrete({len(version.actions)})`, masked"),
        ("Observation", f"`float32`, shape `({layout.size},)`, from 0 to {layout.highs.max():g}"),
        ("State", f"`float32`, shape `({version.observer.state.size},)`"),
    ]
    return table(("Property", "Value"), overview)


def declared_tables() -> dict[Path, dict[str, str]]:
    fields = {"observation": V0.layout.fields, **GROUPS}
    return {
        PAGE: {"overview": _overview(V1)},
        PRIVATE_PAGE: {"overview": _overview(PRIVATE_V0)},
        REFERENCE: {
            "actions": table(("Action", "Name", "Meaning"), _action_rows()),
            **{name: table(("Index", "Field", "Meaning"), _field_rows(each)) for name, each in fields.items()},
            "v1": table(("Index", "Field", "Meaning"), _added_rows()),
            "private": table(("Field", "Meaning"), _private_rows(PRIVATE_V0.layout.fields)),
        },
    }


if __name__ == "__main__":
    for page, tables in declared_tables().items():
        rewrite(page, tables)
