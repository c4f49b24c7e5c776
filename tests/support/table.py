"""A game played by hand: the test names every action and every face."""

import copy

import numpy as np
import yaml

from castle_env.engine.actions import ACTIONS
from castle_env.engine.events import LOG, LOG_SIZE, Event
from castle_env.engine.state import DECISION_PHASES, Phase
from castle_env.games import ObservedBatch, Settings
from castle_env.packs.codes import TRAITS
from castle_env.packs.loading import pack_from_data
from castle_env.versions import V0
from castle_env.versions.v0.layout import decode
from support.moves import advance

PARTY = ("Smith", "Tailor", "Abbot", "Miller")


def item(name, copies=1):
    """The item that a name describes: `ward`, `heal 2`, `strike might`, or `big armour`, which takes both hands."""
    effect, *details = name.removeprefix("big ").split()
    more = {"amount" if detail.isdigit() else "trait": detail for detail in details}
    return {"name": name, "effect": effect, "copies": copies, "hands": 1 + name.startswith("big "), **more}


def make_pack(*cards, items=(), boss="[]", **keys):
    """A pack whose chapters come in order. Each card is its steps in YAML, with or without the list's brackets."""

    def steps(text):
        return yaml.safe_load(text if text.startswith("[") else f"[{text}]")

    data = {
        "format": 1,
        "name": "Test",
        "castle": {"chapters": len(cards), "shuffle": False, "health": 10},
        "items": [item(name, list(items).count(name)) for name in dict.fromkeys(items)],
        "chapters": [{"name": f"Card {number}", "steps": steps(card)} for number, card in enumerate(cards, 1)],
        "bosses": [{"name": "Boss", "steps": steps(boss)}],
    }
    return pack_from_data(data | keys, "test pack")


def position(*cards, players=2, hands=(), health=(), deck=(), you=0, boss="[]"):
    """The first of `cards`, just turned by `you` (or not yet, for None). Full health is 10."""
    pack = make_pack(*cards, items=[*deck, *(name for hand in hands for name in hand)], boss=boss)
    table = Table(pack=pack, characters=PARTY[:players])
    table.game["health"][: len(health)] = health
    for seat, names in enumerate(hands):
        table.hand_out(seat, names)
    return table if you is None else table.turn(you)


class Table:
    def __init__(self, seed=0, **settings):
        self.batch = ObservedBatch(V0, Settings(**settings), 1)
        self.batch.deal(seed, 0, 0)
        self.encoded = self.batch.settings.encoded
        self.open = int(self.batch.episodes["legal"][0])  # the legal actions as bits, or the number of outcomes
        self.events = []  # of the last move, as (event, seat, what, amount)

    def copy(self):
        twin = copy.copy(self)
        twin.batch = self.batch.select([0])
        return twin

    def hand_out(self, seat, names):
        numbers = {card.name: number for number, card in self.encoded.items.items()}
        self.game["hands"][seat, : len(names)] = sorted((numbers[name] for name in names), reverse=True)
        for name in names:
            slot = max(slot for slot in _members(self.game["item_deck"]) if self._item_in(slot) == name)
            self.game["item_deck"][slot // 64] ^= 1 << slot % 64

    # Moves. Each returns the table, so that they can be chained.

    def move(self, number):
        log = np.zeros(1, LOG)
        log["wanted"] = True
        self.open = advance(self.batch.episodes, self.encoded.record, log, number)
        assert log["count"][0] <= LOG_SIZE
        told = log["entries"][0, : log["count"][0]].tolist()
        self.events = [(Event(event), seat, what, amount) for what, event, seat, amount in told]
        return self

    def do(self, *actions):
        """Take actions. An item's name in brackets stands for its place: `eat_[heal 2]`, `give_[ward]_to_1`."""
        for action in actions:
            assert action in self.legal, f"{action} is not among {sorted(self.legal)}, at {self.phase}"
            self.move(self._actions()[action])
        return self

    def turn(self, seat=0):
        assert self.phase == "turn"
        while self.phase == "turn" and self.asked != seat:
            self.do("pass")
            if self.game["you"] == seat and self.events:  # the last of the lap has no choice
                return self
        return self.do("turn_card")

    def roll(self, *faces):
        """Settle the next dice: a prisoner's own, or a chapter die."""
        for face in faces:
            assert self.phase.endswith(("roll", "_die")) and self.is_chance, f"no die is due at {self.phase}"
            sides = TRAITS if self.phase.endswith("_die") else self.encoded.pack.cast[self._character()].die
            assert self.open == len(sides)
            self.move(sides.index(face))
        return self

    def draw(self, *names):
        for name in names:
            assert self.phase == "draw_item"
            self.move(self.deck.index(name))
        return self

    # What there is to see.

    @property
    def game(self):
        return self.batch.games[0]

    @property
    def phase(self):
        return Phase(self.game["phase"]).name.lower()

    @property
    def is_over(self):
        return self.phase in ("won", "lost")

    @property
    def is_chance(self):
        return self.game["phase"] not in DECISION_PHASES and not self.is_over

    @property
    def asked(self):
        return int(self.batch.observe().seats[0])

    @property
    def legal(self):
        return set() if self.is_chance or self.is_over else set(self._actions())

    @property
    def moves(self):
        """Every move that `move` takes now."""
        return list(range(self.open)) if self.is_chance else _members([self.open])

    @property
    def health(self):
        return self.game["health"][: self.game["size"]].tolist()

    @property
    def hands(self):
        return [sorted(self.names(hands)) for hands in self.game["hands"][: self.game["size"]]]

    @property
    def enemy(self):
        return {trait: dice for trait, dice in zip(TRAITS, self.game["enemy"].tolist(), strict=True) if dice}

    @property
    def deck(self):
        return [self._item_in(slot) for slot in _members(self.game["item_deck"])]

    @property
    def cleared(self):
        return int(self.game["cleared"])

    @property
    def record(self):
        return self.batch.games.tobytes()

    def view(self, seat):
        return decode(self.batch.observe(seat).observations[0])

    def names(self, items):
        return [self.encoded.items[number].name for number in items.ravel().tolist() if number]

    def _character(self):
        return self.game["character"][self.asked]

    def _item_in(self, slot):
        return self.encoded.items[self.encoded.record["item_slots"][0, slot]].name

    def _actions(self):
        places = dict(zip(("first", "second"), self.names(self.game["hands"][self.asked]), strict=False))
        named = {}
        for number in _members([self.open]):
            words = [f"[{places[word]}]" if word in places else word for word in ACTIONS[number].split("_")]
            named[ACTIONS[number] if ACTIONS[number] == "second_chance" else "_".join(words)] = number
        return named


def _members(words):
    return np.flatnonzero(np.unpackbits(np.array(words, "<i8").view(np.uint8), bitorder="little")).tolist()
