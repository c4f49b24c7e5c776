"""Migrates the keys of stored configs that dealt altered copies of a pack. Generated packs take their place."""

from __future__ import annotations

from contextlib import suppress
from fractions import Fraction
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from castle_agents.algorithms.registry import PPO, algorithm_for
from castle_agents.runs.config import Given, RunConfig, changed
from castle_agents.runs.schedule import Share
from castle_env.documents.syntax import entry, key_in
from castle_env.packs.pools import load_pool

_MOST_ENTRIES = 8  # of the list that gives the generated packs their share


class AlteredPacks(NamedTuple):
    """How many packs a config asked for beside its own, and their share of the games."""

    packs: int = 0
    share: float = 0.0


def without_altered_packs(data: Any) -> tuple[Any, AlteredPacks]:
    """A config's data without `variation` and `imitation.varied_cards`, and what those asked of its algorithm."""
    given = Given(data)
    altered = AlteredPacks()
    with suppress(ValidationError):  # then the key stays, and is refused
        if algorithm_for(data) is PPO:  # which went through hundreds of packs, a few at a time
            altered = AlteredPacks(200, _share(given, data, "variation.share", 0))
        elif given.has("imitation.varied_cards"):
            count = given.count("imitation.varied_cards.packs") or 8
            altered = AlteredPacks(count, _share(given, data, "imitation.varied_cards.share", 0.5))
        data = _without("variation", data)
        if key := key_in(data, "imitation"):
            data[key] = _without("varied_cards", data[key])
    return data, altered


def with_generated_packs(config: RunConfig, altered: AlteredPacks) -> RunConfig:
    """The config with a pool that has about that share of generated packs, unless its game fits only its own pack."""
    own = config.game.pack
    if not altered.share or config.task or not isinstance(own, str):
        return config
    share = Fraction(min(max(altered.share, 1 / _MOST_ENTRIES), 1 - 1 / _MOST_ENTRIES)).limit_denominator(_MOST_ENTRIES)
    family = "generated-small" if load_pool(own).packs[0].castle.party else "generated"
    pool = (own,) * (share.denominator - share.numerator) + (f"{family}:0-{altered.packs - 1}",) * share.numerator
    evaluation = changed(config.evaluation, pack=config.evaluation_game.pack)
    mixed = changed(config, game=changed(config.game, pack=pool), evaluation=evaluation)
    return config if any(mixed.problems_with_packs()) else mixed


def _share(given: Given, data: Any, key: str, default: float) -> float:
    return TypeAdapter(Share).validate_python(entry(data, key)) if given.has(key) else default


def _without(name: str, section: Any) -> Any:
    if not isinstance(section, dict):
        return section
    dropped = key_in(section, name)
    return {key: value for key, value in section.items() if key is not dropped}
