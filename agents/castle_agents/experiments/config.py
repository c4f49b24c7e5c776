"""Reads a training config as its algorithm's. Imports no torch, and none of the code that it names.

From the bottom up, a config is its algorithm's recipe, the files that it extends, its own keys, and `--set`.
A task lies just below the keys of the file that names it, or below `--set`.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from castle_agents.algorithms.common.config import built_in_weights, gives_layers
from castle_agents.algorithms.registry import PPO, Algorithm, algorithm_for, algorithm_named_in
from castle_agents.experiments.config_files import (
    ConfigFile,
    ConfigSource,
    bundled_configs,
    laid_over,
    overridden,
    read_chain,
    read_file,
)
from castle_agents.experiments.config_keys import hint_for, only_keys_of, without_idle_keys
from castle_agents.experiments.older_configs import with_generated_packs, without_altered_packs
from castle_agents.experiments.on_task import names_a_task, on_task
from castle_agents.networks.network_policy import NetworkPolicy, networks_in
from castle_agents.networks.weights_file import load_weights
from castle_agents.runs.config import Given, PackNames, RunConfig, changed, listed, renamed
from castle_agents.runs.folder import CONFIG_FILE, holds_run
from castle_agents.suite.tasks import load_task
from castle_env.documents import document_from_data
from castle_env.documents.problems import Problem, place_of, report
from castle_env.documents.syntax import Scalar, entry, key_in
from castle_env.errors import CastleError
from castle_env.packs.generator import POOLS
from castle_env.packs.loading import bundled_packs
from castle_env.packs.pools import load_pool
from castle_env.versions import V0

__all__ = ["bundled_base", "bundled_configs", "load_config", "load_run_config"]

_ASKING_IN_TURN = ("rllib", "algorithm")  # the sections of algorithms that may ask a private game's seats one by one


def load_config(
    source: ConfigSource,
    overrides: Iterable[str] = (),
    *,
    kept_packs: RunConfig | None = None,
    kept_config: Path | None = None,
) -> RunConfig:
    """Read and check a config.

    Args:
        source: A bundled config's name, a path, or a dict.
        overrides: `--set` arguments.
        kept_packs: A run's config, whose own copies of its packs stand in for the originals.
        kept_config: A run's own config. It stands in for the recipe, and for any bundled config in the chain.

    Returns:
        The config of the algorithm that it chooses, with absolute paths.
    """
    chain = read_chain(source)
    where = str(chain[0].path)
    if kept_config:
        chain = _on_a_runs_settings(chain, read_file(str(kept_config.absolute())))
    return _load(chain, overrides, where, kept_packs)


def load_run_config(folder: Path, overrides: Iterable[str] = ()) -> RunConfig:
    """A stored run's config. The teammates that it names need not be there any more."""
    path = folder / CONFIG_FILE
    return _load(read_chain(path), overrides, str(path), check_paths=False)


def bundled_base(source: ConfigSource) -> str | None:
    """The name of the bundled config that this one is, or builds on."""
    return next((file.bundled for file in read_chain(source) if file.bundled), None)


def _load(
    chain: list[ConfigFile],
    overrides: Iterable[str],
    where: str,
    kept_packs: RunConfig | None = None,
    *,
    check_paths: bool = True,
) -> RunConfig:
    # A run lists every key of its day, and what it does not list was then as the plain default is now.
    is_stored = chain[-1].path.name == CONFIG_FILE and holds_run(chain[-1].path.parent)
    data: Any = {"game": {"version": V0.name}} if is_stored else {}
    for file in reversed(chain):
        data = _extended(data, file.data, where)
    for override in sorted(overrides, key=names_a_task, reverse=True):
        data = overridden(data, override, where)
        if names_a_task(override):
            data = on_task(data, entry(data, "task"), where)

    data, altered = without_altered_packs(data)
    locate = partial(_locate, data)
    packs = _find_packs(data, kept_packs)
    data = _with_party_of(packs["game"], data)
    algorithm = algorithm_for(data)
    data = without_idle_keys(algorithm, data)
    if is_stored and _counted_decisions(algorithm, Given(data)):
        data = laid_over({"steps_are_decisions": True}, data)
    if not is_stored:
        first = _first_network(data)
        # A warm start needs those layers, whatever the recipe's are by now. But only the user may name code.
        if first and not first.module and not gives_layers(Given(data)):
            data = laid_over({"network": first.architecture.as_section()}, data)
        data = laid_over(algorithm.config.recipe(Given(data, first, packs["game"])), data)
    config = document_from_data(data, algorithm.config, where, partial(hint_for, algorithm))
    config = changed(config, **{name: changed(getattr(config, name), pack=pack) for name, pack in packs.items()})
    config = changed(config, task=config.task and load_task(config.task).id)

    problems = [*config.problems_with_packs(), *(config.problems_with_paths(locate) if check_paths else ())]
    if problems:
        raise report((Problem(place_of(place), message) for place, message in problems), data, where)
    return with_generated_packs(config, altered).with_paths(locate)


