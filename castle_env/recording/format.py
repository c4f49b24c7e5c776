"""The parts of a recording's file."""

from __future__ import annotations

import math
import zlib
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from castle_env.games import Batch, Phase
from castle_env.packs.codes import BETWEEN_CARDS, FACES
from castle_env.packs.limits import MAX_PLAYERS

FORMAT = 1

Ending = Literal["won", "lost", "truncated", "unfinished"]
Unsigned = Annotated[int, Field(ge=0, lt=2**64)]
Seat = Annotated[int, Field(ge=0, lt=MAX_PLAYERS)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


def _probability(number: float) -> float:
    if math.isfinite(number) and not 0 <= number <= 1:
        raise ValueError("a probability lies between 0 and 1")
    return number


class Part(BaseModel):
    """A part of the file. It never changes, and has no keys but its own."""

    model_config = ConfigDict(frozen=True, extra="forbid")


class RecordedId(Part):
    """The three numbers that fix a game's party, castle and dice."""

    seed: Unsigned
    index: Unsigned
    episode: Unsigned


class Snapshot(Part):
    """Facts about the table that a replay must meet again. They do not depend on how the engine stores a game."""

    seat: int
    cleared: int
    health: list[int]
    enemy: list[int]
    table: str  # a checksum of the card, the items, the open rolls and the legal actions


class RecordedStep(Part):
    """A position, and what was done in it."""

    position: Snapshot
    action: str
    probabilities: dict[str, Annotated[float, AfterValidator(_probability)]] | None = None
    value: float | None = None
    chance: Unsigned | None = None  # where the game was cloned: the key of its chance from this step on
    # The rest are written by `castle play`.
    by: str | None = None  # `human`, `default` for a person's routine answer, or the policy
    seconds: Seconds | None = None  # from the question to the answer
    hinted: bool | None = None


class WaitingAnswer(Part):
    """A person's answer in a simultaneous step, given while an earlier seat had yet to give its own."""

    seat: Seat
    action: str
    by: str
    seconds: Seconds
    hinted: bool | None = None


class TakenBack(Part):
    """A move that a person took back, with all that had followed it."""

    seat: Seat
    step: Annotated[int, Field(ge=0)]
    actions: list[str]


class PlayedGame(Part):
    """Who sat at a game of `castle play`, and what help the people had."""

    seats: list[str]  # `human`, or a policy
    secret_code: bool = False  # the people were not told what the policies' symbols mean
    hints: Annotated[int, Field(ge=0)] = 0
    taken_back: list[TakenBack] = []
    waiting: list[WaitingAnswer] = []
    defaults: dict[Seat, list[str]] = {}  # for each person, the kinds of routine question that are answered for them


def legal_names(batch: Batch, row: int = 0) -> list[str]:
    """The actions open to the seat that acts next."""
    legal = int(batch.episodes["legal"][row])
    return [name for number, name in enumerate(batch.actions) if legal >> number & 1]


def snapshot_of(batch: Batch, row: int, seat: int) -> Snapshot:
    """The facts of one game, in which `seat` is asked."""
    game = batch.games[row]
    encoded = batch.settings.pool.encoded[game["pack"]]
    size, step = game["size"], game["step"]
    card = "" if step == BETWEEN_CARDS else encoded.cards[encoded.steps[step]["card"]].name
    piles = [game["drawn"], *game["hands"][:size], *game["inbox"][:size]]
    items = [sorted(encoded.items[number].name for number in pile.tolist() if number) for pile in piles]
    rolls = [FACES[face] for face in game["face"][:size]]
    facts = card, items, rolls, sorted(legal_names(batch, row))
    return Snapshot(
        seat=seat,
        cleared=int(game["cleared"]),
        health=game["health"][:size].tolist(),
        enemy=game["enemy"].tolist(),
        table=f"{zlib.crc32(ascii(facts).encode()):08x}",
    )


def party_of(batch: Batch) -> list[str]:
    """The characters of the first game, by seat."""
    game = batch.games[0]
    return [batch.settings.pool.packs[game["pack"]].cast[number].name for number in game["character"][: game["size"]]]


def ending_of(batch: Batch) -> Ending:
    """How the first game has ended, if it has."""
    endings: dict[int, Ending] = {Phase.WON: "won", Phase.LOST: "lost"}
    return endings.get(batch.games[0]["phase"], "truncated" if batch.finished[0] else "unfinished")
