"""The base of everything that is read from a document."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationInfo, model_validator

from castle_env.documents.nodes import from_data
from castle_env.documents.reading import ALREADY_READ, read_model


class Model(BaseModel):
    """Frozen, refuses unknown keys, and takes values as people type them. Mark rules across fields with `@check`."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _read_like_a_document(cls, data: Any, info: ValidationInfo) -> Any:
        """A model that is built in Python meets the same rules as one from a file."""
        if info.context is ALREADY_READ or not isinstance(data, dict):
            return data
        model = read_model(from_data(data, cls.__name__), cls, cls.__name__)
        return {name: getattr(model, name) for name in model.model_fields_set}
