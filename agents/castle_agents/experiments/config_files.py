"""Finds a config's file, lays it over those that it extends, and applies `--set`. Nothing here has a type yet."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from castle_agents.runs.config import RunConfig
from castle_agents.user_code import NAME, NAME_KEY, code_in_full
from castle_env.documents.loading import parse_nodes
from castle_env.documents.nodes import Mapping, Node, Origin, Scalar, Sequence
from castle_env.documents.overrides import apply_override
from castle_env.documents.problems import locate
from castle_env.documents.text import read_text
from castle_env.documents.words import fold_keyword, quote, suggest_or_list
from castle_env.errors import CastleError

EXTENDS = "extends"
MAX_FILES = 16  # in one chain of `extends`
PYTHON_CONFIG = "config"  # what messages and folders call one that is a dict
ConfigSource = str | os.PathLike[str] | dict[str, Any]


@dataclass
class ConfigTree:
    """A config's values as they were typed, each with the place where it was."""

    root: Node
    path: Path  # of the config that was named, as messages call it
    bundled: str | None = None  # the bundled config that it is, or builds on
    folders: dict[Origin, Path] = field(default_factory=dict)  # of the files that it extends, by their values' origins

    def absolute(self, value: str, key: str) -> Path:
        """The path `value`, given under the dotted `key`, from the folder of the file that gave it.

        One that `--set` gave is from the current folder.
        """
        node: Node | None = self.root
        for part in key.split("."):
            node = node and entry_of(node, part)
        if isinstance(node, Sequence):
            node = next((item for item in node.items if isinstance(item, Scalar) and item.text == value), node)
        origin = node.origin if node else None
        folder = self.folders.get(origin, Path() if isinstance(origin, str) else self.path.parent)
        return Path(os.path.abspath(folder / os.path.expanduser(value)))  # noqa: PTH100, PTH111 (these never raise)


def bundled_configs() -> dict[str, Path]:
    """The configs that can be given by name. A wheel has them inside the package, a checkout at its top."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in sorted(folder.rglob("*.yaml"))}


def read_tree(source: ConfigSource, overrides: Iterable[str] = (), *, kept_config: Path | None = None) -> ConfigTree:
    """Read a config together with all that it extends.

    Args:
        source: A bundled config's name, a path, or a dict.
        overrides: `--set` arguments, which come last.
        kept_config: A run's own config, to stand in for the bundled one that `source` is or extends.
    """
    if isinstance(source, dict):
        path, bundled = Path(PYTHON_CONFIG), None
        root = parse_nodes(as_yaml({"format": 1, **source}), RunConfig, PYTHON_CONFIG)
    else:
        path, bundled = _find(os.fspath(source), Path(), kept_config)
        root = _parse(path)
    tree = ConfigTree(root, path, bundled)
    chain = [path]
    while isinstance(tree.root, Mapping) and (index := tree.root.find(EXTENDS)) is not None:
        key, name = tree.root.entries[index]
        own = Mapping([*tree.root.entries[:index], *tree.root.entries[index + 1 :]], tree.root.origin)
        if isinstance(name, Scalar) and name.null:  # as for any other key, this is to leave it out
            tree.root = own
            continue
        try:
            base_path, bundled = _find_base(name, own, chain, kept_config)
            base = _parse(base_path)
            if not isinstance(base, Mapping):
                raise CastleError(f"{base_path}: is not a config of 'key: value' pairs")
        except CastleError as error:
            raise CastleError(f"{locate(str(path), key.origin)}: {EXTENDS}: {error}") from None
        chain.append(base_path)
        tree.folders |= dict.fromkeys(_name_the_file(base, base_path), base_path.parent)
        tree.root, tree.bundled = _laid_over(base, own), tree.bundled or bundled
    for override in overrides:
        tree.root = _overridden(tree.root, override, str(path))
    return tree


def entry_of(node: Node, key: str) -> Node | None:
    """The value under a key, however that is spelt, if `node` is a mapping that has it."""
    index = node.find(key) if isinstance(node, Mapping) else None
    return node.entries[index][1] if isinstance(node, Mapping) and index is not None else None


def as_yaml(value: Any) -> str:
    """Python data, with any paths and NumPy's numbers in it."""

    def plain(other: Any) -> Any:
        if isinstance(other, os.PathLike) or hasattr(other, "tolist"):
            return os.fspath(other) if isinstance(other, os.PathLike) else other.tolist()
        raise CastleError(f"a config holds numbers, text, lists and dicts, not {other!r}; name code as module:name")

    return json.dumps(value, ensure_ascii=False, default=plain)


