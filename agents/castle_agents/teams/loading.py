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
from castle_agents.networks.network_policy import Weights
from castle_agents.networks.stored_weights import StoredWeights
from castle_agents.networks.weights_file import as_file, load_network, load_weights, read_origin
from castle_agents.policies.adapting import adapt
from castle_agents.policies.altered import AlteredPolicy
from castle_agents.policies.base import Policy
from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.policies.random_policy import RandomPolicy
from castle_agents.teams.names import PolicyName, Spec, read_name
from castle_agents.user_code import trusting
from castle_env.arguments import whole_number
from castle_env.errors import CastleError
from castle_env.games import ObservedBatch, Settings
from castle_env.turns import Turns, turns_named
from castle_env.versions import game_named

NETWORKS = ("pretrained", "apprentice", "newcomer")  # the built-in policies that are stored weights
_POLICIES = Path(__file__).parents[1] / "policies"
PRETRAINED = _POLICIES / "pretrained"
MAX_SEED = 2**64 - 1


def load(spec: Spec, *, env: Any = None, seed: int = 0, trust: str | Iterable[str] = ()) -> LoadedPolicy:
    """Make a policy to use in a loop of your own.

    Args:
        spec: random, heuristic[:CODE], search[:BUDGET], expert[:BUDGET], optimal, pretrained, apprentice, newcomer,
            proven, partners/NAME, a run's folder, a weights file, a MaskablePPO zip, or module:name[:KEY=VALUE,...].
            In the private game, @CODE, @any or @silent after a name changes the signals that it shows and hears.
        env: The env that it will play in. A policy that reads positions or text needs it, and so do `proven`, a partner
            and a name with an @. So does one with memory in the open game, if it is to play several seats.
        seed: For the built-in policies that draw random numbers.
        trust: The module:name of a network of the user's own, which a run may then import. With
            `sb3_contrib:MaskablePPO`, a zip that has code of its own may be unpickled.

    Returns:
        An object with `act(observations, masks)` and `reset(done)`, and with whatever else the policy has.

    Raises:
        CastleError: If there is no such policy, if its weights are damaged, or if it names code that is not trusted.
    """
    name = _checked_name(spec)
    bare_env = getattr(env, "unwrapped", env)
    batch = getattr(bare_env, "batch", None)
    if isinstance(batch, ObservedBatch):
        shown = batch.version
        game = batch.settings
    elif name.built_in == "proven":
        raise CastleError("proven is made for the game that it plays: use load('proven', env=env), with a private env")
    else:
        shown = game_named("private" if name.is_private else "open")
        game = Settings(shown.turns)
        bare_env = None
    with trusting(trust):
        policy = make_policy(name, game, seed)
    if policy.needs_games and env is not None and bare_env is None:
        raise CastleError(f"env must be a Dark Castle env, or a wrapper of one, not {type(env).__name__}")
    remake = partial(make_policy, name, seed=seed) if name.built_in and policy.version else None
    return LoadedPolicy(policy, shown, bare_env, remake)


def read_weights(spec: Spec, *, env: str = "open") -> StoredWeights:
    """Read a network's weights. It imports none of the code that the network may name.

    Args:
        spec: A run's folder, a weights file, or a built-in network's name, such as `pretrained`.
        env: Which game's built-in network a name stands for: `open` or `private`.

    Returns:
        A copy of the weights, with `arrays` to read or edit, and `save`.

    Raises:
        CastleError: If `spec` names no network, or its file is damaged.
    """
    path = read_name(spec).path
    file = as_file(weights_named(spec, env), {"origin": read_origin(path)} if path else None)
    return StoredWeights({name: array.copy() for name, array in file.arrays.items()}, file.version.name, file)


def weights_named(spec: Spec, env: str = "open", *, to_play: bool = False) -> Weights:
    """The network that a name stands for. Only `to_play` is a user's module imported, and only if it is trusted."""
    name = _checked_name(spec)
    turns = turns_named(env)
    path = network_folder(name.built_in, turns) if name.built_in in NETWORKS else name.path
    if not path or name.ending:
        raise CastleError(f"{name} is not a network; name a run's folder, a weights file, `pretrained` or `apprentice`")
    return load_weights(path, to_play=to_play)


def network_folder(name: str, turns: Turns, *, silent: bool = False) -> Path:
    """Where one of NETWORKS keeps its weights for a game with these turns, and perhaps without symbols."""
    if name == "newcomer" or not turns.is_private:
        return _POLICIES / name
    return _POLICIES / name / ("silent" if silent and name == "apprentice" else "private")


def make_policy(spec: Spec | PolicyName, game: Settings, seed: int = 0, solver: Any = None) -> Policy:
    """The policy that a name stands for in this game. `optimal` and `proven` use `solver`, if given one."""
    name = _checked_name(spec)
    seed = whole_number("seed", seed, 0, MAX_SEED)
    if name.partner:
        return name.partner.policy(name.text, name.alteration)
    policy = adapt(_player(name, game, seed, solver), name.text)
    return AlteredPolicy.around(policy, name.alteration, name.text) if name.alteration else policy


def _checked_name(spec: Spec | PolicyName) -> PolicyName:
    if not isinstance(spec, str | os.PathLike | PolicyName):
        raise CastleError(f"a policy is given by a name or a path, not by {type(spec).__name__}")
    name = read_name(spec)
    if name.problem:
        raise CastleError(name.problem)
    return name


def _player(name: PolicyName, game: Settings, seed: int, solver: Any) -> Any:
    if name.path:
        with trusting(name.trusted):
            return model.to_play() if (model := MaskablePpoFile.find(name.path)) else load_weights(name.path)
    if name.code:
        return name.code.call()
    if name.partner_set:
        raise CastleError(f"{name} is a set of teams; name one of them, such as {name.pool()[0]}")
    if name.is_private and not game.is_private:
        raise CastleError(f"policy {name} is for the private game, and this is the open one")
    return _built_in(name, game, seed, solver)


def _built_in(name: PolicyName, game: Settings, seed: int, solver: Any) -> Any:
    # Each is imported when asked for, since importing may compile it.
    match name.built_in:
        case "heuristic" if game.is_private:
            from castle_agents.policies.heuristic.private import PrivateHeuristic

            return PrivateHeuristic(name.symbols)
        case "heuristic":
            from castle_agents.policies.heuristic import HeuristicPolicy

            return HeuristicPolicy()
        case "search":
            from castle_agents.planning import search

            return search.SearchPolicy(_budget(name, search.DEFAULT_BUDGET, search.MAX_BUDGET), seed)
        case "expert":
            from castle_agents.planning import expert

            if name.budget == expert.UNFITTED:
                return expert.Expert(seed=seed, fitting_rounds=0)
            return expert.Expert(_budget(name, expert.DEFAULT_BUDGET, expert.MAX_BUDGET), seed)
        case "optimal":
            from castle_agents.planning.solver import Solver

            return solver or Solver()
        case "proven":
            from castle_agents.planning.teams.proven import proven_team

            return proven_team(game, solver)
        case "apprentice" if game.is_private:
            talking = load_network(network_folder("apprentice", game.turns))
            silent = load_network(network_folder("apprentice", game.turns, silent=True))
            return TalkingOrSilent(talking, silent, symbols=4)
        case str(network) if network in NETWORKS:
            return load_weights(network_folder(network, game.turns))
    return RandomPolicy(seed)


def _budget(name: PolicyName, default: int, most: int) -> int:
    if name.budget is None:
        return default
    number = int(name.budget) if re.fullmatch(r"\d{1,18}", name.budget) else name.budget
    return whole_number(f"{name}: the budget", number, 1, most)