def _on_a_runs_settings(chain: list[ConfigFile], kept: ConfigFile) -> list[ConfigFile]:
    """The user's own files, over a run's config in place of all that a later release may have changed."""
    kept.data.pop("callbacks", None)  # these are no settings, and the user may have taken them out
    own = [file for file in chain if not file.bundled]
    for file in own:
        if Given(file.data).says("game.version", "open") and not Given(kept.data).is_private:
            game = entry(file.data, "game")
            del game[key_in(game, "version")]
    return [*own, kept]


def _counted_decisions(algorithm: Algorithm, given: Given) -> bool:
    """Whether a stored run that does not say what it counts had a budget in its learner's decisions."""
    if given.has("task"):
        return False
    return given.has("teammates") if algorithm is PPO else given.is_private and algorithm.section in _ASKING_IN_TURN


def _extended(base: Any, own: Any, where: str) -> Any:
    """A file that chooses another algorithm than its base does inherits only the keys that its own takes."""
    base = on_task(base, entry(own, "task"), where)
    algorithm = algorithm_named_in(own) or algorithm_for(laid_over(base, own))
    return laid_over(base if algorithm is algorithm_for(base) else only_keys_of(algorithm, base), own)


def _locate(data: Any, path: str, key: str) -> Path:
    """A path that stands under a dotted key, from the folder of the file that gave it, or else the current one."""
    typed = entry(data, key)
    if isinstance(typed, list):
        typed = next((member for member in typed if isinstance(member, str) and path in member), None)
    folder = Path(typed.origin.source).parent if isinstance(typed, Scalar) and typed.origin.line else Path()
    return Path(os.path.abspath(folder / os.path.expanduser(path)))  # noqa: PTH100, PTH111 (these never raise)


def _find_packs(data: Any, kept: RunConfig | None) -> dict[str, Any]:
    """The names or absolute paths of the packs in `game`, and of those in `evaluation` if there are any."""

    def found(typed: str, key: str) -> str:
        name = typed.strip()
        is_a_name = key_in(dict.fromkeys(bundled_packs()), name) or name.lower().partition(":")[0] in POOLS
        return name if is_a_name else str(_locate(data, name, key))

    packs: dict[str, Any] = {"game": "standard"}
    for section in ("game", "evaluation"):
        with suppress(ValidationError):  # it is not given, or is reported later, with its line
            typed = TypeAdapter(PackNames).validate_python(entry(data, key := f"{section}.pack"))
            packs[section] = renamed(typed, partial(found, key=key))
    if kept:
        packs["game"] = kept.game.pack
        if kept.evaluation.pack and ("evaluation" in packs or kept.evaluation.pack in listed(kept.game.pack)):
            packs["evaluation"] = kept.evaluation.pack
    return packs


def _with_party_of(pack: PackNames, data: Any) -> Any:
    """The party that all the packs name plays, unless the config names another. The checks need to know its size."""
    game = Given(data).game
    with suppress(CastleError):  # reported later, with its line
        if game and not (game.characters or game.num_players):
            party, *others = {each.castle.party for each in load_pool(pack).packs}
            if party and not others:
                return laid_over(data, {"game": {"characters": list(party)}})
    return data


def _first_network(data: Any) -> NetworkPolicy | None:
    """The one that `start_from` names, if it can be read."""
    given = Given(data)
    if not (given.game and given.has("start_from")):
        return None
    source = str(entry(data, "start_from")).strip()
    built_in = built_in_weights(source, given.game)
    with suppress(CastleError):  # the trainer says what is wrong with them
        return networks_in(load_weights(built_in or _locate(data, source, "start_from"), to_play=False))[0]
    return None
