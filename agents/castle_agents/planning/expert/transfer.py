"""Carries a network over to another pack, as the start of its fit.

The rows that every pack has stay as they are. Each step, card, item and character takes a blend of the rows of those
in the known pack that do most nearly the same.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.expert.network import Parameters, shapes_for
from castle_agents.planning.expert.vocabulary import COMMON_PARTY_ROWS, COMMON_SEAT_ROWS, STEP_ROWS, vocabulary_of
from castle_env.packs.codes import TRAIT_COUNT, Effect, Kind, Who
from castle_env.packs.encoding import EncodedPack

Descriptions = NDArray[np.float64]  # a row of numbers for each thing, such that like things lie close together

_NEIGHBOURS = 5
_TYPICAL_PARTY = 3
_STEPS_AHEAD = 12


def transferred(weights: Parameters, known: EncodedPack, new: EncodedPack) -> Parameters:
    """The weights for the pack `new`, from those for `known`."""
    shapes, old_rows, new_rows = shapes_for(new), vocabulary_of(known), vocabulary_of(new)
    result = weights | {name: np.zeros(shapes[name], np.float32) for name in ("party", "seat")}
    for layer, common in (("party", COMMON_PARTY_ROWS), ("seat", COMMON_SEAT_ROWS)):
        result[layer][:, :common] = weights[layer][:, :common]

    def blend(layer: str, part: str, shares: NDArray[np.float64], skipped: int = 0) -> None:
        """`skipped` rows at the start of the part stand for no step or item, and are copied."""
        source, target = weights[layer][:, old_rows[part] :], result[layer][:, new_rows[part] :]
        target[:, :skipped] = source[:, :skipped]
        target[:, skipped : skipped + len(shares)] = shares @ source[:, skipped : skipped + shares.shape[1]]

    blend("party", "step", _shares(_steps(new), _steps(known)), skipped=1)
    blend("party", "chapter_deck", _shares(_chapters(new), _chapters(known)))
    for layer, part in (("party", "drawn"), ("party", "item_deck"), ("seat", "held")):
        blend(layer, part, _shares(_items(new), _items(known)), skipped=1)
    blend("seat", "character", _shares(_characters(new), _characters(known)))
    return result


def _shares(new: Descriptions, known: Descriptions) -> NDArray[np.float64]:
    """For each new thing, the share of each known one in its blend: the nearest few, by their nearness."""
    distances = (new**2).sum(axis=1)[:, None] - 2 * new @ known.T + (known**2).sum(axis=1)
    shares = 1 / (distances.clip(0) + 1e-6) ** 2
    shares[distances > np.sort(distances, axis=1)[:, min(_NEIGHBOURS, len(known)) - 1, None]] = 0
    return shares / shares.sum(axis=1, keepdims=True)


def _tolls(steps: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Very roughly, the health that each row of a step table costs the party, and the items that it brings."""
    kind, amount = steps["kind"], steps["amount"].astype(float)
    heads = np.select([steps["who"] == Who.ALL, steps["who"] == Who.OTHERS], [_TYPICAL_PARTY, _TYPICAL_PARTY - 1], 1)
    dice = steps["dice"].sum(axis=1) + steps["per_player"] * float(_TYPICAL_PARTY)
    fight = amount * dice * np.where(steps["shields"], 1, 1.5) * np.where(steps["rest"], 0.7, 1)
    health = np.select(
        [kind == Kind.FIGHT, kind == Kind.DAMAGE, kind == Kind.HEAL], [fight, amount * heads, -amount * heads]
    )
    return health, steps["draw"] - (kind == Kind.DISCARD) * heads - steps["pay"].astype(float)


def _all_steps(encoded: EncodedPack) -> Descriptions:
    """What each row of the step table does, and what the card has in store from there on."""
    steps = encoded.record[0]["steps"][: len(encoded.sources)]
    own, ahead = np.column_stack(_tolls(steps)), np.zeros((len(steps), 2))
    # A choice's branches lead on to its next step, while those of a test or a tally lead back to it.
    has_next = ~np.isin(steps["kind"], (Kind.END, Kind.CHOICE, Kind.NEXT_ROLLER, Kind.TALLY_FOOT))
    is_branch = np.arange(steps["branches"].shape[1]) < steps["branch_count"][:, None]
    for _ in range(_STEPS_AHEAD):
        branches = (ahead[steps["branches"]] * is_branch[..., None]).sum(axis=1) / steps["branch_count"].clip(1)[
            :, None
        ]
        ahead = own + branches + ahead[steps["next"]] * has_next[:, None]
    chapters, bosses = len(encoded.pack.chapters), len(encoded.pack.bosses)
    is_boss = (steps["card"] >= chapters) & (steps["card"] < chapters + bosses)
    return np.column_stack(
        [
            6 * np.eye(len(Kind))[steps["kind"]],
            1.5 * np.eye(len(Who))[steps["who"]],
            6 * is_boss,
            np.sign(ahead[:, 0]) * np.sqrt(np.abs(ahead[:, 0])) * 1.5,
            ahead[:, 1],
            *(0.7 * steps[name] for name in ("amount", "per_player", "draw", "rest", "shields", "attempts", "level")),
            *(0.5 * steps[name] for name in ("strikes_weakest", "random", "branch_count")),
            0.4 * steps["dice"],
            0.4 * (steps["need"][:, None] >> np.arange(TRAIT_COUNT + 1) & 1),
        ]
    )


def _steps(encoded: EncodedPack) -> Descriptions:
    """Of the steps that have a row of their own, in its order."""
    described = _all_steps(encoded)[:STEP_ROWS]
    return described[vocabulary_of(encoded)["step_rows"][: len(described)] > 0]


def _chapters(encoded: EncodedPack) -> Descriptions:
    return _all_steps(encoded)[encoded.record[0]["cards"]["first_step"][: len(encoded.pack.chapters)]]


def _items(encoded: EncodedPack) -> Descriptions:
    items = encoded.record[0]["items"][1 : 1 + len(encoded.items)]
    effects, traits = np.eye(len(Effect))[items["effect"]], np.eye(TRAIT_COUNT)[items["trait"]]
    return np.column_stack([4 * effects, traits, 0.7 * items["amount"], 0.7 * items["hands"]])


def _characters(encoded: EncodedPack) -> Descriptions:
    dice = vocabulary_of(encoded)["dice"][: len(encoded.pack.cast)]
    return np.column_stack([dice["shows"], dice["doubles"]]).astype(float) * 6
