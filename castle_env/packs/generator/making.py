"""Puts a generated pack together."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from operator import mul
from typing import Any

from castle_env.documents import document_from_data
from castle_env.packs.generator import cards
from castle_env.packs.generator.chance import Chance, Data, data_file
from castle_env.packs.generator.costs import SIZES, TRAITS, UNIT, features
from castle_env.packs.generator.naming import Namer
from castle_env.packs.schema import Pack, Step

# The same in every pack, though their dice differ, so that one party can be named for a whole pool.
_CHARACTERS = ("Chandler", "Drover", "Fletcher", "Glover")
_LEAST_HEALTH, _MOST_HEALTH = 4, 99
_MOST_SOLVER_WORK = 200  # at about 4,000 positions each


@lru_cache(maxsize=32)
def make_pack(name: str) -> Pack:
    """The pack of a name such as `generated:7`, with the health that gives the heuristic a fair game."""
    family = name.partition(":")[0]
    for pack in drafts(name):
        fair = {
            size: (sum(map(mul, data_file("health")[family][size], figures)) + UNIT**2 // 2) // UNIT**2
            for size, figures in zip(SIZES, features(pack), strict=True)
        }
        if family == "generated" or _suits_the_solver(pack, fair[len(pack.castle.party)]):
            break
    health = {size: max(_LEAST_HEALTH, min(value, _MOST_HEALTH)) for size, value in fair.items()}
    return pack.model_copy(update={"castle": pack.castle.model_copy(update={"health": health})})


def drafts(name: str) -> Iterator[Pack]:
    """The endless series of packs, still without their health, of which a name takes the first that will do."""
    odds = data_file("odds")
    tables = odds["generated"] | odds[name.partition(":")[0]]
    for number in count():
        yield document_from_data(_pack_data(name, Chance(f"{name}/{number}" if number else name, tables)), Pack, name)


def _suits_the_solver(pack: Pack, health: int) -> bool:
    """Positions multiply with each prisoner's health, with each item and with the ways to deal the cards."""
    work = health**2 * 3 ** (sum(item.copies for item in pack.items) - 2) * (1 + pack.castle.shuffle)
    return health >= _LEAST_HEALTH and work <= _MOST_SOLVER_WORK


def _pack_data(name: str, chance: Chance) -> Data:
    namer = Namer(name)
    castle = chance.keys("castle", "chapters", "shuffle") | {"party": chance.tables["party"]}
    kinds = _with_each(chance, "main", max(chance.pick("kinds of chapter"), castle["chapters"]))
    start = cards.start(chance)
    return {
        "format": 1,
        "name": name,
        "castle": castle,
        "characters": _characters(chance, len(castle["party"])),
        "items": [namer.item(item) for item in _items(chance)],
        "start": _card(namer, "start", start) if start else None,
        "chapters": [
            _card(namer, kind, cards.chapter(chance, kind)) | chance.keys("chapter", "copies") for kind in kinds
        ],
        "bosses": [_card(namer, "boss", cards.boss(chance)) for _ in range(chance.pick("bosses"))],
    }


def _characters(chance: Chance, party: int) -> list[Data]:
    """The costs assume an average die, so the dice of a pack's own party make up for each other's gaps."""
    while True:
        dice = [cards.die(chance) for _ in _CHARACTERS]
        faces = [face for die in dice[:party] for face in die]
        symbols = [faces.count(trait) + 2 * faces.count(f"double {trait}") for trait in TRAITS]
        if max(symbols) - min(symbols) <= 1:
            return [{"name": name, "die": die} for name, die in zip(_CHARACTERS, dice, strict=True)]


def _card(namer: Namer, kind: str, steps: list[Data]) -> Data:
    return namer.card(kind, steps) | {"steps": [_finished(namer, step) for step in steps]}


def _finished(namer: Namer, step: Data) -> Data | Step:
    """A step with its labels. Those without lists are shared between packs, to save a pool's time and memory."""
    ((kind, does),) = step.items()
    if kind not in cards.BRANCHING:
        return _shared_step(kind, does if kind == "draw" else tuple(does.items()))
    if kind == "choice":
        namer.label(does)
    for part in does if kind == "choice" else [does]:
        for key in ("steps", "shortfall", "success", "failure"):
            if key in part:
                part[key] = [_finished(namer, inner) for inner in part[key]]
    return step


@lru_cache(maxsize=16384)
def _shared_step(kind: str, does: Any) -> Step:
    return Step.model_validate({kind: does if kind == "draw" else dict(does)})


def _with_each(chance: Chance, table: str, draws: int) -> list[str]:
    """So many draws from a table, in which each of its values is sure to come if there is room for all."""
    sure = list(chance.tables[table]) if draws >= len(chance.tables[table]) else []
    return chance.shuffled(sure + [chance.pick(table) for _ in range(draws - len(sure))])


def _items(chance: Chance) -> list[Data]:
    """Items that do the same are copies of one card."""
    effects = _with_each(chance, "effect", chance.pick("item cards"))
    deck = [tuple(cards.item(chance, effect).items()) for effect in sorted(effects)]
    return [dict(item, copies=deck.count(item)) for item in dict.fromkeys(deck)]
