"""Keys that a config's algorithm does not take: those that are passed over, and advice on the rest."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache
from types import NoneType
from typing import Any, get_args

from pydantic import TypeAdapter, ValidationError
from pydantic.fields import FieldInfo

from castle_agents.algorithms.registry import ALGORITHMS, Algorithm
from castle_agents.experiments.config_files import EXTENDS
from castle_env.documents import Model
from castle_env.documents.model import is_none
from castle_env.documents.problems import Place
from castle_env.documents.syntax import is_null
from castle_env.documents.words import closest, fold_keyword, quote

# What SB3, RL Zoo, CleanRL, RLlib, TorchRL and our own flags call each key.
_OTHER_NAMES = {
    "steps": "total_timesteps n_timesteps timesteps num_timesteps total_steps total_frames",
    "game.pack": "env_id env_name",
    "game.version": "env env_version",
    "game.num_players": "players n_players num_agents n_agents",
    "network": "policy_kwargs model",
    "network.policy network.value": "net_arch hidden_sizes hidden_size fcnet_hiddens",
    "network.module": "features_extractor_class features_extractor_kwargs features_extractor",
    "callbacks": "callback",
    "network.policy": "pi",
    "network.value": "vf",
    "network.activation": "activation_fn fcnet_activation",
    "ppo.num_envs": "n_envs envs num_envs_per_env_runner",
    "ppo.rollout_steps": "n_steps num_steps rollout_length rollout_fragment_length horizon",
    "ppo.batch_size": "minibatch_size mini_batch_size sgd_minibatch_size",
    "ppo.epochs": "n_epochs num_epochs update_epochs ppo_epochs noptepochs num_sgd_iter",
    "ppo.learning_rate": "lr",
    "ppo.entropy": "ent_coef entropy_coef entropy_coeff entropy_weight",
    "ppo.clip": "clip_range clip_coef clip_param clip_eps clip_epsilon",
    "ppo.gamma": "discount discount_factor",
    "ppo.gae_lambda": "lambda lam lmbda",
    "ppo.value_weight": "vf_coef vf_loss_coeff value_coef value_loss_coef critic_coef",
    "ppo.max_grad_norm": "grad_clip",
    "ppo.optimizer": "optimizer_class",
    "env.wrappers": "env_wrapper",
    "network.memory": "use_rnn use_lstm recurrent use_recurrent_policy",
    "multi_agent.networks": "share_params share_policy share_policy_params parameter_sharing",
    "multi_agent.critic": "centralised_critic centralized_critic use_centralized_v critic_type",
    "multi_agent.normalize_values": "use_valuenorm use_popart standardise_returns",
    "network.layer_norm": "norm_type use_feature_normalization",
    "vdn.epsilon": "eps_start eps_finish epsilon_start epsilon_finish exploration_initial_eps exploration_final_eps",
    "rllib.runners": "num_env_runners num_workers",
    "evaluation": "eval",
    "evaluation.every": "eval_freq evaluation_interval",
    "evaluation.episodes": "n_eval_episodes eval_episodes",
    "device": "cuda",
    "threads": "num_threads",
}
_NO_SUCH_KEY = {
    "ppo.batch_size is the size of a minibatch": "num_minibatches nminibatches",
    "a rollout has ppo.num_envs x ppo.rollout_steps steps": "train_batch_size frames_per_batch",
    "give ppo.learning_rate a schedule, such as {start: 3e-4, end: 0}": "anneal_lr lr_schedule",
    "advantages are always normalised": "normalize_advantage norm_adv",
    "observations come scaled, and rewards are left as they are": "normalize norm_obs norm_reward",
    "the value loss is never clipped": "clip_range_vf clip_vloss vf_clip_param",
    "checkpoint_seconds sets the time between checkpoints": "save_freq checkpoint_freq",
    "`extends`, at the top level, names the config to build on": "extend base inherit inherits include defaults",
    "give game.pack a list, such as [standard, 'generated:train']": "variation varied_cards",
    "TensorBoard's files go to the run's folder": "tensorboard_log",
}
_RENAMED = {f"use `{'` and `'.join(keys.split())}`": names for keys, names in _OTHER_NAMES.items()}
_ADVICE = {fold_keyword(name): advice for advice, names in (_RENAMED | _NO_SUCH_KEY).items() for name in names.split()}
_ADVICE["steps"] = "use `steps` at the top level for the whole run, or `ppo.rollout_steps` for one rollout"


@cache
def keys_of(section: type[Model]) -> dict[tuple[str, ...], FieldInfo]:
    """The place of every key, those in sections too."""
    keys: dict[tuple[str, ...], FieldInfo] = {}
    for name, field in section.model_fields.items():
        keys[(name,)] = field
        for inner in _sections_in(field):
            keys |= {(name, *place): inner_field for place, inner_field in keys_of(inner).items()}
    return keys


def _sections_in(field: FieldInfo) -> Iterator[type[Model]]:
    forms = get_args(field.annotation) if _is_optional(field) else [field.annotation]
    return (form for form in forms if isinstance(form, type) and issubclass(form, Model))


def _is_optional(field: FieldInfo) -> bool:
    return NoneType in get_args(field.annotation)


@cache
def _all_keys() -> dict[tuple[str, ...], FieldInfo]:
    return {place: field for each in reversed(ALGORITHMS) for place, field in keys_of(each.config).items()}


@cache
def _spellings() -> dict[Place, tuple[str, ...]]:
    return {(*place[:-1], fold_keyword(place[-1])): place for place in _all_keys()}


def _place_of(section: Place, key: str) -> tuple[str, ...] | None:
    """The key of any algorithm that this spells."""
    return _spellings().get((*section, fold_keyword(key)))


def _without(is_dropped: Callable[[Any, Any], bool], data: Any, section: Place = ()) -> Any:
    if not isinstance(data, dict):
        return data
    kept = {}
    for key, value in data.items():
        if not (place := _place_of(section, key)):
            kept[key] = value
        elif not is_dropped(place, value):
            kept[key] = _without(is_dropped, value, place)
    return kept


def without_keys(keys: Collection[str], data: Any) -> Any:
    """A config's data without these dotted keys."""
    return _without(lambda place, _: ".".join(place) in keys, data)


