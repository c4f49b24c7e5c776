"""Every form that a config's file can take, from which the editors' schema is made."""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import Any, Literal

from pydantic import Field, RootModel, create_model

from castle_agents.algorithms.registry import ALGORITHMS, Algorithm
from castle_agents.experiments.config_files import EXTENDS
from castle_agents.runs.config import RunConfig


def _extending(algorithm: Algorithm) -> type[RunConfig]:
    """A file that extends another may leave to that one the keys which are otherwise required."""
    fields: dict[str, Any] = {
        EXTENDS: (str, Field(description="A bundled config's name, or a path from this file's folder.")),
        "format": (Literal[1], 1),
    }
    if algorithm.section:
        fields[algorithm.section] = (algorithm.config.model_fields[algorithm.section].annotation, None)
    return create_model(f"Extending{algorithm.config.__name__}", __base__=algorithm.config, **fields)


_ANY_FORM: Any = reduce(or_, [each.config for each in ALGORITHMS] + [_extending(each) for each in ALGORITHMS])


class Config(RootModel[_ANY_FORM]):
    """One training run."""
