"""Turns the name of a policy into a policy."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from functools import partial, reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

from castle_agents.policies.base import (
    USER_FAULTS,
    BoundPlanner,
    LoadedPolicy,
    describe_fault,
    plans,
    reads_positions,
    version_of,
)
from castle_agents.policies.network import load_weights
from castle_agents.policies.random_policy import RandomPolicy
from castle_env.arguments import whole_number
from castle_env.documents.words import quote, suggest
from castle_env.errors import CastleError
from castle_env.games import Batch
from castle_env.versions import PRIVATE_V0, V0, EnvVersion

BUILT_IN = ("random", "heuristic", "search", "expert", "optimal", "pretrained")
PLANNERS = ("search", "expert", "optimal")
PRETRAINED = Path(__file__).parents[1] / "policies" / "pretrained"
METHODS = "act(observations, masks) or act_on_positions(positions)"
MAX_SEED = 2**64 - 1
_CODE = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")

Spec = str | os.PathLike[str]


def load(spec: Spec, *, env: Any = None, seed: int = 0) -> LoadedPolicy:
    """A policy with `act(observations, masks)`.

    `spec` is random, heuristic[:CODE], search[:BUDGET], expert[:BUDGET], optimal, pretrained, a run's folder, a weights
    file, or module:name. Those that plan on the position need the `env` that they will play in.
    """
    batch = getattr(getattr(env, "unwrapped", env), "batch", None)
    has_code = built_in_name(spec) == "heuristic" and ":" in os.fspath(spec)
    version = batch.settings.version if isinstance(batch, Batch) else PRIVATE_V0 if has_code else V0
    policy = make_policy(spec, seed, version=version)
    if built_in_name(spec) in PLANNERS or reads_positions(policy):
        return BoundPlanner(os.fspath(spec), policy, env)
    remake = None if path_of(spec) else partial(make_policy, spec, seed)
    return LoadedPolicy(os.fspath(spec), policy, version_of(policy) or version, remake)


def built_in_name(spec: Spec) -> str | None:
    """Which built-in policy a spec names, if any. It wins over a folder of that name, which is ./NAME.

    A run in a folder named `expert` loaded by that name before there was such a policy, and still does.
    """
    found = isinstance(spec, str) and re.fullmatch(r"(\w+)|(search|expert|heuristic):([-+\d].*)?", spec.strip().lower())
    name = found and (found[1] or found[2])
    if spec == "expert" and any(any(Path(spec).glob(f"{runs}*.safetensors")) for runs in ("", "*/")):
        return None
    return name if name and name in BUILT_IN else None


def path_of(spec: Spec) -> Path | None:
    """The file or folder that a spec names, if it names one."""
    # The functions of os.path answer False where those of Path raise, as for a name that is too long.
    path = os.path.expanduser(spec)  # noqa: PTH111
    return Path(path) if not built_in_name(spec) and os.path.exists(path) else None  # noqa: PTH110


def names_code(spec: Spec) -> bool:
    return isinstance(spec, str) and bool(_CODE.fullmatch(spec)) and not built_in_name(spec) and not path_of(spec)


def make_policy(spec: Spec, seed: int = 0, oracle: Any = None, version: EnvVersion = V0) -> Any:
    """The bare policy or planner. `optimal` uses the solver's `oracle`, if given one."""
    if not isinstance(spec, str | os.PathLike):
        raise CastleError(f"a policy is given by a name or a path, not by {type(spec).__name__}")
    seed = whole_number("seed", seed, 0, MAX_SEED)
    text = os.fspath(spec)
    if name := built_in_name(spec):
        return _built_in(name, text, seed, oracle, version)
    if path := path_of(spec):
        return load_weights(path)
    if names_code(spec):
        return _from_factory(text)
    raise CastleError(
        f"there is no policy, file or folder {quote(text)}{suggest(text, BUILT_IN)}; "
        f"a policy is {', '.join(BUILT_IN)}, a run's folder, or module:name (as in my_agent:make for my_agent.py)"
    )


def is_policy(policy: Any) -> bool:
    return plans(policy) or callable(getattr(policy, "act", None))


def _built_in(name: str, spec: str, seed: int, oracle: Any, version: EnvVersion) -> Any:
    # Each is imported when asked for, since importing may compile it.
    if name == "heuristic" and version.is_private:
        from castle_agents.policies.heuristic.private import PrivateHeuristic

        return PrivateHeuristic(_code(spec) if ":" in spec else ())
    if name == "heuristic":
        if ":" in spec:
            raise CastleError(f"{spec}: a code is for the signals of the private game; add --env private")
        from castle_agents.policies.heuristic import HeuristicPolicy

        return HeuristicPolicy()
    if name == "search":
        from castle_agents.planning.search import DEFAULT_BUDGET, MAX_BUDGET, SearchPolicy

        return SearchPolicy(_budget(spec, MAX_BUDGET) if ":" in spec else DEFAULT_BUDGET, seed)
    if name == "expert":
        from castle_agents.planning import expert

        return expert.Expert(_budget(spec, expert.MAX_BUDGET) if ":" in spec else expert.DEFAULT_BUDGET, seed)
    if name == "optimal":
        from castle_agents.planning.solver import Oracle

        return oracle or Oracle()
    if name == "pretrained":
        return load_weights(PRETRAINED / "private" if version.is_private else PRETRAINED)
    return RandomPolicy(seed)


def _code(spec: str) -> list[int]:
    digits = spec.partition(":")[2].strip()
    if len(digits) < 2 or "".join(sorted(digits)) != "12345678"[: len(digits)]:
        raise CastleError(f"{spec}: a code names each symbol once, from the weakest's to the healthiest's, as in 2413")
    return list(map(int, digits))


def _budget(spec: str, most: int) -> int:
    text = spec.partition(":")[2].strip()
    number = int(text) if re.fullmatch(r"\d{1,18}", text) else text
    return whole_number(f"{spec}: the budget", number, 1, most)


def _from_factory(spec: str) -> Any:
    factory = find_factory(spec)
    try:
        policy = factory()
    except USER_FAULTS as error:
        raise CastleError(f"{spec}: called with no arguments, it raised {describe_fault(error)}") from error
    if not is_policy(policy):
        raise CastleError(f"{spec}: must return an object with {METHODS}, not {type(policy).__name__}")
    return policy


def find_factory(spec: str) -> Callable[[], Any]:
    module_name, _, name = spec.partition(":")
    # As under `python -m`. The entry stays, because the module may import its neighbours later.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.insert(0, here)
    invalidate_caches()
    try:
        module = import_module(module_name)
    except USER_FAULTS as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            hint = "; leave out the .py" if module_name.endswith(".py") else ""
            raise CastleError(f"{spec}: there is no module {module_name!r} in {here} or installed{hint}") from None
        raise CastleError(f"{spec}: importing {module_name} raised {describe_fault(error)}") from error
    try:
        factory: Any = reduce(getattr, name.split("."), module)
    except AttributeError:
        raise CastleError(f"{spec}: {module_name} has no {name!r}{suggest(name, dir(module))}") from None
    if not callable(factory):
        raise CastleError(f"{spec}: must be a class or function that makes a policy, not {type(factory).__name__}")
    return factory
