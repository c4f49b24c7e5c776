"""From a file, text or Python data to a checked model."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from castle_env.documents.nodes import Mapping, Node, Scalar, from_data
from castle_env.documents.overrides import apply_override
from castle_env.documents.reading import AnyModel, read_model
from castle_env.documents.syntax import parse_yaml
from castle_env.documents.text import read_text, refuse_oversize
from castle_env.errors import CastleError


def load_document(path: str | os.PathLike[str], model_class: type[AnyModel], overrides: Iterable[str] = ()) -> AnyModel:
    """Read a YAML file. `overrides` are `--set` arguments, such as `ppo.learning_rate=3e-4`."""
    return parse_document(read_text(path), model_class, os.fspath(path), overrides)


def parse_document(text: str, model_class: type[AnyModel], where: str, overrides: Iterable[str] = ()) -> AnyModel:
    """Read YAML text. Messages call it `where`."""
    return read_model(parse_nodes(text, model_class, where, overrides), model_class, where)


def parse_nodes(text: str, model_class: type[AnyModel], where: str, overrides: Iterable[str] = ()) -> Node:
    refuse_oversize(len(text), where)
    root = parse_yaml(text, where)
    if isinstance(root, Scalar) and root.empty:
        if any(field.is_required() for field in model_class.model_fields.values()):
            raise CastleError(f"{where}: the file is empty")
        root = Mapping([], None)
    for override in overrides:
        root = apply_override(root, override, where)
    return root


def document_from_data(data: Any, model_class: type[AnyModel], where: str) -> AnyModel:
    """Read dicts and lists, such as those from JSON, by the same rules."""
    return read_model(from_data(data, where), model_class, where)
