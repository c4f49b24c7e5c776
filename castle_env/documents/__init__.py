"""Reads hand-typed YAML into pydantic models, and reports everything that is wrong with it at once.

class Settings(Model):
    steps: Annotated[int, Field(ge=1)] = 64
    batch: int = 32

    @check
    def _batch_fits(self) -> Problems:
        if self.batch > self.steps:
            yield "batch", f"{self.batch} is more than the {self.steps} steps collected"

settings = load_document("settings.yaml", Settings, ["steps=1e3"])
"""

from castle_env.documents.loading import document_from_data, load_document, parse_document
from castle_env.documents.model import Model
from castle_env.documents.problems import Problems, check
from castle_env.documents.words import suggest
from castle_env.documents.writing import dump_document

__all__ = [
    "Model",
    "Problems",
    "check",
    "document_from_data",
    "dump_document",
    "load_document",
    "parse_document",
    "suggest",
]
