"""Reads hand-typed YAML into pydantic models, and reports each mistake with its line.

class Settings(Model):
    steps: Integer = Field(default=64, ge=1)
    batch: Integer = 32

    @check
    def _batch_fits(self) -> Problems:
        if self.batch > self.steps:
            yield "batch", f"{self.batch} is more than the {self.steps} steps collected"

settings = parse_document("Steps: 1e3", Settings, "settings.yaml")
"""

from castle_env.documents.fields import Integer, Keyword, Number, Several, Switch, Untyped, ValueOrMapping
from castle_env.documents.model import Model, check, document_from_data, parse_document
from castle_env.documents.problems import Problems
from castle_env.documents.words import suggest
from castle_env.documents.writing import dump_document

__all__ = [
    "Integer",
    "Keyword",
    "Model",
    "Number",
    "Problems",
    "Several",
    "Switch",
    "Untyped",
    "ValueOrMapping",
    "check",
    "document_from_data",
    "dump_document",
    "parse_document",
    "suggest",
]
