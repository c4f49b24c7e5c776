"""What must hold of every game at every decision, checked for a whole batch at once. Shared by soak and the tests."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.engine.actions import PASS
from castle_env.engine.state import DECISION_PHASES, HANDS, Phase
from castle_env.games import Batch, ObservedBatch
from castle_env.packs.limits import MAX_ENEMY_DICE

Array = NDArray[Any]
Findings = Iterator[tuple[str, Array]]  # a claim, and the games in which it holds

TRADING = (Phase.SHARE, Phase.TRADE, Phase.MAKE_ROOM)
FIGHTERS_ONLY = (Phase.TRANSMUTE, Phase.REST, Phase.REROLL, Phase.KEEP, Phase.STRIKE, Phase.BLOW)


def random_actions(masks: Array, generator: np.random.Generator) -> Array:
    return ((1 + generator.random(masks.shape, np.float32)) * masks).argmax(axis=1)


def check(batch: ObservedBatch, observations: Array, masks: Array) -> None:
    """Raise an AssertionError that names the first broken invariant, and the game in which it broke."""
    for findings in (
        _health(batch),
        _items(batch),
        _fight(batch),
        _tidiness(batch),
        _views(batch, observations, masks),
    ):
        for claim, holds in findings:
            if not holds.all():
                episode = batch.episodes[holds.reshape(len(batch), -1).all(axis=1).argmin()]
                name = ", ".join(f"{field} {episode[field]}" for field in ("seed", "index", "number", "steps"))
                raise AssertionError(f"it is not true that {claim} ({name})")


def _health(batch: Batch) -> Findings:
    games = batch.games
    health, seated = games["health"], np.arange(games["health"].shape[1]) < games["size"][:, None]
    yield "health is in range", (health >= 0) & (health <= games["full_health"][:, None] * seated)
    won, lost = games["phase"] == Phase.WON, games["phase"] == Phase.LOST
    yield "a game is lost just when someone falls", lost == ((health == 0) & seated).any(axis=1)
    yield "a game is won just when every card is cleared", won == (games["cleared"] == games["length"])
    yield "a game ends before the step limit", batch.episodes["steps"] < batch.settings.record["max_steps"]


def _items(batch: Batch) -> Findings:
    games, table = batch.games, batch.settings.encoded.record[0]
    yield "hands do not overflow", table["items"]["hands"][games["hands"]].sum(axis=2) <= HANDS
    loose = np.hstack([games["drawn"], games["inbox"].reshape(len(batch), -1)])
    yield "items lie on the table only in a trade", np.isin(games["phase"], TRADING) | ~loose.any(axis=1)
    yield "the deck holds only the pack's items", (games["item_deck"] & ~table["full_item_deck"]) == 0

    slots = table["item_slots"][table["item_slots"] > 0]
    in_deck = np.unpackbits(games["item_deck"].astype("<i8").view(np.uint8), 1, len(slots), "little")
    kinds = int(slots.max(initial=0)) + 1
    in_play = np.hstack([games["hands"].reshape(len(batch), -1), loose])
    rows, places = in_play.nonzero()
    held = np.bincount(rows * kinds + in_play[rows, places], minlength=len(batch) * kinds).reshape(len(batch), kinds)
    if len(slots):
        drawn = np.add.reduceat(1 - in_deck, np.flatnonzero(np.diff(slots, prepend=0)), axis=1, dtype=np.int16)
        yield "every item in play came out of the deck", held[:, 1:] <= drawn
        yield "copies leave the deck last first", (in_deck[:, 1:] <= in_deck[:, :-1]) | (slots[1:] != slots[:-1])


def _fight(batch: Batch) -> Findings:
    games = batch.games
    fighters, resting = games["fighters"], games["resting"]
    yield "at most one prisoner rests", np.bitwise_count(resting) <= 1
    yield "only a fighter rests", resting & ~fighters == 0
    yield "someone fights", (resting != fighters) | (fighters == 0)
    yield "only those who rolled are shielded", games["shielded"] & (resting | ~fighters) == 0
    in_round = (fighters != 0) & np.isin(games["phase"], FIGHTERS_ONLY)
    yield "the resting and the absent use nothing", ~in_round | (games["waiting"] & (resting | ~fighters) == 0)
    tallying = np.isin(games["phase"], (Phase.TALLY_REROLL, Phase.TALLY_STRIKE))
    yield "only its rollers use items on a tally", ~tallying | (games["waiting"] & ~games["tally_rollers"] == 0)
    yield "the enemy's dice are in range", (games["enemy"] >= 0) & (games["enemy"] <= MAX_ENEMY_DICE)


def _tidiness(batch: Batch) -> Findings:
    """Equal positions are equal bytes only if nothing stale is left behind."""
    games = batch.games
    for name in ("hands", "drawn", "inbox"):
        yield f"{name} is sorted", np.diff(games[name]) <= 0
    phase, calm = games["phase"], games["fighters"] == 0
    blank_when = {
        ("enemy", "resting", "shielded"): calm,
        ("face", "chances_taken"): ~np.isin(phase, (Phase.REROLL, Phase.KEEP, Phase.TEST, Phase.TALLY_REROLL)),
        ("new_face",): phase != Phase.KEEP,
        ("attempts",): phase != Phase.TEST,
        ("mending",): ~np.isin(phase, (Phase.REROLL, Phase.KEEP, Phase.STRIKE, Phase.MEND)),
        ("roller", "to_roll", "fighters", "step", "tally_rollers"): phase == Phase.TURN,
        ("tally_missing", "tally_attempts"): games["tally_rollers"] == 0,
        ("to_draw",): ~np.isin(phase, (Phase.REROLL, Phase.KEEP, Phase.STRIKE)),
    }
    for names, idle in blank_when.items():
        for name in names:
            yield f"{name} is blank when it does not matter", ~idle | ~games[name].reshape(len(batch), -1).any(axis=1)


def _views(batch: ObservedBatch, observations: Array, masks: Array) -> Findings:
    games = batch.games
    over, choices = games["phase"] >= Phase.WON, masks.sum(axis=1)
    yield "a game waits for a decision or is over", over | np.isin(games["phase"], DECISION_PHASES)
    yield "the mask is the engine's", masks == batch.masks()
    yield "a mask is never empty", choices > 0
    lone_turn = (games["phase"] == Phase.TURN) & (games["size"] == 1)
    yield "every step is a real choice", over | lone_turn | (choices > 1)
    yield "a finished game offers pass alone", ~over | ((choices == 1) & (masks[:, PASS] == 1))
    yield "observations are inside their space", (observations >= 0) & (observations <= batch.version.layout.highs)
