"""Reads a training config as its algorithm's. Imports no torch, and none of the code that it names."""

from __future__ import annotations

import json
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from castle_agents.algorithms.registry import ALGORITHMS, DEFAULT, Algorithm, keys_of
from castle_agents.experiments.config_files import ConfigSource, bundled_configs, entry_of, read_tree
from castle_agents.experiments.key_hints import hint_for
from castle_agents.runs.config import GameConfig, RunConfig, changed
from castle_env.documents import Model, Problems, check
from castle_env.documents.nodes import Mapping, Node, Scalar
from castle_env.documents.overrides import apply_override
from castle_env.documents.problems import Place
from castle_env.documents.reading import read_model
from castle_env.documents.words import fold_keyword
from castle_env.errors import CastleError
from castle_env.packs.loading import bundled_packs, load_pack

__all__ = ["bundled_base", "bundled_configs", "load_config", "load_run_config"]


def bundled_base(source: ConfigSource) -> str | None:
    """The name of the bundled config that this one is, or builds on."""
    return read_tree(source).bundled


def load_run_config(folder: Path, overrides: Iterable[str] = ()) -> RunConfig:
    """A stored run's config, with the settings that it began with."""
    return load_config(folder / "config.yaml", overrides)


def load_config(
    source: ConfigSource,
    overrides: Iterable[str] = (),
    *,
    kept_pack: Path | None = None,
    kept_config: Path | None = None,
) -> Any:
    """Read and check a config.

    Args:
        source: A bundled config's name, a path, or a dict.
        overrides: `--set` arguments.
        kept_pack: A run's own copy of the pack, which stands in for the original.
        kept_config: A run's own config, which stands in for the bundled one that `source` is or extends.

    Returns:
        The `RunConfig` of the algorithm that it chooses, with absolute paths.
    """
    tree = read_tree(source, overrides, kept_config=kept_config)
    root, path, locate = tree.root, tree.path, tree.absolute

    def pack_of(game: GameConfig) -> str:
        if kept_pack:
            return str(kept_pack.absolute())
        is_bundled = fold_keyword(game.pack) in map(fold_keyword, bundled_packs())
        return game.pack if is_bundled else str(locate(game.pack, "game.pack"))

    with suppress(CastleError):  # reported below, beside all the other problems
        game = read_model(_entry(root, "game") or Mapping([], None), GameConfig, "")
        if not (game.characters or game.num_players) and (party := load_pack(pack_of(game)).castle.party):
            root = apply_override(root, f"game.characters={json.dumps(party, ensure_ascii=False)}", str(path))
    algorithm = next((each for each in ALGORITHMS if each.section and _entry(root, each.section)), DEFAULT)
    own_config: Any = algorithm.config

    # As a check, a fault is reported with its line.
    class WithFiles(own_config):
        @check
        def _fits_its_pack(self) -> Problems:
            try:
                pack = load_pack(pack_of(self.game))
            except CastleError as error:
                yield from (("game.pack", line.strip()) for line in str(error).splitlines())
            else:
                yield from self.problems_with_pack(pack)

        @check
        def _paths_exist(self) -> Problems:
            return self.problems_with_paths(locate)

    config = read_model(_without_idle_keys(root, algorithm), WithFiles, str(path), partial(hint_for, algorithm))
    values = dict(config, game=changed(config.game, pack=pack_of(config.game)))
    if (pack := config.evaluation.pack) and fold_keyword(pack) not in map(fold_keyword, bundled_packs()):
        values["evaluation"] = changed(config.evaluation, pack=str(locate(pack, "evaluation.pack")))
    return own_config.model_construct(**values).with_paths(locate)


def _is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and (node.null or fold_keyword(node.text) == "none")


def _entry(root: Node, key: str) -> Node | None:
    """A top-level key's value, unless it is missing or null."""
    value = entry_of(root, key)
    return None if value is None or _is_null(value) else value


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
