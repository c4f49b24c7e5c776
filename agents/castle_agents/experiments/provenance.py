"""What goes into a run besides its settings: the user's code, other weights, and what those have met. Imports none."""

from __future__ import annotations

import ast
import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from castle_agents.evaluation.game import run_folder
from castle_agents.experiments.config import load_run_config
from castle_agents.networks.weights_file import BEST_WEIGHTS, LAST_WEIGHTS, read_origin
from castle_agents.runs.config import RunConfig, changed
from castle_agents.runs.folder import Run, files_in
from castle_agents.runs.record import Experience, RunRecord, card_names, read_record
from castle_agents.suite.tasks import load_task
from castle_agents.teams.loading import NETWORKS, network_folder
from castle_agents.teams.names import PolicyName, read_name
from castle_agents.user_code import make_importable_from_here
from castle_agents.wrappers.teammates import held_out_partners
from castle_env.errors import CastleError

_NOT_THE_USERS = frozenset({"castle_agents", "castle_env", *sys.stdlib_module_names})
_LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages"})


def stored_run(folder: Path) -> Run:
    """The run that a folder holds, as it began."""
    config = load_run_config(folder)
    return Run(folder, config, read_record(folder, config.seed))


def new_record(config: RunConfig, bundled_config: str | None) -> RunRecord:
    """The record of a run that begins now."""
    first_weights = _first_weights(config)
    return RunRecord(
        bundled_config=bundled_config,
        task=config.task,
        departures=load_task(config.task).departures(config) if config.task else [],
        pack=config.game.pack,
        evaluation_pack=config.evaluation.pack,
        digests=digests_of(config),
        first_weights_digest=_weights_digest([first_weights]) if first_weights else None,
        inherited=_inherited(config, frozenset()),
    )


def digest(contents: Iterable[bytes]) -> str:
    """One short name for these contents, in this order."""
    return hashlib.sha256(b"".join(hashlib.sha256(content).digest() for content in contents)).hexdigest()[:16]


def digests_of(config: RunConfig) -> dict[str, str]:
    """Of each of the user's modules and each teammate's weights, as they are now. Callbacks are no part of a run."""
    digests: dict[str, str] = {}
    for name in changed(config, callbacks=()).imported_code:
        digests |= {f"module {module}": digest([source]) for module, source in _sources(name).items()}
    for teammate in _teammates(config):
        if teammate.path:
            paths = [each.path for each in teammate.pool() or [teammate] if each.path]
            digests[f"teammate {teammate}"] = _weights_digest(paths)
        elif teammate.built_in in NETWORKS:  # a later release may bring other weights
            folder = network_folder(teammate.built_in, config.version.turns, silent=config.game.signals == 0)
            digests[f"teammate {teammate}"] = _weights_digest([folder])
    return dict(sorted(digests.items()))


def changes_since(run: Run) -> list[str]:
    """The modules and teammates that are no longer what the run has trained with."""
    if (recorded := run.record.digests) is None:
        return []
    return [name for name, now in digests_of(run.config).items() if recorded.get(name) != now]


def origin_of(run: Run) -> dict[str, Any]:
    """What a run writes into its weights, so that a copy of those alone keeps its game and its marks."""
    game = run.config.game
    sources = game.pool.source
    pack = list(map(_as_data, sources)) if isinstance(sources, list) else _as_data(sources)
    return {"game": game.model_dump(mode="json") | {"pack": pack}, "experience": _met_by(run).model_dump()}


def _as_data(source: Any) -> Any:
    return source if isinstance(source, str) else source.model_dump(mode="json", exclude_defaults=True)


def experience_of(weights: Path, descendants: frozenset[Path] = frozenset()) -> Experience:
    """What the weights in a folder or a file have met, together with those that they started from."""
    if (folder := run_folder(weights)) and folder.resolve() not in descendants:
        return _met_by(stored_run(folder), descendants)
    try:
        return Experience.model_validate(read_origin(weights).get("experience", {}))
    except ValidationError as error:
        raise CastleError(f"{weights}: is damaged: experience: {error.errors()[0]['msg']}") from None