def _find(name: str, folder: Path, kept_config: Path | None) -> tuple[Path, str | None]:
    """A config's file, with its name if it is bundled. Such a name wins over a file, which is then ./NAME."""
    bundled = bundled_configs()
    if name in bundled:
        return kept_config or bundled[name], name
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (never raises)
    if os.path.lexists(path):
        return path, None
    if meant := next((each for each in bundled if fold_keyword(each) == fold_keyword(name)), None):
        return _find(meant, folder, kept_config)
    shown = name if folder == Path() else path
    raise CastleError(f"{shown}: no such file or bundled config{suggest_or_list(path.stem, bundled)}")


def _find_base(name: Node, rest: Mapping, chain: list[Path], kept_config: Path | None) -> tuple[Path, str | None]:
    """What the last file of `chain` extends. `rest` holds its other keys."""
    if not isinstance(name, Scalar) or rest.find(EXTENDS) is not None:
        raise CastleError("give it once, with one bundled config's name or one path")
    path, bundled = _find(name.text.strip(), chain[-1].parent, kept_config)
    if os.path.realpath(path) in map(os.path.realpath, chain):
        raise CastleError(f"these configs extend each other in a cycle: {' -> '.join(map(str, [*chain, path]))}")
    if len(chain) == MAX_FILES:
        raise CastleError(f"the chain is over the limit of {MAX_FILES} files")
    return path, bundled


def _parse(path: Path) -> Node:
    return parse_nodes(read_text(path), RunConfig, str(path))


def _name_the_file(node: Node, path: Path) -> Iterator[Origin]:
    """Turn each line number into FILE:LINE, since messages take a bare one for a line of the config that was named."""
    if not isinstance(node.origin, int):  # an alias has led here before
        return
    node.origin = f"{path}:{node.origin}"
    yield node.origin
    if isinstance(node, Mapping):
        for key, value in node.entries:
            yield from _name_the_file(key, path)
            yield from _name_the_file(value, path)
    elif isinstance(node, Sequence):
        for item in node.items:
            yield from _name_the_file(item, path)


def _laid_over(base: Node, own: Node) -> Node:
    """Mappings merge key by key, and any other value replaces the base's."""
    if isinstance(own, Scalar) and own.empty:
        return base
    if not isinstance(own, Mapping) or _is_whole(own):
        return own
    base = _in_full(base)
    if not isinstance(base, Mapping):
        return own
    entries = [(key, value) for key, value in base.entries if own.find(key.text) is None]
    for key, value in own.entries:
        inherited = entry_of(base, key.text)
        entries.append((key, _laid_over(inherited, value) if inherited else value))
    return Mapping(entries, own.origin, own.in_braces)


def _is_whole(value: Mapping) -> bool:
    """Other code must not inherit the base's arguments, nor a new schedule its shape."""
    return any(all(value.find(key) is not None for key in keys) for keys in ((NAME_KEY,), ("start", "end")))


def _overridden(root: Node, override: str, where: str) -> Node:
    keys = [key.strip() for key in override.partition("=")[0].split(".")]
    if fold_keyword(keys[0]) == EXTENDS:
        raise CastleError(f"{where} (--set {quote(override)}): `{EXTENDS}` belongs in the file")
    return apply_override(_with_code_in_full(root, keys), override, where)


def _in_full(node: Node) -> Node:
    """Code that is given by its name alone must keep that name when it gains an argument."""
    return code_in_full(node) if isinstance(node, Scalar) and re.fullmatch(NAME, node.text) else node


def _with_code_in_full(node: Node, keys: list[str]) -> Node:
    """Applies `_in_full` on the way to the value under these keys."""
    if not keys:
        return node
    if isinstance(node, Mapping) and (index := node.find(keys[0])) is not None:
        entries = list(node.entries)
        entries[index] = entries[index][0], _with_code_in_full(entries[index][1], keys[1:])
        return Mapping(entries, node.origin, node.in_braces)
    if isinstance(node, Sequence):
        items = [_with_code_in_full(item, keys[1:]) if str(n) == keys[0] else item for n, item in enumerate(node.items)]
        return Sequence(items, node.origin)
    return _in_full(node)
