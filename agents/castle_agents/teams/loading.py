"""Turns the name of a policy into a policy."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from castle_agents.networks.by_signals import TalkingOrSilent
from castle_agents.networks.maskable_ppo_file import MaskablePpoFile
from castle_agents.networks.weights_file import BEST_WEIGHTS, LAST_WEIGHTS, load_network, load_weights
from castle_agents.policies.adapting import METHODS, adapt, is_policy
from castle_agents.policies.altered import Alteration, AlteredPolicy, Code
from castle_agents.policies.base import Policy
from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.policies.random_policy import RandomPolicy
from castle_agents.teams import partners
from castle_agents.user_code import NAME, read_code, trusting
from castle_env.arguments import whole_number
from castle_env.documents.words import quote, suggest, suggest_or_list
from castle_env.errors import CastleError
from castle_env.games import ObservedBatch, Settings
from castle_env.turns import OPEN, Turns
from castle_env.versions import PRIVATE_V0, V0

BUILT_IN = ("random", "heuristic", "search", "expert", "optimal", "pretrained", "apprentice", "newcomer", "proven")
_LATER_NAMES = ("expert", "apprentice", "newcomer", "proven")  # which the first release did not have
NETWORKS = ("pretrained", "apprentice", "newcomer")  # the built-in policies that are stored weights
_POLICIES = Path(__file__).parents[1] / "policies"
PRETRAINED = _POLICIES / "pretrained"
RUN_FILES = "run.json", "config.yaml"  # a folder with both holds a run, trained or not
MAX_SEED = 2**64 - 1
_CODE = re.compile(rf"{NAME}(:.*)?", re.DOTALL)
_ALTERED = re.compile(r"([^@]*|.*[/\\][^@]*)@(\w+)", re.DOTALL)  # only a folder's name may hold another @

Spec = str | os.PathLike[str]


def load(spec: Spec, *, env: Any = None, seed: int = 0, trust: str | Iterable[str] = ()) -> LoadedPolicy:
    """Make a policy to use in a loop of your own.

    Args:
        spec: random, heuristic[:CODE], search[:BUDGET], expert[:BUDGET], optimal, pretrained, apprentice, proven, a
            run's folder, a weights file, a MaskablePPO zip, or module:name[:KEY=VALUE,...].
        env: The env that it will play in. A policy that reads positions or text needs it, and so does `proven`. So does
            one with memory in the open game, if it is to play several seats.
        seed: For the built-in policies that draw random numbers.
        trust: The module:name of a network of the user's own, which a run may then import. With
            `sb3_contrib:MaskablePPO`, a zip that has code of its own may be unpickled.

    Returns:
        An object with `act(observations, masks)` and `reset(done)`, and with whatever else the policy has.

    Raises:
        CastleError: If there is no such policy, if its weights are damaged, or if it names code that is not trusted.
    """
    bare_env = getattr(env, "unwrapped", env)
    is_ours = isinstance(getattr(bare_env, "batch", None), ObservedBatch)
    has_code = built_in_name(spec) == "heuristic" and ":" in os.fspath(spec)
    is_private = has_code or split_ending(spec)[1] or partner_named(spec)
    shown = bare_env.batch.version if is_ours else PRIVATE_V0 if is_private else V0
    with trusting(trust):
        policy = make_policy(spec, seed, shown.turns, game=bare_env.batch.settings if is_ours else None)
    if policy.needs_games and env is not None and not is_ours:
        raise CastleError(f"env must be a Dark Castle env, or a wrapper of one, not {type(bare_env).__name__}")
    remake = partial(make_policy, spec, seed) if built_in_name(spec) and policy.version else None
    return LoadedPolicy(policy, shown, bare_env if is_ours else None, remake)


def built_in_name(spec: Spec) -> str | None:
    """Which built-in policy a spec names, if any. It wins over a folder of that name, which is ./NAME.

    A run in a folder with one of the later names loaded by that name before there was such a policy, and still does.
    """
    found = isinstance(spec, str) and re.fullmatch(r"(\w+)|(search|expert|heuristic):([-+\d].*)?", spec.strip().lower())
    name = found and (found[1] or found[2])
    if spec in _LATER_NAMES and any(any(Path(spec).glob(f"{runs}*.safetensors")) for runs in ("", "*/")):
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


def pool_in(spec: object) -> list[Any]:
    """The policies of a folder of runs or of a set of partners, or none if the spec is anything else."""
    if not isinstance(spec, str | os.PathLike):
        return []
    base, ending = split_ending(spec)
    which = _suite_name(base)
    pool = [partner.spec for partner in partners.partners_in(which)] if which in partners.SETS else runs_in(base)
    return [f"{each}@{ending}" for each in pool] if ending else list(pool)


def split_ending(spec: Spec) -> tuple[Spec, str | None]:
    """POLICY@ENDING as its two parts. An @ in a file's name, or in the arguments of a module:name, is no such mark."""
    found = isinstance(spec, str) and not path_of(spec) and _ALTERED.fullmatch(spec.strip())
    return (found[1], found[2]) if found and not (names_code(spec) and "=" in found[1]) else (spec, None)


def partner_named(spec: Spec) -> partners.Partner | None:
    """The team of the suite that a spec without an ending names, if any."""
    return partners.suite().get(name) if (name := _suite_name(spec)) else None


