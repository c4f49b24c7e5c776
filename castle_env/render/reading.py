"""Reads a game's record and its event log into a `Scene`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from castle_env.engine.events import Event, Log
from castle_env.engine.state import Game, Phase
from castle_env.games import ObservedBatch
from castle_env.packs.codes import BETWEEN_CARDS, FACES, TRAITS
from castle_env.packs.encoding import EncodedPack
from castle_env.plain_text import printable
from castle_env.render.scene import Ending, Prisoner, Scene, ShownCard, ShownItem, Situation
from castle_env.render.words import cards as words
from castle_env.render.words.decisions import Decision
from castle_env.render.words.events import ROLLS, LoggedEvent, entries_of, story

_TRADING = (Phase.SHARE, Phase.TRADE, Phase.MAKE_ROOM)
_ENDINGS = {Phase.WON: "won", Phase.LOST: "lost"}


@dataclass
class _LastRound:
    """What a prisoner last did with their die. The record forgets a roll as soon as it is final."""

    roll: str = ""
    shielded: bool = False
    resting: bool = False


def scene_of(
    batch: ObservedBatch, row: int, log: Log | None = None, earlier: Scene | None = None, observer: int | None = None
) -> Scene:
    """One game's table, or as much as an observer sees of it.

    With the scene of the decision before, final rolls and a cleared card stay in view.
    """
    one, version = batch.select([row]), batch.version
    observer = observer if version.is_private else None
    game, encoded, views = one.games[0], batch.settings.encoded, one.observe(-1 if observer is None else observer)
    seat, view, entries = int(views.seats[0]), version.layout.decode(views.observations[0]), entries_of(log)
    names = [printable(encoded.pack.cast[number].name) for number in game["character"][: game["size"]]]
    outcome: Any = _ENDINGS.get(game["phase"], "truncated" if one.finished[0] else None)
    situation, headline = _situation(game, encoded, view, outcome)
    shown = [view["seats"][(place - seat) % len(names)] for place in range(len(names))]
    asked = [place for place, each in enumerate(shown) if each["asked"] and not outcome]
    decision = Decision(game, seat, view, encoded, names) if seat in asked and views.masks[0][1:].any() else None
    awaited = words.listed(names[place] for place in asked if place != seat) if asked and not decision else ""
    step: Any = encoded.sources[game["step"]]
    rounds = _last_rounds(len(names), entries, earlier)
    return Scene(
        situation=situation,
        headline=headline,
        place=_place(game),
        cleared=int(game["cleared"]),
        length=int(game["length"]),
        card=_card(game, encoded, entries, earlier),
        enemy=tuple(trait for trait, count in zip(TRAITS, game["enemy"], strict=True) for _ in range(count)),
        need=words.needs_of(step) * max(_missing(view), 1) if situation == "test" else (),
        options=tuple(map(words.option_words, step.choice)) if game["phase"] == Phase.CHOOSE else (),
        drawn=_items(game["drawn"], encoded) if observer in (None, game["you"]) else (),
        prisoners=tuple(
            _prisoner(
                game, encoded, place, name, rounds[place], shown[place], place in asked, observer in (None, place)
            )
            for place, name in enumerate(names)
        ),
        question=decision.question() if decision else _ending(game, names, outcome) or f"Waiting for {awaited}.",
        choices=decision.choices(version.actions, views.masks[0]) if decision else (),
        events=story(log, encoded, names, observer),
        outcome=outcome,
    )


def _place(game: Game) -> str:
    number = min(game["cleared"] + 1, game["length"])
    where = f"{'Before card' if game['step'] == BETWEEN_CARDS else 'Card'} {number} of {game['length']}"
    return where + (", the boss" if number == game["length"] else "")


def _situation(game: Game, encoded: EncodedPack, view: dict[str, Any], outcome: Ending | None) -> tuple[Situation, str]:
    step: Any = encoded.sources[game["step"]]
    if outcome:
        return outcome, {"won": "Escaped", "lost": "Lost", "truncated": "Out of steps"}[outcome]
    if game["phase"] == Phase.TURN:
        return "door", "The next door"
    if game["phase"] in _TRADING:
        return "trade", "Trading"
    if game["phase"] == Phase.CHOOSE:
        return "choice", "A choice"
    if game["phase"] == Phase.PAY:
        return "trade", "The price is one item"
    if game["fighters"]:
        return "fight", f"Fight: {words.fight_terms(step.fight)}"
    attempts = f"{words.counted(round(view['attempts']), 'attempt')} left"
    if step.test or step.tally:
        return "test", f"Tally: {_missing(view)} missing, {attempts}" if step.tally else f"Test: {attempts}"
    return "peril", words.step_words(step)


def _missing(view: dict[str, Any]) -> int:
    return round(sum(view["enemy"].values()))


def _ending(game: Game, names: Sequence[str], outcome: Ending | None) -> str:
    if not outcome:
        return ""
    if outcome == "lost":
        return f"The game is lost: {names[int(game['health'][: len(names)].argmin())]} has died."
    return "The game is won: everyone escapes." if outcome == "won" else "The game stopped at its step limit."


def _card(game: Game, encoded: EncodedPack, entries: Sequence[LoggedEvent], earlier: Scene | None) -> ShownCard | None:
    row = int(game["step"])
    number = int(encoded.record[0]["steps"][row]["card"])
    if row == BETWEEN_CARDS:
        cleared = [entry.what for entry in entries if entry.event == Event.CLEARED]
        if not cleared:
            return earlier.card if earlier else None
        number = cleared[-1]
    source = encoded.cards[number]
    card = ShownCard(
        printable(source.name), printable(" ".join(source.text.split())), words.card_lines(encoded, number, row)
    )
    return replace(card, cleared=bool(row == BETWEEN_CARDS or game["phase"] == Phase.WON))


def _items(numbers: Any, encoded: EncodedPack) -> tuple[ShownItem, ...]:
    return tuple(words.item_words(encoded.items[number]) for number in numbers.tolist() if number)


def _last_rounds(size: int, entries: Sequence[LoggedEvent], earlier: Scene | None) -> list[_LastRound]:
    rounds = [_LastRound() for _ in range(size)]
    if earlier:
        rounds = [_LastRound(each.roll, each.shielded, each.resting) for each in earlier.prisoners]
    rester = None
    for event, seat, what, _ in entries:
        if event == Event.RESTED:
            rester = seat
        elif event in (Event.TURNED, Event.ENEMY_APPEARED, Event.ROUND_BEGAN, Event.TALLYING):
            rounds, rester = [_LastRound(resting=place == rester) for place in range(size)], None
        elif event in ROLLS:
            rounds[seat] = _LastRound(FACES[what])
        elif event == Event.SHIELDED:
            rounds[seat].shielded = True
    return rounds


def _prisoner(
    game: Game,
    encoded: EncodedPack,
    seat: int,
    name: str,
    last: _LastRound,
    shown: dict[str, Any],
    asked: bool,
    seen: bool,
) -> Prisoner:
    """`shown` is its part of the decoded observation, and `seen` whether its private side is in view."""
    fighting, resting, shielded = (bool(game[seats] >> seat & 1) for seats in ("fighters", "resting", "shielded"))
    open_roll = FACES[game["face"][seat]]
    if not seen:
        open_roll, shielded, last = "", False, _LastRound(resting=last.resting)
    status = [
        *(f"signal {symbol}" for symbol, shows in shown.get("signal", {}).items() if shows),
        f"shows {open_roll}" if open_roll else last.roll and f"rolled {last.roll}",
        "shielded" if shielded else "was shielded" * last.shielded,
        "resting" if resting else "rested" * last.resting,
        "out of this fight" * bool(game["fighters"] and not fighting),
    ]
    return Prisoner(
        name=name,
        die=encoded.pack.cast[game["character"][seat]].die,
        health=int(game["health"][seat]) if seen else None,
        full_health=int(game["full_health"]),
        hands=_items(game["hands"][seat], encoded) if seen else (),
        incoming=_items(game["inbox"][seat], encoded) if seen else (),
        roll=open_roll or last.roll,
        shielded=shielded or last.shielded,
        resting=resting or last.resting,
        status=", ".join(filter(None, status)),
        you=bool(seat == game["you"] and game["step"] != BETWEEN_CARDS),
        asked=asked,
    )
