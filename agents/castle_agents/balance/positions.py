"""The choices in a pack, and the positions in which real games meet them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.balance.games import Series
from castle_agents.policies.heuristic import HeuristicPolicy
from castle_env.games import OPTION, Batch, ObservedBatch, Phase
from castle_env.packs.codes import BETWEEN_CARDS, Kind
from castle_env.packs.encoding import EncodedPack


class Choice(NamedTuple):
    card: str
    number: int  # among the choices on its card, from 1
    labels: list[str]
    step: int


def choices_in(encoded: EncodedPack) -> list[Choice]:
    """Those with more than one option, in the order of the file."""
    record, choices = encoded.record[0], []
    for card, row in zip(encoded.cards, record["cards"], strict=False):
        for number, step in enumerate(_choice_steps(record["steps"], int(row["first_step"]), BETWEEN_CARDS), 1):
            source: Any = encoded.sources[step]
            if len(source.choice) > 1:
                choices.append(Choice(card.name, number, [option.label for option in source.choice], step))
    return choices


def _choice_steps(steps: Any, row: int, stop: int) -> Iterator[int]:
    while row != stop and steps[row]["kind"] not in (Kind.END, Kind.NEXT_ROLLER, Kind.TALLY_FOOT):
        step = steps[row]
        if step["kind"] == Kind.CHOICE:
            yield row
        for branch in step["branches"][: step["branch_count"]]:
            yield from _choice_steps(steps, int(branch), int(step["next"]))
        row = int(step["next"])


def heuristic_picks(positions: Batch) -> NDArray[np.int64]:
    views = ObservedBatch.of(positions, HeuristicPolicy.version).observe()
    return HeuristicPolicy().act(views.observations, views.masks) - OPTION


def sample_positions(series: Series, choices: list[Choice], games: int, most: int) -> dict[int, Batch]:
    """Positions by the step of their choice, no two from one game. A choice that no game met is left out."""
    generator = np.random.default_rng(series.seed)
    met = _meet_choices(series, games, most, generator, explore=False)
    if any(choice.step not in met for choice in choices):
        # It may lie inside an option that the heuristic never takes.
        met = _meet_choices(series, games, most, generator, explore=True) | met
    return {step: Batch(series.settings, episodes) for step, episodes in met.items()}


def _meet_choices(
    series: Series, games: int, most: int, generator: np.random.Generator, *, explore: bool
) -> dict[int, Any]:
    policy, met = HeuristicPolicy(), dict[int, Any]()
    for dealt in series.batches(games):
        batch, found = ObservedBatch.of(dealt, policy.version), defaultdict(list)
        observations, masks, _ = batch.observe()
        while not batch.finished.all():
            actions = policy.act(observations, masks)
            choosing = (batch.games["phase"] == Phase.CHOOSE) & ~batch.finished
            for step in np.unique(batch.games["step"][choosing]).tolist():
                found[step].append(batch.episodes[choosing & (batch.games["step"] == step)])
            if explore:
                actions[choosing] = (generator.random(masks[choosing].shape) * masks[choosing]).argmax(axis=1)
            observations, masks, *_ = batch.step(actions)
            if batch.finished.mean() > 1 / 2 and len(going := np.flatnonzero(~batch.finished)):
                batch, observations, masks = batch.select(going), observations[going], masks[going]
        for step, parts in found.items():
            episodes = np.concatenate([met.get(step, parts[0][:0]), *parts], dtype=parts[0].dtype)
            episodes = episodes[generator.permutation(len(episodes))]
            met[step] = episodes[np.unique(episodes["index"], return_index=True)[1][:most]]
    return met
