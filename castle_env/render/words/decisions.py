"""Words for the question that a seat is asked, and for each answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from castle_env.engine.actions import MEANINGS, PLACES
from castle_env.engine.state import HANDS, Game, Phase
from castle_env.packs.codes import FACES
from castle_env.packs.encoding import EncodedPack
from castle_env.plain_text import printable
from castle_env.render.scene import LegalAction
from castle_env.render.words.cards import item_words, need_words, needs_of, option_words

# For each decision: the question, and what passing means.
_DECISIONS = {
    Phase.TURN: ("turn the next card?", "Leave the card to someone else"),
    Phase.SHARE: ("who gets {offered}?", ""),
    Phase.TRADE: ("trade or eat anything?", "Keep what is in hand"),
    Phase.MAKE_ROOM: ("there is no room for {offered}. What goes?", ""),
    Phase.CHOOSE: ("which option?", ""),
    Phase.PAY: ("pay with an item?", "Let someone else pay"),
    Phase.DISCARD: ("which item will you give up?", ""),
    Phase.STEP_FORWARD: ("step forward as the chosen one?", "Leave it to someone else"),
    Phase.TEST: ("you rolled {roll} and need {need}. Use an item?", "Keep {roll}"),
    Phase.TRANSMUTE: ("change an enemy die?", "Leave the dice as they are"),
    Phase.REST: ("rest this round?", "Fight"),
    Phase.REROLL: ("you rolled {roll}. Roll again?", "Keep {roll}"),
    Phase.KEEP: ("keep {roll} or {new_roll}?", "Keep {roll}"),
    Phase.STRIKE: ("strike down a die?", "Do not strike"),
    Phase.MEND: ("take {amount} health from the mending?", "Leave it to someone else"),
    Phase.BLOW: ("a blow of {blow} is coming. Use an item first?", "Take the blow of {blow}"),
    Phase.TALLY_REROLL: ("you rolled {roll}, and the tally counts {need}. Roll again?", "Keep {roll}"),
    Phase.TALLY_STRIKE: ("add to the tally with a strike?", "Do not strike"),
}
_RANDOM_DISCARD = ("chance is about to take one of your items. Eat first?", "Do not eat")
_CHAMPION = ("fight this round as the champion?", "Leave it to someone else")
_SIGNALS = {
    Phase.TURN: "which symbol will you show, before someone turns the card?",
    Phase.REST: "which symbol will you show, before someone may rest?",
}
_ANSWERS = {
    "turn_card": "Turn the card",
    "rest": "Rest, for 1 health",
    "second_chance": "Take a second chance: roll again, then keep either face",
    "keep_new_face": "Keep {new_roll}",
    "take_offered": "Keep {offered}",
}


class Decision:
    """What one seat is asked. `view` is that seat's decoded observation, which has the amounts at stake."""

    def __init__(self, game: Game, seat: int, view: dict[str, Any], encoded: EncodedPack, names: Sequence[str]) -> None:
        self._signalling = bool(view.get("signalling"))
        self._seat, self._names, self._phase = seat, names, Phase(game["phase"])
        self._step: Any = encoded.sources[game["step"]]
        self._question, self._passing = _DECISIONS[self._phase]
        if self._phase == Phase.DISCARD and self._step.discard.random:
            self._question, self._passing = _RANDOM_DISCARD
        elif self._phase == Phase.STEP_FORWARD and game["fighters"]:
            self._question, self._passing = _CHAMPION
        offered = game["drawn"][0] if self._phase == Phase.SHARE else game["inbox"][seat][0]
        numbers = [*game["hands"][seat].tolist(), int(offered)]
        self._items = {place: encoded.items[number] for place, number in zip(PLACES, numbers, strict=True) if number}
        self._facts = {
            "offered": printable(encoded.items[offered].name) if offered else "",
            "roll": FACES[game["face"][seat]],
            "new_roll": FACES[game["new_face"]],
            "need": need_words(needs) if (needs := needs_of(self._step)) else "",
            "amount": round(view["amount"]) or "some",
            "blow": round(view["blow"] if "blow" in view else view["seats"][0]["blow"]),
        }

    def question(self) -> str:
        question = _SIGNALS[self._phase] if self._signalling else self._question.format_map(self._facts)
        return f"{self._names[self._seat]}: {question}"

    def choices(self, actions: Sequence[str], mask: Any) -> tuple[LegalAction, ...]:
        return tuple(LegalAction(n, name, self._answer(name)) for n, name in enumerate(actions) if mask[n])

    def _answer(self, action: str) -> str:
        if action in _ANSWERS:
            return _ANSWERS[action].format_map(self._facts)
        match action.split("_"):
            case ["pass"]:
                return self._passing.format_map(self._facts)
            case ["step", "forward"]:
                return "Be mended" if self._phase == Phase.MEND else "Step forward"
            case ["option", number]:
                return option_words(self._step.choice[int(number) - 1])
            case ["eat", place]:
                return f"Eat {self._at(place)} for {self._items[place].amount} health"
            case ["discard", place]:
                return f"{'Pay with' if self._phase == Phase.PAY else 'Discard'} {self._at(place)}"
            case ["give", place, "to", seats]:
                return f"Give {self._at(place)} to {self._names[(self._seat + int(seats)) % len(self._names)]}"
            case ["signal", symbol]:
                return f"Show symbol {symbol}"
            case ["ward"]:
                return f"Spend {self._with('ward')} to stop the blow"
            case ["reroll"]:
                return f"Spend {self._with('reroll')} to roll again"
            case ["strike", trait]:
                gains = {Phase.TEST: "pass the test", Phase.TALLY_STRIKE: "add 1"}
                gain = gains.get(self._phase, f"remove a {trait} die")
                return f"Spend {self._with('strike', trait)} to {gain}"
            case ["transmute", old, "to", new]:
                return f"Spend {self._with('transmute')} to turn a {old} die to {new}"
        return MEANINGS[action]

    def _at(self, place: str) -> str:
        return item_words(self._items[place]).name

    def _with(self, effect: str, trait: str | None = None) -> str:
        held = {place: self._items[place] for place in PLACES[:HANDS] if place in self._items}
        return next(self._at(place) for place, item in held.items() if (item.effect, item.trait) == (effect, trait))