def _met_by(run: Run, descendants: frozenset[Path] = frozenset()) -> Experience:
    config = run.config
    inherited = run.record.inherited or _inherited(config, descendants | {run.folder.resolve()})
    return Experience(
        trained_cards=inherited.trained_cards.union(*map(card_names, config.game.pool.packs)),
        tuned_cards=inherited.tuned_cards.union(*map(card_names, config.evaluation_game.pool.packs)),
        test_partners=inherited.test_partners.union(held_out_partners(_teammates(config))),
    )


def _inherited(config: RunConfig, descendants: frozenset[Path]) -> Experience:
    path = _first_weights(config)
    return experience_of(path, descendants) if path else Experience()


def _first_weights(config: RunConfig) -> Path | None:
    path = getattr(config, "first_weights", None)
    return Path(path) if path else None


def _teammates(config: RunConfig) -> list[PolicyName]:
    section = getattr(config, "teammates", None)
    return [read_name(spec) for spec in section.policies] if section else []


def _weights_digest(paths: Iterable[Path]) -> str:
    """A run's folder stands for the weights that it plays. What cannot be read is refused when it is loaded."""
    contents = []
    for path in paths:
        with suppress(OSError):
            file, *_ = *files_in(path, (BEST_WEIGHTS, LAST_WEIGHTS)), path
            contents.append(file.read_bytes() if file.is_file() else b"")
    return digest(contents)


def _sources(code_name: str) -> dict[str, bytes]:
    """The text of `module:name`'s module and of all that it imports, but for other installed libraries."""
    make_importable_from_here()
    first, _, name = code_name.partition(":")
    sources: dict[str, bytes] = {}
    waiting = [first]
    while waiting:
        module = waiting.pop()
        path = None if module in sources else _file_of(module)
        if path and (module.partition(".")[0] == first.partition(".")[0] or _LIBRARY_FOLDERS.isdisjoint(path.parts)):
            with suppress(OSError, SyntaxError, ValueError, ImportError):  # importing it will say so
                sources[module] = path.read_bytes().replace(b"\r\n", b"\n")
                package = module if path.stem == "__init__" else module.rpartition(".")[0]
                waiting += _imports_in(sources[module], package)
    if first == "__main__" and not sources:
        return {code_name: _source_in_notebook(getattr(sys.modules[first], name, None))}
    return sources


def _file_of(module: str) -> Path | None:
    """Only a top-level package is looked up, since finding a part of one would import it."""
    top, *parts = module.split(".")
    files: list[Path] = []
    if module == "__main__":
        files = [Path(getattr(sys.modules[module], "__file__", ""))]
    elif top not in _NOT_THE_USERS:
        with suppress(ValueError):
            spec = find_spec(top)
            files = [Path(spec.origin)] if spec and spec.origin and not parts else []
            for folder in (spec.submodule_search_locations or ()) if spec and parts else ():
                files += [Path(folder, *parts, "__init__.py"), Path(folder, *parts).with_suffix(".py")]
    return next(filter(Path.is_file, files), None)


def _imports_in(source: bytes, package: str) -> Iterator[str]:
    """Each name that may be a module. Importing one imports its package too."""
    if package:
        yield package
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield (base := resolve_name("." * node.level + (node.module or ""), package))
            yield from (f"{base}.{alias.name}" for alias in node.names)


def _source_in_notebook(factory: object) -> bytes:
    """A notebook keeps the text of each function, though not that of a class."""
    members = inspect.getmembers(factory) if inspect.isclass(factory) else [("", factory)]
    texts = []
    for _, member in members:
        if inspect.isfunction(member) and member.__module__ == "__main__":
            with suppress(OSError):
                texts.append(inspect.getsource(member))
    return "".join(texts).encode()
