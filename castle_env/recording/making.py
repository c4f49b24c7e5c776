"""Makes a recording from a game's id and its actions, by playing it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from castle_env.arguments import real_numbers
from castle_env.envs.common import as_in_json
from castle_env.envs.match import Match
from castle_env.envs.seeding import GameId
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings
from castle_env.recording.format import FORMAT, RecordedId, RecordedStep, ending_of, legal_names, party_of, snapshot_of
from castle_env.recording.recording import Recording
from castle_env.versions import EnvVersion, default_version

_DIGITS = 4
PerStep = Sequence[Any] | np.ndarray


def record_game(
    settings: Settings,
    game_id: GameId,
    actions: PerStep,
    *,
    probabilities: PerStep | None = None,
    values: PerStep | None = None,
    policy: str = "",
    version: EnvVersion | None = None,
    clonings: Mapping[int, int] | None = None,
) -> Recording:
    """The recording of the game (seed, index, episode). It need not be finished, but each action must be legal.

    `probabilities` and `values` have an entry for each action, which may be None. `clonings` gives, for each step at
    which the game was cloned, the key of its new chance. `version` is the env that it was played in. Of a
    pool, the recording holds only the pack that the game drew.
    """
    for noun, given in (("probabilities", probabilities), ("values", values)):
        if given is not None and len(given) != len(actions):
            raise CastleError(f"there are {len(actions)} actions, but {noun} for {len(given)}")
    seed, index, episode = map(int, game_id)
    version = version or default_version(settings.turns, settings.pool)
    settings = settings_drawn(settings, (seed, index, episode))
    match = Match(version, settings, strict=True)
    match.reset(seed, {"index": index, "episode": episode})
    steps = []
    for number, action in enumerate(actions):
        before = match.batch.select([0])
        if (chance := (clonings or {}).get(number)) is not None:
            match.batch.episodes["streams"]["key"] = chance
        try:
            match.step(action)
        except CastleError as error:
            raise CastleError(f"step {number} of the game {(seed, index, episode)}: {error}") from None
        odds, value = (None if given is None else given[number] for given in (probabilities, values))
        steps.append(recorded_step(before, action, odds, value, chance=chance))
    return Recording(
        format=FORMAT,
        env=version.name,
        policy=policy,
        party=party_of(match.batch),
        outcome=ending_of(match.batch),
        game=RecordedId(seed=seed, index=index, episode=episode),
        settings=as_in_json(settings.arguments()),
        steps=steps,
        end=snapshot_of(match.batch, 0, match.seat),
        pack=as_in_json(settings.pack),
    )


def settings_drawn(settings: Settings, game_id: GameId) -> Settings:
    """The game in the one pack that (seed, index, episode) draws."""
    batch = Batch(settings, 1)
    batch.deal(*game_id)
    return settings.of_pack(int(batch.pack_numbers[0]))


def recorded_step(before: Batch, action: int, probabilities: Any, value: Any, **more: Any) -> RecordedStep:
    """The step in which the first game of `before` takes an action.

    The policy's `probabilities` and `value` may be None. `more` are the step's other fields.
    """
    names, given = before.actions, checked_probabilities(probabilities, len(before.actions))
    odds = None if given is None else {name: _rounded(given[names.index(name)]) for name in legal_names(before)}
    return RecordedStep(
        position=snapshot_of(before, 0, int(before.seats[0])),
        action=names[action],
        probabilities=odds,
        value=None if value is None else _rounded(value),
        **more,
    )


def checked_probabilities(given: Any, actions: int) -> np.ndarray | None:
    """One step's probabilities, or None where there are none. NaN and infinities are kept."""
    if given is None:
        return None
    odds = real_numbers("probabilities", given).reshape(-1)
    if len(odds) != actions:
        raise CastleError(f"probabilities are one number for each of the {actions} actions, not {len(odds)}")
    finite = np.isfinite(odds)
    clipped = np.where(finite, odds.clip(0, 1), odds)
    if np.allclose(odds, clipped, atol=1e-5, equal_nan=True) or not (odds < np.inf).all():
        return clipped
    advice = "probabilities lie between 0 and 1; pass logits through a softmax first"
    if finite.all():
        raise CastleError(advice)
    warnings.warn(f"{advice}. These look like masked logits, and are not recorded.", stacklevel=1)
    return None


def _rounded(value: Any) -> float:
    numbers = real_numbers("a value", value)
    if numbers.size != 1:
        raise CastleError(f"a step's value is one number, not {numbers.size}")
    return round(numbers.item(), _DIGITS)
