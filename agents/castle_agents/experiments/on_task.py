"""Lays a task of the suite over a config."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from castle_agents.algorithms.registry import algorithm_named_in
from castle_agents.experiments.config_files import ConfigSource, as_yaml, laid_over, read_chain
from castle_agents.experiments.config_keys import only_keys_of, without_keys
from castle_agents.suite.tasks import load_task
from castle_env.documents.syntax import Origin, Scalar, entry, is_null, parse_yaml
from castle_env.documents.words import fold_keyword
from castle_env.errors import CastleError

_SET = ("game", "teammates", "steps", "evaluation")
_REPLACED = (*_SET, "steps_are_decisions")


def names_a_task(override: str) -> bool:
    """Whether a `--set` argument does."""
    return fold_keyword(override.partition("=")[0]) == "task"


def on_task(data: Any, name: Any, where: str) -> Any:
    """A config's data with the keys of the task that `name` names, if it does, in place of its own."""
    if not isinstance(name, Scalar) or is_null(name):
        return data
    try:
        task = load_task(name)
    except CastleError as error:
        raise CastleError(f"{name.origin.within(where)}: task: {error}") from None
    text = as_yaml(task.model_dump(mode="json", include=set(_SET), exclude_none=True))
    fixed = parse_yaml(text, where, Origin(f"the task {task.name}"))
    if algorithm := algorithm_named_in(data):  # one that trains whole teams goes without partners
        fixed = only_keys_of(algorithm, fixed)
    return laid_over(without_keys(_REPLACED, data), fixed)


def replaced_keys(source: ConfigSource, overrides: Iterable[str]) -> list[str]:
    """A note for each of the user's own files that has keys which a task among the overrides replaces."""
    files = [file for file in read_chain(source) if not file.bundled] if any(map(names_a_task, overrides)) else []
    found = {file.path: [key for key in _REPLACED if not is_null(entry(file.data, key))] for file in files}
    return [f"the task replaces these keys of {path}: {', '.join(keys)}" for path, keys in found.items() if keys]