def only_keys_of(algorithm: Algorithm, data: Any) -> Any:
    """A config's data without the keys of other algorithms."""
    return _without(lambda place, _: place not in keys_of(algorithm.config), data)


def without_idle_keys(algorithm: Algorithm, data: Any) -> Any:
    """A config's data without the nulls that ask for a default, or the keys of other algorithms that are at theirs."""

    def is_idle(place: tuple[str, ...], value: Any) -> bool:
        if own := keys_of(algorithm.config).get(place):
            return is_null(value) and not (_is_optional(own) or own.is_required())
        field = _all_keys()[place]
        try:
            typed = TypeAdapter(field.rebuild_annotation()).validate_python(value)
        except ValidationError:
            return is_none(value)
        return typed == field.default and place[0] not in (each.section for each in ALGORITHMS)

    return _without(is_idle, data)


@cache
def known_names() -> frozenset[str]:
    """Every key of every section of a config, here or in another library, folded."""
    return frozenset({fold_keyword(place[-1]) for place in _all_keys()} | _ADVICE.keys() | {EXTENDS})


def hint_for(algorithm: Algorithm, place: Place, key: str, value: Any) -> str:
    """The end of the message about an unknown key at `place`, or nothing where the keys beside it say most."""
    own = keys_of(algorithm.config)
    if foreign := _place_of(place, key):
        other = next(each for each in ALGORITHMS if foreign in keys_of(each.config))
        return f": {other.run} takes it, but this is {algorithm.run}; set it to null"
    if "." in key and tuple(key.split(".")) in own:
        return ": dots are for --set; in a file, indent the key under its section"
    if (*place, "arguments") in own and not closest(key, ("name", "arguments")):
        return f": put it under `{'.'.join(map(str, place))}.arguments`"
    if not any(each[:-1] == place for each in own):  # inside a schedule
        return ""
    if advice := _advice(algorithm, key.rpartition(".")[2]):
        return f": {advice}"
    if closest(key, (each[-1] for each in own if each[:-1] == place)):
        return ""
    names = list(value)[:50] if isinstance(value, dict) else []
    if inner := [f"for {quote(name)}, {advice}" for name in names if (advice := _advice(algorithm, name))]:
        return f": there is no such section; {'; '.join(inner)}"
    meant = closest(key, (name for name in sorted(known_names()) if abs(len(name) - len(fold_keyword(key))) <= 1))
    return f": if that is a slip, {_advice(algorithm, meant)}" if meant else ""


def _advice(algorithm: Algorithm, key: str) -> str:
    """Where to put a key, in this algorithm's own section if that has it."""
    name = fold_keyword(key)
    own = keys_of(algorithm.config)
    if advice := _ADVICE.get(name):
        shared = [place[-1] for place in own if place[0] == algorithm.section and ("ppo", place[-1]) not in own]
        return re.sub(r"ppo\.(\w+)", lambda of: f"{algorithm.section}.{of[1]}" if of[1] in shared else of[0], advice)
    places = [place for place in _all_keys() if fold_keyword(place[-1]) == name]
    homes = [".".join(place) for place in [place for place in places if place in own] or places]
    said = [f"`{home}`" if "." in home else f"`{home}` at the top level" for home in homes]
    return f"use {' or '.join(said)}" if said else ""
