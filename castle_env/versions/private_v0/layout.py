"""The fields of the private game's observation and state. One that the open game has too means the same here."""

from collections.abc import Sequence
from dataclasses import replace

from castle_env.packs.limits import MAX_DEALT, MAX_ITEMS, MAX_OPTIONS, MAX_PLAYERS
from castle_env.turns.private.record import MAX_SIGNALS
from castle_env.versions.layout import Field, Layout
from castle_env.versions.v0 import layout as open_game
from castle_env.versions.v0.state import STATE_FIELDS


def _as_in(fields: Sequence[Field], names: str) -> list[Field]:
    return [next(field for field in fields if field.name == name) for name in names.split()]


def _reworded(name: str, meaning: str) -> Field:
    return replace(*_as_in(open_game.FIELDS, name), meaning=meaning)


def _numbered(count: int, first: int = 1) -> list[str]:
    return [str(first + number) for number in range(count)]


_SIGNALLING = Field("signalling", "This step is for signals. `decision` is the one that comes after it.")
_ASKED = Field("asked", "Answers in this step.")
_SIGNAL = Field("signal", "The signal that it last showed.", labels=_numbered(MAX_SIGNALS))

# Both in the order of their places in `turns/private/record.py`.
SEAT_NEWS = [
    Field("rested", "Rounds rested.", 8, 2),
    Field("chosen", "Times that it stepped forward, or was mended.", 8),
    Field("passed", "Tests passed, and tallies reached.", 8),
    Field("failed", "Tests failed, and attempts at a tally that fell short.", 8),
    Field("threatened", "Printed damage aimed at it, whatever shields, armour or wards made of that.", 32, 2),
    Field("tended", "Printed healing aimed at it, where the card names whom.", 32, 2),
    Field("used", "Items eaten or spent.", 8),
    Field("gave_up", "Items paid or discarded.", 8),
    Field(
        "gave_to", "Items sent to the seat so many after it; 0 is a drawn item kept.", 8, 1, _numbered(MAX_PLAYERS, 0)
    ),
]
PARTY_NEWS = [
    Field("cleared", "Cards cleared.", 8),
    Field("rounds", "Rounds fought.", 8, 2),
    Field("enemies", "Enemies beaten.", 8),
    Field("chose", "Times that each option was picked.", 8, labels=_numbered(MAX_OPTIONS)),
]
SEAT = [
    *_as_in(open_game.SEAT, "present you die doubles odds fighting resting"),
    _ASKED,
    _SIGNAL,
    Field("news", "What it did in public since the observer's last decision.", parts=SEAT_NEWS),
]
# The same for every seat, but for the three that are reworded.
PUBLIC = [
    *_as_in(open_game.FIELDS, "decision"),
    _SIGNALLING,
    Field("signals", "How many signals there are.", MAX_SIGNALS, 4),
    *_as_in(open_game.FIELDS, "step enemy may_rest shields loot need to_share full_health cards_left last_card"),
    *_as_in(open_game.FIELDS, "branches branch_odds later next_card stakes toll_ahead"),
    Field("depth", "Cards cleared.", MAX_DEALT + 2, 8),
    Field("items_left", "Items in the deck.", MAX_ITEMS, 16),
    Field("closed", "The options that need a payment which nobody can make.", labels=_numbered(MAX_OPTIONS)),
    _reworded(
        "amount", "The instruction's attack, damage, healing or penalty. Only its mender sees what is being mended."
    ),
    _reworded("attempts", "Attempts left at the test, for its roller. The others see the printed number."),
    _reworded("enemy_after", "Enemy dice left if the observer keeps its roll."),
]
OWN = [
    Field("seat", "Where the observer sits.", labels=_numbered(MAX_PLAYERS, 0)),
    *_as_in(open_game.SEAT, "health peril shielded roll blow fatal incoming"),
    *_as_in(open_game.FIELDS, "new_roll hands"),
    _reworded("offered", "For YOU, the item being shared out. Otherwise the next one sent to the observer."),
]
_HEAD = Layout([*PUBLIC, *OWN, Field("news", "What happened since the observer's last decision.", parts=PARTY_NEWS)])
LAYOUT = Layout(
    [Field("seats", "The observer, then the seats after theirs.", parts=SEAT, repeats=MAX_PLAYERS)], after=_HEAD
)
STATE = Layout(
    [
        *STATE_FIELDS,
        _SIGNALLING,
        Field("seats", "From the first seat on.", parts=[_ASKED, _SIGNAL], repeats=MAX_PLAYERS),
    ]
)
# Compiled code reads constants, and not an object's attributes.
PUBLIC_SIZE = Layout(PUBLIC).size
HEAD_SIZE = _HEAD.size
HEAD_SCALES, HEAD_HIGHS = 1 / _HEAD.units, _HEAD.highs
SEAT_SCALES, SEAT_HIGHS = 1 / Layout(SEAT).units, Layout(SEAT).highs
NEWS_SCALES, NEWS_HIGHS = 1 / Layout(SEAT_NEWS).units, Layout(SEAT_NEWS).highs
