"""Words for the question that a seat is asked, and for each answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from castle_env.engine.actions import MEANINGS, PLACES
from castle_env.engine.state import HANDS, Game, Phase
from castle_env.packs.codes import FACES
from castle_env.packs.encoding import EncodedPack
from castle_env.plain_text import printable
from castle_env.render.amounts import Amounts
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
    Phase.TEST: ("you rolled {roll} and need {need}. Use an item?", "Keep {roll}, and pass the test"),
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
    Phase.TURN: "which signal will you show, before someone turns the card?",
    Phase.REST: "which signal will you show, before someone may rest?",
}
_UNWORDED = ("what will you do?", "Do nothing")  # for a kind of decision that has no words of its own yet
_STRIKE_GAINS = {Phase.TEST: "pass the test", Phase.TALLY_STRIKE: "add 1"}


class Decision:
    """What one seat is asked, and the words for its answers."""

    def __init__(
        self, game: Game, seat: int, encoded: EncodedPack, names: Sequence[str], amounts: Amounts, signalling: bool
    ) -> None:
        """`amounts` are as the seat knows them, with a mending of 0 if it does not. `names` are the prisoners'."""
        self._seat, self._names, self._phase = seat, names, Phase(game["phase"])
        self._step: Any = encoded.sources[game["step"]]
        self._question, self._passing = _DECISIONS.get(self._phase, _UNWORDED)
        if signalling:
            self._question = _SIGNALS[self._phase]
        elif self._phase == Phase.DISCARD and self._step.discard.random:
            self._question, self._passing = _RANDOM_DISCARD
        elif self._phase == Phase.STEP_FORWARD and game["fighters"]:
            self._question, self._passing = _CHAMPION
        elif self._phase == Phase.TEST and set(FACES[game["face"][seat]].split()).isdisjoint(needs_of(self._step)):
            self._passing = "Use your next attempt" if game["attempts"] > 1 else "Keep {roll}, and fail the test"
        offered = game["drawn"][0] if self._phase == Phase.SHARE else game["inbox"][seat][0]
        numbers = [*game["hands"][seat].tolist(), int(offered)]
        self._items = {place: encoded.items[number] for place, number in zip(PLACES, numbers, strict=True) if number}
        self._facts = {
            "offered": printable(encoded.items[offered].name) if offered else "",
            "roll": FACES[game["face"][seat]],
            "new_roll": FACES[game["new_face"]],
            "need": need_words(needs) if (needs := needs_of(self._step)) else "",
            "amount": amounts.mending or "some",
            "blow": amounts.blow,
        }

    def question(self) -> str:
        """The question, after the name of the prisoner who is asked."""
        return f"{self._names[self._seat]}: {self._question.format_map(self._facts)}"

    def choices(self, actions: Sequence[str], legal: int) -> tuple[LegalAction, ...]:
        """Those of the game's `actions` that are in `legal`, a set of bits."""
        allowed = [(number, name) for number, name in enumerate(actions) if legal >> number & 1]
        return tuple(LegalAction(number, name, *self._answer(name)) for number, name in allowed)

    def _answer(self, action: str) -> tuple[str, tuple[str, ...]]:
        """An action's words, and its targets on the table."""
        oneself = (f"seat-{self._seat}",)
        match action.split("_"):
            case ["pass"]:
                return self._passing.format_map(self._facts), ()
            case ["turn", "card"]:
                return "Turn the card", ("card",)
            case ["rest"]:
                return "Rest, for 1 health", oneself
            case ["step", "forward"]:
                return "Be mended" if self._phase == Phase.MEND else "Step forward", oneself
            case ["option", number]:
                return option_words(self._step.choice[int(number) - 1]), (f"option-{number}",)
            case ["eat", place]:
                return f"Eat {self._at(place)} for {self._items[place].amount} health", (_target(place), *oneself)
            case ["discard", place]:
                return f"{'Pay with' if self._phase == Phase.PAY else 'Discard'} {self._at(place)}", (_target(place),)
            case ["take", place]:
                return f"Keep {self._at(place)}", (_target(place), *oneself)
            case ["give", place, "to", seats]:
                recipient = (self._seat + int(seats)) % len(self._names)
                return f"Give {self._at(place)} to {self._names[recipient]}", (_target(place), f"seat-{recipient}")
            case ["signal", symbol]:
                return f"Show signal {symbol}", ()
            case ["second", "chance"]:
                place = self._place_of("second_chance", str(self._facts["roll"]).split()[-1])
                return "Take a second chance: roll again, then keep either face", (_target(place),)
            case ["keep", "new", "face"]:
                return f"Keep {self._facts['new_roll']}", ()
            case ["ward"]:
                return self._spending(self._place_of("ward"), "stop the blow")
            case ["reroll"]:
                return self._spending(self._place_of("reroll"), "roll again")
            case ["strike", trait]:
                gain = _STRIKE_GAINS.get(self._phase, f"remove a {trait} die")
                return self._spending(self._place_of("strike", trait), gain, f"die-{trait}")
            case ["transmute", old, "to", new]:
                return self._spending(self._place_of("transmute"), f"turn a {old} die to {new}", f"die-{old}")
        return MEANINGS[action], ()

    def _spending(self, place: str, gain: str, *targets: str) -> tuple[str, tuple[str, ...]]:
        return f"Spend {self._at(place)} to {gain}", (_target(place), *targets)

    def _at(self, place: str) -> str:
        return item_words(self._items[place]).name

    def _place_of(self, effect: str, trait: str | None = None) -> str:
        held = {place: self._items[place] for place in PLACES[:HANDS] if place in self._items}
        return next(place for place, item in held.items() if (item.effect, item.trait) == (effect, trait))


def _target(place: str) -> str:
    return f"hand-{PLACES.index(place)}" if PLACES.index(place) < HANDS else place
