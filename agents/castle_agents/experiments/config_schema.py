"""Every form that a config's file can take, from which the editors' schema is made."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Any

from pydantic import Field, RootModel, create_model

from castle_agents.algorithms.registry import ALGORITHMS, Algorithm
from castle_agents.experiments.config_files import EXTENDS
from castle_agents.runs.config import RunConfig


def _as_a_file(algorithm: Algorithm) -> type[RunConfig]:
    """A file may extend another, and leave to that one the section that chooses the algorithm."""
    fields: dict[str, Any] = {
        EXTENDS: (str, Field("", description="A bundled config's name, or a path from this file's folder."))
    }
    if algorithm.section:
        fields[algorithm.section] = (algorithm.config.model_fields[algorithm.section].annotation, None)
    return create_model(algorithm.config.__name__, __base__=algorithm.config, **fields)


_ANY_FORM: Any = reduce(or_, map(_as_a_file, ALGORITHMS))


class Config(RootModel[_ANY_FORM]):
    """One training run."""