def _suite_name(spec: Spec) -> str | None:
    """What follows `partners/`, unless there is such a file or folder."""
    text = spec.strip().lower() if isinstance(spec, str) and not path_of(spec) else ""
    return text.removeprefix(partners.PREFIX) if text.startswith(partners.PREFIX) else None


def network_folder(name: str, turns: Turns, *, silent: bool = False) -> Path:
    """Where one of NETWORKS keeps its weights for a game with these turns, and perhaps without symbols."""
    if name == "newcomer" or not turns.is_private:
        return _POLICIES / name
    return _POLICIES / name / ("silent" if silent and name == "apprentice" else "private")


def names_code(spec: Spec) -> bool:
    """Whether a spec is a user's module:name."""
    return isinstance(spec, str) and bool(_CODE.fullmatch(spec)) and not built_in_name(spec) and not path_of(spec)


def make_policy(
    spec: Spec, seed: int = 0, turns: Turns = OPEN, solver: Any = None, game: Settings | None = None
) -> Policy:
    """The policy that a spec names, for a game with these turns.

    `optimal` plays by `solver`, if given one. `proven` is made for one `game`.
    """
    if not isinstance(spec, str | os.PathLike):
        raise CastleError(f"a policy is given by a name or a path, not by {type(spec).__name__}")
    (base, ending), name = split_ending(spec), os.fspath(spec)
    if partner := partner_named(base):
        alteration = _alteration(name, ending or "any")
        return partner.policy(name, alteration.code, silent=alteration.silent)
    if ending:
        return AlteredPolicy.around(make_policy(base, seed, turns, solver, game), _alteration(name, ending), name)
    is_proven = built_in_name(spec) == "proven"
    return adapt(_proven(game, solver) if is_proven else _object_named(spec, seed, turns, solver), name)


def _alteration(spec: str, ending: str) -> Alteration:
    if ending.lower() == "silent":
        return Alteration(silent=True)
    if ending.lower() != "any" and not _is_code(ending):
        raise CastleError(f"{spec}: after the @ comes `any`, `silent`, or a code that names each symbol once, as 2413")
    code: Code = "any" if ending.lower() == "any" else tuple(map(int, ending))
    return Alteration(code)


def _object_named(spec: Spec, seed: int, turns: Turns, solver: Any) -> Any:
    seed = whole_number("seed", seed, 0, MAX_SEED)
    text = os.fspath(spec)
    if name := built_in_name(spec):
        return _built_in(name, text, seed, turns, solver)
    if path := path_of(spec):
        with trusting(getattr(spec, "trusted", ())):  # a run that `train` returned
            return model.to_play() if (model := MaskablePpoFile.find(path)) else load_weights(path)
    if names_code(spec):
        return _from_factory(text)
    if (name := _suite_name(spec)) in partners.SETS:
        raise CastleError(f"{text} is a set of teams; name one of them, such as {pool_in(text)[0]}")
    if name is not None:
        teams = [partner.spec for partner in partners.suite().values()]
        raise CastleError(f"there is no partner, file or folder {quote(text)}{suggest_or_list(text, teams)}")
    saved = f"{text}.zip"  # Stable-Baselines3 adds the ending by itself
    hint = f" (did you mean {quote(saved)}?)" if path_of(saved) else suggest(text, BUILT_IN)
    raise CastleError(
        f"there is no policy, file or folder {quote(text)}{hint}; "
        f"a policy is {', '.join(BUILT_IN)}, a run's folder, or module:name (as in my_agent:make for my_agent.py)"
    )


def _built_in(name: str, spec: str, seed: int, turns: Turns, solver: Any) -> Any:
    # Each is imported when asked for, since importing may compile it.
    if name == "heuristic" and turns.is_private:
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
    if name == "apprentice" and turns.is_private:
        talking, silent = (load_network(network_folder(name, turns, silent=each)) for each in (False, True))
        return TalkingOrSilent(talking, silent, symbols=4)
    if name in NETWORKS:
        return load_weights(network_folder(name, turns))
    return RandomPolicy(seed)


def _proven(game: Settings | None, solver: Any) -> Any:
    if game is None:
        raise CastleError("proven is made for the game that it plays: use load('proven', env=env), with a private env")
    if not game.is_private:
        raise CastleError("proven is a team for the private game; add --env private, or use optimal")
    from castle_agents.planning.teams.proven import proven_team

    return proven_team(game, solver)


def _code(spec: str) -> list[int]:
    digits = spec.partition(":")[2].strip()
    if not _is_code(digits):
        raise CastleError(f"{spec}: a code names each symbol once, from the weakest's to the healthiest's, as in 2413")
    return list(map(int, digits))


def _is_code(digits: str) -> bool:
    return len(digits) >= 2 and "".join(sorted(digits)) == "12345678"[: len(digits)]


def _budget(spec: str, most: int) -> int:
    text = spec.partition(":")[2].strip()
    number = int(text) if re.fullmatch(r"\d{1,18}", text) else text
    return whole_number(f"{spec}: the budget", number, 1, most)


def _from_factory(spec: str) -> Any:
    policy = read_code(spec).call()
    if not is_policy(policy):
        raise CastleError(f"{spec}: must return an object with {METHODS}, not {type(policy).__name__}")
    return policy
