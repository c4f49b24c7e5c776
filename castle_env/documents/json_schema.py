"""JSON Schemas for editors, made from the models that do the checking."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from castle_env.documents.fields import NUMBER

# After a validator, pydantic writes a limit under its own name, or as if it were a text's.
_BOUNDS = {"ge": "minimum", "le": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum"}
_LENGTHS = {"minLength": "minItems", "maxLength": "maxItems"}


class _ForEditors(GenerateJsonSchema):
    """Adds the common short forms, which an editor would otherwise underline."""

    def generate_inner(self, schema: Any) -> JsonSchemaValue:
        written = super().generate_inner(schema)
        names = _BOUNDS | (_LENGTHS if "anyOf" in written else {})
        return {names.get(key, key): value for key, value in written.items()}

    def int_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_typed_number(super().int_schema(schema))

    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return _or_typed_number(super().float_schema(schema))

    def tuple_schema(self, schema: Any) -> JsonSchemaValue:
        listed = super().tuple_schema(schema)
        return {"anyOf": [listed, listed["items"]]} if listed.get("items") else listed

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """A config's defaults depend on its algorithm and its game, so the manual gives them."""
        return self.generate_inner(schema["schema"])

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _or_typed_number(schema: JsonSchemaValue) -> JsonSchemaValue:
    # Editors read YAML 1.2, in which 1_000 is a string.
    return schema | {"type": [schema["type"], "string"], "pattern": f"^{NUMBER.pattern}$"}


def json_schema(model_class: type[BaseModel]) -> str:
    schema = {"$schema": _ForEditors.schema_dialect} | model_class.model_json_schema(schema_generator=_ForEditors)
    return json.dumps(schema, indent=2) + "\n"
