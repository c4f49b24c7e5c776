"""Turns the name of a policy into a policy."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from castle_agents.policies.base import (
    BoundPlanner,
    LoadedPolicy,
    plans,
    reads_positions,
    version_of,
)
from castle_agents.policies.network import BEST_WEIGHTS, LAST_WEIGHTS, load_weights
from castle_agents.policies.random_policy import RandomPolicy
from castle_agents.policies.text import reads_text
from castle_agents.policies.user_code import NAME, read_code, trusting
from castle_env.arguments import whole_number
from castle_env.documents.words import quote, suggest
from castle_env.errors import CastleError
from castle_env.games import ObservedBatch
from castle_env.versions import PRIVATE_V0, V0, EnvVersion

BUILT_IN = ("random", "heuristic", "search", "expert", "optimal", "pretrained")
PLANNERS = ("search", "expert", "optimal")
PRETRAINED = Path(__file__).parents[1] / "policies" / "pretrained"
METHODS = "act(observations, masks), act_on_positions(positions) or act_on_text(prompts)"
RUN_FILES = "run.json", "config.yaml"  # a folder with both holds a run, trained or not
MAX_SEED = 2**64 - 1
_CODE = re.compile(rf"{NAME}(:.*)?", re.DOTALL)

Spec = str | os.PathLike[str]


def load(spec: Spec, *, env: Any = None, seed: int = 0, trust: str | Iterable[str] = ()) -> LoadedPolicy:
    """A policy with `act(observations, masks)`.

    `spec` is random, heuristic[:CODE], search[:BUDGET], expert[:BUDGET], optimal, pretrained, a run's folder, a weights
    file, or module:name[:KEY=VALUE,...]. Those that read positions or text need the `env` that they will play in.
    A run with a network of its own needs that module:name in `trust`.
    """
    batch = getattr(getattr(env, "unwrapped", env), "batch", None)
    has_code = built_in_name(spec) == "heuristic" and ":" in os.fspath(spec)
    version = batch.version if isinstance(batch, ObservedBatch) else PRIVATE_V0 if has_code else V0
    with trusting(trust):
        policy = make_policy(spec, seed, version=version)
    if built_in_name(spec) in PLANNERS or reads_positions(policy) or reads_text(policy):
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


def runs_in(spec: object) -> list[Path]:
    """Those of a folder of runs, or none if the spec is anything else."""

    def is_run(path: Path) -> bool:
        has = {name for name in (BEST_WEIGHTS, LAST_WEIGHTS, *RUN_FILES) if path.is_dir() and (path / name).exists()}
        return has >= set(RUN_FILES) or bool(has - set(RUN_FILES))

    folder = path_of(spec) if isinstance(spec, str | os.PathLike) else None
    try:
        if not (folder and folder.is_dir()) or is_run(folder):
            return []
        return sorted(filter(is_run, folder.iterdir()), key=lambda run: (len(run.name), run.name))
    except OSError as error:
        raise CastleError(f"{folder}: cannot be read: {error.strerror or error}") from None


def names_code(spec: Spec) -> bool:
    return isinstance(spec, str) and bool(_CODE.fullmatch(spec)) and not built_in_name(spec) and not path_of(spec)


def make_policy(spec: Spec, seed: int = 0, solver: Any = None, version: EnvVersion = V0) -> Any:
    """The bare policy or planner. `optimal` uses the solver's `solver`, if given one."""
    if not isinstance(spec, str | os.PathLike):
        raise CastleError(f"a policy is given by a name or a path, not by {type(spec).__name__}")
    seed = whole_number("seed", seed, 0, MAX_SEED)
    text = os.fspath(spec)
    if name := built_in_name(spec):
        return _built_in(name, text, seed, solver, version)
    if path := path_of(spec):
        with trusting(getattr(spec, "trusted", ())):  # a run that `train` returned
            return load_weights(path)
    if names_code(spec):
        return _from_factory(text)
    raise CastleError(
        f"there is no policy, file or folder {quote(text)}{suggest(text, BUILT_IN)}; "
        f"a policy is {', '.join(BUILT_IN)}, a run's folder, or module:name (as in my_agent:make for my_agent.py)"
    )


def is_policy(policy: Any) -> bool:
    return plans(policy) or callable(getattr(policy, "act", None))


def _built_in(name: str, spec: str, seed: int, solver: Any, version: EnvVersion) -> Any:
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
        from castle_agents.planning.solver import Solver

        return solver or Solver()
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
    policy = read_code(spec).call()
    if not (is_policy(policy) or hasattr(policy, "for_seat")):
        raise CastleError(f"{spec}: must return an object with {METHODS}, not {type(policy).__name__}")
    return policy
