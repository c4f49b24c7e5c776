"""Finds a training config, and reads it as its algorithm's. Imports no torch, and none of the code that it names."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

from pydantic import RootModel

from castle_agents.runs.config import GameConfig, RunConfig, changed
from castle_agents.trainers.algorithms import ALGORITHMS, DEFAULT, Algorithm, keys_of
from castle_agents.trainers.key_hints import hint_for
from castle_env.documents import Model, Problems, check
from castle_env.documents.loading import parse_nodes
from castle_env.documents.nodes import Mapping, Node, Scalar
from castle_env.documents.overrides import apply_override
from castle_env.documents.problems import Place
from castle_env.documents.reading import read_model
from castle_env.documents.text import read_text
from castle_env.documents.words import fold_keyword, suggest_or_list
from castle_env.errors import CastleError
from castle_env.packs.loading import bundled_packs, load_pack

PYTHON_CONFIG = "config"  # what messages and folders call one that is a dict
ConfigSource = str | os.PathLike[str] | dict[str, Any]
_ANY: Any = reduce(or_, (each.config for each in ALGORITHMS))


class Config(RootModel[_ANY]):
    """One training run."""


def bundled_configs() -> dict[str, Path]:
    """The configs that can be given by name. A wheel has them inside the package, a checkout at its top."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in sorted(folder.rglob("*.yaml"))}


def load_config(source: ConfigSource, overrides: Iterable[str] = (), *, kept_pack: Path | None = None) -> Any:
    """A checked config. Its paths come back absolute: from the file's folder, or the current one for overrides.

    `kept_pack` is a run's own copy of the pack, which stands in for the original.
    """
    path = Path(PYTHON_CONFIG) if isinstance(source, dict) else _find(source)
    text = as_yaml({"format": 1, **source}) if isinstance(source, dict) else read_text(path)
    overrides = list(overrides)
    overridden = {tuple(fold_keyword(key) for key in each.partition("=")[0].split(".")[:2]) for each in overrides}

    def locate(value: str, key: str) -> Path:
        place = tuple(map(fold_keyword, key.split(".")))
        folder = Path() if overridden & {place[:1], place} else path.parent
        return Path(os.path.abspath(folder / os.path.expanduser(value)))  # noqa: PTH100, PTH111 (these never raise)

    def pack_of(game: GameConfig) -> str:
        is_bundled = fold_keyword(game.pack) in map(fold_keyword, bundled_packs())
        return game.pack if is_bundled else str(locate(game.pack, "game.pack"))

    root = parse_nodes(text, RunConfig, str(path), overrides)
    with suppress(CastleError):  # reported below, beside all the other problems
        game = read_model(_entry(root, "game") or Mapping([], None), GameConfig, "")
        if not (game.characters or game.num_players) and (party := load_pack(kept_pack or pack_of(game)).castle.party):
            root = apply_override(root, f"game.characters={json.dumps(party, ensure_ascii=False)}", str(path))
    algorithm = next((each for each in ALGORITHMS if each.section and _entry(root, each.section)), DEFAULT)
    own_config: Any = algorithm.config

    # As a check, a fault is reported with its line.
    class WithFiles(own_config):
        @check
        def _fits_its_pack(self) -> Problems:
            try:
                pack = load_pack(kept_pack or pack_of(self.game))
            except CastleError as error:
                yield from (("game.pack", line.strip()) for line in str(error).splitlines())
            else:
                yield from self.problems_with_pack(pack)

        @check
        def _paths_exist(self) -> Problems:
            return self.problems_with_paths(locate)

    config = read_model(_without_idle_keys(root, algorithm), WithFiles, str(path), partial(hint_for, algorithm))
    values = dict(config, game=changed(config.game, pack=pack_of(config.game)))
    return own_config.model_construct(**values).with_paths(locate)


def as_yaml(value: Any) -> str:
    """Python data, with any paths and NumPy's numbers in it."""

    def plain(other: Any) -> Any:
        if isinstance(other, os.PathLike) or hasattr(other, "tolist"):
            return os.fspath(other) if isinstance(other, os.PathLike) else other.tolist()
        raise CastleError(f"a config holds numbers, text, lists and dicts, not {other!r}; name code as module:name")

    return json.dumps(value, ensure_ascii=False, default=plain)


def _find(name_or_path: str | os.PathLike[str]) -> Path:
    bundled, name = bundled_configs(), os.fspath(name_or_path)
    if name in bundled:
        return bundled[name]
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if not os.path.lexists(path):
        raise CastleError(f"{name}: no such file or bundled config{suggest_or_list(path.stem, bundled)}")
    return path


def _is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and (node.null or fold_keyword(node.text) == "none")


def _entry(root: Node, key: str) -> Node | None:
    """A top-level key's value, unless it is missing or null."""
    if isinstance(root, Mapping) and (index := root.find(key)) is not None and not _is_null(root.entries[index][1]):
        return root.entries[index][1]
    return None


def _without_idle_keys(node: Node, algorithm: Algorithm, place: Place = ()) -> Node:
    """Drops other algorithms' keys that are at their defaults. The first runs' configs list every key."""
    if not isinstance(node, Mapping):
        return node
    declared = (pair for each in reversed(ALGORITHMS) for pair in keys_of(each.config).items())
    owners = {here: owner for here, owner in declared if here[:-1] == place}
    places = {fold_keyword(str(here[-1])): here for here in owners}
    entries = []
    for key, value in node.entries:
        here = places.get(fold_keyword(key.text))
        if here is None:
            entries.append((key, value))
        elif here in keys_of(algorithm.config):
            entries.append((key, _without_idle_keys(value, algorithm, here)))
        elif not _is_default(owners[here], str(here[-1]), value):
            entries.append((key, value))
    return Mapping(entries, node.origin, node.in_braces)


def _is_default(section: type[Model], name: str, value: Node) -> bool:
    required = [(Scalar("format", None), Scalar("1", None))] if issubclass(section, RunConfig) else []
    with suppress(CastleError):
        read = read_model(Mapping([*required, (Scalar(name, None), value)], None), section, "")
        return bool(getattr(read, name) == section.model_fields[name].default)
    return _is_null(value)
