"""Writes a model as YAML that reads back equal."""

from __future__ import annotations

import re
from typing import Any

import yaml
from pydantic import BaseModel

# Text that might be read as something else: a number such as 3e-4, a switch, null, or a merge.
_NEEDS_QUOTES = re.compile(r"[-+.,\d<~].*|true|false|yes|no|on|off|null", re.IGNORECASE | re.DOTALL)


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        quoted = _NEEDS_QUOTES.fullmatch(text) or not text.isprintable()
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if quoted else None)

    def represent_items(self, items: list[Any]) -> yaml.Node:
        flat = not any(isinstance(item, list | dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=flat)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)


def dump_document(model: BaseModel, *, defaults: bool = True, compact: bool = False) -> str:
    """The model as YAML. `defaults=False` leaves out what equals its default; `compact` uses no indentation."""
    data = model.model_dump(mode="json", exclude_defaults=not defaults)
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120, default_flow_style=compact)
