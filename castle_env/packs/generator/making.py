"""Puts a generated pack together."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

from castle_env.documents import document_from_data
from castle_env.packs.generator import cards
from castle_env.packs.generator.chance import Chance, Data, data_file
from castle_env.packs.generator.costs import SIZES, UNIT, features
from castle_env.packs.generator.naming import Namer
from castle_env.packs.schema import Pack, Step

# The same in every pack, though their dice differ, so that one party can be named for a whole pool.
_CHARACTERS = ("Chandler", "Drover", "Fletcher", "Glover")
_LEAST_HEALTH, _MOST_HEALTH = 3, 60


@lru_cache(maxsize=32)
def make_pack(name: str) -> Pack:
    """The pack of a name such as `generated:7`, with the health that gives the heuristic a fair game."""
    family = name.partition(":")[0]
    odds = data_file("odds")
    chance = Chance(name, odds["generated"] | odds[family])
    pack = document_from_data(_pack_data(name, chance), Pack, name)
    health = {}
    for size, figures in zip(SIZES, features(pack), strict=True):
        health[size] = max(
            _LEAST_HEALTH, min((sum(figures[i] for i in (0, 1, 4, 5, 9)) // 2 // size) // UNIT, _MOST_HEALTH)
        )
    return pack.model_copy(update={"castle": pack.castle.model_copy(update={"health": health})})


def _pack_data(name: str, chance: Chance) -> Data:
    namer = Namer(name)
    castle = chance.keys("castle", "chapters", "shuffle") | {"party": chance.tables["party"]}
    kinds = _with_each(chance, "main", max(chance.pick("kinds of chapter"), castle["chapters"]))
    start = cards.start(chance)
    return {
        "format": 1,
        "name": name,
        "castle": castle,
        "characters": [{"name": character, "die": cards.die(chance)} for character in _CHARACTERS],
        "items": [namer.item(item) for item in _items(chance)],
        "start": _card(namer, "start", start) if start else None,
        "chapters": [
            _card(namer, kind, cards.chapter(chance, kind)) | chance.keys("chapter", "copies") for kind in kinds
        ],
        "bosses": [_card(namer, "boss", cards.boss(chance)) for _ in range(chance.pick("bosses"))],
    }


def _card(namer: Namer, kind: str, steps: list[Data]) -> Data:
    return namer.card(kind, steps) | {"steps": [_finished(namer, step) for step in steps]}


def _finished(namer: Namer, step: Data) -> Data | Step:
    """A step with its labels. The plainest are shared between packs, which halves a pool's time and memory."""
    ((kind, does),) = step.items()
    if kind not in ("fight", "test", "tally", "choice"):
        return _shared_step(kind, does if kind == "draw" else tuple(does.items()))
    if kind == "choice":
        namer.label(does)
    for part in does if kind == "choice" else [does]:
        for key in ("steps", "shortfall", "success", "failure"):
            if key in part:
                part[key] = [_finished(namer, inner) for inner in part[key]]
    return step


@cache
def _shared_step(kind: str, does: Any) -> Step:
    return Step.model_validate({kind: does if kind == "draw" else dict(does)})


def _with_each(chance: Chance, table: str, count: int) -> list[str]:
    """So many draws from a table, in which each of its values is sure to come if there is room for all."""
    sure = list(chance.tables[table]) if count >= len(chance.tables[table]) else []
    return chance.shuffled(sure + [chance.pick(table) for _ in range(count - len(sure))])


def _items(chance: Chance) -> list[Data]:
    """Items that do the same are copies of one card."""
    effects = _with_each(chance, "effect", chance.pick("item cards"))
    deck = [tuple(cards.item(chance, effect).items()) for effect in sorted(effects)]
    return [dict(item, copies=deck.count(item)) for item in dict.fromkeys(deck)]
