"""Finds a config's file and those that it extends, lays them over each other, and applies `--set`."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from castle_agents.advice import IN_COMMAND
from castle_agents.user_code import NAME
from castle_env.documents.syntax import MAX_DEPTH, Origin, Scalar, is_empty, is_null, key_in, parse_value, parse_yaml
from castle_env.documents.text import read_text
from castle_env.documents.words import fold_keyword, quote, suggest, suggest_or_list
from castle_env.errors import CastleError

EXTENDS = "extends"
MAX_FILES = 16  # in one chain of `extends`
PYTHON_CONFIG = "config"  # what messages and folders call one that is a dict
ConfigSource = str | os.PathLike[str] | dict[str, Any]

_PACKAGE = Path(__file__).resolve().parents[1]
# The configs that remake a shipped network, and the folder of its weights.
_NETWORKS = {
    "apprentice": "apprentice",
    "private/apprentice": "apprentice/private",
    "private/apprentice_silent": "apprentice/silent",
    "private/newcomer": "newcomer",
}


class ConfigFile(NamedTuple):
    """One file's own keys, as they were typed."""

    path: Path
    data: dict[Any, Any]
    bundled: str | None = None  # its name, if it comes with the package


def listed_configs() -> dict[str, Path]:
    """The algorithms' recipes, by name. A wheel has them inside the package, a checkout at its top."""
    return _configs_in(_PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parents[1] / "configs")


def bundled_configs() -> dict[str, Path]:
    """Every config that can be given by name. Users' stored configs extend those that are not listed too."""
    beside_weights = {name: _PACKAGE / "policies" / folder / "config.yaml" for name, folder in _NETWORKS.items()}
    return listed_configs() | beside_weights | _configs_in(Path(__file__).with_name("unlisted_configs"))


def _configs_in(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in sorted(folder.rglob("*.yaml"))}


def read_chain(source: ConfigSource) -> list[ConfigFile]:
    """A config, then the one that it extends, and so on."""
    if isinstance(source, dict):
        chain = [ConfigFile(Path(PYTHON_CONFIG), parse_yaml(as_yaml(source), PYTHON_CONFIG, Origin(PYTHON_CONFIG)))]
    else:
        chain = [read_file(os.fspath(source))]
    while (key := key_in(chain[-1].data, EXTENDS)) and not is_null(name := chain[-1].data.pop(key)):
        try:
            chain.append(_read_base(name, chain))
        except CastleError as error:
            raise CastleError(f"{key.origin.within(str(chain[0].path))}: {EXTENDS}: {error}") from None
    return chain


def read_file(name: str, folder: Path = Path()) -> ConfigFile:
    """A bundled config's name wins over a file, which is then ./NAME."""
    bundled = bundled_configs()
    path = folder / os.path.expanduser(name)  # noqa: PTH111 (never raises)
    if name not in bundled and os.path.lexists(path):
        return ConfigFile(path, _parse(path))
    if meant := key_in(bundled, name):
        return ConfigFile(bundled[meant], _parse(bundled[meant]), meant)
    shown = name if folder == Path() else path
    hint = suggest(path.stem, bundled) or suggest_or_list(path.stem, listed_configs())
    raise CastleError(f"{shown}: no such file or bundled config{hint}")


def _parse(path: Path) -> dict[Any, Any]:
    data = parse_yaml(read_text(path), str(path))
    if not isinstance(data, dict):
        raise CastleError(f"{path}: is not a config of 'key: value' pairs")
    if not data:
        raise CastleError(f"{path}: the file is empty")
    return data


def _read_base(name: Any, chain: list[ConfigFile]) -> ConfigFile:
    if not isinstance(name, str):
        raise CastleError("give one bundled config's name or one path")
    base = read_file(name.strip(), chain[-1].path.parent)
    paths = [file.path for file in chain]
    if os.path.realpath(base.path) in map(os.path.realpath, paths):
        raise CastleError(f"these configs extend each other in a cycle: {' -> '.join(map(str, [*paths, base.path]))}")
    if len(chain) == MAX_FILES:
        raise CastleError(f"the chain is over the limit of {MAX_FILES} files")
    return base


def as_yaml(value: Any) -> str:
    """Python data, with any paths and NumPy's numbers in it."""

    def plain(other: Any) -> Any:
        if isinstance(other, os.PathLike) or hasattr(other, "tolist"):
            return os.fspath(other) if isinstance(other, os.PathLike) else other.tolist()
        raise CastleError(f"a config holds numbers, text, lists and dicts, not {other!r}; name code as module:name")

    return json.dumps(value, ensure_ascii=False, default=plain)


def laid_over(base: Any, own: Any) -> Any:
    """Mappings merge key by key, and any other value replaces the base's."""
    if is_empty(own):
        return base
    base = _code_in_full(base)
    if not (isinstance(own, dict) and isinstance(base, dict)) or _is_whole(own):
        return own
    inherited = {fold_keyword(key): value for key, value in base.items()}
    replaced = set(map(fold_keyword, own))
    merged = {key: value for key, value in base.items() if fold_keyword(key) not in replaced}
    return merged | {key: laid_over(inherited.get(fold_keyword(key), value), value) for key, value in own.items()}


def _is_whole(value: dict[Any, Any]) -> bool:
    """Other code must not inherit the base's arguments, nor a new schedule its shape."""
    return bool(key_in(value, "name") or (key_in(value, "start") and key_in(value, "end")))


def _code_in_full(value: Any) -> Any:
    """Code that is given by its name alone must keep that name when it gains an argument."""
    return {"name": value} if isinstance(value, str) and re.fullmatch(NAME, value) else value


def overridden(data: Any, override: str, where: str) -> Any:
    """A copy of a config's data with one KEY=VALUE applied."""
    origin = Origin(f"{'--set' if IN_COMMAND.get() else 'the override'} {quote(override)}")
    dotted, equals, text = (part.strip() for part in override.partition("="))
    keys = [key.strip() for key in dotted.split(".")]
    if not equals or not all(keys) or len(keys) > MAX_DEPTH:
        raise CastleError(f"{origin.within(where)}: write KEY=VALUE, with dots between nested keys")
    if fold_keyword(keys[0]) == EXTENDS:
        raise CastleError(f"{origin.within(where)}: `{EXTENDS}` belongs in the file")

    def replaced(old: Any, keys: list[str]) -> Any:
        if not keys:
            return parse_value(text, origin, where)
        name, *rest = keys
        if isinstance(old, list):
            if name not in map(str, range(len(old))):
                cause = f"{quote(name)} is not a position in this list, which has {len(old)} and counts from 0"
                raise CastleError(f"{origin.within(where)}: {cause}")
            return [replaced(item, rest) if str(index) == name else item for index, item in enumerate(old)]
        mapping = dict(full) if isinstance(full := _code_in_full(old), dict) else {}
        key = key_in(mapping, name)
        value = replaced(mapping.pop(key, None), rest)
        return mapping | {key if key and rest else Scalar.at(origin, name): value}

    return replaced(data, keys)
